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

static bool is_chosen_chip(const void *selection, int chip)
{
	return selects_chip(selection, chip);
}

static void average(struct means *means, struct traffic *traffic)
{
	const struct run *run = traffic->run;
	struct interval chosen = { 0 }, *whole = &chosen;

	means->values.schema = means->net.schema = run->schema;
	interval_copy(whole, &traffic->whole, is_chosen_chip, &traffic->selection);
	interval_evaluate(whole);
	interval_add_total(whole, NULL);
	if (run->stated && selects_whole_runs(&traffic->selection))
		take_stated_values(whole, run->stated);
	summary_add_run(&means->values, whole, traffic->seconds);
	for (int i = 0; traffic->has_profile && i < run->chip_count; i++) {
		struct summary_row *row;

		if (!selects_chip(&traffic->selection, run->chips[i].number))
			continue;
		row = summary_row(&means->values, run->chips[i].number);
		statistic_add(&row->pages, run->chips[i].peak_pages);
		row->cpus = row->cpus ? row->cpus : run->chips[i].cpus;
	}

	if (run->baseline)
		interval_add_total(whole, run->baseline);
	summary_add_run(
		&means->net,
		&(struct interval){ .rows = &whole->rows[whole->row_count - 1], .row_count = 1 },
		traffic->seconds);
	interval_free(whole);
	totals_add_run(&means->functions, &means->data, traffic);
}

static void forget(struct means *means)
{
	for (enum kind kind = 0; kind < KINDS; kind++)
		finding_free(means->findings[kind]);
	summary_free(&means->values);
	summary_free(&means->net);
	free(means->fetches.items);
	free(means->silent_chips);
	stacks_free(&means->stacks);
	totals_free(&means->functions);
	totals_free(&means->data);
	free(means->timeline.chips);
	free(means->timeline.regions);
	free(means->timeline.marks);
	*means = (struct means){ 0 };
}

