// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "../common/list.h"
#include "../common/text.h"
#include "error.h"
#include "vmstat.h"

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

		if ((event >= VMSTAT_OF_NODES) != (node < 0))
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
