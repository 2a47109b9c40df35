// SPDX-License-Identifier: GPL-2.0
/*
 * The main thread only reads the chips, so that no interval stretches. It queues each interval for
 * a second thread, which adds the profile, looks up names and writes.
 */
#include <sys/queue.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/clock.h"
#include "live/markers.h"
#include "live/marks.h"
#include "live/multiplexing.h"
#include "target/signals.h"
#include "count_lines.h"
#include "profile.h"
#include "recorder.h"

#define BASELINE_NS (300 * MS)
/* Within a longer interval the profile is still updated this often, while processes are there. */
#define UPDATE_NS (150 * MS)

struct queued_interval {
	STAILQ_ENTRY(queued_interval) link;
	struct line line;
	int64_t end_ns;
	int regions;
	bool is_last;
};

struct recorder {
	struct record_options *options;
	struct job *job;
	struct session session;
	struct region_progress progress;
	int64_t interval_ns;
	/* For the marks: where they arrive, when the run began, and how many it has. */
	int listener, marks;
	int64_t start_ns;
	bool has_explained_multiplexing;

	/* These are the second thread's while it runs. */
	struct profile profile;
	struct writer writer;

	STAILQ_HEAD(, queued_interval) queue;
	pthread_mutex_t lock;
	sem_t queued;
	uint64_t dropped_samples;
};

static void tell_of_multiplexing(struct recorder *recorder)
{
	const struct numachip_sample *interval = numachip_meter_interval(recorder->session.meter);
	char *explanation;

	if (recorder->has_explained_multiplexing ||
	    !(numachip_sample_causes(interval, NUMACHIP_TOTAL) & NUMACHIP_MULTIPLEXED))
		return;
	recorder->has_explained_multiplexing = true;
	explanation = explain_multiplexing(&recorder->session);
	warning("%s", explanation);
	free(explanation);
}

static void queue_interval(struct recorder *recorder, bool is_last)
{
	struct queued_interval *interval = alloc_array(1, sizeof(*interval));

	interval->end_ns = now_ns();
	interval->is_last = is_last;
	begin_interval(&interval->line, &recorder->session, &recorder->progress);
	interval->regions = recorder->progress.regions;
	pthread_mutex_lock(&recorder->lock);
	STAILQ_INSERT_TAIL(&recorder->queue, interval, link);
	pthread_mutex_unlock(&recorder->lock);
	sem_post(&recorder->queued);
	session_tell(&recorder->session, NUMACHIP_LOST | NUMACHIP_INTERFERENCE);
	tell_of_multiplexing(recorder);
}

static struct queued_interval *next_interval(struct recorder *recorder)
{
	struct queued_interval *interval;

	for (;;) {
		int64_t deadline = now_ns() + UPDATE_NS;

		if (!sem_clockwait(&recorder->queued, CLOCK_MONOTONIC,
				   &(struct timespec){ deadline / SECOND, deadline % SECOND }))
			break;
		profile_update(&recorder->profile, MIN(deadline, now_ns()));
	}
	pthread_mutex_lock(&recorder->lock);
	interval = STAILQ_FIRST(&recorder->queue);
	STAILQ_REMOVE_HEAD(&recorder->queue, link);
	pthread_mutex_unlock(&recorder->lock);
	return interval;
}

static void write_marks(struct recorder *recorder)
{
	for (struct received_mark mark; next_mark(recorder->listener, &mark, &recorder->marks);) {
		struct line line;

		fprintf(begin_line(&line, "mark"), ",\"time\":%.6f",
			(double)MAX(mark.ns - recorder->start_ns, 0) / SECOND);
		print_string(line.out, ",\"text\":", mark.text);
		end_line(&recorder->writer, &line);
	}
}

static void *write_intervals(void *data)
{
	struct recorder *recorder = data;
	int regions = 0;

	for (bool is_last = false; !is_last;) {
		struct queued_interval *interval = next_interval(recorder);

		profile_update(&recorder->profile, interval->end_ns);
		write_regions(&recorder->writer, recorder->progress.markers, regions,
			      interval->regions);
		profile_print(&recorder->profile, interval->line.out);
		end_line(&recorder->writer, &interval->line);
		write_marks(recorder);
		writer_flush(&recorder->writer);
		regions = interval->regions;
		is_last = interval->is_last;
		free(interval);
	}
	return NULL;
}

static void follow(struct recorder *recorder)
{
	struct session *session = &recorder->session;

	while (!job_is_over(recorder->job) && !recorder->writer.error) {
		if (session_is_due(session)) {
			session_read(session);
			queue_interval(recorder, false);
		}
		job_sleep(recorder->job, -1, session->deadline_ns);
	}
}

/* What is running already is no part of an idle machine. */
static void write_header(struct recorder *recorder, int number)
{
	const struct job *job = recorder->job;

	write_run(&recorder->writer, number, job, recorder->interval_ns, &recorder->session,
		  &recorder->profile.collectors.plan);
	writer_flush(&recorder->writer);
	writer_check(&recorder->writer);
	if (job_is_followed(job) || job->is_whole_machine)
		return;

	session_begin(&recorder->session, BASELINE_NS);
	while (!session_is_due(&recorder->session) && !signals_interruption())
		usleep(MAX(recorder->session.deadline_ns - now_ns(), 0) / 1000);
	session_read(&recorder->session);
	write_baseline(&recorder->writer, &recorder->session);
}

