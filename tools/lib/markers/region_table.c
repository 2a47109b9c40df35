// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "region_table.h"

#define PAGE 4096
#define LINE 64
#define CHIP_HEADER_SIZE roundup(sizeof(struct board_chip), LINE)

static size_t header_size(int cpus)
{
	return roundup(sizeof(struct board_header) + cpus * sizeof(uint16_t), PAGE);
}

static void measure(struct board *board, struct board_shape shape)
{
	int groups = shape.groups;
	size_t for_groups = groups * (sizeof(struct group_reading) + sizeof(struct estimator));

	board->chips = shape.chips;
	board->groups = groups;
	board->cpus = shape.cpus;
	board->slot_size = roundup(sizeof(struct slot) + for_groups + tally_size(groups), LINE);
	board->chip_size = roundup(CHIP_HEADER_SIZE + MAX_MARKED * board->slot_size, PAGE);
	board->size = header_size(shape.cpus) + shape.chips * board->chip_size;
}

/* Only the pages that are used take memory. */
static int map(struct board *board, int fd)
{
	void *memory = mmap(NULL, board->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return -errno;
	madvise(memory, board->size, MADV_DONTDUMP);
	board->header = memory;
	board->parts = (char *)memory + header_size(board->cpus);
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

int board_create(struct board *board, struct board_shape shape, int *fd)
{
	int result;

	measure(board, shape);
	*fd = memfd_create("numachip-markers", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd < 0 || ftruncate(*fd, (off_t)board->size) ||
	    fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return -errno;
	result = map(board, *fd);
	if (result)
		return result;

	board->header->shape = shape;
	init_lock(&board->header->lock);
	for (int chip = 0; chip < shape.chips; chip++)
		init_lock(&board_chip(board, chip)->lock);
	return 0;
}

int board_open(struct board *board, int fd)
{
	struct board_shape shape;

	if (pread(fd, &shape, sizeof(shape), offsetof(struct board_header, shape)) != sizeof(shape))
		return -EIO;
	measure(board, shape);
	return map(board, fd);
}

void board_close(struct board *board)
{
	if (board->header)
		munmap(board->header, board->size);
}

struct board_chip *board_chip(const struct board *board, int chip)
{
	return (struct board_chip *)(board->parts + chip * board->chip_size);
}

struct slot *board_slot(const struct board *board, int chip, int region)
{
	return (struct slot *)((char *)board_chip(board, chip) + CHIP_HEADER_SIZE +
			       region * board->slot_size);
}

void board_lock(pthread_mutex_t *lock)
{
	if (pthread_mutex_lock(lock) == EOWNERDEAD)
		pthread_mutex_consistent(lock);
}

/* The entry of the index that has @name, or else the empty one where it belongs. */
static _Atomic uint16_t *find_entry(struct board_header *header, const char *name)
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

int board_find(const struct board *board, const char *name, bool adds)
{
	struct board_header *header = board->header;
	_Atomic uint16_t *entry = find_entry(header, name);
	int number = *entry;

	/* Another name may have taken the entry since it was found empty. */
	if (number && !strcmp(header->names[number - 1], name))
		return number - 1;
	if (!adds)
		return -1;

	board_lock(&header->lock);
	entry = find_entry(header, name);
	if (!*entry && header->regions < MAX_MARKED) {
		memcpy(header->names[header->regions], name, strlen(name) + 1);
		*entry = ++header->regions;
	}
	number = *entry;
	pthread_mutex_unlock(&header->lock);
	return number - 1;
}
