// SPDX-License-Identifier: GPL-2.0
/* numachip stat: count while a command runs. */
#include <unistd.h>

#include "common/clock.h"
#include "live/markers.h"
#include "live/marks.h"
#include "live/multiplexing.h"
#include "output/output.h"
#include "target/signals.h"
#include "commands.h"

static const struct usage usage = {
	"numachip stat",
	"[-- COMMAND [ARG...]]",
	"Count on each chip while COMMAND runs, or until Ctrl-C. The counters see everything on a chip's server, not only COMMAND."
	" The status is COMMAND's. With a COMMAND, a table goes to standard error; CSV and JSON keep standard output, and COMMAND's goes to standard error.",
	"  numachip stat -- ./solver\n"
	"  numachip stat -M cache,retry_ratio -r 5 -- ./solver\n"
	"  numachip stat -e rem_hreq_ctag_miss -c 0-3 -I 1000 --json -o run.jsonl\n"
	"  numachip stat --connect 9747 -p 1234\n"
	"  numachip stat -- gzip <data >data.gz",
	.runs_command = true,
};

/* The first is the default, and is for people. An option of its name chooses another. */
static const struct format {
	const char *name;
	interval_writer *write;
	region_writer *write_region;
	/* Unless it can mark an interval as multiplexed, a warning has to. */
	bool shows_causes, needs_counts;
} formats[] = {
	{ "table", write_table, write_region_table, .shows_causes = true },
	{ "csv", write_csv, write_region_csv },
	{ "json", write_json, write_region_json, .shows_causes = true, .needs_counts = true },
};

struct stat_run {
	struct session session;
	struct job job;
	struct destination destination;
	int64_t interval_ns;
	long repeat;
	const struct format *format;
	struct output output;
	struct numachip_markers *markers;
	/* For the marks: where they arrive or -1, when the run began, and how many it has. */
	int listener, marks;
	int64_t start_ns;

	/* The counts of the whole of the latest run, and what all runs come to. */
	struct interval whole;
	struct summary summary;
	/* Why the events are multiplexed, once they have been. */
	char *explanation;
};

static void check_options(const struct stat_run *stat)
{
	if (stat->output.regions && (!stat->job.command || job_is_followed(&stat->job)))
		fatal(EXIT_USAGE, "--regions needs to start the command itself, after --");
	if (stat->output.regions && stat->session.daemon.address)
		fatal(EXIT_USAGE,
		      "--regions reads the chips for each pass, which --connect cannot");
	if (stat->session.hides_events && stat->format->needs_counts)
		fatal(EXIT_USAGE, "JSON keeps its counts, which numachip report needs; to drop"
				  " them, use: jq -c 'del(.counts)'");
}

static void take_format(const struct option_spec *option, const char *value)
{
	struct stat_run *stat = option->target;

	if (stat->format != formats && strcmp(stat->format->name, option->name) != 0)
		fatal(EXIT_USAGE, "choose one of --%s and --%s", stat->format->name, option->name);
	while (strcmp(stat->format->name, option->name) != 0)
		stat->format++;
}

static void configure(struct stat_run *stat, int argc, char **argv)
{
	long interval_ms = 0;
	const struct option_spec options[] = {
		EVENT_OPTIONS(&stat->session),
		PINNED_OPTION(&stat->session),
		CONNECT_OPTION(&stat->session),
		JOB_OPTIONS(&stat->job),
		OPT_NUMBER('I', "interval", "MS", &interval_ms, 1, MAX_INTERVAL_MS,
			   "also print every MS milliseconds, and show the peak"),
		OPT_NUMBER('r', "repeat", "N", &stat->repeat, 1, 1000000,
			   "run COMMAND N times, and show the mean and spread"),
		OPT_FLAG(0, "regions", &stat->output.regions,
			 "also show the regions that COMMAND marks"),
		OPT_FLAG(0, "no-counts", &stat->session.hides_events, "show the metrics alone"),
		OPT_CALL(0, "csv", NULL, take_format, stat,
			 "write one value a line, with ratios from 0 to 1"),
		OPT_CALL(0, "json", NULL, take_format, stat,
			 "write one object for each chip and interval"),
		FILE_OPTIONS(&stat->destination, "write to FILE"),
		LOG_FD_OPTION(&stat->destination),
		{ 0 },
	};
	char **command = parse_options(argc, argv, &usage, options);

	stat->interval_ns = interval_ms * MS;
	stat->job.command = *command ? command : NULL;
	stat->destination.is_private = stat->output.regions;
	destination_part_from(&stat->destination, &stat->job, stat->format == formats);
	check_options(stat);
}

/* The other programs may be gone by the end. Only a table has room to tell of them there. */
static void note_multiplexing(struct stat_run *stat)
{
	const struct numachip_sample *total = numachip_meter_total(stat->session.meter);

	if (stat->explanation ||
	    !(numachip_sample_causes(total, NUMACHIP_TOTAL) & NUMACHIP_MULTIPLEXED))
		return;
	stat->explanation = explain_multiplexing(&stat->session);
	stat->output.why_multiplexed = stat->explanation;
	if (stat->format != formats && fits_counters(&stat->session))
		warning("%s", stat->explanation);
}

/* Multiplexing is too common to warn of, unless the format cannot show it. */
static void tell_notices(struct stat_run *stat)
{
	session_tell(&stat->session, RARE_CAUSES);
	if (!stat->format->shows_causes)
		session_tell(&stat->session, NUMACHIP_MULTIPLEXED);
}

