/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands, and the options that several of them have. */
#ifndef CMD_COMMANDS_H
#define CMD_COMMANDS_H

#include "common/options.h"
#include "live/session.h"
#include "target/destination.h"

typedef int subcommand(int argc, char **argv);
subcommand list_main, stat_main, record_main, mark_main, report_main, diff_main, analyze_main,
	top_main, contention_main, doctor_main, serve_main, nc_stat_d_main;

/* shared_options.c */
option_handler take_request, take_chips, take_followed, take_duration, take_destination, take_gates;

/* clang-format off */
#define METRIC_FILE_OPTION(session)						\
	OPT_CALL(0, "metric-file", "FILE", take_request, session,		\
		 "add the metrics in FILE, in perf's JSON format")
#define CHIPS_OPTION(session)							\
	OPT_CALL('c', "chips", "CHIPS", take_chips, session,			\
		 "chips, such as 0,2-3; or own, those of our CPUs")
#define EVENT_OPTIONS(session)							\
	OPT_CALL('e', "events", "EVENTS", take_request, session,		\
		 "names, globs, or numachip/TERMS/ as for perf"),		\
	OPT_CALL('M', "metrics", "METRICS", take_request, session,		\
		 "metrics, groups or all (default, without -e: overview)"),	\
	CHIPS_OPTION(session), METRIC_FILE_OPTION(session)
#define PINNED_OPTION(session)							\
	OPT_FLAG(0, "pinned", &(session)->is_pinned,				\
		 "come before other programs' events")
#define CONNECT_OPTION(session)							\
	OPT_TEXT(0, "connect", "ADDRESS", &(session)->daemon.address,		\
		 "count through numachip serve, with no privilege")
#define JOB_OPTIONS(job)							\
	OPT_CALL('p', "pid", "PID", take_followed, job,				\
		 "follow a running process until it ends"),			\
	OPT_CALL(0, "cgroup", "PATH", take_followed, job,			\
		 "follow a cgroup, such as a batch job's, until it is empty"),	\
	OPT_CALL(0, "duration", "SECONDS", take_duration, job, "stop counting after this long")
#define FILE_OPTIONS(destination, help)						\
	OPT_CALL('o', "output", "FILE", take_destination, destination, help),	\
	OPT_CALL(0, "pattern", "FILE", take_destination, destination,		\
		 "like -o, with %p for our process id and %h for the host")
#define LOG_FD_OPTION(destination)						\
	OPT_CALL(0, "log-fd", "N", take_destination, destination, "write to descriptor N")
/* clang-format on */

#endif
