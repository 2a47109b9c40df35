/* SPDX-License-Identifier: GPL-2.0 */
/* The control page, for programs that run in the guest. */
#ifndef EMU_H
#define EMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "control.h"

/* Map the page. False on real hardware, where looking for it does no harm. */
bool emu_open(void);

uint64_t emu_get(enum emu_machine_reg reg);
void emu_set(enum emu_machine_reg reg, uint64_t value);
uint64_t emu_chip_get(int chip, enum emu_chip_reg reg);
void emu_chip_set(int chip, enum emu_chip_reg reg, uint64_t value);

/* The true count since boot of a perf config of the machine's model. */
uint64_t emu_truth(int chip, uint64_t config);

struct emu_blame {
	uint64_t address, misses, invalidations;
	/* These are 0 in a row that is only of an instruction. */
	uint64_t line, stall_ns;
};

/* Every instruction that has caused a miss or an invalidation. Returns how many there are. */
size_t emu_read_blame(struct emu_blame rows[EMU_BLAME_ROWS]);
/* The same for each line of data that an instruction waited for, since EMU_BLAME_CLEAR. */
size_t emu_read_data_blame(struct emu_blame rows[EMU_BLAME_DATA_ROWS]);

/* Let @cycles pass on a stopped chip, after as much time as that takes at 1 GHz. */
void emu_step(int chip, uint64_t cycles);

#endif
