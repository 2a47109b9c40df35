// SPDX-License-Identifier: GPL-2.0
/* Counters that are open stay readable, so only the process that opens them needs a privilege. */
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "serve.h"

static void become(const char *user)
{
	const struct passwd *entry = getpwnam(user);

	if (!entry)
		fatal(EXIT_FAILURE, "there is no user '%s' to run as", user);
	if (!entry->pw_uid)
		fatal(EXIT_FAILURE, "--user must name somebody other than root");
	if (entry->pw_uid == getuid() && entry->pw_uid == geteuid())
		return;
	if (setgroups(0, NULL) || setresgid(entry->pw_gid, entry->pw_gid, entry->pw_gid) ||
	    setresuid(entry->pw_uid, entry->pw_uid, entry->pw_uid))
		fatal(EXIT_FAILURE, "cannot become the user '%s': %m", user);
}

static void become_ordinary(const char *user)
{
	if (user)
		become(user);
	else if (!getuid() || !geteuid())
		become("nobody");
}

/* A capability that leaves the permitted set leaves the ambient one too. */
static void set_capabilities(cap_t capabilities)
{
	if (!capabilities || cap_set_proc(capabilities) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		fatal(EXIT_FAILURE, "cannot give up capabilities: %m");
	cap_free(capabilities);
}

void drop_privilege(const char *user)
{
	become_ordinary(user);
	set_capabilities(cap_init());
}

void keep_only_right_to_count(const char *user)
{
	/* At Debian's perf_event_paranoid of 3, it takes the second. */
	static const cap_value_t rights[] = { CAP_PERFMON, CAP_SYS_ADMIN };
	cap_t had = cap_get_proc(), kept = cap_init();

	for (int i = 0; had && kept && i < ARRAY_SIZE(rights); i++) {
		cap_flag_value_t is_set = CAP_CLEAR;

		cap_get_flag(had, rights[i], CAP_EFFECTIVE, &is_set);
		cap_set_flag(kept, CAP_PERMITTED, 1, &rights[i], is_set);
		cap_set_flag(kept, CAP_EFFECTIVE, 1, &rights[i], is_set);
	}
	cap_free(had);

	prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0);
	become_ordinary(user);
	set_capabilities(kept);
	/* The daemon runs as the same user, and must not be able to trace this process. */
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}
