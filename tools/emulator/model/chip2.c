// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "chip2.h"
#include "random.h"

/* Not shared with the driver, so that a wrong constant cannot agree with itself. */
enum {
	REG_PCI_IDS = 0x0000,
	REG_NODE_ID = 0x22c4,
	REG_CONTROL = 0x3058,
	REG_COUNTS = 0x3100,
};

enum {
	CONTROL_RESET = 0,
	CONTROL_STOP = 1,
	CONTROL_COUNT = 5,
};

#define FULL_COUNT 0xffffffffffffULL
#define CRC_SWITCH 0x80000000

void chip2_init(struct chip2 *chip, uint16_t id, const struct chip_quirks *quirks)
{
	memset(chip, 0, sizeof(*chip));
	chip->id = id;
	chip->quirks = quirks;
	chip->counts_accesses = true;
	chip->tearing = EMU_TEARS_LOWER_FIRST;
	chip->seed = id;
}

static void add(struct chip2 *chip, enum counter2 counter, uint64_t gain)
{
	uint64_t count = chip->counts[counter] + gain;
	bool runs_free =
		counter == CHIP_CYCLES && chip->has_free_clock && chip->control == CONTROL_STOP;

	chip->truth[counter] += gain;
	if (chip->control != CONTROL_COUNT && !runs_free)
		return;
	if (count > FULL_COUNT && chip->quirks->sticky)
		count = FULL_COUNT;
	chip->counts[counter] = count & FULL_COUNT;
}

static uint64_t counted_by(uint64_t cycle, uint32_t rate)
{
	return cycle / RATE_CLOCKS * rate + cycle % RATE_CLOCKS * rate / RATE_CLOCKS;
}

void chip2_advance(struct chip2 *chip, uint64_t cycles)
{
	uint64_t from = chip->truth[CHIP_CYCLES];

	for (enum counter2 counter = 0; cycles && counter < COUNTERS2; counter++)
		if (chip->rates[counter])
			add(chip, counter,
			    counted_by(from + cycles, chip->rates[counter]) -
				    counted_by(from, chip->rates[counter]));
}

void chip2_take_steps(struct chip2 *chip, const uint64_t steps[STEPS])
{
	uint64_t gains[COUNTERS2] = { 0 };

	for (enum step step = 0; step < STEPS; step++) {
		counter2_add_step(gains, step, chip->steps[step], steps[step]);
		chip->steps[step] += steps[step];
	}
	for (enum counter2 counter = 0; counter < COUNTERS2; counter++)
		if (gains[counter])
			add(chip, counter, gains[counter]);
}

void chip2_count_access(struct chip2 *chip, bool write)
{
	if (chip->counts_accesses)
		add(chip, write ? HT_IN_WRITE_SIZED : HT_IN_READ_SIZED, 1);
}

void chip2_scramble(struct chip2 *chip, uint64_t seed)
{
	chip->control = random_next(&seed) % 8;
	for (enum counter2 counter = CHIP_CYCLES + 1; counter < COUNTERS2; counter++)
		chip->counts[counter] = FULL_COUNT - random_next(&seed) % 64;
}

static uint64_t read_count(struct chip2 *chip, enum counter2 counter)
{
	const uint64_t upper_bits[] = {
		[EMU_UPPER_BITS_RANDOM] = random_next(&chip->seed),
		[EMU_UPPER_BITS_ZEROS] = 0,
		[EMU_UPPER_BITS_ONES] = UINT64_MAX,
	};
	const uint64_t *counts =
		chip->counters == EMU_COUNTERS_LATCHED ? chip->latched : chip->counts;

	if (chip->counters == EMU_COUNTERS_ABSENT)
		return UINT64_MAX;
	if (chip->counters == EMU_COUNTERS_TIME_OUT)
		return 0xdeadbeefdeadbeef;
	return (upper_bits[chip->upper_bits] & ~FULL_COUNT) | counts[counter];
}

/* Nobody knows whether half of a count can be read, or the control register at all. */
bool chip2_read(struct chip2 *chip, uint32_t offset, unsigned int size, uint64_t *value)
{
	if (offset == REG_PCI_IDS && size == 4)
		*value = chip->quirks->fault == EMU_NO_ID ? UINT32_MAX : 0x07001b47;
	else if (offset == REG_NODE_ID && size == 4)
		*value = CRC_SWITCH | chip->id;
	else if (offset >= REG_COUNTS && offset % 8 == 0 && size == 8 &&
		 counter2_exists(COUNTER_AT(offset)))
		*value = read_count(chip, COUNTER_AT(offset));
	else
		return false;
	return true;
}

bool chip2_write(struct chip2 *chip, uint32_t offset, unsigned int size, uint64_t value)
{
	if (offset != REG_CONTROL || size != 4 ||
	    (value != CONTROL_RESET && value != CONTROL_STOP && value != CONTROL_COUNT))
		return false;

	chip->control = value;
	for (enum counter2 counter = 0; value == CONTROL_RESET && counter < COUNTERS2; counter++)
		chip->counts[counter] = chip->has_dirty_reset ? random_next(&chip->seed) % 256 : 0;
	if (value != CONTROL_COUNT) {
		memcpy(chip->latched, chip->counts, sizeof(chip->latched));
		chip->stops++;
	}
	return true;
}
