// SPDX-License-Identifier: GPL-2.0
/*
 * How a line moves between servers: a directory protocol after SCI, from which the chip's
 * descends. A remote cache holds every remote line that its server's CPUs hold.
 */
#include <stddef.h>

#include "transaction.h"

#define ANY_COPY (CPU_MAY_READ | CPU_MAY_WRITE | ARRIVING | IN_REMOTE_CACHE)

/* A burst of tag DRAM is 64 bytes, and a tag is 8. */
#define TAGS_PER_BLOCK 8

static bool memory_is_stale(const struct transaction *t)
{
	return t->entry->state == LINE_OWNED || t->entry->state == LINE_MODIFIED;
}

static struct server *head_of(const struct transaction *t)
{
	return &t->coherence->servers[t->entry->head];
}

/* The first server after @previous, or of all if that is NULL, that caches the line. */
static struct server *next_sharer(const struct transaction *t, struct server *previous)
{
	struct server *servers = t->coherence->servers;

	for (struct server *server = previous ? previous + 1 : servers;
	     server < servers + t->coherence->config.servers; server++)
		if (server != t->self && holding(t, server) & IN_REMOTE_CACHE)
			return server;
	return NULL;
}

static void grant_to_cpus(struct transaction *t)
{
	grant(t, t->self, t->access->write ? CPU_MAY_READ | CPU_MAY_WRITE : CPU_MAY_READ);
}

static void ask(struct transaction *t, enum step step, enum step waits)
{
	uint32_t block = t->line / TAGS_PER_BLOCK + 1;
	uint32_t *slot = &t->self->tag_cache[block % TAG_CACHE_BLOCKS];

	raise_step(t, t->self, step);
	raise_step(t, t->self, relaxed_read(slot) == block ? STEP_TAG_HIT : STEP_TAG_MISS);
	relaxed_write(slot, block);
	begin_activity(t, t->self, OWN_REQUEST);
	wait_for_port(t, waits);
}

static void ask_for_line(struct transaction *t, bool is_hit)
{
	enum step step = is_hit ? STEP_READ_HIT : STEP_READ_MISS;

	if (t->access->write && holding(t, t->self) & CPU_MAY_READ)
		step = is_hit ? STEP_UPGRADE_HIT : STEP_UPGRADE_MISS;
	else if (t->access->write)
		step = is_hit ? STEP_WRITE_HIT : STEP_WRITE_MISS;
	ask(t, step, is_hit ? STEP_READ_WAITS : STEP_WRITE_WAITS);
	t->misses += !is_hit;
}

/* @server's chip takes @bits from its cache and its CPUs. */
static void give_up(struct transaction *t, struct server *server, enum step step, uint8_t bits)
{
	raise_step(t, server, step);
	if (holding(t, server) & CPU_MAY_WRITE)
		raise_step(t, server, STEP_COLLECT_NEWER_DATA);
	withdraw(t, server, bits);
}

static void probe(struct transaction *t, struct server *server, enum step step, uint8_t bits)
{
	begin_activity(t, server, PROBE);
	give_up(t, server, step, bits);
}

static void read_from_head(struct transaction *t)
{
	probe(t, head_of(t), t->entry->state == LINE_MODIFIED ? STEP_READ_SHARE : STEP_SUPPLY,
	      CPU_MAY_WRITE);
	t->trips = 1;
}

/* The sharers form a list, so they are invalidated one after another. */
static void invalidate_sharers(struct transaction *t, bool need_data)
{
	for (struct server *sharer = NULL; (sharer = next_sharer(t, sharer)); t->invalidations++)
		probe(t, sharer,
		      need_data && sharer == head_of(t) ? STEP_READ_INVALIDATE : STEP_INVALIDATE,
		      ANY_COPY);
	t->trips = t->invalidations ? t->invalidations : 1;
}

static void visit_home(struct transaction *t, enum activity activity)
{
	raise_step(t, t->home, STEP_DIRECTORY);
	begin_activity(t, t->home, activity);
}

