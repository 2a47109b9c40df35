// SPDX-License-Identifier: GPL-2.0
/*
 * The way of an access that misses: take the line's lock, run the protocol, and make room.
 * Any line can go anywhere in a cache, which evicts its oldest, so what fits does not depend
 * on which pages Linux picks.
 */
#include <sched.h>

#include "transaction.h"

#define SPINS_BEFORE_YIELD 256

static bool *lock_of(const struct transaction *t)
{
	return &t->coherence->locks[t->line % RECENT_LINES / LINES_PER_LOCK].held;
}

/* A thread holds one line's lock at a time, so there is no order to keep. */
static inline void lock_line(struct transaction *t, uint32_t line)
{
	struct coherence *coherence = t->coherence;

	t->line = line;
	t->home = &coherence->servers[line / coherence->config.memory_lines];
	t->entry = &coherence->directory[line];
	t->now_ns = 0;

	/* The host may have fewer cores than the guest has CPUs, and the holder may be off them. */
	while (__atomic_exchange_n(lock_of(t), true, __ATOMIC_ACQUIRE))
		for (unsigned int spins = 0; relaxed_read(lock_of(t)); spins++)
			if (spins > SPINS_BEFORE_YIELD)
				sched_yield();
}

static void unlock_line(const struct transaction *t)
{
	__atomic_store_n(lock_of(t), false, __ATOMIC_RELEASE);
}

static void make_room_in_cpu_cache(struct transaction *t, uint32_t line)
{
	struct eviction_queue *queue = &t->cpu->cache;
	uint32_t oldest = queue->slots[queue->next];

	queue->slots[queue->next] = line + 1;
	if (++queue->next == queue->size)
		queue->next = 0;
	if (!oldest)
		return;

	lock_line(t, oldest - 1);
	evict_from_cpu_caches(t);
	withdraw(t, t->self, QUEUED_IN_CPUS);
	unlock_line(t);
}

/* All of a server's CPUs share this queue. */
static void make_room_in_remote_cache(struct transaction *t, uint32_t line)
{
	struct eviction_queue *queue = &t->self->remote_cache;
	uint32_t entry = line + 1;
	bool spared = true;

	while (spared) {
		entry = relaxed_swap(&queue->slots[relaxed_add(&queue->next, 1) % queue->size],
				     entry);
		if (!entry)
			return;

		lock_line(t, entry - 1);
		spared = holding(t, t->self) & REFETCHED;
		if (!spared)
			evict_from_remote_cache(t);
		withdraw(t, t->self, spared ? REFETCHED : QUEUED_IN_REMOTE_CACHE);
		unlock_line(t);
	}
}

static struct transaction begin(struct coherence *coherence, const struct cpu_access *access)
{
	struct cpu *cpu = &coherence->cpus[access->cpu];

	return (struct transaction){
		.coherence = coherence,
		.access = access,
		.cpu = cpu,
		.self = cpu->server,
	};
}

/* A miss goes through the remote cache too, so a hit is never the slower. */
static uint64_t waiting_ns(const struct transaction *t)
{
	uint64_t miss_ns = relaxed_read(&t->coherence->miss_ns);
	uint64_t hit_ns = relaxed_read(&t->coherence->hit_ns);

	if (t->trips || !t->is_hit)
		return t->trips * miss_ns;
	return hit_ns < miss_ns ? hit_ns : miss_ns;
}

static void lay_blame(const struct transaction *t, uint64_t stall_ns)
{
	const struct blame_row cost = {
		.address = t->access->instruction,
		.line = t->access->address & -LINE_BYTES,
		.misses = t->misses,
		.invalidations = t->invalidations,
		.stall_ns = stall_ns,
	};

	if (cost.misses || cost.invalidations || cost.stall_ns)
		blame_add(&t->coherence->blame, &cost);
}

static enum supplier supplier_of(const struct transaction *t, bool is_remote)
{
	if (t->trips)
		return FROM_FABRIC;
	if (t->is_hit)
		return FROM_REMOTE_CACHE;
	/* A remote line that needed neither has just arrived. */
	return is_remote ? FROM_CPU_CACHE : FROM_LOCAL_MEMORY;
}

static void report_supplier(const struct cpu_access *access, enum supplier supplier)
{
	if (access->farthest && supplier > *access->farthest)
		*access->farthest = supplier;
}

uint64_t coherence_access(struct coherence *coherence, const struct cpu_access *access,
			  uint32_t line)
{
	struct transaction t = begin(coherence, access);
	bool is_remote;
	uint8_t before;
	uint64_t ns;

	lock_line(&t, line);
	if (cpu_caches_hit(&t.self->holdings[line], access->write)) {
		unlock_line(&t);
		return 0;
	}

	before = holding(&t, t.self);
	is_remote = t.self != t.home;
	if (is_remote) {
		access_remote_line(&t);
		grant(&t, t.self, QUEUED_IN_CPUS | QUEUED_IN_REMOTE_CACHE);
		if (before & QUEUED_IN_REMOTE_CACHE && !(before & IN_REMOTE_CACHE))
			grant(&t, t.self, REFETCHED);
	} else {
		access_local_line(&t);
		grant(&t, t.self, QUEUED_IN_CPUS);
	}
	unlock_line(&t);

	if (!(before & QUEUED_IN_CPUS))
		make_room_in_cpu_cache(&t, line);
	if (is_remote && !(before & QUEUED_IN_REMOTE_CACHE))
		make_room_in_remote_cache(&t, line);
	ns = waiting_ns(&t);
	lay_blame(&t, ns);
	report_supplier(access, supplier_of(&t, is_remote));
	return ns;
}

uint64_t coherence_split_lock(struct coherence *coherence, const struct cpu_access *access,
			      uint32_t first, uint32_t second)
{
	struct transaction t = begin(coherence, access);
	/* Every other server has to hear of the lock before the two writes can begin. */
	uint64_t ns = relaxed_read(&coherence->miss_ns);

	lay_blame(&t, ns);
	ns += coherence_access(coherence, access, first);
	ns += coherence_access(coherence, access, second);
	report_supplier(access, FROM_FABRIC);
	raise_step(&t, t.self, STEP_BROADCAST);
	raise_steps(&t, t.self, STEP_LOCK_PENDING, ns ? ns : 1);
	return ns;
}
