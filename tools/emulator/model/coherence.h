/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who holds each line of memory, and what the chips do when a CPU wants one. Each CPU's
 * thread calls coherence_access() for itself, and tallies the steps that it raises until the
 * chips collect them.
 */
#ifndef MODEL_COHERENCE_H
#define MODEL_COHERENCE_H

#include <stdbool.h>
#include <stdint.h>

#include "blame.h"
#include "relaxed.h"
#include "steps.h"

#define LINE_BYTES 64

/* Lines that are equal modulo RECENT_LINES share a lock, and so can share a stamp. */
#define RECENT_LINES 4096
#define LINES_PER_LOCK 64
#define TAG_CACHE_BLOCKS 256

/* Keeps what one thread writes off the host's cache lines that others read. */
#define APART __attribute__((aligned(64)))

struct coherence_config {
	/* CPUs and memory are dealt out to the servers in order. */
	uint32_t servers, cpus_per_server;
	/* A server's memory, one CPU's cache, and a remote cache, in lines. */
	uint32_t memory_lines, cpu_cache_lines, remote_cache_lines;
	/* The time by the calling CPU's clock. */
	uint64_t (*now_ns)(void);
};

/* What a server has of a line. */
enum holding {
	CPU_MAY_READ = 0x01,
	CPU_MAY_WRITE = 0x02,
	/* One CPU has asked for it, and the others cannot have seen it yet. */
	ARRIVING = 0x04,
	IN_REMOTE_CACHE = 0x08,
	/* It has a place in that cache's queue, which an invalidation does not take away. */
	QUEUED_IN_CPUS = 0x10,
	QUEUED_IN_REMOTE_CACHE = 0x20,
	/* It was fetched again into its old place, and so goes round the queue once more. */
	REFETCHED = 0x40,
};

enum line_state {
	LINE_HOME, /* no other server has it */
	LINE_FRESH, /* others have it, and memory is current */
	LINE_OWNED, /* others share it, and memory is stale */
	LINE_MODIFIED, /* only the head has it, and may write it */
};

struct directory_entry {
	uint8_t state;
	/* The sharer that the home knows of: the latest to fetch the line. */
	uint8_t head;
};

/* A cache's lines, plus one, in the order in which it will evict them. */
struct eviction_queue {
	uint32_t *slots;
	uint32_t size;
	uint64_t next;
};

/* What a chip can be busy with, on behalf of a line. */
enum activity {
	OWN_REQUEST, /* its CPUs ask for a remote line */
	PROBE, /* another server wants a line of its remote cache */
	VISITOR, /* another server asks about a line of its memory */
	VICTIM, /* another server writes such a line back */
	HOME_REQUEST, /* its CPUs want such a line back */
	ACTIVITIES
};

/* When an activity last began, and for whom. The line is plus one. */
struct stamp {
	uint32_t line, cpu;
	uint64_t ns;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): APART pads on purpose. */
struct server {
	/* An enum holding for every line of the machine. Changed under the line's lock. */
	uint8_t *holdings APART;
	unsigned int number;
	struct eviction_queue remote_cache APART;
	uint64_t collected[STEPS];
	uint32_t tag_cache[TAG_CACHE_BLOCKS];
	/* When the remote cache's data was last used, times 256, plus the CPU. */
	uint64_t port_use;
	struct stamp recent[ACTIVITIES][RECENT_LINES];
};

/* Only the CPU's own thread writes this. Its server's other CPUs can hit in its cache. */
struct cpu {
	struct eviction_queue cache APART;
	struct server *server;
	/* How often it has raised each step on each server's chip. */
	uint64_t (*tally)[STEPS];
};

struct line_lock {
	bool held APART;
};

struct coherence {
	struct coherence_config config;

	/* The control page changes these at any time. */
	uint32_t miss_ns, hit_ns;
	enum emu_unshared unshared;
	enum emu_shared_write shared_write;

	struct directory_entry *directory;
	struct line_lock locks[RECENT_LINES / LINES_PER_LOCK];
	struct blame blame;
	struct cpu cpus[EMU_MAX_CPUS];
	struct server servers[];
};

/* How far an access had to go. */
enum supplier {
	FROM_CPU_CACHE,
	FROM_LOCAL_MEMORY,
	FROM_REMOTE_CACHE,
	FROM_FABRIC,
};

struct cpu_access {
	unsigned int cpu;
	bool write;
	/* The virtual addresses of the instruction, and of the first byte of its data. */
	uint64_t instruction, address;
	/* Unless it is NULL, this is raised to whatever served the access. */
	enum supplier *farthest;
};

/* Returns NULL and sets @error if it cannot. */
struct coherence *coherence_create(const struct coherence_config *config, const char **error);
void coherence_destroy(struct coherence *coherence);

/* The hot path, which takes no lock: whether the CPUs' own caches serve this access. */
static inline bool cpu_caches_hit(const uint8_t *holding, bool write)
{
	uint8_t right = write ? CPU_MAY_WRITE : CPU_MAY_READ;

	return (relaxed_read(holding) & (right | ARRIVING)) == right;
}

/* Load from or store to @line. Returns the nanoseconds for which the CPU has to wait. */
uint64_t coherence_access(struct coherence *coherence, const struct cpu_access *access,
			  uint32_t line);

/* A locked instruction that straddles two lines. Returns the same. */
uint64_t coherence_split_lock(struct coherence *coherence, const struct cpu_access *access,
			      uint32_t first, uint32_t second);

/* Fill @steps with those raised on @server's chip since the last call. One thread at a time. */
void coherence_collect(struct coherence *coherence, unsigned int server, uint64_t steps[STEPS]);

#endif
