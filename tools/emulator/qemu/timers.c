// SPDX-License-Identifier: GPL-2.0
/* A NumaChip2's clock, and its timer for each CPU. All chips have one clock here. */
#include "qemu/osdep.h"

#include "exec/address-spaces.h"
#include "exec/memory.h"
#include "hw/core/cpu.h"
#include "qemu/timer.h"

#include "interrupts.h"
#include "windows.h"

#define TIMERS_BASE (FABRIC2_LOCAL_BASE + 0x200000)
#define SLOTS 48
#define SLOT_BYTES 64

enum {
	REG_DEADLINE = 0x00,
	REG_INTERRUPT = 0x08,
	/* Only the first slot has these. */
	REG_NOW = 0x18,
	REG_RESET = 0x20,
};

struct slot {
	QEMUTimer timer;
	uint64_t interrupt;
};

static struct slot slots[FABRIC2_MAX_CHIPS][SLOTS];
static int64_t reset_ns;

static int64_t now_ns(void)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void expire(void *data)
{
	const struct slot *slot = data;

	interrupts_send(slot->interrupt >> 6 & 0xff, IPI_FIXED, slot->interrupt >> 14);
}

static uint64_t timers_read(void *fabric, hwaddr offset, unsigned int size)
{
	if (offset != REG_NOW)
		fabric_end_access(fabric, accessing_cpu(), TIMERS_BASE + offset, size, false,
				  "no such register");
	return now_ns() - reset_ns;
}

static void timers_write(void *fabric, hwaddr offset, uint64_t value, unsigned int size)
{
	struct slot *slot =
		&slots[fabric_chip_of_cpu(fabric, accessing_cpu())][offset / SLOT_BYTES];

	if (offset == REG_RESET)
		reset_ns = now_ns();
	else if (offset % SLOT_BYTES == REG_INTERRUPT)
		slot->interrupt = value;
	else if (offset % SLOT_BYTES == REG_DEADLINE && slot->interrupt)
		timer_mod(&slot->timer, now_ns() + (int64_t)value);
	else
		fabric_end_access(fabric, accessing_cpu(), TIMERS_BASE + offset, size, true,
				  "no such register, or the timer has no interrupt");
}

void timers_init(Object *owner, struct fabric *fabric)
{
	static const MemoryRegionOps ops = {
		.read = timers_read,
		.write = timers_write,
		.endianness = DEVICE_LITTLE_ENDIAN,
		.valid = { .min_access_size = 8, .max_access_size = 8 },
		.impl = { .min_access_size = 8, .max_access_size = 8 },
	};
	static MemoryRegion region;

	for (unsigned int chip = 0; chip < fabric->config.chips; chip++)
		for (struct slot *slot = slots[chip]; slot < slots[chip] + SLOTS; slot++)
			timer_init_ns(&slot->timer, QEMU_CLOCK_VIRTUAL, expire, slot);
	memory_region_init_io(&region, owner, &ops, fabric, "numachip-timers",
			      (uint64_t)SLOTS * SLOT_BYTES);
	memory_region_add_subregion_overlap(get_system_memory(), TIMERS_BASE, &region, 1);
}
