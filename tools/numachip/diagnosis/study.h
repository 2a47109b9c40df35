/* SPDX-License-Identifier: GPL-2.0 */
/* All that a recording says, with its runs diagnosed and averaged. */
#ifndef DIAGNOSIS_STUDY_H
#define DIAGNOSIS_STUDY_H

#include "data/statistics.h"
#include "recording/reader.h"
#include "fault.h"
#include "timeline.h"

struct series_row {
	/* By column; NULL if no run has this chip. */
	struct statistic *values, *coverages;
	struct statistic cpu_seconds, pages;
	char *cpus;
	int causes;
};

struct run_outline {
	/* Which of the file's runs it is, from 0. */
	long index;
	double seconds;
	/* The command's status, or -1. */
	int status;
	bool has_fault[KINDS];
};

/* What the runs that count have in common. */
struct consensus {
	/* The first one's. */
	struct timeline timeline;
	bool timeline_has[KINDS];

	struct statistic seconds;
	struct series_row *chips, all;
	int chip_count;
	/* By column: the total, less the baseline. */
	struct statistic *net;

	/* For each kind: how many runs could show it, how many did, and the first to do so. */
	int judged[KINDS], found[KINDS];
	struct fault *faults[KINDS];
	/* Which of the file's runs that is, from 0. */
	long first_run[KINDS];
};

/* The runs of one subject. Those that fail or are cut off count only if none is whole. */
struct series {
	struct subject subject;
	/* These are the first run's. */
	char *start, *host;
	bool is_attached, has_numa_balancing, lacks_page_sizes, lacks_baseline, is_patchy;

	struct run_outline *runs;
	int run_count, whole_runs;
	double lost_samples, intervals, spoiled_intervals;
	struct consensus means;
};

struct study {
	struct series *series;
	int count;
	struct reading reading;
};

/* Takes over @fd. With no series, the reading's problem says why. @keeper may be NULL. */
void study_read(struct study *study, int fd, const struct row_keeper *keeper);
/* The same by name, with "-" for standard input. It tells of problems, and exits on a bad one. */
void study_file(struct study *study, const char *path, const struct row_keeper *keeper);
/* Make a study of one run that is not from a file. It takes over the run's strings. */
void study_run(struct study *study, const struct numachip_catalog *catalog, struct run *run);
void study_free(struct study *study);

/* The faults that at least half of the runs show, worst first. Returns how many there are. */
int series_findings(const struct series *series, const struct fault *findings[KINDS]);
bool series_has(const struct series *series, enum kind kind);

#endif
