// SPDX-License-Identifier: GPL-2.0
#include <argz.h>
#include <envz.h>
#include <limits.h>
#include <pwd.h>

#include "common/alloc.h"
#include "common/text.h"
#include "identity.h"
#include "proc.h"

#define MAX_ARGUMENTS_SIZE 1024
#define MAX_ENVIRONMENT_SIZE (1 << 20)
#define MAX_PASSWD_SIZE 4096

/* Strings that follow each other, as argz(3) has them. */
struct strings {
	char *bytes;
	size_t size;
};

static struct strings read_strings(pid_t pid, const char *name, size_t limit)
{
	struct strings strings = { check_allocation(malloc(limit + 1)) };
	char *path = xasprintf("/proc/%d/%s", pid, name);
	FILE *file = fopen(path, "re");

	if (file) {
		strings.size = fread(strings.bytes, 1, limit, file);
		fclose(file);
	}
	if (strings.size && strings.bytes[strings.size - 1])
		strings.bytes[strings.size++] = '\0';
	free(path);
	return strings;
}

static const char *variable(struct strings environment, const char *name)
{
	return envz_get(environment.bytes, environment.size, name);
}

/* A batch script has SLURM_PROCID too, and passes it on to mpirun, but it is in no step. */
static int find_rank(struct strings environment)
{
	const char *text = variable(environment, "OMPI_COMM_WORLD_RANK") ?:
				   variable(environment, "PMI_RANK")	 ?:
				   variable(environment, "PMIX_RANK");
	char *end;
	long rank;

	if (!text && variable(environment, "SLURM_STEP_ID"))
		text = variable(environment, "SLURM_PROCID");
	if (!text)
		return -1;
	rank = strtol(text, &end, 10);
	return end == text || *end || rank < 0 || rank >= INT_MAX ? -1 : (int)rank;
}

/* That of the cpuset controller, if version 1 has it; else that of version 2. */
static char *find_cgroup(pid_t pid)
{
	char *text = read_file("/proc/%d/cgroup", pid), *path = NULL;

	if (text)
		path = strstr(text, "cpuset:/") ?: strstr(text, "::/");
	if (path) {
		path = strchr(path, '/');
		path = xasprintf("%.*s", (int)strcspn(path, "\n"), path);
	}
	free(text);
	return path;
}

static char *find_job(const char *cgroup, struct strings environment)
{
	const char *id = cgroup ? strstr(cgroup, "/job_") : NULL;

	if (id)
		id += strlen("/job_");
	else
		id = variable(environment, "SLURM_JOB_ID") ?: variable(environment, "PBS_JOBID");
	return id ? xasprintf("%.*s", (int)MIN(strcspn(id, "/"), NAME_MAX), id) : NULL;
}

long status_number(pid_t pid, const char *key, bool is_last)
{
	char *text = read_file("/proc/%d/status", pid), *label = xasprintf("\n%s:", key);
	char *at = text ? strstr(text, label) : NULL;
	long number = -1;

	if (at)
		number = strtol(at + strlen(label), &at, 10);
	while (at && is_last && *at == '\t')
		number = strtol(at + 1, &at, 10);
	free(label);
	free(text);
	return number;
}

static char *find_user(pid_t pid)
{
	long uid = status_number(pid, "Uid", false);
	struct passwd entry, *found = NULL;
	char room[MAX_PASSWD_SIZE];

	if (uid < 0)
		return NULL;
	getpwuid_r(uid, &entry, room, sizeof(room), &found);
	return found ? xstrdup(found->pw_name) : xasprintf("%ld", uid);
}

struct identity identity_read(pid_t pid)
{
	pid_t thread = proc_live_thread(pid);
	struct strings environment = read_strings(thread, "environ", MAX_ENVIRONMENT_SIZE);
	struct strings words = read_strings(thread, "cmdline", MAX_ARGUMENTS_SIZE);
	struct identity identity = { .user = find_user(thread),
				     .cgroup = find_cgroup(thread),
				     .rank = find_rank(environment) };

	identity.job = find_job(identity.cgroup, environment);
	if (words.size) {
		argz_stringify(words.bytes, words.size, ' ');
		identity.arguments = xstrdup(words.bytes);
	}
	free(environment.bytes);
	free(words.bytes);
	return identity;
}

void identity_free(struct identity *identity)
{
	free(identity->arguments);
	free(identity->user);
	free(identity->cgroup);
	free(identity->job);
}

bool has_our_variable(pid_t pid, const char *name)
{
	struct strings environment = read_strings(pid, "environ", MAX_ENVIRONMENT_SIZE);
	const char *theirs = variable(environment, name), *ours = getenv(name);
	bool is_same = theirs && ours && !strcmp(theirs, ours);

	free(environment.bytes);
	return is_same;
}
