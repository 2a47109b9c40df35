// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "rig.h"

static const struct {
	const char *name;
	uint64_t query;
} events[] = {
#define NUMACHIP_EVENT(name, select, mask, compare, description) \
	{ #name, (select) | (mask) << 8 | (compare) << 16 },
#include <linux/numachip_events.h>
};

#define EVENTS (sizeof(events) / sizeof(*events))

struct fabric *fabric;
struct coherence *coherence;
uint64_t clock_ns, gap_ns, instruction;

static uint64_t baseline[SERVERS][EVENTS];

static uint64_t now_ns(void)
{
	return clock_ns;
}

static void report_violation(const char *what)
{
	fail_msg("%s", what);
}

static void follow_programs(bool follow)
{
}

int rig_setup(void **state)
{
	static const struct fabric_host host = { now_ns, NULL, report_violation, follow_programs };
	const struct coherence_config memory = { SERVERS,   2,		 MEMORY_LINES,
						 CPU_LINES, CACHE_LINES, now_ns };
	const struct fabric_config chips = {
		SERVERS, 2, 2, 2, false, EMU_DEFAULT_HZ, .silent = true
	};
	const char *error;

	clock_ns = 1;
	gap_ns = 10000;
	instruction = 0x1000;
	coherence = coherence_create(&memory, &error);
	fabric = fabric_create(&chips, &host, coherence, &error);
	control_write(fabric, EMU_PROGRAMS, 1);
	start_counting();
	return 0;
}

int rig_teardown(void **state)
{
	coherence_destroy(coherence);
	free(fabric);
	return 0;
}

static uint64_t touch(unsigned int cpu, uint32_t line, bool write)
{
	/* The last byte of the line, in a mapping of all memory at 0. */
	const struct cpu_access access = { cpu, write, instruction,
					   (line + 1ULL) * LINE_BYTES - 1 };

	clock_ns += gap_ns;
	return coherence_access(coherence, &access, line);
}

uint64_t load(unsigned int cpu, uint32_t line)
{
	return touch(cpu, line, false);
}

uint64_t store(unsigned int cpu, uint32_t line)
{
	return touch(cpu, line, true);
}

static uint64_t truth(unsigned int chip, size_t event)
{
	control_write(fabric, EMU_CHIP_REG(chip, EMU_QUERY), events[event].query);
	return control_read(fabric, 0, EMU_CHIP_REG(chip, EMU_TRUTH));
}

static void let_chips_catch_up(void)
{
	clock_ns += 1000000000;
}

void start_counting(void)
{
	let_chips_catch_up();
	for (unsigned int chip = 0; chip < SERVERS; chip++)
		for (size_t event = 0; event < EVENTS; event++)
			baseline[chip][event] = truth(chip, event);
}

static size_t find_event(const char *name, size_t length)
{
	size_t event = 0;

	while (event < EVENTS &&
	       (strncmp(events[event].name, name, length) != 0 || events[event].name[length]))
		event++;
	if (event == EVENTS)
		fail_msg("there is no event %.*s", (int)length, name);
	return event % EVENTS;
}

uint64_t count(unsigned int chip, const char *event)
{
	size_t index = find_event(event, strlen(event));

	let_chips_catch_up();
	return truth(chip, index) - baseline[chip][index];
}

static void expect_on_chip(unsigned int chip, const char *names)
{
	uint64_t expected[EVENTS] = { 0 }, tag_misses = count(chip, "mctag_ctag_cache_miss");

	for (size_t length; *(names += strspn(names, " ")); names += length) {
		length = strcspn(names, " ");
		expected[find_event(names, length)]++;
	}

	for (size_t event = 0; event < EVENTS; event++) {
		const char *name = events[event].name;

		if (!strcmp(name, "chip_cycles") || !strcmp(name, "mctag_ctag_cache_miss"))
			continue;
		if (!strcmp(name, "mctag_ctag_cache_hit"))
			expected[event] = count(chip, "mctag_hreq_request") - tag_misses;
		if (!strcmp(name, "mctag_dram_read_request"))
			expected[event] = count(chip, "ftag_mctag_read") + tag_misses;
		if (count(chip, name) != expected[event])
			fail_msg("chip %u counted %lu %s, not %lu", chip, count(chip, name), name,
				 expected[event]);
	}
}

void expect(const char *chip0, const char *chip1, const char *chip2, const char *chip3)
{
	const char *names[SERVERS] = { chip0, chip1, chip2, chip3 };

	for (unsigned int chip = 0; chip < SERVERS; chip++)
		expect_on_chip(chip, names[chip]);
	start_counting();
}
