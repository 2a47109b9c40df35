/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The vendor's counters outlive the command that starts them. Here a holder keeps
 * them: one process for each user, started on demand, with that user's rights.
 */
#ifndef COMPAT_HOLDER_H
#define COMPAT_HOLDER_H

#include <stdbool.h>
#include <stdint.h>

#include "numachip_user.h"

#define HOLDER_VERSION 1
#define ALL_CHIPS (-1)
/* Fabric ids have twelve bits. */
#define MAX_CHIPS 4096
#define HOLDER_SOCKET "socket"
#define HOLDER_OPTION "--hold"

enum verb {
	VERB_CLEAR,
	VERB_SELECT,
	VERB_MASK,
	VERB_START,
	VERB_STOP,
	VERB_READ,
	VERBS,
};

struct request {
	uint32_t version, verb;
	int32_t chip;
	uint32_t counter, select, bit;
};

/* It is sent without the readings that are not used. */
struct reply {
	uint32_t error, count;
	char message[504];
	struct reading {
		uint64_t value;
		double coverage;
	} readings[MAX_CHIPS];
};

/* client.c: the reply is the caller's to free. NULL only if memory has run out. */
struct reply *holder_ask(struct request request);
/* Say on stderr if a reading is an estimate. */
void warn_if_scaled(const struct reading *reading, int chip, uint32_t counter);
void reply_fail(struct reply *reply, nc_error_t error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* holder.c: serve the listening socket on standard input, in the socket's directory. */
int holder_main(void);

/* bank.c: the counters themselves. */
void bank_apply(const struct request *request, struct reply *reply);
bool bank_is_clear(void);

#endif
