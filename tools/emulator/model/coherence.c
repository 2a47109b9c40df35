// SPDX-License-Identifier: GPL-2.0
/* The coherence model's tables: making them, and reading the tallies. */
#include <stdlib.h>
#include <sys/mman.h>

#include "coherence.h"

static unsigned int all_cpus(const struct coherence_config *config)
{
	return config->servers * config->cpus_per_server;
}

static const char *check_config(const struct coherence_config *config)
{
	if (!config->servers || !config->cpus_per_server ||
	    (uint64_t)config->servers * config->cpus_per_server > EMU_MAX_CPUS)
		return "there must be a server, a CPU in each, and at most 255 CPUs in all";
	if (!config->memory_lines || (uint64_t)config->servers * config->memory_lines >= UINT32_MAX)
		return "there must be memory, and less than 256 GiB of it";
	if (!config->cpu_cache_lines || config->remote_cache_lines < config->cpu_cache_lines)
		return "a CPU must have a cache, and the remote cache must be no smaller";
	return NULL;
}

static bool make_queue(struct eviction_queue *queue, uint32_t size)
{
	queue->size = size;
	queue->slots = calloc(size, sizeof(*queue->slots));
	return queue->slots;
}

/* The large tables take the host's memory only where the guest has used its own. */
static bool make_tables(struct coherence *coherence)
{
	const struct coherence_config *config = &coherence->config;
	size_t lines = (size_t)config->servers * config->memory_lines;

	for (unsigned int i = 0; i < config->servers; i++) {
		struct server *server = &coherence->servers[i];

		server->number = i;
		server->holdings = calloc(lines, sizeof(*server->holdings));
		if (!server->holdings ||
		    !make_queue(&server->remote_cache, config->remote_cache_lines))
			return false;
	}
	for (unsigned int i = 0; i < all_cpus(config); i++) {
		struct cpu *cpu = &coherence->cpus[i];

		cpu->server = &coherence->servers[i / config->cpus_per_server];
		cpu->tally = calloc(config->servers, sizeof(*cpu->tally));
		if (!cpu->tally || !make_queue(&cpu->cache, config->cpu_cache_lines))
			return false;
	}
	coherence->directory = calloc(lines, sizeof(*coherence->directory));
	return coherence->directory;
}

static size_t own_size(const struct coherence_config *config)
{
	return sizeof(struct coherence) + config->servers * sizeof(struct server);
}

struct coherence *coherence_create(const struct coherence_config *config, const char **error)
{
	struct coherence *coherence;

	*error = check_config(config);
	if (*error)
		return NULL;

	/* Unlike calloc(), this is aligned to the host's cache lines. */
	coherence = mmap(NULL, own_size(config), PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (coherence != MAP_FAILED) {
		coherence->config = *config;
		coherence->miss_ns = EMU_DEFAULT_MISS_NS;
		coherence->hit_ns = EMU_DEFAULT_HIT_NS;
		if (make_tables(coherence))
			return coherence;
		coherence_destroy(coherence);
	}
	*error = "out of memory";
	return NULL;
}

void coherence_destroy(struct coherence *coherence)
{
	if (!coherence)
		return;

	for (unsigned int i = 0; i < coherence->config.servers; i++) {
		free(coherence->servers[i].holdings);
		free(coherence->servers[i].remote_cache.slots);
	}
	for (unsigned int i = 0; i < all_cpus(&coherence->config); i++) {
		free(coherence->cpus[i].tally);
		free(coherence->cpus[i].cache.slots);
	}
	free(coherence->directory);
	munmap(coherence, own_size(&coherence->config));
}

void coherence_collect(struct coherence *coherence, unsigned int server, uint64_t steps[STEPS])
{
	uint64_t *collected = coherence->servers[server].collected;

	for (enum step step = 0; step < STEPS; step++) {
		uint64_t raised = 0;

		for (unsigned int cpu = 0; cpu < all_cpus(&coherence->config); cpu++)
			raised += relaxed_read(&coherence->cpus[cpu].tally[server][step]);
		steps[step] = raised - collected[step];
		collected[step] = raised;
	}
}
