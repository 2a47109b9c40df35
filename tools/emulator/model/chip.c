// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "chip.h"
#include "random.h"

/* Not shared with the driver, so that a wrong constant cannot agree with itself. */
enum {
	REG_IDS = 0x0008,
	REG_SELECT = 0x3f78,
	REG_OVERFLOW = 0x3f98,
	REG_TIMER = 0x3f9c,
	REG_FILTERS = 0x3fa0,
	REG_COUNTS = 0x3fc0,
	REG_END = 0x4000,
};

#define SELECT_BITS 0x77777777
#define FULL_COUNT 0xffffffffffULL
#define LOWER_HALF 0xffffffffULL
#define HREQ_GROUP 1
#define HREQ_HIT 0x20
#define HREQ_MISS 0x40
#define HREQ_STARTED 0x80
#define CAVE_GROUP 7
#define CAVE_IN_NONPOSTED 0x01

void chip_init(struct chip *chip, uint16_t id, const struct chip_quirks *quirks,
	       const struct traffic *traffic)
{
	memset(chip, 0, sizeof(*chip));
	chip->id = id;
	chip->quirks = quirks;
	chip->timer = 1;
	chip->traffic = traffic;
}

static bool matches(uint8_t signals, uint8_t mask, uint8_t compare)
{
	return mask & ~(compare ^ signals);
}

static uint64_t matching_clocks(const uint64_t clocks[TRAFFIC_VALUES], uint8_t mask,
				uint8_t compare)
{
	uint64_t sum = 0;

	for (int v = 0; v < TRAFFIC_VALUES; v++)
		sum += matches(v, mask, compare) ? clocks[v] : 0;
	return sum;
}

static void update_history(struct chip *chip)
{
	for (int group = 0; group < TRAFFIC_GROUPS; group++)
		traffic_tally(chip->traffic, group, chip->tallied, chip->cycle,
			      chip->history[group]);
	chip->tallied = chip->cycle;
}

void chip_set_traffic(struct chip *chip, const struct traffic *traffic)
{
	update_history(chip);
	chip->traffic = traffic;
}

uint64_t chip_true_count(struct chip *chip, unsigned int select, uint8_t mask, uint8_t compare)
{
	update_history(chip);
	return matching_clocks(chip->history[select], mask, compare);
}

/* On the clocks of one advance, these signals of one group override the traffic. */
struct overlay {
	unsigned int group;
	uint8_t high, low;
};

static void tally(const struct chip *chip, unsigned int group, uint64_t cycles,
		  const struct overlay *overlay, uint64_t clocks[TRAFFIC_VALUES])
{
	uint64_t plain[TRAFFIC_VALUES] = { 0 };

	if (!overlay || overlay->group != group) {
		traffic_tally(chip->traffic, group, chip->cycle, chip->cycle + cycles, clocks);
		return;
	}
	traffic_tally(chip->traffic, group, chip->cycle, chip->cycle + cycles, plain);
	for (int v = 0; v < TRAFFIC_VALUES; v++)
		clocks[(v | overlay->high) & ~overlay->low] += plain[v];
}

static uint64_t counter_gain(const struct chip *chip, int n, uint64_t cycles,
			     const struct overlay *overlay)
{
	const struct chip_counter *counter = &chip->counters[n];
	unsigned int group = chip->select >> (4 * n) & 7;
	enum emu_fault fault = chip->quirks->fault;
	uint64_t clocks[TRAFFIC_VALUES] = { 0 }, gain;

	if (n == 7 && (chip->timer & 1))
		return cycles;
	if (!counter->mask)
		return 0;

	tally(chip, group, cycles, overlay, clocks);
	for (int v = 0; fault == EMU_UNUSED_SIGNAL && group == 5 && v < TRAFFIC_VALUES; v++) {
		uint64_t moved = v & 0x02 ? 0 : clocks[v] / 2;

		clocks[v] -= moved;
		clocks[v | 0x02] += moved;
	}
	gain = matching_clocks(clocks, counter->mask,
			       fault == EMU_NO_COMPARE ? 0xff : counter->compare);
	return fault == EMU_SLOW_COUNTER && n == 5 ? gain - gain / 4 : gain;
}

