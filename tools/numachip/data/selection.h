/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a recording that the user has asked for. */
#ifndef DATA_SELECTION_H
#define DATA_SELECTION_H

#include "common/list.h"

/* Times are printed in microseconds, and an interval that only touches a range is not in it. */
#define RANGE_SLACK 3e-6

/* With zeros it is all of it. */
struct selection {
	/* In seconds from the start of each run. */
	double from, to;
	/* A list such as "0,2-3". */
	const char *chips;
	/* The run is counted from 1. */
	long pid, run;
};

static inline bool selects_span(const struct selection *selection, double start, double end)
{
	return selection->to == 0 ||
	       (end > selection->from + RANGE_SLACK && start < selection->to - RANGE_SLACK);
}

static inline bool selects_chip(const struct selection *selection, int chip)
{
	return !selection->chips || list_has(selection->chips, chip);
}

static inline bool selects_pid(const struct selection *selection, int pid)
{
	return !selection->pid || selection->pid == pid;
}

static inline bool selects_whole_runs(const struct selection *selection)
{
	return selection->to == 0 && !selection->chips && !selection->pid;
}

#endif
