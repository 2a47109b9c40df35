// SPDX-License-Identifier: GPL-2.0
/* Counters that are open stay readable, so the daemon needs no privilege to serve them. */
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
		errx(EXIT_FAILURE, "there is no user '%s' to run as", user);
	if (!entry->pw_uid)
		errx(EXIT_FAILURE, "--user must name somebody other than root");
	if (entry->pw_uid == getuid() && entry->pw_uid == geteuid())
		return;
	if (setgroups(0, NULL) || setresgid(entry->pw_gid, entry->pw_gid, entry->pw_gid) ||
	    setresuid(entry->pw_uid, entry->pw_uid, entry->pw_uid))
		err(EXIT_FAILURE, "cannot become the user '%s'", user);
}

void drop_privilege(const char *user)
{
	cap_t none = cap_init();

	if (user || !getuid() || !geteuid())
		become(user ?: "nobody");
	/* Emptying the permitted set empties the ambient one too. */
	if (!none || cap_set_proc(none) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		err(EXIT_FAILURE, "cannot give up capabilities");
	cap_free(none);
}