void access_local_line(struct transaction *t)
{
	bool write = t->access->write;

	raise_step(t, t->self, write ? STEP_SNOOP_WRITE : STEP_SNOOP_READ);
	if (is_busy(t, t->self, VICTIM))
		raise_step(t, t->self, STEP_SNOOP_MET_VICTIM);

	if (t->entry->state == LINE_HOME) {
		if (relaxed_read(&t->coherence->unshared) == EMU_UNSHARED_LINE)
			raise_step(t, t->self, STEP_SNOOP_UNSHARED);
	} else if (write || memory_is_stale(t)) {
		raise_step(t, t->self, STEP_HOME_REQUEST);
		begin_activity(t, t->self, HOME_REQUEST);
		if (write)
			invalidate_sharers(t, memory_is_stale(t));
		else
			read_from_head(t);
		t->entry->state = write ? LINE_HOME : LINE_FRESH;
	}
	grant_to_cpus(t);
}

/* Get the line, or the right to write it, across the fabric. */
static void fetch(struct transaction *t)
{
	visit_home(t, VISITOR);
	if (!memory_is_stale(t)) {
		raise_step(t, t->home, t->access->write ? STEP_MEMORY_WRITE : STEP_MEMORY_READ);
		withdraw(t, t->home, t->access->write ? ANY_COPY : CPU_MAY_WRITE);
	}

	if (t->access->write) {
		/* Unlike the home, a writer has first joined the sharers, and so has their data. */
		invalidate_sharers(t, t->entry->state == LINE_MODIFIED);
		t->entry->state = LINE_MODIFIED;
	} else if (memory_is_stale(t)) {
		read_from_head(t);
		t->entry->state = LINE_OWNED;
	} else {
		t->trips = 1;
		t->entry->state = LINE_FRESH;
	}
	t->entry->head = t->self->number;
	grant(t, t->self, can_collide(t) ? IN_REMOTE_CACHE | ARRIVING : IN_REMOTE_CACHE);
}

void access_remote_line(struct transaction *t)
{
	bool is_cached = holding(t, t->self) & IN_REMOTE_CACHE;

	if (holding(t, t->self) & ARRIVING) {
		/* A second CPU waits for the same fetch as the first. */
		t->trips = is_busy(t, t->self, OWN_REQUEST);
		withdraw(t, t->self, ARRIVING);
		if (!t->trips && cpu_caches_hit(&t->self->holdings[t->line], t->access->write))
			return;
	}

	if (is_cached && (!t->access->write || t->entry->state == LINE_MODIFIED)) {
		ask_for_line(t, true);
		t->is_hit = true;
	} else {
		bool is_hit = is_cached &&
			      relaxed_read(&t->coherence->shared_write) == EMU_SHARED_WRITE_HITS;

		ask_for_line(t, is_hit);
		fetch(t);
	}
	grant_to_cpus(t);
}

void evict_from_cpu_caches(struct transaction *t)
{
	if (t->self != t->home && holding(t, t->self) & CPU_MAY_WRITE)
		ask(t, STEP_ASK_WRITE_BACK, STEP_WRITE_WAITS);
	withdraw(t, t->self, CPU_MAY_READ | CPU_MAY_WRITE | ARRIVING);
}

void evict_from_remote_cache(struct transaction *t)
{
	struct server *successor;

	if (!(holding(t, t->self) & IN_REMOTE_CACHE))
		return;

	successor = next_sharer(t, NULL);
	if (memory_is_stale(t) && !successor) {
		give_up(t, t->self, STEP_EVICT_DIRTY, ANY_COPY);
		visit_home(t, VICTIM);
		raise_step(t, t->home, STEP_VICTIM);
	} else {
		give_up(t, t->self, STEP_EVICT_CLEAN, ANY_COPY);
		if (head_of(t) != t->self)
			return;
		visit_home(t, VISITOR);
	}

	if (successor)
		t->entry->head = successor->number;
	else
		t->entry->state = LINE_HOME;
}
