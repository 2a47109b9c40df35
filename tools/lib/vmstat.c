// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "../common/list.h"
#include "../common/text.h"
#include "error.h"
#include "vmstat.h"

/* The kernel keeps those before this for each node. */
#define FIRST_OF_MACHINE 6

#define EVENT(number, name, description)                                   \
	{                                                                  \
		VMSTAT_PREFIX #name, description, VMSTAT_CONFIG | (number) \
	}

const struct named_event vmstat_events[VMSTAT_EVENTS] = {
	EVENT(0, numa_hit, "Pages that were allocated on these nodes as intended"),
	EVENT(1, numa_miss, "Pages that were allocated on these nodes as another was full"),
	EVENT(2, numa_foreign, "Pages that were meant for these nodes, but went elsewhere"),
	EVENT(3, numa_interleave, "Pages that interleaving put on these nodes"),
	EVENT(4, numa_local, "Pages that were allocated on the node of the CPU that asked"),
	EVENT(5, numa_other, "Pages that were allocated on these nodes for a CPU of another"),
	EVENT(6, numa_pte_updates, "Whole machine: pages that NUMA balancing marked for a fault"),
	EVENT(7, numa_hint_faults, "Whole machine: faults on those pages"),
	EVENT(8, numa_hint_faults_local, "Whole machine: such faults on a page that lay well"),
	EVENT(9, numa_pages_migrated, "Whole machine: pages that NUMA balancing moved"),
	EVENT(10, pgmigrate_success, "Whole machine: pages that were moved for any reason"),
};

const char *numachip_vmstat_name(int event)
{
	return event >= 0 && event < VMSTAT_EVENTS ? vmstat_events[event].name : NULL;
}

const char *numachip_vmstat_description(int event)
{
	return event >= 0 && event < VMSTAT_EVENTS ? vmstat_events[event].description : NULL;
}

/* A kernel has no line for what it cannot do, such as NUMA balancing. */
static uint64_t count_in(const char *text, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = text; (at = strstr(at, name)); at += length)
		if ((at == text || at[-1] == '\n') && at[length] == ' ')
			return strtoull(at + length, NULL, 10);
	return 0;
}

/* Add the counters of a @node, or with -1 those of the machine. A file costs a walk over all CPUs.
 */
static int add_counts(const struct vmstat_source *source, long node, int count, uint64_t *counts)
{
	char *text = NULL;

	for (int i = 0; i < count; i++) {
		uint64_t event = source->configs[i] & ~VMSTAT_CONFIG;

		if ((event >= FIRST_OF_MACHINE) != (node < 0))
			continue;
		if (!text)
			text = node < 0 ?
				       read_file("/proc/vmstat") :
				       read_file("/sys/devices/system/node/node%ld/vmstat", node);
		if (!text)
			return fail(errno, "cannot read the kernel's vmstat: %m");
		counts[i] += count_in(text, vmstat_events[event].name + strlen(VMSTAT_PREFIX));
	}
	free(text);
	return 0;
}

static int first_chip_with(const struct numachip_machine *machine, long node)
{
	int chip = 0;

	while (!list_has(numachip_chip_nodes(machine, chip), (int)node))
		chip++;
	return chip;
}

int vmstat_read(const struct vmstat_source *source, int count, uint64_t *counts)
{
	const char *nodes = numachip_chip_nodes(source->machine, source->chip);
	int result;

	memset(counts, 0, count * sizeof(*counts));
	result = source->stands_for_machine ? add_counts(source, -1, count, counts) : 0;
	for (long node, last; !result && next_range(&nodes, &node, &last) > 0;)
		for (; !result && node <= last; node++)
			if (first_chip_with(source->machine, node) == source->chip)
				result = add_counts(source, node, count, counts);
	return result;
}
