// SPDX-License-Identifier: GPL-2.0
/*
 * numachip contention: what co-runners cost a program.
 *
 * The counters cannot tell tasks apart, so this compares runs. Without any
 * interference, a run together would count the program's own events, plus the
 * co-runners' and the idle machine's rates for as long as it lasts. The rest is extra.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "common/clock.h"
#include "live/multiplexing.h"
#include "target/destination.h"
#include "target/proc.h"
#include "target/signals.h"
#include "contention.h"

static const struct usage usage = {
	"numachip contention",
	"-w COMMAND... -- PROGRAM [ARG...]",
	"Run PROGRAM alone, each co-runner alone, and then together, and show the slowdown and the extra traffic that each causes."
	" The counters see chips, not tasks, so keep the machine otherwise quiet.",
	"  numachip contention -w 'numactl -N 4 ./stream' -w ./indexer -- ./solver",
	.runs_command = true,
};

static const enum role role_of[QUANTITIES] = {
	[MISSES] = ROLE_MISSES,
	[CONFLICTS] = ROLE_CONFLICTS,
	[RETRIES] = ROLE_RETRIES,
	[PROBES] = ROLE_PROBES_IN,
};

struct measurement {
	double of[QUANTITIES];
};

struct experiment {
	struct session session;
	struct results results;
	struct job job;
	struct destination destination;
	int64_t warm_up_ns;
};

/* The process groups of running co-runners, for a clean-up on any exit. */
static pid_t running[MAX_CO_RUNNERS];

static void signal_child(void *data, pid_t pid, pid_t tid)
{
	int signal = *(int *)data;

	if (!signals_own_process(pid) && kill(-pid, signal))
		kill(pid, signal);
}

/* We inherit every orphan, so once we have no child, nothing is left to disturb the next run. */
static void stop_co_runners(void)
{
	for (int i = 0; i < MAX_CO_RUNNERS; running[i++] = 0)
		if (running[i])
			kill(-running[i], SIGTERM);

	for (int ticks = 1; waitpid(-1, NULL, WNOHANG) >= 0; ticks++) {
		if (ticks > 3000) {
			warning("a co-runner cannot be stopped, and will disturb the later runs");
			return;
		}
		if (ticks % 50 == 0)
			proc_each_child(getpid(), getpid(), signal_child,
					&(int){ ticks < 300 ? SIGTERM : SIGKILL });
		usleep(10000);
	}
}

static void start_co_runner(struct experiment *experiment, int i)
{
	char *command[] = { "/bin/sh", "-c", experiment->results.co_runners[i], NULL };
	pid_t pid = spawn(command, SPAWN_BACKGROUND);

	if (pid < 0)
		exit(-pid);
	running[i] = pid;
}

static void restart_co_runners(struct experiment *experiment)
{
	for (int i = 0; i < MAX_CO_RUNNERS; i++) {
		int status;

		if (!running[i] || waitpid(running[i], &status, WNOHANG) <= 0)
			continue;
		status = explain_status(experiment->results.co_runners[i], status);
		if (status)
			fatal(EXIT_FAILURE, "the co-runner '%s' failed, with status %d",
			      experiment->results.co_runners[i], status);
		kill(-running[i], SIGKILL);
		start_co_runner(experiment, i);
	}
}

/* Wait for @ns, or if that is 0, run the program. */
static void supervise(struct experiment *experiment, int64_t ns)
{
	struct job pause = { .duration_ns = ns }, *job = ns ? &pause : &experiment->job;

	if (!job_start(job))
		exit(job->status);
	while (!job_is_over(job)) {
		restart_co_runners(experiment);
		job_sleep(job, -1, NO_DEADLINE);
	}
	job_finish(job);

	if (signals_interruption())
		fatal(128 + signals_interruption(), "interrupted");
	if (job->status)
		fatal(job->status, "'%s' failed, with status %d", *job->command, job->status);
}

/* Count with the co-runners in @mask: for @seconds, or if that is 0, while the program runs. */
static struct measurement measure(struct experiment *experiment, unsigned int mask, double seconds)
{
	struct results *results = &experiment->results;
	struct session *session = &experiment->session;
	const struct numachip_sample *sample = numachip_meter_interval(session->meter);
	struct measurement result = { { 0 } };

	for (int i = 0; i < results->count; i++)
		if (mask >> i & 1)
			start_co_runner(experiment, i);
	if (mask && experiment->warm_up_ns)
		supervise(experiment, experiment->warm_up_ns);

	or_exit(numachip_meter_reset(session->meter));
	supervise(experiment, (int64_t)(seconds * SECOND));
	session_follow_cpus(session);
	session_read(session);
	stop_co_runners();

	session_tell(session, RARE_CAUSES);
	if (numachip_sample_causes(sample, NUMACHIP_TOTAL) & (NUMACHIP_LOST | NUMACHIP_MOVED))
		fatal(EXIT_FAILURE,
		      "runs cannot be compared unless every chip is counted throughout");

