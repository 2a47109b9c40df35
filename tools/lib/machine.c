// SPDX-License-Identifier: GPL-2.0
/* The chips, from sysfs or from an import. */
#include <fcntl.h>
#include <glob.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "../common/list.h"
#include "../common/text.h"
#include "error.h"
#include "import.h"
#include "machine.h"

/* It takes the module's name. */
#define CHIP_PREFIX "/sys/devices/platform/%s/chip-"

struct known_chip {
	int id;
	char *cpus, *nodes;
	/* Every read of a set looks at this file, so it stays open from the first. */
	atomic_int interference_fd;
};

struct numachip_machine {
	const struct model *model;
	int counters, capacity;
	atomic_int count;
	struct known_chip *chips;
	struct import *import;
};

static int node_of(long cpu)
{
	char pattern[64];
	glob_t links;
	int node;

	snprintf(pattern, sizeof(pattern), "/sys/devices/system/cpu/cpu%ld/node[0-9]*", cpu);
	if (glob(pattern, 0, NULL, &links))
		return -1;
	node = atoi(strrchr(links.gl_pathv[0], 'e') + 1);
	globfree(&links);
	return node;
}

static int compare_numbers(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static char *list_nodes(const char *cpus)
{
	int *nodes = calloc(list_count(cpus) + 1, sizeof(*nodes)), count = 0;
	struct number_list list = { 0 };
	long cpu, last;

	if (!nodes)
		return NULL;
	while (next_range(&cpus, &cpu, &last) > 0)
		for (; cpu <= last; cpu++)
			nodes[count++] = node_of(cpu);
	qsort(nodes, count, sizeof(*nodes), compare_numbers);
	for (int i = 0; i < count; i++)
		if (nodes[i] >= 0)
			number_list_add(&list, nodes[i]);
	free(nodes);
	return number_list_finish(&list);
}

static bool has_id(const struct numachip_machine *machine, int id)
{
	for (int i = 0; i < machine->count; i++)
		if (machine->chips[i].id == id)
			return true;
	return false;
}

static int add_chip(struct numachip_machine *machine, const char *directory)
{
	int id = (int)strtol(strrchr(directory, '-') + 1, NULL, 16);
	char *cpus, *nodes;

	if (has_id(machine, id))
		return 0;
	cpus = read_file("%s/cpus", directory);
	if (!cpus)
		return fail(errno, "%s/cpus: %m", directory);
	/* The driver is in the middle of adding it. */
	if (!*cpus) {
		free(cpus);
		return 0;
	}

	nodes = list_nodes(cpus);
	if (!nodes) {
		free(cpus);
		return out_of_memory();
	}
	machine->chips[machine->count] = (struct known_chip){ id, cpus, nodes, -1 };
	machine->count++;
	return 0;
}

/* The ids have three hex digits each, so that the order of names is that of ids. */
static int add_chips(struct numachip_machine *machine)
{
	glob_t directories;
	char pattern[80];
	int result = 0;

	snprintf(pattern, sizeof(pattern), CHIP_PREFIX "*", machine->model->module);
	if (glob(pattern, 0, NULL, &directories))
		return 0;
	for (size_t i = 0; i < directories.gl_pathc && !result; i++)
		if (machine->count < machine->capacity)
			result = add_chip(machine, directories.gl_pathv[i]);
	globfree(&directories);
	return result;
}

/* The driver finds a chip through its CPUs, so each CPU that it has not seen may bring one. */
static int find_chips(struct numachip_machine *machine)
{
	char *present = read_file("/sys/devices/system/cpu/present");
	int result, unseen;

	unseen = MAX(present ? list_count(present) : 0, (int)sysconf(_SC_NPROCESSORS_ONLN));
	free(present);
	machine->capacity = MAX(unseen, 1);
	machine->chips = calloc(machine->capacity, sizeof(*machine->chips));
	if (!machine->chips)
		return out_of_memory();

	result = add_chips(machine);
	if (result)
		return result;
	if (!machine->count)
		return fail(EIO, "the driver shows no chip as " CHIP_PREFIX "*",
			    machine->model->module);

	for (int i = 0; i < machine->count; i++)
		unseen -= list_count(machine->chips[i].cpus);
	machine->capacity = machine->count + MAX(unseen, 0);
	return 0;
}

int numachip_machine_open(struct numachip_machine **opened)
{
	const struct model *model = local_model();
	struct numachip_machine *machine;
	char counters[16], pmu[64];
	int result;

	snprintf(pmu, sizeof(pmu), PMU_DIRS "%s", model->pmu);
	if (access(pmu, F_OK) && errno == ENOENT)
		return fail_without_pmu();
	result = read_text(counters, sizeof(counters), "%s/num_counters", pmu);
	if (result)
		return fail(
			-result,
			"%s/num_counters: %s; if an older driver is loaded, as root run: rmmod %s && modprobe %s",
			pmu, strerror(-result), model->module, model->module);

	machine = calloc(1, sizeof(*machine));
	if (!machine)
		return out_of_memory();
	machine->model = model;
	machine->counters = atoi(counters);
	result = find_chips(machine);
	if (result)
		numachip_machine_close(machine);
	else
		*opened = machine;
	return result;
}

static struct numachip_machine *new_for_import(const struct import *import)
{
	struct numachip_machine *machine = calloc(1, sizeof(*machine));

	if (!machine)
		return NULL;
	machine->model = import->model;
	machine->counters = import->counters;
	machine->capacity = import->capacity;
	machine->chips = calloc(import->capacity, sizeof(*machine->chips));
	if (machine->chips)
		return machine;
	free(machine);
	return NULL;
}

/* The chips' texts move to the machine, as callers may keep them. */
static void adopt(struct numachip_machine *machine, struct import *import)
{
	for (; machine->count < import->chip_count; machine->count++) {
		struct imported_chip *chip = &import->chips[machine->count];

		machine->chips[machine->count] =
			(struct known_chip){ chip->id, chip->cpus, chip->nodes, -1 };
		chip->cpus = chip->nodes = NULL;
	}
	import_free(machine->import);
	machine->import = import;
}

int numachip_machine_import(struct numachip_machine **machine, const char *text)
{
	struct import *import;
	int result = import_parse(text, &import);

	if (result)
		return result;
	if (*machine && (!(*machine)->import || !import_continues(import, (*machine)->import))) {
		import_free(import);
		return fail(ESTALE, "the totals do not follow from the earlier ones");
	}
	if (!*machine)
		*machine = new_for_import(import);
	if (!*machine) {
		import_free(import);
		return out_of_memory();
	}
	adopt(*machine, import);
	return 0;
}

const struct import *machine_import(const struct numachip_machine *machine)
{
	return machine->import;
}

int numachip_machine_refresh(struct numachip_machine *machine)
{
	int before = machine->count, result;

	if (before == machine->capacity || machine->import)
		return 0;
	result = add_chips(machine);
	return result ? result : machine->count - before;
}

void numachip_machine_close(struct numachip_machine *machine)
{
	if (!machine)
		return;
	for (int i = 0; i < machine->count; i++) {
		free(machine->chips[i].cpus);
		free(machine->chips[i].nodes);
		if (machine->chips[i].interference_fd >= 0)
			close(machine->chips[i].interference_fd);
	}
	import_free(machine->import);
	free(machine->chips);
	free(machine);
}

const struct model *machine_model(const struct numachip_machine *machine)
{
	return machine->model;
}

const char *numachip_machine_model(const struct numachip_machine *machine)
{
	return machine->model->name;
}

int machine_capacity(const struct numachip_machine *machine)
{
	return machine->capacity;
}

int numachip_machine_chips(const struct numachip_machine *machine)
{
	return machine->count;
}

int numachip_machine_counters(const struct numachip_machine *machine)
{
	return machine->counters;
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
	if (machine->import)
		return fail(EOPNOTSUPP, "an imported chip's %s is not known", name);
	result = read_text(text, sizeof(text), CHIP_PREFIX "%03x/%s", machine->model->module,
			   result, name);
	if (result)
		return fail(-result, "cannot read chip %d's %s: %s", chip, name, strerror(-result));
	*value = strtoll(text, NULL, 10);
	return 0;
}

int numachip_chip_reader(const struct numachip_machine *machine, int chip)
{
	int64_t reader = -1;
	int result = read_attribute(machine, chip, "reader", &reader);

	if (result)
		return result;
	if (reader < 0)
		return fail(ENODEV,
			    "chip %d has no online CPU; as root, run:"
			    " echo 1 >/sys/devices/system/cpu/cpu%d/online",
			    chip, atoi(machine->chips[chip].cpus));
	return (int)reader;
}

int numachip_chip_scrubs(const struct numachip_machine *machine, int chip)
{
	int64_t scrubs = 0;
	/* Only a counter that can count anything can be the scrubber's timer. */
	int result = machine->model->has_fixed_counters ?
			     MIN(numachip_chip_id(machine, chip), 0) :
			     read_attribute(machine, chip, "scrubbing", &scrubs);

	return result ? result : (int)scrubs;
}

/* Threads that race to open the file all end up with the first one's descriptor. */
static int interference_fd(const struct model *model, struct known_chip *chip)
{
	int fd, none = -1;
	char path[80];

	if (chip->interference_fd >= 0)
		return chip->interference_fd;
	snprintf(path, sizeof(path), CHIP_PREFIX "%03x/interference", model->module, chip->id);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && !atomic_compare_exchange_strong(&chip->interference_fd, &none, fd))
		close(fd);
	return chip->interference_fd;
}

int64_t numachip_chip_interference(const struct numachip_machine *machine, int chip)
{
	int result = numachip_chip_id(machine, chip);
	char text[32] = "";
	int64_t count = 0;

	if (result < 0)
		return result;
	if (!machine->import && pread(interference_fd(machine->model, &machine->chips[chip]), text,
				      sizeof(text) - 1, 0) > 0)
		return strtoll(text, NULL, 10);

	/* The descriptor is stale if the driver has been reloaded. */
	result = read_attribute(machine, chip, "interference", &count);
	return result ? result : count;
}
