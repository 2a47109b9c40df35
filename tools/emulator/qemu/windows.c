// SPDX-License-Identifier: GPL-2.0
#include "qemu/osdep.h"

#include "exec/address-spaces.h"
#include "exec/memory.h"
#include "hw/core/cpu.h"
#include "hw/i386/e820_memory_layout.h"

#include "windows.h"

struct window {
	MemoryRegion region;
	struct fabric *fabric;
	hwaddr base;
};

/* Every access reaches the model as it was made, for the model to judge. */
#define ANY_ACCESS                                                            \
	{                                                                     \
		.min_access_size = 1, .max_access_size = 8, .unaligned = true \
	}

static uint64_t read1(void *data, hwaddr offset, unsigned int size)
{
	const struct window *window = data;

	return fabric_read(window->fabric, accessing_cpu(), offset, size);
}

static void write1(void *data, hwaddr offset, uint64_t value, unsigned int size)
{
	const struct window *window = data;

	fabric_write(window->fabric, accessing_cpu(), offset, size, value);
}

static const MemoryRegionOps ops1 = {
	.read = read1,
	.write = write1,
	.endianness = DEVICE_BIG_ENDIAN,
	.valid = ANY_ACCESS,
	.impl = ANY_ACCESS,
};

static uint64_t read2(void *data, hwaddr offset, unsigned int size)
{
	const struct window *window = data;

	return fabric2_read(window->fabric, accessing_cpu(), window->base + offset, size);
}

static void write2(void *data, hwaddr offset, uint64_t value, unsigned int size)
{
	const struct window *window = data;

	fabric2_write(window->fabric, accessing_cpu(), window->base + offset, size, value);
}

static const MemoryRegionOps ops2 = {
	.read = read2,
	.write = write2,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = ANY_ACCESS,
	.impl = ANY_ACCESS,
};

static void add_window(Object *owner, struct fabric *fabric, const MemoryRegionOps *ops,
		       hwaddr base, uint64_t size)
{
	struct window *window = g_new0(struct window, 1);

	window->fabric = fabric;
	window->base = base;
	memory_region_init_io(&window->region, owner, ops, window, "numachip-window", size);
	memory_region_add_subregion(get_system_memory(), base, &window->region);
}

void windows_init(Object *owner, struct fabric *fabric)
{
	if (fabric->config.model == EMU_NUMACHIP1) {
		add_window(owner, fabric, &ops1, FABRIC_WINDOW_BASE, FABRIC_WINDOW_SIZE);
		return;
	}
	add_window(owner, fabric, &ops2, FABRIC2_GLOBAL_BASE, FABRIC2_GLOBAL_SIZE);
	add_window(owner, fabric, &ops2, FABRIC2_LOCAL_BASE, FABRIC2_LOCAL_SIZE);
	e820_add_entry(FABRIC2_LOCAL_BASE, FABRIC2_LOCAL_SIZE, E820_RESERVED);
	timers_init(owner, fabric);
}
