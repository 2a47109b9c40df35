/* SPDX-License-Identifier: GPL-2.0 */
/* One finding of a run, with its evidence. It needs only the recording's names afterwards. */
#ifndef DIAGNOSIS_FINDING_H
#define DIAGNOSIS_FINDING_H

#include "causes.h"
#include "details.h"

#define MAX_BLAMED 10
#define MAX_USERS 8

struct blamed_site {
	/* For code that is not the program's own, @caller is the nearest that is. */
	struct code_site at, caller;
	/* A function's share of the traffic, or the bytes that a line touched first. */
	double amount;
	/* How many samples of ops that share rests on. */
	double samples;
};

/* Largest first. */
struct blamed_sites {
	struct blamed_site items[MAX_BLAMED];
	int count;
};

struct blamed_process {
	struct run_process process;
	double share, samples;
};

/* Code that reads or writes some data, or some bytes of its busiest line. */
struct data_user {
	struct blamed_site site;
	/* From the start of the variable or block; or NaN for any. */
	double offset;
	const char *member;
	bool writes;
	/* As a list such as "0,2". */
	char *chips;
};

struct blamed_data {
	struct run_data data;
	/* What allocated it, or else first touched it; and what called that. */
	struct blamed_site origin;
	/* Of the heap, only the blocks that were sampled count. */
	double bytes, blocks, share, samples;
	enum sharing sharing;
	enum fix fix;
	/* The line that stalled it the most: its physical address, an access to it, and its share.
	 */
	uint64_t line;
	struct access in_line;
	double line_share;
	struct data_user users[MAX_USERS];
	int user_count;
};

/* What samples of ops have measured of a finding. */
struct measurement {
	enum cause cause;
	/* For each chip, the share of its accesses with that cause that count; or NULL for all. */
	const double *chip_shares;
	/* For an op that loads and stores without a lock. */
	double trips_an_update;
	double trips, misses, samples, stall;
	/* These include the samples that did not stall. */
	double concurrent_samples;
	/* How many of the samples were loads, and their mean latency. With none it is assumed. */
	double loads, latency;
	/* The stall's 95% confidence interval reaches this share of it each way. */
	double uncertainty;
	/* The most that one thread stalled for, and that thread's samples. */
	double longest_stall, samples_of_longest;
};

static inline double weight_in(const struct measurement *measurement, const struct access *access)
{
	if (access->cause != measurement->cause)
		return 0;
	return measurement->chip_shares ? measurement->chip_shares[access->chip] : 1;
}

struct finding {
	enum kind kind;
	/* Another of the same kind: another program's, or true sharing beside false. */
	struct finding *next;
	/* @seconds is the time between the two, without unusable intervals. */
	double misses, start, end, seconds;
	/* What those would cost, over the program's CPU time or else the elapsed time. */
	double cost;
	/* For each of the run's chips: its number, whether it had the traffic, and served it. */
	int *chip_numbers, chip_count;
	bool *is_affected, *is_home;
	/* Of saturation: for each chip, its worst path and that one's share of stalled clocks. */
	struct saturation {
		const struct chip_path *path;
		double share;
	} * saturations;
	struct blamed_sites functions, first_touches;
	/* Largest first. Candidates ran on a chip together, and their shares are of its CPU time.
	 */
	struct blamed_process *processes;
	int process_count;
	bool are_candidates;
	/* The MPI ranks among them, as a list such as "1-3", or NULL. */
	char *ranks;
	/* These are of a finding that samples of ops have measured. The data is largest first. */
	bool is_sampled;
	struct measurement measurement;
	enum sharing sharing;
	enum fix fix;
	struct blamed_data *data;
	int data_count;
	/* The one that the advice is for. */
	const struct blamed_data *leader;
	struct details details;
	/* Sentences. The headline is @what with its times. Counts alone have no evidence. */
	char *what, *headline, *evidence, *measured, *inferred, *cost_text, *advice;
};

static inline double stall_in(const struct finding *finding, const struct access *access)
{
	return finding->is_sampled && access->trips > 0 ?
		       access->stall * weight_in(&finding->measurement, access) :
		       0;
}

/* Whether that kind is put down to the selected program. */
static inline bool is_own_kind(enum kind kind)
{
	return kind < NEIGHBOUR;
}

/* The figures behind a finding, over the intervals that had its traffic. */
struct evidence {
	double invalidations;
	/* The program's, on average. */
	double pages, pages_at_homes;
	/* Shares of its CPU time: on the finding's chips, and of that, in the kernel. */
	double cpu_share, kernel_share;
	/* The share of the pages that would have to move for them to lie as the CPU time does. */
	double mismatch;

	/* A neighbour's misses that the baseline had already. */
	double in_baseline;
};

/* It has no chips and no times yet. */
struct finding *finding_new(const struct traffic *traffic, enum kind kind);
/* The first and last of @count intervals that leave out only stray amounts at each end. */
void trim_tails(const double *amounts, int count, int *first, int *last);
/* Set its seconds, once it has its chips and its times. */
void finding_count_seconds(struct finding *finding, const struct traffic *traffic);
/* In seconds: as measured, or else as assumed. */
double stall_of(const struct finding *finding);
/* Such as "false sharing" or "likely placement". */
const char *finding_label(const struct finding *finding);
/* This frees those that follow it too. */
void finding_free(struct finding *finding);

/* cost.c. This also sets the stall of each access that has that cause. */
struct measurement measure(const struct traffic *traffic, enum cause cause,
			   const double *chip_shares);

/* inference.c. Add what the classified misses show to the list of each kind. */
void infer_findings(const struct traffic *traffic, struct finding *findings[KINDS]);
/* saturation.c. The first gives NULL for none. The second takes the counts of every chip. */
struct finding *find_saturation(const struct traffic *traffic);
bool would_show_saturation(const struct traffic *traffic);
/* measurement.c. Add the selected program's findings: from samples of ops, and else inferred. */
void diagnose(struct traffic *traffic, struct finding *findings[KINDS]);

/* blame.c. The second gives the lines that put pages on the finding's homes before its end. */
void blame_functions(struct finding *finding, const struct traffic *traffic);
void blame_first_touches(struct finding *finding, const struct traffic *traffic);
struct blamed_site blamed_site_of(const struct run *run, int site, int caller);
/* owners.c */
void blame_processes(struct finding *finding, const struct traffic *traffic);
/* data_blame.c. This also sets the finding's sharing and its fix. */
void blame_data(struct finding *finding, const struct traffic *traffic,
		const struct data_uses *uses);
/* This holds at each physical address that the line has had. */
bool is_in_busiest_line(const struct blamed_data *blamed, const struct access *access);

/* details.c. These follow from all of the above. @uses is NULL for an inferred finding. */
void add_details(struct finding *finding, const struct traffic *traffic,
		 const struct data_uses *uses);

/* explain.c writes an inferred finding's sentences, and advice.c a sampled one's. */
void explain(struct finding *finding, const struct traffic *traffic,
	     const struct evidence *evidence);
void explain_measured(struct finding *finding, const struct traffic *traffic);
/* The data's name in a sentence, to be freed. */
char *describe_data(const struct blamed_data *blamed);

struct chip_names {
	/* To be freed. */
	char *text;
	/* The ending of a verb that has these chips as its subject. */
	const char *es;
};

struct chip_names name_chips(const struct finding *finding, const bool *is_chosen);
/* explain.c. What both methods say of capacity, migration and a neighbour. */
void describe_plainly(struct finding *finding, const struct traffic *traffic,
		      const struct chip_names *chips);

#endif