static void flush(const struct stat_run *stat)
{
	check_output(stat->output.out, destination_name(&stat->destination));
}

/* Write the interval that has just been read. The last one has the summary. */
static void write_interval(struct stat_run *stat, bool is_last)
{
	const struct interval *interval = stat->interval_ns ? &stat->session.latest : &stat->whole;

	if (stat->interval_ns)
		summary_add_interval(&stat->summary, interval,
				     (double)stat->session.period_ns / SECOND);
	for_each_row(row, interval)
		summary_row(&stat->summary, row->chip);
	stat->output.ends_early = is_last && stat->session.daemon.problem;
	stat->format->write(&stat->output, interval, is_last ? &stat->summary : NULL);
	for (struct received_mark mark; next_mark(stat->listener, &mark, &stat->marks);)
		write_mark_json(
			&stat->output,
			&(struct mark){ stat->session.run.origin +
						(double)MAX(mark.ns - stat->start_ns, 0) / SECOND,
					mark.text });
	stat->output.intervals_written++;
	flush(stat);
}

/* A region has a row for each chip that it ran on. */
static void write_regions(struct stat_run *stat)
{
	const struct interval *all = &stat->session.latest;
	int64_t *passes = alloc_array(all->row_count, sizeof(*passes));
	struct interval region = { 0 };
	struct numachip_sample *sample;
	const char *name;

	or_exit(numachip_sample_new(stat->session.set, &sample));
	if (!numachip_markers_name(stat->markers, 0))
		warning("the command has marked no region; see NUMACHIP_BEGIN in libnumachip(3)");
	for (int i = 0; (name = numachip_markers_name(stat->markers, i)); i++) {
		or_exit(numachip_markers_read(stat->markers, i, sample));
		interval_reset(&region, all->run);
		for_each_row(row, all) {
			passes[region.row_count] =
				numachip_markers_passes(stat->markers, i, row->chip);
			if (passes[region.row_count] || row->chip == NUMACHIP_TOTAL)
				session_fill_row(&stat->session, &region, sample, row->chip);
		}
		stat->format->write_region(&stat->output, name, &region, passes);
		flush(stat);
	}
	numachip_sample_free(sample);
	interval_free(&region);
	free(passes);
}

/* Returns whether it was the last. */
static bool end_run(struct stat_run *stat)
{
	const struct numachip_sample *total = numachip_meter_total(stat->session.meter);
	bool is_cut_short, is_last;

	session_read_last(&stat->session);
	session_fill(&stat->session, &stat->whole, total);
	note_multiplexing(stat);
	is_cut_short = signals_interruption() || stat->job.status || stat->session.daemon.problem;
	is_last = is_cut_short || stat->output.run == stat->repeat;

	/* A run that was cut short would distort the mean of whole ones. */
	if (!is_cut_short || stat->output.run == 1)
		summary_add_run(&stat->summary, &stat->whole, numachip_sample_seconds(total));
	write_interval(stat, is_last);
	tell_notices(stat);
	if (is_last && stat->markers)
		write_regions(stat);
	stat->session.run.origin = stat->whole.end;
	return is_last;
}

/* Returns whether to go on to another run. */
static bool run_once(struct stat_run *stat)
{
	bool has_started, is_last;

	/* Even with nothing to print, reads keep counts exact, and find a chip that is back. */
	session_begin(&stat->session, stat->interval_ns ? stat->interval_ns : SECOND);
	stat->start_ns = now_ns();
	stat->marks = 0;
	has_started = job_start(&stat->job);
	if (!has_started && !stat->output.run)
		exit(stat->job.status);
	if (!stat->output.run++)
		destination_empty(&stat->destination);

	while (has_started && session_follow(&stat->session, &stat->job)) {
		note_multiplexing(stat);
		if (stat->interval_ns)
			write_interval(stat, false);
		tell_notices(stat);
	}
	is_last = end_run(stat);

	if (stat->job.status && stat->output.run < stat->repeat)
		warning("run %d ended with status %d, so there were no more", stat->output.run,
			stat->job.status);
	return !is_last;
}

int stat_main(int argc, char **argv)
{
	struct stat_run stat = { .repeat = 1, .format = formats };
	const struct job *job = &stat.job;
	bool has_lost_daemon;

	configure(&stat, argc, argv);
	job_prepare(&stat.job, stat.repeat);
	stat.session.job = job;
	session_start(&stat.session);

	stat.listener = stat.format->write == write_json ? marks_listen() : -1;
	stat.summary.schema = &stat.session.schema;
	stat.output.out = destination_stream(&stat.destination);
	stat.output.intervals = stat.interval_ns;
	stat.output.repeats = stat.repeat > 1;
	if (stat.output.regions)
		stat.markers = markers_start(&stat.session, true);

	if (!job->command && !job_is_followed(job) && !job->duration_ns && isatty(STDERR_FILENO))
		warning("counting until Ctrl-C");
	while (run_once(&stat))
		;

	has_lost_daemon = stat.session.daemon.problem;
	if (stat.markers)
		markers_end(stat.markers);
	destination_close(&stat.destination);
	summary_free(&stat.summary);
	interval_free(&stat.whole);
	free(stat.explanation);
	session_end(&stat.session);
	job_finish(&stat.job);
	job_free(&stat.job);
	return job->status ? job->status : has_lost_daemon;
}
