// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"
#include "cgroup.h"
#include "cpus.h"
#include "job.h"
#include "signals.h"

/* How often we look whether a process that is not our child has ended. */
#define LOOK_NS (50 * MS)

/* The command that is running, where an exit can find it. */
static struct {
	pid_t pid;
	const char *name;
	bool is_timer;
} child;

static int wait_for_child(void)
{
	bool is_ours_to_stop = child.is_timer && !signals_interruption();
	int raw_status;

	if (is_ours_to_stop)
		kill(child.pid, SIGTERM);
	child.pid = 0;
	if (!signals_wait_for_command(&raw_status))
		return 128 + signals_interruption();
	return is_ours_to_stop ? 0 : explain_status(child.name, raw_status);
}

/* A full disk or a closed pipe ends the counting, but not the user's command. */
static void wait_at_exit(void)
{
	if (child.pid)
		wait_for_child();
}

static void note_ourselves(void *found, pid_t pid, pid_t tid)
{
	*(bool *)found |= pid == getpid();
}

static void find_cgroup(struct job *job)
{
	bool holds_us = false;

	job->cgroup = cgroup_find(job->cgroup_name);
	job->was_populated = cgroup_is_populated(job->cgroup);
	cgroup_each_process(job->cgroup, note_ourselves, &holds_us);
	if (!job->was_populated)
		warning("%s has no process yet; counting until one has come and gone", job->cgroup);
	else if (holds_us && !job->command && !job->duration_ns)
		warning("we are in %s ourselves, so only a signal will end this", job->cgroup);
}

void job_prepare(struct job *job, int runs)
{
	if (runs > 1 && (job_is_followed(job) || job->duration_ns))
		fatal(EXIT_USAGE, "-r cannot repeat what -p, --cgroup or --duration ends");
	if (runs > 1 && !job->command)
		fatal(EXIT_USAGE, "-r needs a command to repeat");
	if (job->pid && !proc_is_running(job->pid))
		fatal(EXIT_FAILURE, "there is no process %d", job->pid);
	if (job->cgroup_name)
		find_cgroup(job);
	if (getauxval(AT_SECURE) && job->command && !job_is_followed(job))
		warning("this copy has a capability, so '%s' gets no LD_LIBRARY_PATH or TMPDIR, and"
			" at most 8 MB of stack; set them with env and prlimit after --",
			*job->command);
	signals_catch();
	atexit(wait_at_exit);
}

char *job_cpus(const struct job *job)
{
	return job->cgroup ? cgroup_cpus(job->cgroup) : process_cpus(job->pid);
}

bool job_start(struct job *job)
{
	pid_t pid = 0;

	/* A signal that came before now has reached no command. */
	if (job->command && signals_interruption())
		pid = -(128 + signals_interruption());
	else if (job->command)
		pid = spawn(job->command, job->flags);

	job->status = MAX(-pid, 0);
	job->end_ns = job->duration_ns ? now_ns() + job->duration_ns : NO_DEADLINE;
	job->next_look_ns = job_is_followed(job) ? 0 : NO_DEADLINE;
	child.pid = MAX(pid, 0);
	child.name = job->command ? *job->command : NULL;
	child.is_timer = job_is_followed(job);
	return pid >= 0;
}

static bool has_followed_ended(struct job *job)
{
	if (now_ns() < job->next_look_ns)
		return false;
	job->next_look_ns = now_ns() + LOOK_NS;
	if (job->pid)
		return !proc_is_running(job->pid);
	if (cgroup_is_populated(job->cgroup)) {
		job->was_populated = true;
		return false;
	}
	return job->was_populated || !cgroup_exists(job->cgroup);
}

static bool has_child_ended(struct job *job)
{
	siginfo_t info = { 0 };

	/* Its number must stay its own for as long as signals are passed to it. */
	if (!child.pid || waitid(P_PID, child.pid, &info, WEXITED | WNOHANG | WNOWAIT) ||
	    !info.si_pid)
		return false;
	child.is_timer = false;
	job->status = wait_for_child();
	return true;
}

bool job_is_over(struct job *job)
{
	signals_acknowledge();
	return has_child_ended(job) || signals_interruption() || now_ns() >= job->end_ns ||
	       has_followed_ended(job);
}

int64_t job_deadline(const struct job *job, int64_t deadline_ns)
{
	return MIN(deadline_ns, MIN(job->end_ns, job->next_look_ns));
}

void job_sleep(const struct job *job, int fd, int64_t deadline_ns)
{
	struct pollfd polled[] = { { signals_descriptor(), POLLIN }, { fd, POLLIN } };
	int64_t left = job_deadline(job, deadline_ns) - now_ns();

	if (left > 0)
		ppoll(polled, ARRAY_SIZE(polled),
		      &(struct timespec){ left / SECOND, left % SECOND }, NULL);
}

bool job_is_running(const struct job *job)
{
	return job->command && child.pid;
}

void job_finish(struct job *job)
{
	if (!job_is_running(job))
		return;
	if (!child.is_timer && !signals_interruption())
		warning("counting has ended; waiting for '%s'", child.name);
	job->status = wait_for_child();
}

void job_free(struct job *job)
{
	free(job->cgroup);
}
