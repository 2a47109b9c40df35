// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "region_table.h"

#define PAGE 4096
#define LINE 64
#define CHIP_HEADER_SIZE roundup(sizeof(struct table_chip), LINE)

static size_t header_size(int cpus)
{
	return roundup(sizeof(struct table_header) + cpus * sizeof(uint16_t), PAGE);
}

static void measure(struct region_table *table, struct table_shape shape)
{
	int groups = shape.groups;
	size_t for_groups = groups * (sizeof(struct group_reading) + sizeof(struct estimator));

	table->chips = shape.chips;
	table->groups = groups;
	table->cpus = shape.cpus;
	table->slot_size = roundup(sizeof(struct slot) + for_groups + tally_size(groups), LINE);
	table->chip_size = roundup(CHIP_HEADER_SIZE + MAX_MARKED * table->slot_size, PAGE);
	table->size = header_size(shape.cpus) + shape.chips * table->chip_size;
}

/* Only the pages that are used take memory. */
static int map(struct region_table *table, int fd)
{
	void *memory = mmap(NULL, table->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return -errno;
	madvise(memory, table->size, MADV_DONTDUMP);
	table->header = memory;
	table->parts = (char *)memory + header_size(table->cpus);
	return 0;
}

static void init_lock(pthread_mutex_t *lock)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
}

int table_create(struct region_table *table, struct table_shape shape, int *fd)
{
	int result;

	measure(table, shape);
	*fd = memfd_create("numachip-markers", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd < 0 || ftruncate(*fd, (off_t)table->size) ||
	    fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return -errno;
	result = map(table, *fd);
	if (result)
		return result;

	table->header->shape = shape;
	init_lock(&table->header->lock);
	for (int chip = 0; chip < shape.chips; chip++)
		init_lock(&table_chip(table, chip)->lock);
	return 0;
}

int table_open(struct region_table *table, int fd)
{
	struct table_shape shape;

	if (pread(fd, &shape, sizeof(shape), offsetof(struct table_header, shape)) != sizeof(shape))
		return -EIO;
	measure(table, shape);
	return map(table, fd);
}

void table_close(struct region_table *table)
{
	if (table->header)
		munmap(table->header, table->size);
}

struct table_chip *table_chip(const struct region_table *table, int chip)
{
	return (struct table_chip *)(table->parts + chip * table->chip_size);
}

struct slot *table_slot(const struct region_table *table, int chip, int region)
{
	return (struct slot *)((char *)table_chip(table, chip) + CHIP_HEADER_SIZE +
			       region * table->slot_size);
}

void table_lock(pthread_mutex_t *lock)
{
	if (pthread_mutex_lock(lock) == EOWNERDEAD)
		pthread_mutex_consistent(lock);
}

/* The entry of the index that has @name, or else the empty one where it belongs. */
static _Atomic uint16_t *find_entry(struct table_header *header, const char *name)
{
	unsigned int hash = 0;

	for (const char *c = name; *c; c++)
		hash = 31 * hash + (unsigned char)*c;
	for (;; hash++) {
		_Atomic uint16_t *entry = &header->index[hash % (2 * MAX_MARKED)];
		int number = *entry;

		if (!number || !strcmp(header->names[number - 1], name))
			return entry;
	}
}

int table_find(const struct region_table *table, const char *name, bool adds)
{
	struct table_header *header = table->header;
	_Atomic uint16_t *entry = find_entry(header, name);
	int number = *entry;

	/* Another name may have taken the entry since it was found empty. */
	if (number && !strcmp(header->names[number - 1], name))
		return number - 1;
	if (!adds)
		return -1;

	table_lock(&header->lock);
	entry = find_entry(header, name);
	if (!*entry && header->regions < MAX_MARKED) {
		memcpy(header->names[header->regions], name, strlen(name) + 1);
		*entry = ++header->regions;
	}
	number = *entry;
	pthread_mutex_unlock(&header->lock);
	return number - 1;
}