/* Returns false, with the status set, if there is nothing to follow. */
static bool start_job(struct recorder *recorder, int number)
{
	bool has_started = job_start(recorder->job);

	if (number == 1 && !has_started) {
		profile_end(&recorder->profile);
		writer_abandon(&recorder->writer);
		exit(recorder->job->status);
	}
	if (number == 1)
		writer_commit(&recorder->writer);
	return has_started;
}

static double children_cpu_seconds(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/*
 * @command_seconds has every descendant that was waited for. The profile's time has the detached
 * ones too, but not what a process used after it was last looked at.
 */
static void write_end(struct recorder *recorder, bool is_interrupted, double command_seconds)
{
	const struct profile *profile = &recorder->profile;
	const struct job *job = recorder->job;
	double cpu_seconds = (double)profile->ticks / (double)sysconf(_SC_CLK_TCK);
	bool is_command = !job_is_followed(job) && !job->is_whole_machine;
	struct line line;

	fprintf(begin_line(&line, "end"), ",\"status\":%d,\"interrupted\":%s,\"cpu_seconds\":%.3f",
		job->status, boolean_text(is_interrupted), MAX(cpu_seconds, command_seconds));
	if (is_command && !is_interrupted && profile->live_processes)
		fprintf(line.out, ",\"running\":%d", profile->live_processes);
	if (profile->is_ibs_held) {
		fputs(",\"ibs_held\":true", line.out);
		warning("another recorder or user was sampling with IBS, of which a CPU has one unit; some of our samples are missing");
	}
	if (profile->hidden_processes)
		fprintf(line.out, ",\"hidden\":%d", profile->hidden_processes);
	end_line(&recorder->writer, &line);
	writer_flush(&recorder->writer);
}

static void record_run(struct recorder *recorder, int number)
{
	double command_seconds = -children_cpu_seconds();
	struct job *job = recorder->job;
	bool has_started, is_cut_short;
	pthread_t writing;

	if (!job_is_followed(job) && job->command)
		recorder->progress.markers = markers_start(&recorder->session, false);
	profile_begin(&recorder->profile, recorder->session.machine, job, &recorder->writer,
		      (int)recorder->options->op_rate,
		      job->command && !job_is_followed(job) && !recorder->options->ignores_heap);
	recorder->profile.names.keeps_source = recorder->options->keeps_source;
	if (number == 1)
		writer_open(&recorder->writer, &recorder->options->file);
	write_header(recorder, number);

	session_begin(&recorder->session, recorder->interval_ns);
	recorder->profile.collectors.since = recorder->start_ns = now_ns();
	recorder->marks = 0;
	has_started = start_job(recorder, number);
	writing = signals_start_thread(write_intervals, recorder);
	if (has_started)
		follow(recorder);
	session_read_last(&recorder->session);
	queue_interval(recorder, true);
	pthread_join(writing, NULL);
	profile_end(&recorder->profile);
	recorder->dropped_samples += recorder->profile.all_dropped_samples;
	if (recorder->progress.markers)
		markers_end(recorder->progress.markers);
	free(recorder->progress.printed);
	recorder->progress = (struct region_progress){ 0 };
	writer_check(&recorder->writer);

	command_seconds += children_cpu_seconds();
	is_cut_short = !job_is_followed(job) && job->command &&
		       (signals_interruption() || job_is_running(job));
	job_finish(job);
	write_end(recorder, is_cut_short, job_is_followed(job) ? 0 : command_seconds);
}

static void choose_events(struct session *session, bool wants_vmstat)
{
	const char *const *events = find_model(numachip_local_model())->recorded_events;
	struct numachip_machine *machine;

	or_exit(numachip_machine_open(&machine));
	for (int i = 0; events[i] && i < numachip_machine_counters(machine); i++)
		session_request(session, 'e', events[i]);
	if (wants_vmstat)
		session_request(session, 'e', "vmstat_*");
	numachip_machine_close(machine);
}

int record(struct record_options *options)
{
	struct job *job = &options->job;
	struct recorder recorder = {
		.options = options,
		.job = job,
		.session.is_pinned = options->is_pinned,
		.interval_ns = options->interval_ms * MS,
		.listener = marks_listen(),
	};
	int run = 0;

	STAILQ_INIT(&recorder.queue);
	sem_init(&recorder.queued, 0, 0);
	choose_events(&recorder.session, options->wants_vmstat);
	session_start(&recorder.session);

	do
		record_run(&recorder, ++run);
	while (run < options->repeat && !job->status && !signals_interruption());

	if (job->status && run < options->repeat)
		warning("run %d ended with status %d, so there were no more", run, job->status);
	if (recorder.dropped_samples)
		warning("samples that were dropped: %llu",
			(unsigned long long)recorder.dropped_samples);
	writer_close(&recorder.writer);
	session_end(&recorder.session);
	job_free(job);
	return job->status;
}
