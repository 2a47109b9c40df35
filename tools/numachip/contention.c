// SPDX-License-Identifier: GPL-2.0
/*
 * numachip contention: what co-runners cost a program.
 *
 * The counters cannot tell tasks apart, so this compares runs. Without any
 * interference, a run together would count the program's own events, plus the
 * co-runners' and the idle machine's rates for as long as it lasts. The rest is extra.
 */
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "contention.h"
#include "process.h"

static const char help[] =
	"Usage: numachip contention [OPTION...] -w CO-RUNNER... -- PROGRAM [ARG...]\n"
	"Run PROGRAM alone, each CO-RUNNER alone, and then together, and show the slowdown\n"
	"and the extra traffic that each causes. The counters see chips, not tasks, so\n"
	"keep the machine otherwise quiet.\n\n"
	"  -w, --with CO-RUNNER    a shell command; it is started again if it ends early,\n"
	"                          and stopped when PROGRAM ends. Give up to 8.\n"
	"  -r, --repeat N          rounds, at least 2 (default: 5)\n"
	"  -c, --chips LIST        count on these chips, such as PROGRAM's (default: all)\n"
	"      --warm-up MS        a head start for the co-runners (default: 200)\n"
	"      --json              write one JSON object\n\n"
	"Example:\n"
	"  numachip contention -w 'numactl -N 4 ./stream' -w ./indexer -- ./solver\n";

static const struct {
	const char *event;
	enum quantity quantity;
} counted[] = {
	{ "rem_hreq_ctag_miss", MISSES },
	{ "rem_hreq_hreq_conflict", CONFLICTS },
	{ "rem_hreq_sprb_conflict", CONFLICTS },
	{ "loc_hprb_scc_retry", RETRIES },
	{ "cave_in_probe", PROBES },
};

struct measurement {
	double of[QUANTITIES];
};

struct experiment {
	struct session session;
	struct findings findings;
	char **program;
	int64_t warm_up_ns;
	struct numachip_sample *before, *after;
};

/* The process groups of running co-runners, for a clean-up on any exit. */
static pid_t running[MAX_CO_RUNNERS];

static void signal_children(int signal)
{
	char path[64];
	FILE *children;
	int pid;

	snprintf(path, sizeof(path), "/proc/self/task/%d/children", getpid());
	children = fopen(path, "re");
	while (children && fscanf(children, "%d", &pid) == 1)
		if (kill(-pid, signal))
			kill(pid, signal);
	if (children)
		fclose(children);
}

/* We inherit every orphan, so once we have no child, nothing is left to spoil the next run. */
static void stop_co_runners(void)
{
	for (int i = 0; i < MAX_CO_RUNNERS; running[i++] = 0)
		if (running[i])
			kill(-running[i], SIGTERM);

	for (int ticks = 1; waitpid(-1, NULL, WNOHANG) >= 0; ticks++) {
		if (ticks > 3000) {
			warnx("a co-runner cannot be stopped, and will spoil the results");
			return;
		}
		if (ticks % 50 == 0)
			signal_children(ticks < 300 ? SIGTERM : SIGKILL);
		usleep(10000);
	}
}

static pid_t must_spawn(char *const *command, enum spawn_flags flags)
{
	pid_t pid = spawn(command, flags);

	if (pid < 0)
		exit(-pid);
	return pid;
}

static void start_co_runner(struct experiment *experiment, int i)
{
	char *command[] = { "/bin/sh", "-c", experiment->findings.co_runners[i], NULL };

	running[i] = must_spawn(command, SPAWN_BACKGROUND);
}

static void restart_co_runners(struct experiment *experiment)
{
	for (int i = 0; i < MAX_CO_RUNNERS; i++) {
		int status;

		if (!running[i] || !reap(running[i], false, &status))
			continue;
		if (status)
			errx(EXIT_FAILURE, "the co-runner '%s' failed, with status %d",
			     experiment->findings.co_runners[i], status);
		kill(-running[i], SIGKILL);
		start_co_runner(experiment, i);
	}
}

/* Wait for @program to end, or if it is 0, for @ns. */
static void supervise(struct experiment *experiment, pid_t program, int64_t ns)
{
	int64_t deadline = program ? NO_DEADLINE : now_ns() + ns;
	siginfo_t info;
	int signal, status;

	while (now_ns() < deadline && (signal = wait_for_signal(deadline, &info))) {
		if (signal != SIGCHLD) {
			if (program)
				kill(program, signal);
			errx(128 + signal, "interrupted");
		}
		if (program && reap(program, false, &status)) {
			if (status)
				errx(status, "'%s' failed, with status %d", *experiment->program,
				     status);
			return;
		}
		restart_co_runners(experiment);
	}
}

/* Count with the co-runners in @mask: for @seconds, or if that is 0, while the program runs. */
static struct measurement measure(struct experiment *experiment, unsigned int mask, double seconds)
{
	struct findings *findings = &experiment->findings;
	struct numachip_sample *sample = experiment->after;
	struct measurement result = { { 0 } };

	for (int i = 0; i < findings->count; i++)
		if (mask >> i & 1)
			start_co_runner(experiment, i);
	if (mask)
		supervise(experiment, 0, experiment->warm_up_ns);

	check(numachip_sample_read(experiment->before));
	supervise(experiment, seconds > 0 ? 0 : must_spawn(experiment->program, SPAWN_ASIDE),
		  (int64_t)(seconds * SECOND));
	check(numachip_sample_read(sample));
	stop_co_runners();

