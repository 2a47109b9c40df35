/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of one run of a command, or of one life of the daemon, beside its counts. */
#ifndef DATA_RUN_H
#define DATA_RUN_H

#include "access.h"
#include "breakdown.h"
#include "schema.h"

/* The versions of the two kinds of recording. Each changes only if a field's meaning does. */
#define RECORD_VERSION 2
#define STAT_VERSION 1
#define DEFAULT_RECORDING "numachip.data"

struct run_chip {
	int number;
	/* NULL if they are not known. */
	const char *cpus;
	/* The program's bytes there: now, and when it had the most in all. */
	double pages, peak_pages;
	/* Its samples of ops, the ops that they stand for, and the CPU time of CPUs that gave none.
	 */
	double op_samples, ops, unsampled_seconds;
};

/* A place in the code. What is not known is NULL, and a @caller of -1. */
struct code_site {
	int number, line, caller;
	const char *function, *object, *file;
	/* If it stands for pages that no sampled fault explains: the name of their mapping. */
	const char *mapping;
	/* That of its source file, if the recorder found the one that was compiled; or 0. */
	uint32_t checksum;
};

/* A call, or the innermost place of a stack. Its site and its parent are places in the run's
 * tables. */
struct call_frame {
	int number, site, parent, depth;
};

/* What a process that is not followed has for a program. */
#define OUTSIDE (-1)

/* A process, from its fork or an exec until the next. What is not known is NULL, or -1. */
struct run_process {
	int number, pid, rank;
	/* With -a, the place of its program's first process. Otherwise the target is program 0. */
	int program;
	const char *name, *arguments, *user, *cgroup, *job;
	/* The place of a followed one with the same name, which may be its own. */
	int namesake;
};

/* A part of the program that it marks. */
struct region {
	int number;
	const char *name;
	/* Its time in an interval is that of the chip which was inside it for longest. */
	double passes, seconds, latest_seconds;
	/* When the program was inside, with the short gaps closed. */
	struct span {
		double start, end;
	} * spans;
	int span_count;
};

/* A label on the time line, from numachip mark. */
struct mark {
	/* Since the run began. */
	double time;
	const char *text;
};

#define MAX_MARK_BYTES 200
#define MAX_MARKS 10000

/* A run owns none of its strings. */
struct run {
	const struct schema *schema;
	/* Which of a file's runs it is, and which of the file's schemas it has, both from 0. */
	long index;
	int group;
	bool has_ended;
	/* Where its intervals' times begin, and for how long they go on. */
	double origin, seconds;
	/* Where a time of 0 lies among all the file's runs; and by the calendar, or NaN. */
	double zero, clock;
	/* The chips are by ascending number. */
	struct run_chip *chips;
	struct mark *marks;
	int chip_count, mark_count;
	/* The values of the whole run, if the file states them; or NULL. */
	struct interval *stated;

	/* The rest is from numachip record. */
	const char *start, *host;
	bool is_attached, has_numa_balancing, lacks_page_sizes, is_interrupted;
	/* Its samples are of all processes, as from version 2 on; and it follows them all. */
	bool sees_others, is_whole_machine;
	int status;
	/* The target's true CPU time, or NaN; its processes that outlived it, or hid their memory.
	 */
	double cpu_seconds;
	int running_processes, hidden_processes;
	/* The idle machine's counts, or NULL. */
	struct interval *baseline;
	double sample_period, peak_pages, peak_time;
	/* By ascending number. The first site, process and data stand for any with no line. */
	struct code_site *sites;
	struct run_process *processes;
	struct region *regions;
	struct run_data *data;
	int site_count, process_count, region_count, data_count;
	/*
	 * These are read only on request. The first frame stands for any that has no readable line.
	 * In the CPU time, a pid is a place in @processes. A key is a frame, or with no stack -1 -
	 * site.
	 */
	struct call_frame *frames;
	int frame_count;
	struct breakdown cpu_time;

	/* The samples of ops a second that it asked for, or 0; and whether a rival had the units.
	 */
	int op_rate;
	bool is_ibs_held;
	struct access_list accesses;
};

/* The place in the program's own code that led to a site, as far as that is known. */
static inline const struct code_site *own_site_of(const struct run *run, uint32_t site)
{
	return &run->sites[run->sites[site].caller > 0 ? (uint32_t)run->sites[site].caller : site];
}

/*
 * For an array whose items begin with a chip's number, in ascending order with NUMACHIP_TOTAL
 * last. Returns the item for @chip. One that has to be added is zero but for that number.
 */
void *find_or_add_chip(void *array_pointer, int *count, size_t size, int chip);
struct run_chip *run_chip(struct run *run, int chip);
/* Take note that an interval ended at @time, which was @timestamp by the calendar. */
void run_note_time(struct run *run, double time, double timestamp);

#endif
