// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "analysis.h"

/* The most chips times intervals that a diagnosis works on, which take 26 MB. */
#define MAX_CHIP_INTERVALS 330000
/* What an interval takes apart from its chips, in chips. */
#define INTERVAL_OVERHEAD 2

/* The file's own summary is more exact than our sums, unless it includes interference. */
static void take_stated_values(struct interval *whole, struct interval *stated)
{
	for_each_row(row, whole) {
		const struct cell *cells = interval_row(stated, row->chip)->cells;

		for (int i = 0;
		     !(row->causes & NUMACHIP_INTERFERENCE) && i < whole->run->schema->columns;
		     i++) {
			if (!(cells[i].coverage > 0))
				continue;
			row->cells[i].value = cells[i].value;
			row->cells[i].coverage = cells[i].coverage;
		}
	}
}

static void average(struct means *means, struct traffic *traffic)
{
	const struct run *run = traffic->run;
	struct interval *whole = &traffic->whole;

	means->values.schema = means->net.schema = run->schema;
	interval_evaluate(whole);
	interval_add_total(whole, NULL);
	if (run->stated)
		take_stated_values(whole, run->stated);
	summary_add_run(&means->values, whole, traffic->seconds);
	for (int i = 0; traffic->has_profile && i < run->chip_count; i++) {
		struct summary_row *row = summary_row(&means->values, run->chips[i].number);

		statistic_add(&row->pages, run->chips[i].peak_pages);
		row->cpus = row->cpus ? row->cpus : run->chips[i].cpus;
	}

	if (run->baseline)
		interval_add_total(whole, run->baseline);
	summary_add_run(
		&means->net,
		&(struct interval){ .rows = &whole->rows[whole->row_count - 1], .row_count = 1 },
		traffic->seconds);
}

static void forget(struct means *means)
{
	for (enum kind kind = 0; kind < KINDS; kind++)
		finding_free(means->findings[kind]);
	summary_free(&means->values);
	summary_free(&means->net);
	free(means->timeline.chips);
	free(means->timeline.regions);
	*means = (struct means){ 0 };
}

/* Whether a problem of that kind would have been found. */
static bool would_show(const struct traffic *traffic, enum kind kind, bool has_unknown_traffic)
{
	if (has_unknown_traffic && (kind == PLACEMENT || kind == SHARING))
		return false;
	return traffic->is_mostly_usable && can_judge(traffic, kind) &&
	       (kind != SHARING || traffic->has_all_invalidations);
}

static void note_span(struct run_outcome *outcome, const struct finding *finding)
{
	if (!outcome->spans) {
		outcome->spans = alloc_array(KINDS, sizeof(*outcome->spans));
		for (enum kind kind = 0; kind < KINDS; kind++)
			outcome->spans[kind].start = NAN;
	}
	outcome->spans[finding->kind] = (struct span){ finding->start, finding->end };
}

/* @means is NULL for a run that does not count. */
static void judge_run(struct means *means, struct traffic *traffic, struct run_outcome *outcome)
{
	struct finding *findings[KINDS];
	bool has_unknown_traffic;

	classify_misses(traffic);
	diagnose(traffic, findings);
	has_unknown_traffic = findings[REMOTE];
	/* Beside a larger placement, unknown traffic only means that sharing is not ruled out. */
	if (findings[REMOTE] && findings[PLACEMENT] &&
	    findings[REMOTE]->misses < findings[PLACEMENT]->misses) {
		finding_free(findings[REMOTE]);
		findings[REMOTE] = NULL;
	}

	for (enum kind kind = 0; kind < KINDS; kind++) {
		bool is_found = findings[kind];

		if (is_found)
			note_span(outcome, findings[kind]);
		if (means) {
			means->timeline.has_kind[kind] |= is_found && !means->values.seconds.count;
			means->judged[kind] +=
				is_found || would_show(traffic, kind, has_unknown_traffic);
			means->found[kind] += is_found;
		}
		if (means && !means->findings[kind]) {
			means->findings[kind] = findings[kind];
			means->first_run[kind] = traffic->run->index;
		} else {
			finding_free(findings[kind]);
		}
	}
}

