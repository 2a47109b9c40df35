/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the coherence model share while they handle one access. */
#ifndef MODEL_TRANSACTION_H
#define MODEL_TRANSACTION_H

#include "coherence.h"

struct transaction {
	struct coherence *coherence;
	const struct cpu_access *access;
	struct cpu *cpu;
	/* The line whose lock is held: the one accessed, and then any that it evicts. */
	uint32_t line;
	/* The CPU's own server, and the one whose memory holds the line. */
	struct server *self, *home;
	struct directory_entry *entry;
	/* Read when it is first needed, and 0 until then. */
	uint64_t now_ns;
	/* Round trips across the fabric, one after another. */
	unsigned int trips;
	/* The remote cache has served it. */
	bool is_hit;
	unsigned int misses, invalidations;
};

static inline void raise_steps(const struct transaction *t, const struct server *server,
			       enum step step, uint64_t times)
{
	uint64_t *tally = t->cpu->tally[server->number];

	relaxed_write(&tally[step], tally[step] + times);
}

static inline void raise_step(const struct transaction *t, const struct server *server,
			      enum step step)
{
	raise_steps(t, server, step, 1);
}

/* Two transactions can meet only if they take time, and CPUs run at the same time. */
static inline bool can_collide(const struct transaction *t)
{
	return relaxed_read(&t->coherence->miss_ns);
}

static inline uint8_t holding(const struct transaction *t, const struct server *server)
{
	return relaxed_read(&server->holdings[t->line]);
}

static inline void grant(const struct transaction *t, struct server *server, uint8_t bits)
{
	relaxed_write(&server->holdings[t->line], holding(t, server) | bits);
}

static inline void withdraw(const struct transaction *t, struct server *server, uint8_t bits)
{
	relaxed_write(&server->holdings[t->line], holding(t, server) & ~bits);
}

/* protocol.c: each of these brings the directory and every server's holding up to date. */
void access_local_line(struct transaction *t);
void access_remote_line(struct transaction *t);
void evict_from_cpu_caches(struct transaction *t);
void evict_from_remote_cache(struct transaction *t);

/* collisions.c */

/* Whether @server began @activity on this line for another CPU, less than a miss ago. */
bool is_busy(struct transaction *t, const struct server *server, enum activity activity);

/* Raise what follows if @activity meets another on this line, and leave a stamp. */
void begin_activity(struct transaction *t, struct server *server, enum activity activity);

/* Raise @waits for as long as another CPU keeps the remote cache's data port. */
void wait_for_port(struct transaction *t, enum step waits);

#endif
