// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/list.h"
#include "common/text.h"
#include "homes.h"

#define PAGE 4096
/* /proc/zoneinfo has lines for each CPU in each node. This many take about 8 MB. */
#define MAX_CPUS_TIMES_NODES 65536

static void widen(struct home *home, uint64_t start, uint64_t bytes)
{
	home->start = MIN(home->start, start);
	home->end = MAX(home->end, start + bytes);
}

static void add_memory_blocks(struct home *home, long node, uint64_t block_bytes)
{
	char *path = xasprintf("/sys/devices/system/node/node%ld", node);
	DIR *directory = opendir(path);
	uint64_t block;

	for (struct dirent *entry; directory && (entry = readdir(directory));)
		if (sscanf(entry->d_name, "memory%" SCNu64, &block) == 1)
			widen(home, block * block_bytes, block_bytes);
	if (directory)
		closedir(directory);
	free(path);
}

static void read_zones(struct homes *homes, const struct numachip_machine *machine)
{
	FILE *zones = fopen("/proc/zoneinfo", "re");
	uint64_t pages = 0, first;
	char line[256];
	int node = -1;

	for (int i = 0; zones && i < homes->count; i++)
		homes->ranges[i] = (struct home){ UINT64_MAX, 0, i };
	while (zones && fgets(line, sizeof(line), zones)) {
		if (sscanf(line, "Node %d", &node) == 1 ||
		    sscanf(line, " spanned %" SCNu64, &pages) == 1 ||
		    sscanf(line, " start_pfn: %" SCNu64, &first) != 1)
			continue;
		for (int chip = 0; chip < homes->count; chip++)
			if (list_has(numachip_chip_nodes(machine, chip), node))
				widen(&homes->ranges[chip], first * PAGE, pages * PAGE);
	}
	if (zones)
		fclose(zones);
}

static int compare_homes(const void *a, const void *b)
{
	return COMPARE(((const struct home *)a)->start, ((const struct home *)b)->start);
}

/* What two servers claim is neither's. Returns false if there is any such, or no memory at all. */
static bool sort_and_part(struct homes *homes)
{
	bool is_exact = true;

	qsort(homes->ranges, homes->count, sizeof(*homes->ranges), compare_homes);
	for (struct home *next = homes->ranges + 1; next < homes->ranges + homes->count; next++) {
		uint64_t end = next[-1].end;

		if (next->start >= end)
			continue;
		next[-1].end = next->start;
		next->start = end;
		is_exact = false;
	}
	return is_exact && homes->ranges->end;
}

void homes_read(struct homes *homes, const struct numachip_machine *machine)
{
	long node, last, nodes = 0;
	char block_size[32];

	homes->count = numachip_machine_chips(machine);
	homes->ranges = alloc_array(homes->count, sizeof(*homes->ranges));
	read_text(block_size, sizeof(block_size), "/sys/devices/system/memory/block_size_bytes");
	for (int chip = 0; chip < homes->count; chip++) {
		homes->ranges[chip] = (struct home){ UINT64_MAX, 0, chip };
		for (const char *rest = numachip_chip_nodes(machine, chip);
		     next_range(&rest, &node, &last) > 0;)
			for (; node <= last; node++, nodes++)
				add_memory_blocks(&homes->ranges[chip], node,
						  strtoull(block_size, NULL, 16));
	}
	if (!sort_and_part(homes) &&
	    nodes * sysconf(_SC_NPROCESSORS_CONF) <= MAX_CPUS_TIMES_NODES) {
		read_zones(homes, machine);
		sort_and_part(homes);
	}
}

static int compare_with_home(const void *address, const void *item)
{
	const struct home *home = item;

	return *(const uint64_t *)address < home->start ? -1 :
							  *(const uint64_t *)address >= home->end;
}

int home_of(const struct homes *homes, uint64_t address)
{
	const struct home *home =
		bsearch(&address, homes->ranges, homes->count, sizeof(*home), compare_with_home);

	return home ? home->chip : NO_HOME;
}
