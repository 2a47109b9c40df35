// SPDX-License-Identifier: GPL-2.0
/*
 * Answers range queries over a table of orders, of which each thread scans one partition. The
 * fault is a serial first touch of mapped memory: the main thread loads every partition. The
 * fix has each thread load the partition that it will scan.
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "../../../examples/team.h"

#define ROWS_PER_PARTITION (1L << 18)
#define QUERIES 24

struct order {
	uint64_t id, customer;
	uint32_t day, quantity;
	uint64_t cents;
};

static struct order *orders;
static uint64_t revenue[MAX_THREADS];

static void load_partition(int partition)
{
	long first = partition * ROWS_PER_PARTITION;

	for (long row = first; row < first + ROWS_PER_PARTITION; row++) {
		uint32_t r = row * 2654435761U;

		orders[row] = (struct order){ row, r >> 12, r >> 23, r % 8, r % 4096 }; /* data */
	}
}

static uint64_t sum_between(const struct order *rows, uint32_t from, uint32_t to)
{
	uint64_t sum = 0;

	for (long i = 0; i < ROWS_PER_PARTITION; i++)
		if (rows[i].day >= from && rows[i].day < to) /* blamed */
			sum += rows[i].quantity * rows[i].cents;
	return sum;
}

static void run_queries(int thread)
{
	const struct order *partition = orders + thread * ROWS_PER_PARTITION;
	uint64_t sum = 0;

	for (uint32_t query = 0; query < QUERIES; query++)
		sum += sum_between(partition, 14 * query, 14 * query + 90);
	revenue[thread] = sum;
}

int main(int argc, char **argv)
{
	unsigned long checksum = 0;
	size_t size;

	team_init(argc, argv, "Scan a partitioned table that one thread has loaded.");
	size = threads * ROWS_PER_PARTITION * sizeof(*orders);
	orders = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (orders == MAP_FAILED)
		err(EXIT_FAILURE, "mapping the table");

	if (fixed)
		team_run(load_partition);
	else
		for (int partition = 0; partition < threads; partition++)
			load_partition(partition);
	team_run(run_queries);

	for (int thread = 0; thread < threads; thread++)
		checksum += revenue[thread];
	printf("checksum %lu\n", checksum);
	munmap(orders, size);
	return 0;
}
