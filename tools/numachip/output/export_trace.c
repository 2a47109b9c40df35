// SPDX-License-Identifier: GPL-2.0
/* "numachip report --trace": Trace Event JSON, in which each chip is a process with counters. */
#include <math.h>

#include "exports.h"
#include "report.h"

/* These come before the chips. A pid of 0 is the kernel's to some readers. */
enum {
	FINDINGS_PID = 1,
	REGIONS_PID,
	FIRST_CHIP_PID
};

struct trace {
	FILE *out;
	const struct selection *selection;
	struct interval chosen;
	long events;
	/* Runs follow each other. This is where the present one begins. */
	double zero;
	/* Each finding and each region has a thread of its own, as their spans need not nest. */
	int threads;
	bool is_named[MAX_CHIPS];
	/* For each chip, when its counters' latest values ended; or 0. */
	double ends[MAX_CHIPS];
};

static void print_event(struct trace *trace, json_t *event)
{
	print_members(trace->out, trace->events++ ? ",\n{" : "{\"traceEvents\":[\n{", event, "}");
}

static json_t *microseconds(double seconds)
{
	return json_number_or_null(round(1e6 * seconds));
}

static void name_track(struct trace *trace, int pid, int thread, json_t *name)
{
	print_event(trace, json_pack("{ss ss si si s{so}}", "ph", "M", "name",
				     thread ? "thread_name" : "process_name", "pid", pid, "tid",
				     thread, "args", "name", name));
}

/* A counter keeps its value until the next, and cannot say that it has none. So that shows as 0. */
static void print_counters(struct trace *trace, const struct schema *schema, int chip,
			   const struct row *row, double time)
{
	/* Record's events are our choice, and stand behind its metrics. */
	for (int i = 0;
	     i < (schema->command && schema->metrics ? schema->metrics : schema->columns); i++) {
		const struct column *column = &schema->column[i];
		double value = !row		? 0 :
			       column->is_event ? cell_rate(&row->cells[i]) :
						  (double)row->cells[i].value * column->scale;

		print_event(trace,
			    json_pack("{ss so si so s{so}}", "ph", "C", "name",
				      json_text_or_null(column->name), "pid", FIRST_CHIP_PID + chip,
				      "ts", microseconds(trace->zero + time), "args",
				      column->is_event ? "/s" :
				      *column->unit    ? column->unit :
							 "value",
				      json_number_or_null(isfinite(value) ? value : 0)));
	}
}

static void end_counters(struct trace *trace, const struct schema *schema, int chip)
{
	if (trace->ends[chip] > 0)
		print_counters(trace, schema, chip, NULL, trace->ends[chip]);
	trace->ends[chip] = 0;
}

static void write_interval(void *listener, const struct interval *interval)
{
	const struct run *run = interval->run;
	struct trace *trace = listener;

	if (!take_selected(&trace->chosen, interval, trace->selection))
		return;
	for_each_row(row, &trace->chosen) {
		if (!trace->is_named[row->chip])
			name_track(trace, FIRST_CHIP_PID + row->chip, 0,
				   json_sprintf("chip %d", row->chip));
		trace->is_named[row->chip] = true;
		if (trace->ends[row->chip] < interval->start - run->origin)
			end_counters(trace, run->schema, row->chip);
		print_counters(trace, run->schema, row->chip, row, interval->start - run->origin);
		trace->ends[row->chip] = interval->end - run->origin;
	}
}

static void print_span(struct trace *trace, int pid, const char *name, struct span span,
		       json_t *arguments)
{
	if (trace->selection->to > 0)
		span = (struct span){ fmax(span.start, trace->selection->from),
				      fmin(span.end, trace->selection->to) };
	if (span.start < span.end)
		print_event(trace,
			    json_pack("{ss so si si so so sO}", "ph", "X", "name",
				      json_text_or_null(name), "pid", pid, "tid", trace->threads,
				      "ts", microseconds(trace->zero + span.start), "dur",
				      microseconds(span.end - span.start), "args", arguments));
	json_decref(arguments);
}

static void write_finding(struct trace *trace, const struct finding *finding)
{
	char *name = xasprintf("%s: %s", finding_label(finding), finding->what);

	trace->threads++;
	name_track(trace, FINDINGS_PID, trace->threads, json_string(finding_label(finding)));
	print_span(
		trace, FINDINGS_PID, name, (struct span){ finding->start, finding->end },
		json_pack("{ss so so* so* so}", "kind", kind_name(finding->kind), "misses",
			  json_number_or_null(finding->saturations ? NAN : round(finding->misses)),
			  "data",
			  finding->leader ?
				  json_text_or_null(name_of_data(&finding->leader->data)) :
				  NULL,
			  "function",
			  finding->functions.count ?
				  json_text_or_null(finding->functions.items->at.function) :
				  NULL,
			  "advice", json_text_or_null(finding->advice)));
	free(name);
}

static void write_run(void *listener, const struct traffic *traffic,
		      struct finding *findings[KINDS])
{
	const struct run *run = traffic->run;
	struct trace *trace = listener;

	for (int i = 0; i < run->chip_count; i++)
		end_counters(trace, run->schema, run->chips[i].number);
	for (enum kind kind = 0; kind < KINDS; kind++)
		for (const struct finding *each = findings[kind]; each; each = each->next)
			write_finding(trace, each);
	for (const struct region *region = run->regions;
	     region && region < run->regions + run->region_count; region++) {
		trace->threads++;
		name_track(trace, REGIONS_PID, trace->threads, json_text_or_null(region->name));
		for (int i = 0; i < region->span_count; i++)
			print_span(trace, REGIONS_PID, region->name, region->spans[i],
				   json_object());
	}
	for (const struct mark *mark = run->marks; mark && mark < run->marks + run->mark_count;
	     mark++)
		if (!(trace->selection->to > 0) ||
		    (mark->time >= trace->selection->from && mark->time <= trace->selection->to))
			print_event(trace, json_pack("{ss ss so si si so}", "ph", "i", "s", "g",
						     "name", json_text_or_null(mark->text), "pid",
						     REGIONS_PID, "tid", 0, "ts",
						     microseconds(trace->zero + mark->time)));
	trace->zero += run->seconds;
}

void export_trace(FILE *out, struct analysis *analysis, const char *path)
{
	struct trace *trace = alloc_array(1, sizeof(*trace));

	trace->out = out;
	trace->selection = &analysis->recording.selection;
	analysis->recording.on_interval = write_interval;
	analysis->recording.listener = trace;
	analysis->on_run = write_run;
	analysis_read_file(analysis, path);
	name_track(trace, FINDINGS_PID, 0, json_string("findings"));
	name_track(trace, REGIONS_PID, 0, json_string("regions"));
	fputs("\n],\"displayTimeUnit\":\"ms\"}\n", out);
	interval_free(&trace->chosen);
	free(trace);
}
