// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "emu.h"

/* Atomic, so that the compiler makes each access, once and whole. */
static uint64_t *page;
static int page_fd = -1;
static pthread_mutex_t page_mutex = PTHREAD_MUTEX_INITIALIZER;

static bool is_control_device(const char *config_path)
{
	int fd = open(config_path, O_RDONLY | O_CLOEXEC);
	uint16_t ids[2] = { 0 };

	if (fd < 0)
		return false;
	if (read(fd, ids, sizeof(ids)) != sizeof(ids))
		ids[0] = 0;
	close(fd);
	return ids[0] == EMU_PCI_VENDOR && ids[1] == EMU_PCI_DEVICE;
}

static void map_page(const char *config_path)
{
	char path[128];
	void *mapping;

	snprintf(path, sizeof(path), "%.*s/resource0",
		 (int)(strrchr(config_path, '/') - config_path), config_path);
	page_fd = open(path, O_RDWR | O_CLOEXEC);
	if (page_fd < 0)
		return;
	mapping = mmap(NULL, EMU_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, page_fd, 0);
	if (mapping != MAP_FAILED)
		page = mapping;
}

bool emu_open(void)
{
	glob_t found;

	if (page || glob("/sys/bus/pci/devices/0000:00:*/config", 0, NULL, &found))
		return page;
	for (size_t i = 0; i < found.gl_pathc && !page; i++)
		if (is_control_device(found.gl_pathv[i]))
			map_page(found.gl_pathv[i]);
	globfree(&found);
	return page;
}

uint64_t emu_get(enum emu_machine_reg reg)
{
	return __atomic_load_n(&page[reg], __ATOMIC_SEQ_CST);
}

void emu_set(enum emu_machine_reg reg, uint64_t value)
{
	__atomic_store_n(&page[reg], value, __ATOMIC_RELEASE);
}

uint64_t emu_chip_get(int chip, enum emu_chip_reg reg)
{
	return emu_get(EMU_CHIP_REG(chip, reg));
}

void emu_chip_set(int chip, enum emu_chip_reg reg, uint64_t value)
{
	emu_set(EMU_CHIP_REG(chip, reg), value);
}

/* A question takes several accesses, between which no other thread or process may ask. */
static void lock_page(void)
{
	pthread_mutex_lock(&page_mutex);
	flock(page_fd, LOCK_EX);
}

static void unlock_page(void)
{
	flock(page_fd, LOCK_UN);
	pthread_mutex_unlock(&page_mutex);
}

uint64_t emu_truth(int chip, uint64_t config)
{
	uint64_t query = config & 0xffffff, count;

	if (config >> 24 & 1)
		query ^= 0xff0000;

	lock_page();
	emu_chip_set(chip, EMU_QUERY, query);
	count = emu_chip_get(chip, EMU_TRUTH);
	unlock_page();
	return count;
}

static size_t read_rows(enum emu_machine_reg cursor, uint64_t end, struct emu_blame *rows)
{
	size_t count = 0;

	lock_page();
	for (uint64_t row = 0;; row++) {
		emu_set(cursor, row);
		row = emu_get(cursor);
		if (row == end)
			break;
		rows[count++] = (struct emu_blame){
			.address = emu_get(EMU_BLAME_ADDRESS),
			.misses = emu_get(EMU_BLAME_MISSES),
			.invalidations = emu_get(EMU_BLAME_INVALIDATIONS),
			.line = emu_get(EMU_BLAME_LINE),
			.stall_ns = emu_get(EMU_BLAME_STALL_NS),
		};
	}
	unlock_page();
	return count;
}

size_t emu_read_blame(struct emu_blame rows[EMU_BLAME_ROWS])
{
	return read_rows(EMU_BLAME_ROW, EMU_BLAME_ROWS, rows);
}

size_t emu_read_data_blame(struct emu_blame rows[EMU_BLAME_DATA_ROWS])
{
	return read_rows(EMU_BLAME_DATA_ROW, EMU_BLAME_DATA_ROWS, rows);
}

void emu_step(int chip, uint64_t cycles)
{
	struct timespec wait = { (time_t)(cycles / 1000000000), (long)(cycles % 1000000000) };

	/* The driver drops counts that arrive faster than any clock could make them. */
	while (nanosleep(&wait, &wait))
		;
	emu_chip_set(chip, EMU_STEP, cycles);
}
