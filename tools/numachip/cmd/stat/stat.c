// SPDX-License-Identifier: GPL-2.0
/* numachip stat: count while a command runs. */
#include <unistd.h>

#include "cmd/commands.h"
#include "common/clock.h"
#include "live/markers.h"
#include "live/multiplexing.h"
#include "target/destination.h"
#include "target/signals.h"
#include "regions.h"
#include "summary.h"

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

static const struct format {
	output_format *interval;
	region_format *region;
} table = { output_table, output_region_table }, csv = { output_csv, output_region_csv },
  json = { output_json, output_region_json };

struct stat_run {
	struct session session;
	struct job job;
	struct destination destination;
	int64_t interval_ns;
	long repeat;
	const struct format *format;
	struct output output;
	struct numachip_markers *markers;

	struct summariser summariser;
	/* The length of the runs before this one. */
	double earlier_seconds;
	int run;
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
	if (stat->session.hides_events && stat->format == &json)
		fatal(EXIT_USAGE, "JSON keeps its counts, which numachip report needs; to drop"
				  " them, use: jq -c 'del(.counts)'");
}

static void configure(struct stat_run *stat, int argc, char **argv)
{
	bool as_csv = false, as_json = false;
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
		OPT_FLAG(0, "csv", &as_csv, "write one value a line, with ratios from 0 to 1"),
		OPT_FLAG(0, "json", &as_json, "write one object for each chip and interval"),
		FILE_OPTIONS(&stat->destination, "write to FILE"),
		LOG_FD_OPTION(&stat->destination),
		{ 0 },
	};
	char **command = parse_options(argc, argv, &usage, options);

	if (as_csv && as_json)
		fatal(EXIT_USAGE, "choose one of --csv and --json");
	stat->format = as_csv ? &csv : as_json ? &json : &table;
	stat->interval_ns = interval_ms * MS;
	stat->job.command = *command ? command : NULL;
	stat->destination.is_private = stat->output.regions;
	destination_part_from(&stat->destination, &stat->job, stat->format == &table);
	check_options(stat);
}

/* The rivals may be gone by the end. A table has room to tell of them, and the others have not. */
static void note_multiplexing(struct stat_run *stat)
{
	const struct numachip_sample *total = numachip_meter_total(stat->session.meter);

	if (stat->explanation ||
	    !(numachip_sample_causes(total, NUMACHIP_TOTAL) & NUMACHIP_MULTIPLEXED))
		return;
	stat->explanation = explain_multiplexing(&stat->session);
	stat->output.why_multiplexed = stat->explanation;
	if (stat->format != &table && fits_counters(&stat->session))
		warning("%s", stat->explanation);
}

/* Multiplexing is too common to warn of, unless the format cannot show it. */
static void tell_notices(struct stat_run *stat)
{
	session_tell(&stat->session, RARE_CAUSES);
	if (stat->format == &csv)
		session_tell(&stat->session, NUMACHIP_MULTIPLEXED);
}

/* Write the interval that has just been read. The last one has the summary. */
static void write_interval(struct stat_run *stat, bool is_last)
{
	const struct numachip_sample *total = numachip_meter_total(stat->session.meter);
	const struct interval interval = {
		.run = stat->run,
		.time = stat->earlier_seconds + numachip_sample_seconds(total),
		.timestamp = (double)clock_ns(CLOCK_REALTIME) / SECOND,
		.sample = stat->interval_ns ? numachip_meter_interval(stat->session.meter) : total,
		.total = total,
		.ends_early = is_last && stat->session.daemon.problem,
	};
	struct summary summary = { 0 };

	if (stat->interval_ns)
		summariser_add_interval(&stat->summariser, interval.sample,
					stat->session.period_ns);
	if (is_last)
		summary = summariser_finish(&stat->summariser);
	stat->format->interval(&stat->output, &interval, is_last ? &summary : NULL);
	summary_free(&summary);
	stat->output.intervals_written++;
	check_output(stat->output.out, stat->output.name);
}

/* Returns whether it was the last. */
static bool end_run(struct stat_run *stat)
{
	const struct numachip_sample *total = numachip_meter_total(stat->session.meter);
	bool is_cut_short, is_last;

	session_read_last(&stat->session);
	note_multiplexing(stat);
	is_cut_short = signals_interruption() || stat->job.status || stat->session.daemon.problem;
	is_last = is_cut_short || stat->run == stat->repeat;

	/* A run that was cut short would spoil the mean of whole ones. */
	if (!is_cut_short || stat->run == 1)
		summariser_add_run(&stat->summariser, total);
	write_interval(stat, is_last);
	tell_notices(stat);
	if (is_last && stat->markers)
		write_regions(&stat->output, stat->format->region, stat->markers);
	stat->earlier_seconds += numachip_sample_seconds(total);
	return is_last;
}

/* Returns whether to go on to another run. */
static bool run_once(struct stat_run *stat)
{
	bool has_started, is_last;

	/* Even with nothing to print, reads keep exact counts exact, and bring a lost chip back. */
	session_begin(&stat->session, stat->interval_ns ? stat->interval_ns : SECOND);
	has_started = job_start(&stat->job);
	if (!has_started && !stat->run)
		exit(stat->job.status);
	if (!stat->run++)
		destination_empty(&stat->destination);

	while (has_started && session_follow(&stat->session, &stat->job)) {
		note_multiplexing(stat);
		if (stat->interval_ns)
			write_interval(stat, false);
		tell_notices(stat);
	}
	is_last = end_run(stat);

	if (stat->job.status && stat->run < stat->repeat)
		warning("run %d ended with status %d, so there were no more", stat->run,
			stat->job.status);
	return !is_last;
}

int stat_main(int argc, char **argv)
{
	struct stat_run stat = { .repeat = 1 };
	const struct job *job = &stat.job;
	bool has_lost_daemon;

	configure(&stat, argc, argv);
	job_prepare(&stat.job, stat.repeat);
	stat.session.job = job;
	session_start(&stat.session);

	stat.output.session = stat.summariser.session = &stat.session;
	stat.output.out = destination_stream(&stat.destination);
	stat.output.name = destination_name(&stat.destination);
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
	summariser_free(&stat.summariser);
	free(stat.explanation);
	session_end(&stat.session);
	job_finish(&stat.job);
	job_free(&stat.job);
	return job->status ? job->status : has_lost_daemon;
}
