// SPDX-License-Identifier: GPL-2.0
/* The chips, from sysfs. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define PMU_DIR "/sys/bus/event_source/devices/numachip"
#define CHIP_PREFIX "/sys/devices/platform/numachip_pmu/chip-"
#define LIST_SIZE 4096

struct chip {
	int id;
	char *cpus, *nodes;
};

struct numachip_machine {
	unsigned int pmu_type;
	int count;
	struct chip chips[];
};

/* Whether a file that matches @pattern has @wanted at @offset. */
static bool some_file_has(const char *pattern, long offset, const char *wanted)
{
	bool found = false;
	glob_t paths;

	if (glob(pattern, 0, NULL, &paths))
		return false;
	for (size_t i = 0; i < paths.gl_pathc && !found; i++) {
		char text[64] = "";

		found = !read_text(text, sizeof(text), "%s", paths.gl_pathv[i]) &&
			!memcmp(text + offset, wanted, strlen(wanted));
	}
	globfree(&paths);
	return found;
}

static bool acpi_says(const char *oem_and_table_id)
{
	return some_file_has("/sys/firmware/acpi/tables/APIC*", 10, oem_and_table_id) ||
	       some_file_has("/sys/firmware/acpi/tables/OEMN*", 10, oem_and_table_id);
}

static int explain_missing_pmu(void)
{
	/* Only root can read the ACPI tables; others go by the chip's PCI id. */
	bool has_chip = some_file_has("/sys/firmware/acpi/tables/APIC", 0, "APIC") ?
				acpi_says("NUMASCNCONNECT") || acpi_says("NUMASCN313NUMA") :
				some_file_has("/sys/bus/pci/devices/*/modalias", 0,
					      "pci:v00001B47d00000601");

	if (has_chip)
		return fail(ENOENT, "the numachip_pmu module is not loaded; as root, run:"
				    " modprobe numachip_pmu");
	if (acpi_says("NUMASCNCONECT2"))
		return fail(ENODEV, "this machine has NumaChip2, whose counters are not supported");
	return fail(ENODEV, "this machine has no NumaChip; to try an emulated one, run in"
			    " numachip-pmu's source: make shell");
}

/* Mark the NUMA node of each of a chip's CPUs, and write them as a list. */
static char *list_nodes(const char *cpus)
{
	bool has[1024 + 1] = { false };
	char list[LIST_SIZE] = "";
	size_t length = 0;
	long cpu, last;

	while (next_range(&cpus, &cpu, &last) > 0) {
		for (; cpu <= last; cpu++) {
			char pattern[64];
			glob_t links;

			snprintf(pattern, sizeof(pattern),
				 "/sys/devices/system/cpu/cpu%ld/node[0-9]*", cpu);
			if (glob(pattern, 0, NULL, &links))
				continue;
			has[atoi(strrchr(links.gl_pathv[0], 'e') + 1) % 1024] = true;
			globfree(&links);
		}
	}

	for (int node = 0; node < 1024 && length < sizeof(list) - 16; node++) {
		bool continues = node && has[node - 1];

		if (has[node] && !(continues && has[node + 1]))
			length += sprintf(list + length, "%s%d",
					  continues ? "-" :
					  length    ? "," :
						      "",
					  node);
	}
	return strdup(list);
}

static int read_chip(struct chip *chip, const char *directory)
{
	char text[LIST_SIZE];
	int result = read_text(text, sizeof(text), "%s/cpus", directory);

	if (result)
		return fail(-result, "%s/cpus: %s", directory, strerror(-result));
	chip->id = (int)strtol(directory + strlen(CHIP_PREFIX), NULL, 16);
	chip->cpus = strdup(text);
	chip->nodes = list_nodes(text);
	return chip->cpus && chip->nodes ? 0 : out_of_memory();
}

int numachip_machine_open(struct numachip_machine **opened)
{
	struct numachip_machine *machine;
	glob_t directories;
	char type[16];
	int result = read_text(type, sizeof(type), PMU_DIR "/type");

	if (result == -ENOENT)
		return explain_missing_pmu();
	if (result)
		return fail(-result, PMU_DIR "/type: %s", strerror(-result));
	/* Three hex digits each, so that the order of names is that of ids. */
	if (glob(CHIP_PREFIX "*", 0, NULL, &directories))
		return fail(EIO, "the driver shows no chip as " CHIP_PREFIX "*");

	machine = calloc(1, sizeof(*machine) + directories.gl_pathc * sizeof(struct chip));
	if (!machine) {
		globfree(&directories);
		return out_of_memory();
	}
	machine->pmu_type = strtoul(type, NULL, 10);
	machine->count = (int)directories.gl_pathc;
	for (int i = 0; i < machine->count && !result; i++)
		result = read_chip(&machine->chips[i], directories.gl_pathv[i]);
	globfree(&directories);

	if (result)
		numachip_machine_close(machine);
	else
		*opened = machine;
	return result;
}

void numachip_machine_close(struct numachip_machine *machine)
{
	for (int i = 0; machine && i < machine->count; i++) {
		free(machine->chips[i].cpus);
		free(machine->chips[i].nodes);
	}
	free(machine);
}

unsigned int machine_pmu_type(const struct numachip_machine *machine)
{
	return machine->pmu_type;
}

int numachip_machine_chips(const struct numachip_machine *machine)
{
	return machine->count;
}

int numachip_chip_id(const struct numachip_machine *machine, int chip)
{
	if (chip < 0 || chip >= machine->count)
		return fail(ERANGE, "there is no chip %d: the chips are 0 to %d", chip,
			    machine->count - 1);
	return machine->chips[chip].id;
}

const char *numachip_chip_cpus(const struct numachip_machine *machine, int chip)
{
	return numachip_chip_id(machine, chip) < 0 ? NULL : machine->chips[chip].cpus;
}

const char *numachip_chip_nodes(const struct numachip_machine *machine, int chip)
{
	return numachip_chip_id(machine, chip) < 0 ? NULL : machine->chips[chip].nodes;
}

static int read_attribute(const struct numachip_machine *machine, int chip, const char *name,
			  int64_t *value)
{
	int result = numachip_chip_id(machine, chip);
	char text[32];

	if (result < 0)
		return result;
	result = read_text(text, sizeof(text), CHIP_PREFIX "%03x/%s", result, name);
	if (result)
		return fail(-result, "cannot read chip %d's %s: %s", chip, name, strerror(-result));
	*value = strtoll(text, NULL, 10);
	return 0;
}

int numachip_chip_reader(const struct numachip_machine *machine, int chip)
{
	int64_t reader = -1;
	int result = read_attribute(machine, chip, "reader", &reader);

	if (!result && reader < 0)
		return fail(ENODEV,
			    "chip %d has no online CPU; as root, run:"
			    " echo 1 >/sys/devices/system/cpu/cpu%d/online",
			    chip, atoi(machine->chips[chip].cpus));
	return result ?: (int)reader;
}

int64_t numachip_chip_interference(const struct numachip_machine *machine, int chip)
{
	int64_t count = 0;

	return read_attribute(machine, chip, "interference", &count) ?: count;
}
