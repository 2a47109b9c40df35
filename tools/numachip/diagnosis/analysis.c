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
	free(means->fetches.items);
	free(means->silent_chips);
	free(means->timeline.chips);
	free(means->timeline.regions);
	*means = (struct means){ 0 };
}

/* Whether a problem of that kind would have been found, beside any traffic that is @unknown. */
static bool would_show(const struct traffic *traffic, enum kind kind, const struct finding *unknown)
{
	if (unknown && (unknown->are_candidates || kind == PLACEMENT || kind == SHARING))
		return false;
	return traffic->is_mostly_usable && !traffic->sampling.has_too_few &&
	       !is_poorly_sampled(traffic) && can_judge(traffic, kind) &&
	       (kind != SHARING || traffic->has_all_invalidations);
}

static void note_span(struct run_outcome *outcome, const struct finding *finding)
{
	if (!outcome->spans) {
		outcome->spans = alloc_array(KINDS, sizeof(*outcome->spans));
		for (enum kind kind = 0; kind < KINDS; kind++)
			outcome->spans[kind].start = NAN;
	}
	for (struct span *span = &outcome->spans[finding->kind]; finding; finding = finding->next)
		*span = (struct span){ fmin(span->start, finding->start),
				       fmax(span->end, finding->end) };
}

/* @timeline is NULL unless this run is the one that it shows. */
static void diagnose_programs(struct traffic *traffic, struct finding *findings[KINDS],
			      struct timeline *timeline)
{
	int *suspects = traffic->run->is_whole_machine ? suspect_programs(traffic) : NULL;

	for (int i = 0; !i || (suspects && suspects[i - 1] != NO_PROGRAM); i++) {
		struct finding *before[KINDS];

		memcpy(before, findings, sizeof(before));
		select_program(traffic, suspects ? suspects[i] : 0);
		classify_misses(traffic);
		if (!is_poorly_sampled(traffic))
			diagnose(traffic, findings);
		for (enum kind kind = 0; timeline && kind < KINDS; kind++)
			if (findings[kind] != before[kind])
				timeline_add_kind(timeline, traffic, kind);
	}
	free(suspects);
}

static bool has_larger_finding(struct finding *findings[KINDS], const struct finding *unknown,
			       int chip)
{
	for (enum kind kind = 0; kind < KINDS; kind++)
		for (const struct finding *each = findings[kind]; each && is_own_kind(kind);
		     each = each->next)
			if (each->misses > unknown->misses &&
			    (unknown->process_count ? each->is_affected[chip] : kind == PLACEMENT))
				return true;
	return false;
}

/* Beside larger findings, unknown traffic only means that other kinds are not ruled out. */
static bool is_worth_listing(struct finding *findings[KINDS], const struct finding *unknown)
{
	for (int chip = 0; chip < unknown->chip_count; chip++)
		if (unknown->is_affected[chip] && !has_larger_finding(findings, unknown, chip))
			return true;
	return false;
}

/* @means is NULL for a run that does not count. */
static void judge_run(struct means *means, struct traffic *traffic, struct run_outcome *outcome)
{
	struct finding *findings[KINDS] = { 0 }, *unknown, *unlisted = NULL;

	diagnose_programs(traffic, findings,
			  means && !means->values.seconds.count ? &means->timeline : NULL);
	unknown = findings[REMOTE];
	if (unknown && !is_worth_listing(findings, unknown)) {
		unlisted = unknown;
		findings[REMOTE] = NULL;
	}

	for (enum kind kind = 0; kind < KINDS; kind++) {
		bool is_found = findings[kind];

		if (is_found)
			note_span(outcome, findings[kind]);
		if (means) {
			means->timeline.has_kind[kind] |= is_found && !means->values.seconds.count;
			means->judged[kind] += is_found || would_show(traffic, kind, unknown);
			means->found[kind] += is_found;
			means->has_unknown_traffic |= !!unknown;
		}
		if (means && !means->findings[kind]) {
			means->findings[kind] = findings[kind];
			means->first_run[kind] = traffic->run->index;
		} else {
			finding_free(findings[kind]);
		}
	}
	finding_free(unlisted);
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
	group->is_whole_machine |= traffic->run->is_whole_machine;
	group->lacks_op_samples |= traffic->has_profile && !traffic->has_op_samples;
	group->is_ibs_held |= traffic->run->is_ibs_held;
	group->has_too_few_samples |= traffic->sampling.has_too_few;
	group->is_poorly_sampled |= is_poorly_sampled(traffic);
	group->running_processes = MAX(group->running_processes, traffic->run->running_processes);
	group->hidden_processes = MAX(group->hidden_processes, traffic->run->hidden_processes);
	if (traffic->run->cpu_seconds > 0) {
		group->cpu_seconds += traffic->run->cpu_seconds;
		group->sampled_seconds += sampled_seconds(traffic);
	}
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

	traffic_finish(traffic);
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
	group->means.sampling = traffic->sampling;
	group->means.fetches = list_fetches(traffic);
	group->means.silent_chips = list_silent_chips(traffic);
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

double sample_coverage(const struct run_group *group)
{
	return group->cpu_seconds > 0 ? fmin(group->sampled_seconds / group->cpu_seconds, 1) : NAN;
}

bool group_has(const struct run_group *group, enum kind kind)
{
	return group->means.found[kind] &&
	       2 * group->means.found[kind] >= group->means.judged[kind];
}
