// SPDX-License-Identifier: GPL-2.0
/* Who else wants the counters. The kernel does not say, but our own daemon can be found. */
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "target/proc.h"
#include "multiplexing.h"

/* The daemon's opener has the same arguments, and a higher number. */
static void look_for_daemon(void *data, pid_t pid, pid_t tid)
{
	char words[512] = "", **found = data;
	const char *program;

	if (*found)
		return;
	read_text(words, sizeof(words) - 1, "/proc/%d/cmdline", pid);
	program = basename(words);
	if (!strcmp(program, "nc_stat_d"))
		*found = xasprintf(", such as nc_stat_d (process %d),", pid);
	else if (!strcmp(program, "numachip") && !strcmp(words + strlen(words) + 1, "serve"))
		*found = xasprintf(", such as numachip serve (process %d),", pid);
}

bool fits_counters(const struct session *session)
{
	return !session->daemon.address && numachip_set_group_count(session->set) == 1;
}

char *explain_multiplexing(const struct session *session)
{
	char *daemon = NULL, *text;

	if (session->daemon.address)
		return xstrdup("The daemon's events have to share the counters.");
	if (!fits_counters(session))
		return xasprintf("These %d events do not fit a chip's %d counters at once.",
				 numachip_set_event_count(session->set),
				 numachip_machine_counters(session->machine));

	proc_each_process(look_for_daemon, &daemon);
	text = xasprintf("Other programs%s hold counters; with --pinned, these events come first.",
			 daemon ? daemon : "");
	free(daemon);
	return text;
}
