// SPDX-License-Identifier: GPL-2.0
/* numachip stat: count while a command runs. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process.h"
#include "report.h"
#include "statistics.h"

static const char help[] =
	"Usage: numachip stat [OPTION...] [-- COMMAND [ARG...]]\n"
	"Count on each chip while COMMAND runs, or until Ctrl-C. The counters see\n"
	"everything on a chip's server, not only COMMAND. The status is COMMAND's.\n\n" SESSION_HELP
	"  -I, --interval MS       also print every MS milliseconds, and show the peak\n"
	"  -r, --repeat N          run COMMAND N times, and show the mean and spread\n"
	"      --csv, --json       write for programs, with ratios from 0 to 1\n"
	"  -o, --output FILE       write to FILE, not to standard output\n\n"
	"Examples:\n"
	"  numachip stat -- ./solver\n"
	"  numachip stat -M cache,retry_ratio -r 5 -- ./solver\n"
	"  numachip stat -e rem_hreq_ctag_miss -c 0-3 -I 1000 --json -o run.jsonl\n";

/* What is kept of one cell for the summary. */
struct history {
	struct statistic runs, coverage, intervals;
	/* The last interval of a run is often too short to stand beside the others. */
	struct statistic short_intervals;
};

struct stat_run {
	struct session session;
	char **command;
	int64_t interval_ns;
	int repeat;
	const char *path;
	report_format *format;
	struct report report;

	struct numachip_sample *run_start, *previous, *now, *difference;
	struct cell *cells;
	struct history *history;
	struct statistic seconds;
	double first_start;
	int run, status;
	bool interrupted;
};

static pid_t running_command;

static void parse_options(struct stat_run *stat, int argc, char **argv)
{
	enum {
		OPTION_CSV = OPTION_OWN,
		OPTION_JSON
	};
	static const struct option options[] = {
		SESSION_OPTIONS,
		{ "interval", required_argument, NULL, 'I' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "output", required_argument, NULL, 'o' },
		{ "csv", no_argument, NULL, OPTION_CSV },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ 0 },
	};
	int option;

	while ((option = next_option(argc, argv, SESSION_LETTERS "I:r:o:", options, help)) >= 0) {
		report_format *format = option == OPTION_CSV ? report_csv : report_json;

		if (session_option(&stat->session, option, optarg))
			continue;
		if (option == 'I')
			stat->interval_ns = parse_number(optarg, "-I", 1, MAX_INTERVAL_MS) * MS;
		else if (option == 'r')
			stat->repeat = (int)parse_number(optarg, "-r", 1, 1000000);
		else if (option == 'o')
			stat->path = optarg;
		else if (stat->format == report_table || stat->format == format)
			stat->format = format;
		else
			errx(EXIT_USAGE, "choose one of --csv and --json");
	}

	stat->command = optind < argc ? argv + optind : NULL;
	if (stat->repeat > 1 && !stat->command)
		errx(EXIT_USAGE, "-r needs a command to repeat");
}

/* The file is emptied only once there is something to put in it. */
static FILE *open_output(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");

	if (!out)
		err(EXIT_FAILURE, "cannot write to %s", path);
	return out;
}

static int cell_count(const struct stat_run *stat)
{
	return stat->session.rows * stat->session.columns;
}

static double evaluate_since(struct stat_run *stat, const struct numachip_sample *start)
{
	numachip_sample_subtract(stat->difference, stat->now, start);
	session_evaluate(&stat->session, stat->difference, stat->cells);
	return numachip_sample_seconds(stat->difference);
}

static void record_run(struct stat_run *stat)
{
	/* A run that was cut short would spoil the mean of whole ones. */
	if ((stat->interrupted || stat->status) && stat->seconds.count)
		return;

	statistic_add(&stat->seconds, evaluate_since(stat, stat->run_start));
	for (int i = 0; i < cell_count(stat); i++) {
		statistic_add(&stat->history[i].runs, stat->cells[i].value);
		statistic_add(&stat->history[i].coverage, stat->cells[i].coverage);
	}
}

static struct summary_cell summarise(const struct history *history, const struct column *column)
{
	const struct statistic *intervals =
		history->intervals.count ? &history->intervals : &history->short_intervals;
	long double mean = statistic_mean(&history->runs);
	double deviation = statistic_deviation(&history->runs);

	return (struct summary_cell){
		.whole = { mean, (double)statistic_mean(&history->coverage) },
		.mean = column->is_event || !intervals->count ? statistic_mean(intervals) : mean,
		/* A short interval's ratio is noisy, but its count cannot be too high. */
		.peak = fmaxl(statistic_largest(intervals),
			      column->is_event ? statistic_largest(&history->short_intervals) :
						 NAN),
		.spread = deviation == 0 ? 0 :
			  mean == 0	 ? NAN :
					   deviation / fabs((double)mean),
	};
}

static void print_last(struct stat_run *stat, const struct stretch *stretch)
{
	struct summary_cell *cells = allocate(cell_count(stat), sizeof(*cells));
	const struct summary summary = { (int)stat->seconds.count,
					 (double)statistic_mean(&stat->seconds), cells };

	for (int i = 0; i < cell_count(stat); i++)
		cells[i] = summarise(&stat->history[i],
				     &stat->session.column[i % stat->session.columns]);
	stat->format(&stat->report, stretch, &summary);
	free(cells);
}