/* Whether a problem of that kind would have been found, beside any traffic that is @unknown. */
static bool would_show(const struct traffic *traffic, enum kind kind, const struct finding *unknown)
{
	if (kind == SATURATED)
		return would_show_saturation(traffic) && !is_poorly_sampled(traffic);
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

static bool is_asked_for(const struct finding *finding, const struct selection *selection)
{
	bool has_chip = false, has_process = !selection->pid || finding->kind == NEIGHBOUR ||
					     finding->kind == SATURATED;

	for (int chip = 0; chip < finding->chip_count; chip++)
		has_chip |= finding->is_affected[chip] &&
			    selects_chip(selection, finding->chip_numbers[chip]);
	for (int i = 0; i < finding->process_count; i++)
		has_process |= finding->processes[i].process.pid == selection->pid;
	return has_chip && has_process;
}

static void keep_selected(struct finding **list, const struct selection *selection)
{
	while (*list && (selection->chips || selection->pid)) {
		struct finding *finding = *list;

		if (is_asked_for(finding, selection)) {
			list = &finding->next;
			continue;
		}
		*list = finding->next;
		finding->next = NULL;
		finding_free(finding);
	}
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
		for (enum kind kind = 0; kind < KINDS; kind++)
			keep_selected(&findings[kind], &traffic->selection);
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
static void judge_run(const struct analysis *analysis, struct means *means, struct traffic *traffic,
		      struct run_outcome *outcome)
{
	struct finding *findings[KINDS] = { 0 }, *unknown, *unlisted = NULL;

	diagnose_programs(traffic, findings,
			  means && !means->values.seconds.count ? &means->timeline : NULL);
	unknown = findings[REMOTE];
	if (unknown && !is_worth_listing(findings, unknown)) {
		unlisted = unknown;
		findings[REMOTE] = NULL;
	}
	if (analysis->on_run)
		analysis->on_run(analysis->recording.listener, traffic, findings);

	for (enum kind kind = 0; kind < KINDS; kind++) {
		bool is_found = findings[kind];

		if (is_found)
			note_span(outcome, findings[kind]);
		if (means) {
			means->timeline.has_kind[kind] |= is_found && !means->values.seconds.count;
			means->judged[kind] += is_found || would_show(traffic, kind, unknown);
			means->found[kind] += is_found;
			means->can_judge[kind] = can_judge(traffic, kind);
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
	group->has_all_paths = traffic->has_any_path && traffic->has_all_paths;
	group->has_too_few_samples |= traffic->sampling.has_too_few;
	group->is_poorly_sampled |= is_poorly_sampled(traffic);
	group->running_processes = MAX(group->running_processes, traffic->run->running_processes);
	group->hidden_processes = MAX(group->hidden_processes, traffic->run->hidden_processes);
	if (traffic->run->cpu_seconds > 0) {
		group->cpu_seconds += traffic->run->cpu_seconds;
		group->sampled_seconds += traffic->sampled_seconds;
	}
}

static struct run_group *group_of(struct analysis *analysis, const struct run *run)
{
	int count = analysis->count;

	for (int i = 0; i < count; i++)
		if (analysis->groups[i].schema == run->schema)
			return &analysis->groups[i];
	analysis->groups =
		grow_array(analysis->groups, count, count + 1, sizeof(*analysis->groups));
	analysis->groups[analysis->count++] =
		(struct run_group){ run->schema, run->start, run->host,
				    analysis->recording.selection };
	return &analysis->groups[count];
}

struct timeline *analysis_add_run(struct analysis *analysis, struct run *run,
				  struct traffic *traffic)
{
	bool is_whole = run->has_ended && run->status <= 0 && !run->is_interrupted, counts;
	struct run_outcome outcome = { traffic->seconds,
				       traffic->has_profile && run->has_ended ? run->status : -1 };
	struct run_group *group = group_of(analysis, run);

	if (is_whole && !group->whole_runs++)
		forget(&group->means);
	counts = is_whole || !group->whole_runs;

	traffic_finish(traffic, run);
	judge_run(analysis, counts ? &group->means : NULL, traffic, &outcome);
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
	if (analysis->recording.stacks && traffic->has_profile)
		stacks_build(&group->means.stacks, traffic, &run->cpu_time);
	return &group->means.timeline;
}

static bool has_selected_part(const struct run *run, const struct selection *selection)
{
	bool has_chip = false, has_process = !selection->pid;

	for (int i = 0; i < run->chip_count; i++)
		has_chip |= selects_chip(selection, run->chips[i].number);
	for (int i = 0; i < run->process_count; i++)
		has_process |= run->processes[i].pid == selection->pid &&
			       run->processes[i].program != OUTSIDE;
	return has_chip && has_process;
}

static void take_run(void *data, struct run *run, struct store *store)
{
	struct analysis *analysis = data;
	const struct selection *selection = &analysis->recording.selection;
	/* No interval is merged across an end of the selected time. */
	int64_t edges[] = { store->first, store->end, store->end };
	struct cursor cursor = { store, store->first, store->end };
	struct timeline_region *regions;
	struct timeline *timeline;
	struct traffic traffic;

	analysis->highest_chip =
		MAX(analysis->highest_chip, run->chips[run->chip_count - 1].number);
	if (selection->to > 0) {
		edges[0] =
			store_find(store, run->origin + selection->from + RANGE_SLACK + TIME_SLACK);
		edges[1] = MIN(
			store_find(store, run->origin + selection->to - RANGE_SLACK + TIME_SLACK) +
				1,
			store->end);
	}
	if (edges[0] >= edges[1] || !has_selected_part(run, selection))
		return;
	regions = timeline_draw_regions(
		run, store,
		(struct span){ edges[0] ? store_span(store, edges[0]).start : 0,
			       store_span(store, edges[1] - 1).end });

	traffic_begin(&traffic, run, run->origin);
	traffic.selection = *selection;
	traffic_limit(&traffic, &cursor,
		      MAX_CHIP_INTERVALS / (run->chip_count + INTERVAL_OVERHEAD));
	for (int part = 0; part < ARRAY_SIZE(edges); part++) {
		cursor.end = edges[part];
		for (struct interval *interval; (interval = cursor_next(&cursor));) {
			store_release(store, cursor.next);
			traffic_add(&traffic, interval);
		}
	}
	cursor_free(&cursor);

	timeline = analysis_add_run(analysis, run, &traffic);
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

void check_selection(const struct analysis *analysis, const struct selection *selection,
		     const char *path)
{
	const char *list = selection->chips;

	for (long first, last; list && next_range(&list, &first, &last) > 0;)
		if (last > analysis->highest_chip)
			fatal(EXIT_FAILURE, "%s has no chip %ld; its last is %d", path, last,
			      analysis->highest_chip);
	if (analysis->count)
		return;
	if (selection->pid)
		fatal(EXIT_FAILURE, "%s has no samples of process %ld%s", path, selection->pid,
		      selection->to > 0 ? " in a run that reaches that time" : "");
	fatal(EXIT_FAILURE, "%s has no interval of %s", path,
	      selection->to > 0 ? "that time" : "those chips");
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
	if (!analysis->recording.runs)
		fatal(EXIT_FAILURE, "cannot read %s: %s", path, analysis->recording.problem);
	check_selection(analysis, &analysis->recording.selection, path);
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

const char *why_not_judged(const struct run_group *group, enum kind kind)
{
	if (kind == SATURATED && !group->has_all_paths)
		return "cannot be judged without -M stalls,saturation";
	if (!group->means.can_judge[kind]) {
		if (group->schema->command)
			return "cannot be judged from these events";
		if (kind == PLACEMENT)
			return "cannot be judged without -M remote_bandwidth";
		if (kind != SHARING)
			return "cannot be judged from counts alone";
	} else if (group->is_too_incomplete || (kind == SATURATED && !group->is_poorly_sampled)) {
		return "cannot be judged, as too few intervals are usable";
	} else if (group->is_poorly_sampled) {
		return "cannot tell, as the samples cover too little of the CPU time";
	} else if (group->has_too_few_samples) {
		return "cannot tell, as there are too few samples";
	} else if (group->schema->command && group->means.has_unknown_traffic) {
		return "cannot tell, as some of the traffic is not explained";
	}
	if (group->means.has_unknown_traffic)
		return "these counts cannot tell which it is";
	return group->schema->command ? "cannot be judged from these events" :
					"cannot be judged without -M coherence";
}
