/* SPDX-License-Identifier: GPL-2.0 */
/* From the options that say what to count, to a meter and the intervals that it gives. */
#ifndef LIVE_SESSION_H
#define LIVE_SESSION_H

#include "data/interval.h"
#include "target/job.h"
#include "daemon_client.h"

struct session {
	/* The values of -e, -M and --metric-file, in order. */
	struct request {
		int option;
		const char *value;
	} * requests;
	int request_count;
	bool is_pinned, hides_events;
	/* If nothing is asked for, also count what the findings need, where that multiplexes
	 * nothing. */
	bool wants_findings;
	const char *chip_list;
	/* Counted on top of what was asked for. */
	const char *required_events;
	/* Without -c, the chips are those of what this follows, if anything. */
	const struct job *job;
	struct daemon_client daemon;

	struct numachip_machine *machine;
	struct numachip_catalog *catalog;
	struct numachip_set *set;
	struct numachip_meter *meter;

	struct schema schema;
	/* It has the chosen chips. A read brings in any that are new. */
	struct run run;
	int known_chips;
	/* If CPUs chose them: those as last seen, and when to look again. */
	char *cpus;
	int64_t next_look_ns;
	/* The meter's latest interval, with a row for the total. */
	struct interval latest;

	/* How long an interval is, and when the next ends. */
	int64_t period_ns, deadline_ns;
	bool is_paused, has_added_chips;
};

/* Those that are always worth a message. */
#define RARE_CAUSES (NUMACHIP_ANY_CAUSE & ~NUMACHIP_MULTIPLEXED)

/* Add the value of -e or -M; or with an @option of 0, that of --metric-file. */
void session_request(struct session *session, int option, const char *value);
void session_load_catalog(struct session *session, const char *model);
void session_start(struct session *session);
/* Count from zero, in intervals of @period_ns, which a daemon's may make longer. */
void session_begin(struct session *session, int64_t period_ns);
/* Sleep until an interval is due, and read it. Returns false once there will be no more. */
bool session_follow(struct session *session, struct job *job);
/* Add the chips of any CPUs that what is followed has been given since. */
void session_follow_cpus(struct session *session);
bool session_is_due(const struct session *session);
/* End an interval, which the meter then has. */
void session_read(struct session *session);
/* The same for the last one of a run. It releases the counters until the next begins. */
void session_read_last(struct session *session);
/* Put one chip's part of a sample of the session's set into a plain interval. */
void session_fill_row(const struct session *session, struct interval *interval,
		      const struct numachip_sample *sample, int chip);
/* The same for all chips and the total, with the times of the latest read. */
void session_fill(const struct session *session, struct interval *interval,
		  const struct numachip_sample *sample);
/* Say on standard error what the meter has to tell of @causes. */
void session_tell(struct session *session, int causes);
/* Stop counting, tell of any interference that this brings to light, and free everything. */
void session_end(struct session *session);

#endif
