// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"
#include "live/markers.h"
#include "live/multiplexing.h"
#include "target/signals.h"
#include "page_counter.h"
#include "recorder.h"
#include "writer.h"

#define BASELINE_NS (300 * MS)

struct recorder {
	struct record_options *options;
	struct job *job;
	struct session session;
	struct profile profile;
	struct writer writer;
	struct page_counter pages;
	int64_t interval_ns;
	uint64_t lost;
	bool has_explained_multiplexing;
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

/* Write the interval that has just been read. */
static void keep_interval(struct recorder *recorder)
{
	writer_read_marks(&recorder->writer, &recorder->profile);
	profile_update(&recorder->profile);
	recorder->lost += recorder->profile.lost;
	write_interval(&recorder->writer, &recorder->session, &recorder->profile,
		       page_counter_result(&recorder->pages));
	session_tell(&recorder->session, NUMACHIP_LOST | NUMACHIP_INTERFERENCE);
	tell_of_multiplexing(recorder);
}

static void follow(struct recorder *recorder)
{
	struct session *session = &recorder->session;

	while (!job_is_over(recorder->job)) {
		if (session_is_due(session)) {
			page_counter_count_if_due(&recorder->pages);
			session_read(session);
			keep_interval(recorder);
			if (recorder->job->cgroup)
				profile_attach_cgroup(&recorder->profile, recorder->job->cgroup);
		} else {
			profile_update(&recorder->profile);
		}
		sampling_wait(&recorder->profile.sampling, signals_descriptor(),
			      job_deadline(recorder->job, session->deadline_ns));
	}
}

static void write_header(struct recorder *recorder, int number)
{
	const struct job *job = recorder->job;
	struct run_header header = { number, job->command, job_is_followed(job),
				     recorder->interval_ns };
	char name[32];
	char *followed[] = { job->cgroup ? job->cgroup : name, NULL };

	if (job->pid)
		read_text(name, sizeof(name), "/proc/%d/comm", job->pid);
	if (header.is_attached)
		header.command = followed;
	write_run(&recorder->writer, &header, &recorder->session, &recorder->profile);
	if (header.is_attached)
		return;

	session_begin(&recorder->session, BASELINE_NS);
	while (!session_is_due(&recorder->session) && !signals_interruption())
		usleep(MAX(recorder->session.deadline_ns - now_ns(), 0) / 1000);
	session_read(&recorder->session);
	write_baseline(&recorder->writer, &recorder->session, recorder->profile.chips);
}

/* Returns false, with the status set, if there is nothing to follow. */
static bool start_job(struct recorder *recorder, int number)
{
	bool has_started = job_start(recorder->job);

	if (number == 1 && !has_started) {
		writer_abandon(&recorder->writer);
		exit(recorder->job->status);
	}
	if (number == 1)
		writer_commit(&recorder->writer);
	return has_started;
}

static void record_run(struct recorder *recorder, int number)
{
	struct job *job = recorder->job;
	bool is_cut_short;

	/* This starts a thread, which must not be taken for one of the program's. */
	if (!job_is_followed(job))
		recorder->profile.markers = markers_start(&recorder->session, false);
	profile_begin(&recorder->profile, recorder->session.machine, job);
	page_counter_begin(&recorder->pages, &recorder->profile, job_is_followed(job));
	if (number == 1)
		writer_open(&recorder->writer, &recorder->options->file);
	write_header(recorder, number);

	session_begin(&recorder->session, recorder->interval_ns);
	if (start_job(recorder, number))
		follow(recorder);
	session_read_last(&recorder->session);
	page_counter_count_if_due(&recorder->pages);
	keep_interval(recorder);
	if (recorder->profile.markers)
		markers_end(recorder->profile.markers);
	page_counter_end(&recorder->pages);
	profile_end(&recorder->profile);

	is_cut_short = !job_is_followed(job) && (signals_interruption() || job_is_running(job));
	job_finish(job);
	write_end(&recorder->writer, job->status, is_cut_short);
}

static void choose_events(struct session *session)
{
	const char *const *events = numachip1.recorded_events;
	struct numachip_machine *machine;

	or_exit(numachip_machine_open(&machine));
	for (int i = 0; events[i] && i < numachip_machine_counters(machine); i++)
		session_request(session, 'e', events[i]);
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
	};
	int run = 0;

	/* elfutils would otherwise stop to ask a server for each library's symbols. */
	hide_variable("DEBUGINFOD_URLS");
	choose_events(&recorder.session);
	session_start(&recorder.session);
	objects_preload(&recorder.profile.tasks.objects,
			job_is_followed(job) ? NULL : job->command);

	do
		record_run(&recorder, ++run);
	while (run < options->repeat && !job->status && !signals_interruption());

	if (job->status && run < options->repeat)
		warning("run %d ended with status %d, so there were no more", run, job->status);
	if (recorder.lost)
		warning("samples that the kernel dropped: %llu", (unsigned long long)recorder.lost);
	writer_close(&recorder.writer);
	profile_free(&recorder.profile);
	session_end(&recorder.session);
	job_free(job);
	return job->status;
}
