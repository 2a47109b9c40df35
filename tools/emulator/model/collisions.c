// SPDX-License-Identifier: GPL-2.0
/* The signals that depend on when transactions happen, and not only on their order. */
#include <stddef.h>

#include "transaction.h"

/* A line is four clocks of the remote cache's 200 MHz DRAM. */
#define PORT_NS 20

static const struct {
	enum activity later, earlier;
	enum step step;
} collisions[] = {
	{ OWN_REQUEST, OWN_REQUEST, STEP_REQUEST_MET_REQUEST },
	{ OWN_REQUEST, PROBE, STEP_REQUEST_MET_PROBE },
	{ PROBE, OWN_REQUEST, STEP_PROBE_MET_REQUEST },
	{ PROBE, PROBE, STEP_PROBE_MET_PROBE },
	{ VISITOR, VISITOR, STEP_VISITOR_MET_VISITOR },
	{ VISITOR, VICTIM, STEP_VISITOR_MET_VICTIM },
	{ VISITOR, HOME_REQUEST, STEP_VISITOR_MET_HOME },
	{ HOME_REQUEST, VISITOR, STEP_HOME_RETRY },
};

static uint64_t now_ns(struct transaction *t)
{
	if (!t->now_ns)
		t->now_ns = t->coherence->config.now_ns();
	return t->now_ns;
}

/* Two CPUs can get here in the opposite order to that of their clocks. */
static uint64_t ns_from(struct transaction *t, uint64_t other_ns)
{
	return now_ns(t) > other_ns ? now_ns(t) - other_ns : other_ns - now_ns(t);
}

bool is_busy(struct transaction *t, const struct server *server, enum activity activity)
{
	const struct stamp *stamp = &server->recent[activity][t->line % RECENT_LINES];

	return stamp->line == t->line + 1 && stamp->cpu != t->access->cpu &&
	       ns_from(t, stamp->ns) < relaxed_read(&t->coherence->miss_ns);
}

void begin_activity(struct transaction *t, struct server *server, enum activity activity)
{
	if (!can_collide(t))
		return;

	for (size_t i = 0; i < sizeof(collisions) / sizeof(*collisions); i++)
		if (collisions[i].later == activity && is_busy(t, server, collisions[i].earlier))
			raise_step(t, server, collisions[i].step);
	server->recent[activity][t->line % RECENT_LINES] =
		(struct stamp){ t->line + 1, t->access->cpu, now_ns(t) };
}

void wait_for_port(struct transaction *t, enum step waits)
{
	uint64_t last, since;

	if (!can_collide(t))
		return;

	last = relaxed_swap(&t->self->port_use, now_ns(t) << 8 | t->access->cpu);
	since = ns_from(t, last >> 8);
	if (last && (last & 0xff) != t->access->cpu && since < PORT_NS)
		raise_steps(t, t->self, waits, PORT_NS - since);
}
