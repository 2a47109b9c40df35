/* SPDX-License-Identifier: GPL-2.0 */
/* One NumaChip2: its counter registers, and what a perfect observer would count. */
#ifndef MODEL_CHIP2_H
#define MODEL_CHIP2_H

#include "chip.h"
#include "counters2.h"

struct chip2 {
	uint16_t id;
	const struct chip_quirks *quirks;
	/* Answers to what is not known about the hardware. */
	enum emu_tearing tearing;
	enum emu_counters counters;
	enum emu_upper_bits upper_bits;
	bool has_free_clock, counts_accesses, has_dirty_reset;

	uint32_t control;
	uint64_t stops, seed;
	uint64_t counts[COUNTERS2], latched[COUNTERS2];

	uint32_t rates[COUNTERS2];
	/* Since boot. The clock's is the chip's time. */
	uint64_t truth[COUNTERS2], steps[STEPS];
};

void chip2_init(struct chip2 *chip, uint16_t id, const struct chip_quirks *quirks);
/* Let @cycles pass at the profile's rates. */
void chip2_advance(struct chip2 *chip, uint64_t cycles);
/* Count @steps, which take no time of their own. */
void chip2_take_steps(struct chip2 *chip, const uint64_t steps[STEPS]);
void chip2_count_access(struct chip2 *chip, bool write);
/* Leave junk in the registers, with every count but the clock's about to overflow. */
void chip2_scramble(struct chip2 *chip, uint64_t seed);

/* These fail unless that register is known to take such an access. */
bool chip2_read(struct chip2 *chip, uint32_t offset, unsigned int size, uint64_t *value);
bool chip2_write(struct chip2 *chip, uint32_t offset, unsigned int size, uint64_t value);

#endif