	result.of[TIME] = numachip_sample_seconds(sample);
	for (enum quantity q = MISSES; q < QUANTITIES; q++) {
		results->is_absent[q] = !has_role(&session->schema, role_of[q]);
		if (!results->is_absent[q])
			result.of[q] = row_evaluate(interval_row(&session->latest, NUMACHIP_TOTAL),
						    &session->schema.roles[role_of[q]].formula,
						    session->run.chip_count);
	}
	for (int i = 0; i < numachip_set_event_count(session->set); i++) {
		double coverage = numachip_sample_coverage(sample, NUMACHIP_TOTAL, i);
		uint64_t count;

		or_exit(numachip_sample_count(sample, NUMACHIP_TOTAL, i, &count));
		if (coverage < results->least_coverage)
			results->least_coverage = coverage;
	}
	if (results->least_coverage < 1 && !results->why_multiplexed)
		results->why_multiplexed = explain_multiplexing(session);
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

		for (int i = 0; i < experiment->results.count; i++)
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
	struct results *results = &experiment->results;
	struct measurement sum = { { 0 } }, extra;
	struct baseline base;

	base.alone = measure(experiment, 0, 0);
	base.idle = measure(experiment, 0, base.alone.of[TIME]);
	for (enum quantity q = TIME; q < QUANTITIES; q++)
		statistic_add(&results->alone[q], base.alone.of[q]);

	for (int i = 0; i < results->count; i++) {
		base.co_runners[i] = measure(experiment, 1U << i, base.alone.of[TIME]);
		extra = run_together(experiment, &base, 1U << i, &results->each[i]);
		for (enum quantity q = TIME; q < QUANTITIES; q++)
			sum.of[q] += extra.of[q];
	}
	if (results->count == 1)
		return;

	extra = run_together(experiment, &base, (1U << results->count) - 1, &results->all);
	for (enum quantity q = TIME; q < QUANTITIES; q++) {
		statistic_add(&results->combined.extra[q], extra.of[q] - sum.of[q]);
		results->combined.gross[q] = results->all.gross[q];
	}
}

static void take_co_runner(const struct option_spec *option, const char *command)
{
	struct results *results = option->target;

	if (results->count == MAX_CO_RUNNERS)
		fatal(EXIT_USAGE, "there can be at most %d co-runners", MAX_CO_RUNNERS);
	results->co_runners[results->count++] = (char *)command;
}

/* Returns whether JSON is wanted. */
static bool configure(struct experiment *experiment, int argc, char **argv)
{
	long rounds = 5, warm_up_ms = 200;
	bool json = false;
	const struct option_spec options[] = {
		OPT_CALL(
			'w', "with", "COMMAND", take_co_runner, &experiment->results,
			"a co-runner, for sh; it is started again if it ends early, and stopped when PROGRAM ends; give up to 8"),
		OPT_NUMBER('r', "repeat", "N", &rounds, 2, 10000, "rounds (default: 5)"),
		OPT_NUMBER(0, "warm-up", "MS", &warm_up_ms, 0, MAX_INTERVAL_MS,
			   "a head start for the co-runners (default: 200)"),
		CHIPS_OPTION(&experiment->session),
		PINNED_OPTION(&experiment->session),
		OPT_FLAG(0, "json", &json, "write one JSON object, to standard output"),
		FILE_OPTIONS(&experiment->destination, "write to FILE, not to standard error"),
		LOG_FD_OPTION(&experiment->destination),
		{ 0 },
	};

	experiment->job.command = parse_options(argc, argv, &usage, options);
	if (!experiment->results.count || !*experiment->job.command)
		fatal(EXIT_USAGE, "give a co-runner and a program: -w COMMAND -- PROGRAM");
	experiment->results.rounds = (int)rounds;
	experiment->warm_up_ns = warm_up_ms * MS;
	destination_part_from(&experiment->destination, &experiment->job, !json);
	return json;
}

static void run_rounds(struct experiment *experiment)
{
	int rounds = experiment->results.rounds;
	int64_t start_ns;

	/* The first run fills caches, and would make every later one look fast. */
	warning("warming up, with one run alone");
	measure(experiment, 0, 0);

	start_ns = now_ns();
	for (int done = 0; done < rounds; done++) {
		if (done)
			warning("round %d of %d; about %.0f s to go", done + 1, rounds,
				(double)(now_ns() - start_ns) / SECOND / done * (rounds - done));
		else
			warning("round 1 of %d", rounds);
		run_round(experiment);
	}
}

int contention_main(int argc, char **argv)
{
	char *co_runners[MAX_CO_RUNNERS];
	struct experiment experiment = {
		.results = { .co_runners = co_runners, .least_coverage = 1 },
		.destination.is_private = true,
	};
	bool json = configure(&experiment, argc, argv);

	job_prepare(&experiment.job, experiment.results.rounds);
	session_request(&experiment.session, 'e',
			find_model(numachip_local_model())->contention_events);
	session_start(&experiment.session);
	destination_stream(&experiment.destination);

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	atexit(stop_co_runners);
	run_rounds(&experiment);

	destination_empty(&experiment.destination);
	(json ? print_results_json : print_results)(experiment.destination.stream,
						    &experiment.results);
	destination_close(&experiment.destination);
	free(experiment.results.why_multiplexed);
	session_end(&experiment.session);
	return EXIT_SUCCESS;
}
