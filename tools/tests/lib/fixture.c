// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "fixture.h"

struct numachip_machine *machine;
struct numachip_catalog *catalog;
struct numachip_set *set;
struct numachip_sample *sample;
struct numachip_meter *meter;

int setup(void **state)
{
	if (!emu_open())
		return -1;
	emu_set(EMU_RUNNING, 0);
	sample = NULL;
	meter = NULL;
	return numachip_machine_open(&machine) || numachip_catalog_new(&catalog) ||
	       numachip_set_new(machine, &set);
}

int teardown(void **state)
{
	numachip_meter_free(meter);
	numachip_sample_free(sample);
	numachip_set_free(set);
	numachip_catalog_free(catalog);
	numachip_machine_close(machine);
	for (int chip = 1; chip < CHIPS; chip++)
		set_chip_online(chip, true);
	emu_set(EMU_RUNNING, 1);
	return 0;
}

void start(const char *events)
{
	assert_int_equal(numachip_set_add_events(set, events), 0);
	assert_int_equal(numachip_set_start(set), 0);
	assert_int_equal(numachip_sample_new(set, &sample), 0);
	assert_int_equal(numachip_meter_new(set, &meter), 0);
}

uint64_t count_in(const struct numachip_sample *counted, int chip, int event)
{
	uint64_t value = 0;

	assert_int_equal(numachip_sample_count(counted, chip, event, &value), 0);
	return value;
}

uint64_t count(int chip, int event)
{
	return count_in(sample, chip, event);
}

void set_cpu_online(int cpu, bool online)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	file = fopen(path, "we");
	assert_non_null(file);
	fprintf(file, "%d", online);
	assert_int_equal(fclose(file), 0);
}

/* The first CPU goes last and comes first, so that it stays the reader. */
void set_chip_online(int chip, bool online)
{
	set_cpu_online(2 * chip + !online, online);
	set_cpu_online(2 * chip + online, online);
}
