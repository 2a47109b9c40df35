/* SPDX-License-Identifier: GPL-2.0 */
/* What is being counted for: a command that we run, or a process or a cgroup that we follow. */
#ifndef TARGET_JOB_H
#define TARGET_JOB_H

#include "common/alloc.h"
#include "process.h"

struct job {
	/* If a process or a cgroup is followed, a command only says for how long. */
	char **command;
	enum spawn_flags flags;
	pid_t pid;
	const char *cgroup_name;
	int64_t duration_ns;
	/* All processes are of interest, for as long as a command runs if there is one. */
	bool is_whole_machine;

	/* The cgroup's directory. One that starts empty is waited for. */
	char *cgroup;
	bool was_populated;
	int64_t end_ns, next_look_ns;
	/* The command's, as a shell gives it. */
	int status;
};

static inline bool job_is_followed(const struct job *job)
{
	return job->pid || job->cgroup_name;
}

/* Check the options for that many runs, and catch signals. Call it before opening files. */
void job_prepare(struct job *job, int runs);
/* The CPUs of what is followed, as a list to free. It is empty once that has gone. */
char *job_cpus(const struct job *job);

/* Returns false, with the status set, if the command has not started. */
bool job_start(struct job *job);
/* Whether it has ended, its time is up, or we have been asked to stop. */
bool job_is_over(struct job *job);
/* @deadline_ns, or earlier if job_is_over() has to be asked before that. */
int64_t job_deadline(const struct job *job, int64_t deadline_ns);
/* Sleep until the job may be over, @fd can be read, or the deadline. @fd may be -1. */
void job_sleep(const struct job *job, int fd, int64_t deadline_ns);
/* Whether the command has yet to be waited for. */
bool job_is_running(const struct job *job);
/* Wait for a command that is still running. Any exit of ours does so too. */
void job_finish(struct job *job);
void job_free(struct job *job);

#endif