	numachip_sample_subtract(sample, sample, experiment->before);
	result.of[TIME] = numachip_sample_seconds(sample);
	for (int i = 0; i < ARRAY_SIZE(counted); i++) {
		double coverage = numachip_sample_coverage(sample, NUMACHIP_TOTAL, i);
		uint64_t count = 0;

		check(numachip_sample_count(sample, NUMACHIP_TOTAL, i, &count));
		result.of[counted[i].quantity] += (double)count;
		if (coverage < findings->least_coverage)
			findings->least_coverage = coverage;
	}
	return result;
}

static double rate(const struct measurement *measurement, enum quantity q)
{
	return measurement->of[q] / measurement->of[TIME];
}

/* What one round knows before it runs anything together. */
struct baseline {
	struct measurement alone, idle, co_runners[MAX_CO_RUNNERS];
};

static struct measurement run_together(struct experiment *experiment, const struct baseline *base,
				       unsigned int mask, struct effect *effect)
{
	struct measurement together = measure(experiment, mask, 0), extra;

	extra.of[TIME] = together.of[TIME] / base->alone.of[TIME] - 1;
	for (enum quantity q = MISSES; q < QUANTITIES; q++) {
		double idle = rate(&base->idle, q), others = idle;
		double own = base->alone.of[q] - idle * base->alone.of[TIME];

		for (int i = 0; i < experiment->findings.count; i++)
			if (mask >> i & 1)
				others += rate(&base->co_runners[i], q) - idle;
		extra.of[q] = together.of[q] - own - others * together.of[TIME];
	}

	for (enum quantity q = TIME; q < QUANTITIES; q++) {
		statistic_add(&effect->extra[q], extra.of[q]);
		statistic_add(&effect->gross[q], q == TIME ? 1 : together.of[q]);
	}
	return extra;
}

static void run_round(struct experiment *experiment)
{
	struct findings *findings = &experiment->findings;
	struct measurement sum = { { 0 } }, extra;
	struct baseline base;

	base.alone = measure(experiment, 0, 0);
	base.idle = measure(experiment, 0, base.alone.of[TIME]);
	for (enum quantity q = TIME; q < QUANTITIES; q++)
		statistic_add(&findings->alone[q], base.alone.of[q]);

	for (int i = 0; i < findings->count; i++) {
		base.co_runners[i] = measure(experiment, 1U << i, base.alone.of[TIME]);
		extra = run_together(experiment, &base, 1U << i, &findings->each[i]);
		for (enum quantity q = TIME; q < QUANTITIES; q++)
			sum.of[q] += extra.of[q];
	}
	if (findings->count == 1)
		return;

	extra = run_together(experiment, &base, (1U << findings->count) - 1, &findings->all);
	for (enum quantity q = TIME; q < QUANTITIES; q++) {
		statistic_add(&findings->combined.extra[q], extra.of[q] - sum.of[q]);
		findings->combined.gross[q] = findings->all.gross[q];
	}
}

/* Returns whether JSON is wanted. */
static bool parse_options(struct experiment *experiment, int argc, char **argv)
{
	enum {
		OPTION_JSON = OPTION_OWN,
		OPTION_WARM_UP
	};
	static const struct option options[] = {
		{ "with", required_argument, NULL, 'w' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "chips", required_argument, NULL, 'c' },
		{ "warm-up", required_argument, NULL, OPTION_WARM_UP },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct findings *findings = &experiment->findings;
	bool json = false;
	int option;

	while ((option = next_option(argc, argv, "w:r:c:", options, help)) >= 0) {
		if (option == 'w' && findings->count == MAX_CO_RUNNERS)
			errx(EXIT_USAGE, "there can be at most %d co-runners", MAX_CO_RUNNERS);
		if (option == 'w')
			findings->co_runners[findings->count++] = optarg;
		else if (option == 'r')
			findings->rounds = (int)parse_number(optarg, "-r", 2, 10000);
		else if (option == OPTION_WARM_UP)
			experiment->warm_up_ns =
				parse_number(optarg, "--warm-up", 0, MAX_INTERVAL_MS) * MS;
		else
			json |= !session_option(&experiment->session, option, optarg);
	}

	if (!findings->count || optind == argc)
		errx(EXIT_USAGE, "give a co-runner and a program: -w CO-RUNNER -- PROGRAM");
	experiment->program = argv + optind;
	return json;
}

int contention_main(int argc, char **argv)
{
	char *co_runners[MAX_CO_RUNNERS];
	struct experiment experiment = {
		.findings = { .rounds = 5, .co_runners = co_runners, .least_coverage = 1 },
		.warm_up_ns = 200 * MS,
	};
	bool json = parse_options(&experiment, argc, argv);

	for (int i = 0; i < ARRAY_SIZE(counted); i++)
		session_option(&experiment.session, 'e', counted[i].event);
	session_start(&experiment.session);
	experiment.before = session_sample(&experiment.session);
	experiment.after = session_sample(&experiment.session);

	hold_signals();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	atexit(stop_co_runners);

	/* The first run fills caches, and would make every later one look fast. */
	measure(&experiment, 0, 0);
	for (int round = 1; round <= experiment.findings.rounds; round++) {
		if (isatty(STDERR_FILENO))
			warnx("round %d of %d", round, experiment.findings.rounds);
		run_round(&experiment);
	}

	(json ? print_findings_json : print_findings)(&experiment.findings);
	numachip_sample_free(experiment.before);
	numachip_sample_free(experiment.after);
	session_end(&experiment.session);
	return EXIT_SUCCESS;
}
