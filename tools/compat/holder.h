/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The vendor's counters outlive the command that starts them. Here a holder keeps
 * them: one process for each user, started on demand, with that user's rights.
 */
#ifndef COMPAT_HOLDER_H
#define COMPAT_HOLDER_H

#include <numachip_user.h>
#include <stdbool.h>
#include <stdint.h>

#define HOLDER_VERSION 2
#define ALL_CHIPS (-1)
/* Fabric ids have twelve bits. */
#define MAX_CHIPS 4096
#define HOLDER_OPTION "--hold"
#define COUNTS_WERE_LOST "the counts were lost when their holder was killed; start them again"

enum verb {
	VERB_CLEAR,
	VERB_SELECT,
	VERB_MASK,
	VERB_START,
	VERB_STOP,
	VERB_READ,
	/* nc_perf has no command for the rest. */
	VERB_RESTART,
	VERB_GET_SELECT,
	VERB_GET_MASK,
	VERBS,
};

static inline bool verb_reports(enum verb verb)
{
	return verb == VERB_READ || verb == VERB_GET_SELECT || verb == VERB_GET_MASK;
}

struct request {
	uint32_t version, verb;
	int32_t chip;
	uint32_t counter, select, bit;
	/* The client has just started this holder, in place of one that was killed. */
	uint32_t follows_loss;
};

/* It is sent without the readings that are not used. */
struct reply {
	uint32_t error, count;
	char message[504];
	struct reading {
		uint64_t value;
		double coverage;
		/* A mask of enum numachip_cause. */
		int causes;
		/* The chip has no online CPU now; no counter has been used since the holder began.
		 */
		bool is_lost, has_no_history;
	} readings[MAX_CHIPS];
};

/* client.c: the reply is the caller's to free. NULL only if memory has run out. */
struct reply *holder_ask(struct request request);

/* reply.c */
void warn_unless_exact(const struct reading *reading, int chip, uint32_t counter);
void print_count(int chip, uint32_t counter, uint64_t count);
void reply_fail(struct reply *reply, nc_error_t error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* holder.c: serve the listening socket on standard input. */
int holder_main(void);

/* bank.c: the counters themselves. */
void bank_apply(const struct request *request, struct reply *reply);
/* Read them, to tell exact times from multiplexed ones, and to notice a chip's return. */
void bank_update(void);
bool bank_is_clear(void);

#endif
