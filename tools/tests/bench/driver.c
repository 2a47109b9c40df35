// SPDX-License-Identifier: GPL-2.0
/* What the driver costs, beside the baselines. Fails if it misses a requirement. */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "cost.h"
#include "emulated.h"
#include "instructions.h"

#define READS 2000

/* The least of many, which leaves out the reads that a timer tick fell into. */
static double instructions_to_read(const struct perf_event_attr *attr)
{
	int fd = event_open(attr, chip_reader(0), -1);
	uint64_t least = UINT64_MAX;

	run_on(chip_reader(0));
	for (int batch = 0; batch < 20; batch++) {
		uint64_t start = now_ns(), took;

		for (int i = 0; i < READS / 20; i++)
			event_read(fd);
		took = now_ns() - start;
		least = took < least ? took : least;
	}
	close(fd);
	return (double)least / NS_PER_INSTRUCTION / (READS / 20.0);
}

static double ours, dummy;

static double cost_in_instructions(void)
{
	struct perf_event_attr our_attr = event_attr(CYCLES);
	struct perf_event_attr dummy_attr = software_attr(PERF_COUNT_SW_DUMMY);

	ours = instructions_to_read(&our_attr);
	dummy = instructions_to_read(&dummy_attr);
	return ours / dummy;
}

struct row {
	const char *what, *vendor, *usual;
	double required;
	double (*measure)(void);
};

static const struct row first_chip[] = {

	{ "Accesses for a read a second after the last", "2, can tear", "3", 1, cost_of_read },
	{ "Accesses to read a group of 8", "16", "24", 8, cost_of_group_read },
	{ "Accesses to open, read once and close", "14", "12", 10, cost_of_open_read_close },
	{ "Accesses for a rotation of 16 events", "cannot", "72", 14, cost_of_rotation },
	{ "  in the worst rotation", "", "", 14, cost_of_worst_rotation },
	{ "Accesses a minute for an unread counter", "loses wraps", "3", 6, cost_of_busy_minute },
	{ "Accesses and timers with no event open", "", "", 0, cost_of_idling },
	{ "Accesses that cross the fabric", "all remote", "", 0, cost_in_fabric_crossings },
	{ "Instructions for read(), over a dummy's", "", "1.12", 1.2, cost_in_instructions },
	{ 0 },
};

/* For a sample, numascope stops the counters, reads the clock and each event, and starts them. */
static const struct row second_chip[] = {
	{ "Accesses for a read a second after the last", "4, stops all", "", 1, cost_of_read },
	{ "Accesses for a read ten seconds after", "4, stops all", "", 4, cost_of_late_read },
	{ "Accesses to read a group of 8", "11", "", 9, cost_of_group_read },
	{ "Accesses to open, read once and close", "", "", 10, cost_of_open_read_close },
	{ "Accesses a minute for an unread counter", "", "", 8, cost_of_busy_minute },
	{ "Accesses and timers with no event open", "", "", 0, cost_of_idling },
	{ "Accesses that cross the fabric", "all remote", "", 0, cost_in_fabric_crossings },
	{ "Instructions for read(), over a dummy's", "", "", 1.2, cost_in_instructions },
	{ 0 },
};

int main(void)
{
	int missed = 0;

	printf("%-44s %12s %6s %9s %9s\n", is_numachip2() ? "NumaChip2" : "NumaChip", "Vendor",
	       "Usual", "Required", "Measured");
	for (const struct row *row = is_numachip2() ? second_chip : first_chip; row->what; row++) {
		double cost;

		if (!time_is_virtual() || !emulator_reset())
			errx(1, "this needs the emulated machine, with --virtual-time");
		cost = row->measure();
		missed += cost > row->required;
		printf("%-44s %12s %6s %9g %9.4g%s\n", row->what, row->vendor, row->usual,
		       row->required, cost, cost > row->required ? "  MISSED" : "");
	}
	printf("read() takes %.0f instructions; for a dummy software event, %.0f.\n", ours, dummy);
	printf("The Vendor and Usual columns are stated baselines, not measured here.\n");
	return missed > 0;
}
