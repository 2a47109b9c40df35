/* SPDX-License-Identifier: GPL-2.0 */
/* What the machine's processes did in one interval: where they ran, and where their pages are. */
#ifndef PROFILER_PROFILE_H
#define PROFILER_PROFILE_H

#include "accesses.h"
#include "pages.h"

/* A thread's samples with one stack. The site is -1 for a process that is not followed. */
struct profile_count {
	int chip, process, site, frame;
	pid_t tid;
	uint32_t samples, migrations;
	int64_t first_time, last_time;
};

struct profile {
	struct tasks tasks;
	struct collectors collectors;
	struct names names;
	struct page_sample page_sample;
	struct accesses accesses;
	struct map threads;
	int64_t forgot_threads_ns;

	/* The interval's, which profile_print() empties. */
	struct profile_count *counts;
	size_t count, room;
	struct histogram growth;
	uint64_t *pages, faulted_bytes, dropped_samples;
	bool has_pages;
	/* What each collector had sampled by the interval before. */
	struct op_totals *printed_ops;

	/* When the pages may next be looked at if they have changed, and if they have not. */
	int64_t soonest_look_ns, latest_look_ns;
	uint64_t resident_pages, faults;
	bool must_look;

	/* The run's: the followed processes' CPU time, and how many hide their memory or still run.
	 */
	uint64_t ticks, all_dropped_samples;
	int hidden_processes, live_processes;
	bool is_ibs_held;
};

/* Sample the machine, and follow what the job follows, or else the next command that we start. */
void profile_begin(struct profile *profile, const struct numachip_machine *machine,
		   const struct job *job, struct writer *writer, int op_rate, bool follows_heap);
/* Take in the samples from before @until. That can take long, if there are new files to read. */
void profile_update(struct profile *profile, int64_t until);
/* profile_line.c. Add the profile's members to an interval's line. */
void profile_print(struct profile *profile, FILE *out);
/* Stop sampling, write the last names, and complete the run's figures. */
void profile_end(struct profile *profile);

#endif
