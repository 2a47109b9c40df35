// SPDX-License-Identifier: GPL-2.0
/*
 * Forwards packets by a flat routing table, which is built once and then only read. The fault
 * is that all threads read all of the one table, which lies on one server and is too big for a
 * CPU's cache. The fix gives each NUMA node a copy.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../../examples/team.h"

#define PREFIX_BITS 21
#define PREFIXES (1L << PREFIX_BITS)
#define PACKETS_PER_THREAD 5000000
#define PORTS 16
#define MAX_NODES 1024

static uint32_t *routes;
static struct replica {
	pthread_mutex_t lock;
	uint32_t *routes;
} replicas[MAX_NODES];
static unsigned long results[MAX_THREADS];

static const uint32_t *local_routes(void)
{
	struct replica *replica;
	unsigned int node;

	if (getcpu(NULL, &node))
		err(EXIT_FAILURE, "finding the node");
	replica = &replicas[node % MAX_NODES];
	pthread_mutex_lock(&replica->lock);
	if (!replica->routes) {
		replica->routes = malloc(PREFIXES * sizeof(*routes));
		if (!replica->routes)
			err(EXIT_FAILURE, "allocating a copy of the routes");
		memcpy(replica->routes, routes, PREFIXES * sizeof(*routes));
	}
	pthread_mutex_unlock(&replica->lock);
	return replica->routes;
}

static void forward_packets(int thread)
{
	const uint32_t *table = fixed ? local_routes() : routes;
	uint32_t address = 2463534242U + thread;
	unsigned long sent[PORTS] = { 0 };

	for (long packet = 0; packet < PACKETS_PER_THREAD; packet++) {
		uint32_t next_hop;

		address ^= address << 13;
		address ^= address >> 17;
		address ^= address << 5;
		next_hop = table[address >> (32 - PREFIX_BITS)]; /* blamed */
		sent[next_hop % PORTS] += 64 + address % 1024; /* blamed */
	}
	for (int port = 0; port < PORTS; port++)
		results[thread] += sent[port] * (port + 1);
}

int main(int argc, char **argv)
{
	unsigned long checksum = 0;

	team_init(argc, argv, "Forward packets by one routing table that all threads read.");
	routes = malloc(PREFIXES * sizeof(*routes)); /* data */
	if (!routes)
		err(EXIT_FAILURE, "allocating the routes");
	for (uint32_t prefix = 0; prefix < PREFIXES; prefix++)
		routes[prefix] = prefix * 2654435761U >> 20;
	for (int node = 0; node < MAX_NODES; node++)
		pthread_mutex_init(&replicas[node].lock, NULL);

	team_run(forward_packets);

	for (int thread = 0; thread < threads; thread++)
		checksum += results[thread];
	printf("checksum %lu\n", checksum);
	for (int node = 0; node < MAX_NODES; node++)
		free(replicas[node].routes);
	free(routes);
	return 0;
}
