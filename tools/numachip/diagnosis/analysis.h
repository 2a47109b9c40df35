/* SPDX-License-Identifier: GPL-2.0 */
/* All that a recording says, with its runs diagnosed and averaged. */
#ifndef DIAGNOSIS_ANALYSIS_H
#define DIAGNOSIS_ANALYSIS_H

#include "finding.h"
#include "stacks.h"
#include "totals.h"
#include "data/reader.h"
#include "data/summary.h"

#define TIMELINE_WIDTH 60

/* A run's traffic over time, small enough to print. */
struct timeline {
	double seconds, peak_time;
	/* What the chips' rows show: misses, or failing that, invalidations. */
	enum role role;
	/* Rates are NaN where no interval is usable. With none to show, there are no chips. */
	struct timeline_chip {
		int number;
		double rates[TIMELINE_WIDTH];
	} * chips;
	double kinds[KINDS][TIMELINE_WIDTH];
	bool has_kind[KINDS];
	struct timeline_region {
		const char *name;
		/* The shares are those of each column's time that the program was inside. */
		double passes, seconds, start, end, shares[TIMELINE_WIDTH];
	} * regions;
	/* Those in its time, which begins at @start. */
	struct mark *marks;
	double start;
	int chip_count, region_count, mark_count;
};

/* The followed processes' misses, by the chip that had them and the home that served them. */
struct fetches {
	struct fetch {
		uint64_t key;
		int chip, home;
		double misses, samples;
	} * items;
	size_t count, room;
};

struct run_outcome {
	double seconds;
	/* The command's status, or -1. */
	int status;
	/* When it had each kind of finding, or NaN; or NULL if it had none. */
	struct span *spans;
};

/* What the runs that count have in common. */
struct means {
	/* Their values; and their totals, less the baseline. */
	struct summary values, net;
	/* The first one's. */
	struct timeline timeline;
	struct sampling_notes sampling;
	struct fetches fetches;
	char *silent_chips;
	struct stacks stacks;
	/* The misses of each function and data, in those of the runs that have samples of ops. */
	struct totals functions, data;
	/* For each kind: how many runs could show it, how many did, and the first to do so. */
	int judged[KINDS], found[KINDS];
	/* Whether the runs have the events and the samples that each kind takes. */
	bool can_judge[KINDS];
	struct finding *findings[KINDS];
	/* Which of the file's runs that is, from 0. */
	long first_run[KINDS];
	bool has_unknown_traffic;
};

/* The runs of one schema. Those that fail or are cut off count only if none is whole. */
struct run_group {
	const struct schema *schema;
	/* These are the first run's. */
	const char *start, *host;
	struct selection selection;
	bool is_attached, has_numa_balancing, lacks_page_sizes, lacks_baseline, is_too_incomplete;

	struct run_outcome *runs;
	int run_count, whole_runs;
	bool is_whole_machine, is_poorly_sampled, lacks_op_samples, has_too_few_samples,
		is_ibs_held, has_all_paths;
	/* The target's CPU time, in the runs that state it: the truth, and by the samples. */
	double cpu_seconds, sampled_seconds;
	int running_processes, hidden_processes;
	double dropped_samples, intervals, unusable_intervals;
	struct means means;
};

/* It starts as zeros, but for what is asked of the recording's reader, and for @on_run. */
struct analysis {
	struct recording recording;
	/* If this is set, it gets the recording's listener and each run's findings. */
	void (*on_run)(void *listener, const struct traffic *traffic,
		       struct finding *findings[KINDS]);
	int highest_chip;
	struct run_group *groups;
	int count;
};

/* Takes over @fd. With no groups, the recording's problem says why. */
void analysis_read(struct analysis *analysis, int fd);
/* The same by name, with "-" for standard input. It tells of problems, and exits on a bad one. */
void analysis_read_file(struct analysis *analysis, const char *path);
/* Exit if @selection names a chip that the file lacks, or has left nothing of it. */
void check_selection(const struct analysis *analysis, const struct selection *selection,
		     const char *path);
/* Add a run, once @traffic has all of its intervals. Returns its timeline, if that is kept. */
struct timeline *analysis_add_run(struct analysis *analysis, struct run *run,
				  struct traffic *traffic);
void analysis_free(struct analysis *analysis);

/* The share of the target's CPU time that its samples cover, or NaN. */
double sample_coverage(const struct run_group *group);
/* Whether at least half of the group's runs show that kind. */
bool group_has(const struct run_group *group, enum kind kind);

/* Why a kind that is not found in @group may be there all the same. */
const char *why_not_judged(const struct run_group *group, enum kind kind);

/* fetches.c. They are in order of chip and then of home. */
struct fetches list_fetches(const struct traffic *traffic);
/* Such as "chips 1,3", for those where the program ran on CPUs that gave no samples of ops; or
 * NULL. */
char *list_silent_chips(const struct traffic *traffic);

/* timeline.c */
void timeline_draw_traffic(struct timeline *timeline, const struct traffic *traffic);
/* Add the selected program's misses of that kind. */
void timeline_add_kind(struct timeline *timeline, const struct traffic *traffic, enum kind kind);
/* This takes each interval as it is stored. The result is for the run's timeline to take over. */
struct timeline_region *timeline_draw_regions(const struct run *run, const struct store *store,
					      struct span whole);

#endif