static void advance(struct chip *chip, uint64_t cycles, const struct overlay *overlay)
{
	for (int n = 0; n < CHIP_COUNTERS; n++) {
		uint64_t count = chip->counters[n].count + counter_gain(chip, n, cycles, overlay);

		if (count > FULL_COUNT && chip->quirks->sticky)
			count = FULL_COUNT;
		chip->counters[n].count = count & FULL_COUNT;
	}

	/* The history will get these clocks as they are in the traffic, so correct it now. */
	if (overlay) {
		uint64_t *history = chip->history[overlay->group], plain[TRAFFIC_VALUES] = { 0 };

		tally(chip, overlay->group, cycles, overlay, history);
		tally(chip, overlay->group, cycles, NULL, plain);
		for (int v = 0; v < TRAFFIC_VALUES; v++)
			history[v] -= plain[v];
	}
	chip->cycle += cycles;
}

void chip_advance(struct chip *chip, uint64_t cycles)
{
	if (cycles)
		advance(chip, cycles, NULL);
}

void chip_count_access(struct chip *chip)
{
	/* The link carries one request a clock, so the access waits its turn. */
	while (traffic_signals(chip->traffic, CAVE_GROUP, chip->cycle) & CAVE_IN_NONPOSTED)
		advance(chip, 1, NULL);
	advance(chip, 1, &(struct overlay){ CAVE_GROUP, CAVE_IN_NONPOSTED });
}

void chip_count_misses(struct chip *chip, unsigned int lines)
{
	advance(chip, lines, &(struct overlay){ HREQ_GROUP, HREQ_STARTED | HREQ_MISS, HREQ_HIT });
}

void chip_scramble(struct chip *chip, uint64_t seed)
{
	chip->select = random_next(&seed) & SELECT_BITS;
	chip->timer = random_next(&seed);

	for (int n = 0; n < CHIP_COUNTERS; n++) {
		struct chip_counter *counter = &chip->counters[n];

		counter->mask = random_next(&seed);
		counter->compare = random_next(&seed);
		/* Half of them are about to overflow. */
		counter->count = FULL_COUNT - (random_next(&seed) & (n % 2 ? 0xff : FULL_COUNT));
	}
}

static uint32_t read_count(struct chip *chip, struct chip_counter *counter, bool upper)
{
	enum emu_latch latch = chip->quirks->latch;
	uint64_t count = counter->count;

	if (latch == (upper ? EMU_UPPER_LATCHES_LOWER : EMU_LOWER_LATCHES_UPPER)) {
		counter->latched = count;
		counter->is_latched = true;
	} else {
		if (counter->is_latched && latch != EMU_LATCH_NONE)
			count = counter->latched;
		counter->is_latched = false;
	}
	return upper ? count >> 32 : count;
}

bool chip_read(struct chip *chip, uint32_t offset, uint32_t *value)
{
	if (offset == REG_IDS) {
		/* The lower half is not documented, so nothing may depend on it. */
		*value = (uint32_t)chip->id << 16 | 0xa5a5;
		if (chip->quirks->fault == EMU_NO_ID)
			*value = UINT32_MAX;
	} else if (offset == REG_SELECT) {
		*value = chip->select;
	} else if (offset == REG_OVERFLOW) {
		*value = 0;
	} else if (offset == REG_TIMER) {
		*value = chip->timer;
	} else if (offset >= REG_FILTERS && offset < REG_COUNTS) {
		struct chip_counter *counter = &chip->counters[(offset - REG_FILTERS) / 4];

		*value = counter->compare << 8 | counter->mask;
	} else if (offset >= REG_COUNTS && offset < REG_END) {
		*value = read_count(chip, &chip->counters[(offset - REG_COUNTS) / 8],
				    offset % 8 == 0);
	} else {
		return false;
	}
	return true;
}

bool chip_write(struct chip *chip, uint32_t offset, uint32_t value)
{
	if (offset == REG_SELECT) {
		chip->select = value & SELECT_BITS;
	} else if (offset == REG_TIMER) {
		chip->timer = value;
	} else if (offset >= REG_FILTERS && offset < REG_COUNTS) {
		struct chip_counter *counter = &chip->counters[(offset - REG_FILTERS) / 4];

		counter->mask = value;
		counter->compare = value >> 8;
	} else if (offset >= REG_COUNTS && offset < REG_END) {
		struct chip_counter *counter = &chip->counters[(offset - REG_COUNTS) / 8];

		if (offset % 8 == 0)
			counter->count =
				(uint64_t)(value & 0xff) << 32 | (counter->count & LOWER_HALF);
		else
			counter->count = (counter->count & ~LOWER_HALF) | value;
		counter->is_latched = false;
	} else {
		return false;
	}
	return true;
}
