// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "recording/values.h"
#include "study.h"

#define MAX_SERIES 256

static bool is_same_subject(const struct subject *a, const struct subject *b)
{
	if (!a->command != !b->command || (a->command && strcmp(a->command, b->command) != 0) ||
	    a->columns != b->columns || a->metrics != b->metrics)
		return false;
	for (int i = 0; i < a->columns; i++)
		if (strcmp(a->column[i].name, b->column[i].name) != 0)
			return false;
	return true;
}

static struct series *series_of(struct study *study, const struct run *run)
{
	for (int i = 0; i < study->count; i++)
		if (is_same_subject(&study->series[i].subject, &run->subject))
			return &study->series[i];
	if (study->count == MAX_SERIES)
		return NULL;
	study->series =
		grow_array(study->series, study->count, study->count + 1, sizeof(*study->series));
	return &study->series[study->count++];
}

static void add_row(struct series_row *row, const struct run *run,
		    const struct numachip_catalog *catalog, int chip)
{
	if (!row->values) {
		row->values = alloc_array(run->subject.columns, sizeof(*row->values));
		row->coverages = alloc_array(run->subject.columns, sizeof(*row->coverages));
	}
	for (int i = 0; i < run->subject.columns; i++) {
		struct cell cell = run_cell(run, catalog, chip, i);

		statistic_add(&row->values[i], cell.value);
		statistic_add(&row->coverages[i], cell.coverage);
	}
}

static void average(struct series *series, const struct run *run,
		    const struct numachip_catalog *catalog)
{
	series->means.chips = grow_array(series->means.chips, series->means.chip_count,
					 run->chip_count, sizeof(*series->means.chips));
	if (run->chip_count > series->means.chip_count)
		series->means.chip_count = run->chip_count;
	if (!series->means.net)
		series->means.net = alloc_array(run->subject.columns, sizeof(*series->means.net));

	for (int chip = 0; chip < run->chip_count; chip++) {
		const struct chip_run *own = &run->chips[chip];
		struct series_row *row = &series->means.chips[chip];

		if (!own->totals)
			continue;
		add_row(row, run, catalog, chip);
		statistic_add(&row->cpu_seconds, own->cpu_seconds);
		statistic_add(&row->pages, own->peak_pages);
		row->causes |= own->causes;
		series->means.all.causes |= own->causes;
		if (!row->cpus && own->cpus)
			row->cpus = xstrdup(own->cpus);
	}
	add_row(&series->means.all, run, catalog, NUMACHIP_TOTAL);
	for (int i = 0; i < run->subject.columns; i++)
		statistic_add(&series->means.net[i], run_net_value(run, catalog, i));
	statistic_add(&series->means.seconds, run->seconds);
}

static void free_series_row(struct series_row *row)
{
	free(row->values);
	free(row->coverages);
	free(row->cpus);
}

static void forget(struct consensus *means)
{
	for (int chip = 0; chip < means->chip_count; chip++)
		free_series_row(&means->chips[chip]);
	free_series_row(&means->all);
	for (enum kind kind = 0; kind < KINDS; kind++)
		fault_free(means->faults[kind]);
	timeline_free(&means->timeline);
	free(means->chips);
	free(means->net);
	*means = (struct consensus){ 0 };
}

/* Whether a fault of that kind would have been found. */
static bool would_show(const struct verdicts *verdicts, enum kind kind, bool has_unknown_traffic)
{
	if (has_unknown_traffic && (kind == PLACEMENT || kind == SHARING))
		return false;
	return verdicts->is_thorough && can_judge(verdicts->run, kind) &&
	       (kind != SHARING || has_invalidations(verdicts->run));
}

static void judge_run(struct series *series, const struct run *run, struct run_outline *outline,
		      bool counts)
{
	struct consensus *means = &series->means;
	bool is_first = counts && !means->seconds.count;
	struct fault *faults[KINDS];
	struct verdicts verdicts;
	bool has_unknown_traffic;

	verdicts_make(&verdicts, run);
	diagnose(&verdicts, faults);
	has_unknown_traffic = faults[REMOTE];
	/* Beside a larger placement, it is no finding of its own, and only leaves sharing open. */
	if (faults[REMOTE] && faults[PLACEMENT] &&
	    faults[REMOTE]->misses < faults[PLACEMENT]->misses) {
		fault_free(faults[REMOTE]);
		faults[REMOTE] = NULL;
	}
	if (is_first)
		timeline_make(&means->timeline, &verdicts);
	series->is_patchy |= counts && !verdicts.is_thorough;

	for (enum kind kind = 0; kind < KINDS; kind++) {
		bool is_found = faults[kind];

		outline->has_fault[kind] = is_found;
		means->timeline_has[kind] |= is_first && is_found;
		means->judged[kind] +=
			counts && (is_found || would_show(&verdicts, kind, has_unknown_traffic));
		means->found[kind] += counts && is_found;
		if (counts && !means->faults[kind]) {
			means->faults[kind] = faults[kind];
			means->first_run[kind] = outline->index;
		} else {
			fault_free(faults[kind]);
		}
	}
	verdicts_free(&verdicts);
}