/* @length is 1 for an interval that ended on time. */
static void record_interval(struct stat_run *stat, double length)
{
	for (int i = 0; i < cell_count(stat); i++) {
		struct history *history = &stat->history[i];
		long double value = stat->cells[i].value;

		/* If we were held up, that is no burst of events. */
		if (length > 1.25 && stat->session.column[i % stat->session.columns].is_event)
			value /= length;
		statistic_add(length < 0.9 ? &history->short_intervals : &history->intervals,
			      value);
	}
}

/* Report the time from the previous sample to the one just read. */
static void end_stretch(struct stat_run *stat, bool is_last)
{
	struct numachip_sample *spare = stat->previous;
	const struct stretch stretch = {
		.run = stat->run,
		.time = numachip_sample_seconds(stat->now) - stat->first_start,
		.seconds = evaluate_since(stat, stat->previous ?: stat->run_start),
		.cells = stat->cells,
	};

	if (stat->interval_ns)
		record_interval(stat, stretch.seconds * SECOND / (double)stat->interval_ns);
	if (is_last)
		print_last(stat, &stretch);
	else
		stat->format(&stat->report, &stretch, NULL);
	stat->report.stretches++;
	check_output(stat->report.out, stat->path ?: "standard output");

	stat->previous = stat->now;
	stat->now = spare ?: session_sample(&stat->session);
}

/* Print intervals until the command ends or we are told to stop. Returns whether it ended. */
static bool follow(struct stat_run *stat, pid_t child, int64_t start_ns)
{
	int64_t deadline = stat->interval_ns ? start_ns + stat->interval_ns : NO_DEADLINE;

	for (;;) {
		siginfo_t info;
		int signal = wait_for_signal(deadline, &info);

		if (signal == SIGCHLD) {
			if (child && reap(child, false, &stat->status))
				return true;
		} else if (signal) {
			/* What comes from the terminal has reached the command already. */
			if (child && info.si_code != SI_KERNEL)
				kill(child, signal);
			stat->interrupted = true;
			return false;
		} else {
			check(numachip_sample_read(stat->now));
			end_stretch(stat, false);
			/* After a stall, go on from now, not with a burst of empty intervals. */
			deadline += stat->interval_ns;
			if (deadline < now_ns())
				deadline = now_ns() + stat->interval_ns;
		}
	}
}

/* Returns whether to go on to another run. */
static bool run_once(struct stat_run *stat)
{
	int64_t start_ns = now_ns();
	bool ended, is_last;
	pid_t child;

	check(numachip_sample_read(stat->run_start));
	child = stat->command ? spawn(stat->command, 0) : 0;
	if (child < 0 && !stat->run)
		exit(-child);
	stat->status = child < 0 ? -child : 0;
	if (!stat->run++) {
		stat->first_start = numachip_sample_seconds(stat->run_start);
		if (stat->path && lseek(fileno(stat->report.out), 0, SEEK_END) > 0 &&
		    (ftruncate(fileno(stat->report.out), 0) ||
		     fseek(stat->report.out, 0, SEEK_SET)))
			err(EXIT_FAILURE, "cannot empty %s", stat->path);
	}

	running_command = child;
	ended = child < 0 || follow(stat, child, start_ns);
	running_command = 0;
	check(numachip_sample_read(stat->now));
	is_last = stat->interrupted || stat->status || stat->run == stat->repeat;
	record_run(stat);
	end_stretch(stat, is_last);
	numachip_sample_free(stat->previous);
	stat->previous = NULL;

	if (stat->status && stat->run < stat->repeat)
		warnx("run %d ended with status %d, so there were no more", stat->run,
		      stat->status);
	if (child && !ended) {
		/* A second Ctrl-C gives up on a command that ignored the first. */
		siginfo_t info;

		stat->status = 128 + SIGINT;
		while (!reap(child, false, &stat->status) &&
		       wait_for_signal(NO_DEADLINE, &info) == SIGCHLD)
			;
	}
	return !is_last;
}

/* A full disk or a closed pipe ends the counting, but not the user's command. */
static void wait_for_command(void)
{
	if (running_command > 0)
		waitpid(running_command, NULL, 0);
}

int stat_main(int argc, char **argv)
{
	struct stat_run stat = { .repeat = 1, .format = report_table };

	parse_options(&stat, argc, argv);
	hold_signals();
	atexit(wait_for_command);
	session_start(&stat.session);

	stat.report = (struct report){
		.session = &stat.session,
		.out = stat.path ? open_output(stat.path) : stdout,
		.intervals = stat.interval_ns,
		.repeats = stat.repeat > 1,
	};
	/* One write for each interval, even to a terminal. */
	setvbuf(stat.report.out, NULL, _IOFBF, 0);
	stat.run_start = session_sample(&stat.session);
	stat.now = session_sample(&stat.session);
	stat.difference = session_sample(&stat.session);
	stat.cells = session_cells(&stat.session);
	stat.history = allocate(cell_count(&stat), sizeof(*stat.history));

	if (!stat.command && isatty(STDERR_FILENO))
		warnx("counting until Ctrl-C");
	while (run_once(&stat))
		;

	if (stat.path && fclose(stat.report.out))
		err(EXIT_FAILURE, "cannot write to %s", stat.path);
	numachip_sample_free(stat.run_start);
	numachip_sample_free(stat.now);
	numachip_sample_free(stat.difference);
	free(stat.cells);
	free(stat.history);
	session_end(&stat.session);
	return stat.status;
}
