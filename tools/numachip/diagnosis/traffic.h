/* SPDX-License-Identifier: GPL-2.0 */
/* A run's intervals as the diagnosis works on them: each chip's roles, and whose they are. */
#ifndef DIAGNOSIS_TRAFFIC_H
#define DIAGNOSIS_TRAFFIC_H

#include "data/selection.h"
#include "data/store.h"

enum kind {
	PLACEMENT,
	SHARING,
	CAPACITY,
	MIGRATION,
	NEIGHBOUR,
	/* Where the counts cannot tell placement from sharing, or the samples whose it is. */
	REMOTE,
	/* Of a path through the chip. Its misses are those that would stall for as long. */
	SATURATED,
	KINDS,
};

struct chip_traffic {
	/* The counts and @seconds are of usable intervals. Invalidations include downgrades. */
	float seconds, unusable_seconds, counts[DIAGNOSIS_ROLES];
	/* The program's CPU time there, all others', and the most bytes that it had there. */
	float cpu_seconds, others_seconds, pages;
	/* Its misses by kind. Capacity's are also among placement's. */
	float misses[KINDS];
	/* Those of shared lines just after a thread's migration, which may be of either kind. */
	float undecided;
	/* Those of lines that were invalidated while pages were cleared for their next owner. */
	float reused;
	/* On a whole machine, those that a program which was alone there accounts for. */
	float explained;
	/* The path that was stalled for the largest share of the clocks, and that share or NaN. */
	int path;
	float stall;
};

/* Its times are from the start of the run. */
struct traffic_interval {
	double start, end;
	/* The size of the pages that came new to the recorded programs, and so were cleared. */
	double new_bytes;
	struct chip_traffic *chips;
	/* Of all processes, and sorted by chip. */
	struct histogram samples, touches;
	bool has_dropped_samples;
};

/* What the samples say of a run beside its findings. Times are in seconds. */
struct sampling_notes {
	/* The CPU time in barriers and the like; and the stalls there, in MPI, and in one pass over
	 * data that lies well. */
	double waiting_seconds, waiting_stall, communication_stall, read_once_stall;
	/* Some of the traffic has too few samples of ops to be explained. */
	bool has_too_few;
};

/* A shorter interval has too few samples to tell where a program ran. */
#define MIN_INTERVAL_SECONDS 0.08

/* Selecting this leaves the traffic that no program of a whole machine has explained. */
#define NO_PROGRAM (-2)

struct traffic {
	const struct run *run;
	struct selection selection;
	/* The run's chips. Throughout the diagnosis, a chip is its place in this list. */
	struct traffic_chip {
		int number;
		/* The idle machine's rates, or 0. */
		double baseline[DIAGNOSIS_ROLES];
		/* The program's CPU time there, what it evicted then, and the most that it could
		 * have fetched. */
		double cpu_seconds, evicted_bytes, remote_bytes;
		/* Some of its CPUs gave samples of ops; and others that were busy gave none. */
		bool is_sampled, is_partly_sampled;
		/* The seconds that its counts would stall for, as far as no such samples stand for
		 * them. */
		double unexplained_stall;
	} * chip;
	int chips;
	bool has[DIAGNOSIS_ROLES], has_profile, has_baseline, has_op_samples;
	/* It has the events to show that lines are not shared. */
	bool has_all_invalidations;
	/* And to see the saturation of any path, and of each. */
	bool has_any_path, has_all_paths;

	struct traffic_interval *intervals;
	int count;
	/* The selected ones merged, without their profiles. */
	struct interval whole;
	/* Times count from @origin. The intervals begin at @start, and last for @seconds. */
	double origin, start, seconds;
	/* The target's CPU time in the whole run, by the samples. */
	double sampled_seconds;
	/* Its findings have ended, and are told in the past tense. */
	bool is_past;
	struct map migrating_threads;
	/* For each of the run's sites. The cause is WAITING or COMMUNICATION if that is what it
	 * does. */
	struct code_role {
		uint8_t cause;
		bool is_lock;
	} * code;
	struct sampling_notes sampling;
	/* The mean latency of the sampled loads that a server's own memory answered, or 0. */
	double local_latency;
	/* The program that is being diagnosed. All others are its neighbours. */
	int program;

	/* If few intervals are unusable, a kind that is not found is not there. */
	double usable_cpu_seconds;
	/* The selected program's CPU time in the code that waits. */
	double waiting_seconds;
	bool is_mostly_usable;
};

void traffic_begin(struct traffic *traffic, const struct run *run, double origin);
/* Set @cursor up to give at most @max_intervals of its range. */
void traffic_limit(const struct traffic *traffic, struct cursor *cursor, int max_intervals);
void traffic_add(struct traffic *traffic, struct interval *interval);
/* Keep the intervals from @first up to @end. The first touches before them stay. */
void traffic_trim(struct traffic *traffic, int first, int end);
void traffic_free(struct traffic *traffic);

static inline struct chip_traffic *traffic_at(const struct traffic *traffic, int interval, int chip)
{
	return &traffic->intervals[interval].chips[chip];
}

static inline bool is_selected(const struct traffic *traffic, const struct sample_count *count)
{
	return traffic->run->processes[count->process].program == traffic->program;
}

/* Whether a process is followed, and the user has asked for it and for that chip. */
static inline bool is_shown(const struct traffic *traffic, int chip, uint32_t process)
{
	const struct run_process *found = &traffic->run->processes[process];

	return found->program != OUTSIDE && (process || !traffic->run->sees_others) &&
	       selects_pid(&traffic->selection, found->pid) &&
	       (chip == ANY || selects_chip(&traffic->selection, traffic->chip[chip].number));
}

/* A breakdown is kept for each command of a file, so the later ones get less room. */
static inline size_t max_weights(const struct traffic *traffic, size_t for_the_first)
{
	return for_the_first / (1 + traffic->run->group);
}

/* A role's count, less what the idle machine would have counted. */
double above_baseline(const struct traffic *traffic, int interval, int chip, enum role role);
/* The new bytes of an interval and its neighbours, as a page is cleared before it is reported. */
double touched_around(const struct traffic *traffic, int interval);
/* The share of a chip's time in an interval that is usable. */
double usable_share(const struct chip_traffic *counted);
/* Whether the thread kept changing chips at that time. */
bool is_migrating(const struct traffic *traffic, uint32_t thread,
		  const struct traffic_interval *interval);
bool is_in_kernel(const struct traffic *traffic, uint32_t site);

/* programs.c. Once all intervals are there; and then to make @program the one to diagnose. */
void traffic_finish(struct traffic *traffic, struct run *run);
void select_program(struct traffic *traffic, int program);
/* Those of a whole machine that ran where there was traffic, in a list that ends with NO_PROGRAM.
 */
int *suspect_programs(const struct traffic *traffic);
/* Whether the samples have too little of the target's true CPU time. */
bool is_poorly_sampled(const struct traffic *traffic);

/* kinds.c */
const char *kind_name(enum kind kind);
/* Whether a model of chip can show that kind at all. */
bool model_has_kind(const struct chip_model *model, enum kind kind);
/* Whether the run has the roles and the samples to look for this kind. */
bool can_judge(const struct traffic *traffic, enum kind kind);
/* Whether that much CPU time in an interval counts as running on the chip. */
bool counts_as_running(const struct traffic *traffic, int interval, int chip, double seconds);
/* The share of a chip's fetches that were of lines which it had evicted. */
double refetched_share(const struct traffic_chip *chip);
/* Put each chip's misses in each interval down to kinds, for the selected program. */
void classify_misses(struct traffic *traffic);

#endif
