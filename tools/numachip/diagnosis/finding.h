/* SPDX-License-Identifier: GPL-2.0 */
/* One finding of a run, with its evidence. It needs only the recording's names afterwards. */
#ifndef DIAGNOSIS_FINDING_H
#define DIAGNOSIS_FINDING_H

#include "traffic.h"

#define MAX_BLAMED 10

struct blamed_site {
	/* For code that is not the program's own, @caller is the nearest that is. */
	struct code_site at, caller;
	/* A function's share of the traffic, or the bytes that a line touched first. */
	double amount;
};

/* Largest first. */
struct blamed_sites {
	struct blamed_site items[MAX_BLAMED];
	int count;
};

struct blamed_process {
	struct run_process process;
	double share;
};

struct finding {
	enum kind kind;
	/* On a whole machine, another program's finding of the same kind. */
	struct finding *next;
	/* @seconds is the time between the two, without unusable intervals. */
	double misses, start, end, seconds;
	/* What those would cost, over the program's CPU time or else the elapsed time. */
	double cost;
	/* For each of the run's chips: its number, whether it had the traffic, and served it. */
	int *chip_numbers, chip_count;
	bool *is_affected, *is_home;
	struct blamed_sites functions, first_touches;
	/* Largest first. Candidates ran on a chip together, and their shares are of its CPU time.
	 */
	struct blamed_process *processes;
	int process_count;
	bool are_candidates;
	/* The MPI ranks among them, as a list such as "1-3", or NULL. */
	char *ranks;
	/* Sentences. The headline is @what with its times. Counts alone have no evidence. */
	char *what, *headline, *evidence, *measured, *inferred, *advice;
};

/* Whether that kind is put down to the selected program. */
static inline bool is_own_kind(enum kind kind)
{
	return kind != NEIGHBOUR && kind != REMOTE;
}

/* The figures behind a finding, over the intervals that had its traffic. */
struct evidence {
	double invalidations, evicted_bytes, remote_bytes;
	/* The program's, on average. */
	double pages, pages_at_homes;
	/* Shares of its CPU time: on the finding's chips, and of that, in the kernel. */
	double cpu_share, kernel_share;
	/* The share of the pages that would have to move for them to lie as the CPU time does. */
	double mismatch;
	double migrating_threads, migrations;
	/* A neighbour's misses that the baseline had already. */
	double in_baseline;
};

/* Add the selected program's findings to the list of each kind. */
void diagnose(const struct traffic *traffic, struct finding *findings[KINDS]);
/* This frees those that follow it too. */
void finding_free(struct finding *finding);

/* blame.c. The second gives the lines that put pages on the finding's homes before its end. */
void blame_functions(struct finding *finding, const struct traffic *traffic);
void blame_first_touches(struct finding *finding, const struct traffic *traffic);
/* owners.c */
void blame_processes(struct finding *finding, const struct traffic *traffic);
/* explain.c writes the sentences. */
void explain(struct finding *finding, const struct traffic *traffic,
	     const struct evidence *evidence);

#endif