static void note_conditions(struct run_group *group, const struct traffic *traffic)
{
	for_each_row(row, &traffic->whole) {
		group->intervals += row->intervals;
		group->unusable_intervals += row->unusable_intervals;
	}
	group->dropped_samples += traffic->whole.dropped_samples;
	group->is_attached |= traffic->run->is_attached;
	group->has_numa_balancing |= traffic->run->has_numa_balancing;
	group->lacks_page_sizes |= traffic->run->lacks_page_sizes;
	group->lacks_baseline |= !traffic->has_baseline;
}

struct timeline *analysis_add_run(struct analysis *analysis, struct traffic *traffic)
{
	const struct run *run = traffic->run;
	bool is_whole = run->has_ended && run->status <= 0 && !run->is_interrupted, counts;
	struct run_outcome outcome = { traffic->seconds,
				       traffic->has_profile && run->has_ended ? run->status : -1 };
	struct run_group *group;

	analysis->groups =
		grow_array(analysis->groups, analysis->count, run->group + 1, sizeof(*group));
	group = &analysis->groups[run->group];
	if (run->group == analysis->count)
		analysis->groups[analysis->count++] =
			(struct run_group){ run->schema, run->start, run->host };
	if (is_whole && !group->whole_runs++)
		forget(&group->means);
	counts = is_whole || !group->whole_runs;

	judge_run(counts ? &group->means : NULL, traffic, &outcome);
	group->runs =
		grow_array(group->runs, group->run_count, group->run_count + 1, sizeof(outcome));
	group->runs[group->run_count++] = outcome;
	note_conditions(group, traffic);
	if (!counts)
		return NULL;
	group->is_too_incomplete |= !traffic->is_mostly_usable;
	average(&group->means, traffic);
	if (group->means.values.seconds.count > 1)
		return NULL;
	timeline_draw_traffic(&group->means.timeline, traffic);
	return &group->means.timeline;
}

static void take_run(void *analysis, struct run *run, struct store *store)
{
	struct timeline_region *regions = timeline_draw_regions(run, store);
	struct cursor cursor = { store, store->first, store->end };
	struct timeline *timeline;
	struct traffic traffic;

	traffic_begin(&traffic, run, run->origin, &cursor,
		      MAX_CHIP_INTERVALS / (run->chip_count + INTERVAL_OVERHEAD));
	for (struct interval *interval; (interval = cursor_next(&cursor));) {
		store_release(store, cursor.next);
		traffic_add(&traffic, interval);
	}
	cursor_free(&cursor);

	timeline = analysis_add_run(analysis, &traffic);
	if (timeline) {
		timeline->regions = regions;
		timeline->region_count = run->region_count;
	} else {
		free(regions);
	}
	traffic_free(&traffic);
}

void analysis_read(struct analysis *analysis, int fd)
{
	read_recording(&analysis->recording, fd, take_run, analysis);
}

void analysis_read_file(struct analysis *analysis, const char *path)
{
	bool is_input = !strcmp(path, "-");
	int fd = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

	if (is_input)
		path = "standard input";
	if (fd < 0)
		fatal(EXIT_FAILURE, "cannot read %s: %m%s", path,
		      strcmp(path, DEFAULT_RECORDING) ? "" : "; make one with numachip record");
	analysis_read(analysis, fd);
	if (!analysis->count)
		fatal(EXIT_FAILURE, "cannot read %s: %s", path, analysis->recording.problem);
	if (*analysis->recording.problem)
		warning("%s: %s", path, analysis->recording.problem);
}

void analysis_free(struct analysis *analysis)
{
	for (int i = 0; i < analysis->count; i++) {
		forget(&analysis->groups[i].means);
		for (int run = 0; run < analysis->groups[i].run_count; run++)
			free(analysis->groups[i].runs[run].spans);
		free(analysis->groups[i].runs);
	}
	free(analysis->groups);
	recording_free(&analysis->recording);
	*analysis = (struct analysis){ 0 };
}

bool group_has(const struct run_group *group, enum kind kind)
{
	return group->means.found[kind] &&
	       2 * group->means.found[kind] >= group->means.judged[kind];
}