static void note_conditions(struct series *series, const struct run *run)
{
	series->lost_samples += run->lost_samples;
	series->intervals += (double)run->intervals;
	series->spoiled_intervals += (double)run->spoiled_intervals;
	series->is_attached |= run->is_attached;
	series->has_numa_balancing |= run->has_numa_balancing;
	series->lacks_page_sizes |= run->lacks_page_sizes;
	for (int chip = 0; chip < run->chip_count; chip++)
		series->lacks_baseline |= !run->chips[chip].has_baseline;
}

static const char *take_run(void *data, struct run *run)
{
	struct study *study = data;
	struct series *series = series_of(study, run);
	bool is_whole = run->has_ended && run->status <= 0 && !run->is_interrupted;
	struct run_outline *outline;

	if (!series)
		return "it passes the limit of " STRINGIFY(MAX_SERIES) " different commands";
	series->runs = grow_array(series->runs, series->run_count, series->run_count + 1,
				  sizeof(*outline));
	outline = &series->runs[series->run_count++];
	outline->index = study->reading.runs - 1;
	outline->seconds = run->seconds;
	outline->status = run->subject.command && run->has_ended ? run->status : -1;

	if (is_whole && !series->whole_runs++)
		forget(&series->means);
	judge_run(series, run, outline, is_whole || !series->whole_runs);
	if (is_whole || !series->whole_runs)
		average(series, run, study->reading.catalog);
	note_conditions(series, run);

	if (series->run_count == 1) {
		series->subject = run->subject;
		series->start = run->start;
		series->host = run->host;
		run->subject = (struct subject){ 0 };
		run->start = run->host = NULL;
	}
	return NULL;
}

void study_run(struct study *study, const struct numachip_catalog *catalog, struct run *run)
{
	*study = (struct study){ .reading = { .catalog = catalog, .runs = 1 } };
	slices_finish(&run->slices);
	take_run(study, run);
}

void study_read(struct study *study, int fd, const struct row_keeper *keeper)
{
	struct numachip_catalog *catalog;

	or_exit(numachip_catalog_new(&catalog));
	*study = (struct study){ .reading = { catalog, take_run, study, keeper } };
	read_runs(&study->reading, fd);
	numachip_catalog_free(catalog);
}

void study_file(struct study *study, const char *path, const struct row_keeper *keeper)
{
	bool is_input = !strcmp(path, "-");
	int fd = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

	if (is_input)
		path = "standard input";
	if (fd < 0)
		fatal(EXIT_FAILURE, "cannot read %s: %m%s", path,
		      strcmp(path, DEFAULT_RECORDING) ? "" : "; make one with numachip record");
	study_read(study, fd, keeper);
	if (!study->count)
		fatal(EXIT_FAILURE, "cannot read %s: %s", path, study->reading.problem);
	if (*study->reading.problem)
		warning("%s: %s", path, study->reading.problem);
}

void study_free(struct study *study)
{
	for (int i = 0; i < study->count; i++) {
		struct series *series = &study->series[i];

		forget(&series->means);
		subject_free(&series->subject);
		free(series->start);
		free(series->host);
		free(series->runs);
	}
	free(study->series);
}

bool series_has(const struct series *series, enum kind kind)
{
	return series->means.found[kind] &&
	       2 * series->means.found[kind] >= series->means.judged[kind];
}

int series_findings(const struct series *series, const struct fault *findings[KINDS])
{
	int count = 0;

	for (enum kind kind = 0; kind < KINDS; kind++) {
		int at = count;

		if (!series_has(series, kind))
			continue;
		for (; at && findings[at - 1]->misses < series->means.faults[kind]->misses; at--)
			findings[at] = findings[at - 1];
		findings[at] = series->means.faults[kind];
		count++;
	}
	return count;
}
