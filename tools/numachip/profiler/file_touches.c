// SPDX-License-Identifier: GPL-2.0
/* Who first touched a file's pages. Processes that share it map it at different addresses. */
#include "accesses.h"

/* Programs may map any number of files. Later ones go without. */
#define MAX_FILES 1024

struct touched_file {
	uint64_t key;
	struct touches touches;
};

/* An inode's number can come again in another file system. The tasks keep one copy of each path. */
static uint64_t key_of(const struct mapping *mapping)
{
	return (uintptr_t)mapping->path * 0x9e3779b97f4a7c15 + mapping->inode;
}

void file_touches_add(struct map *files, const struct process *process, struct touched_range range,
		      uint64_t max_step, uint64_t faults, uint32_t *latest)
{
	for (size_t i = process->memory.count; i > 0; i--) {
		const struct mapping *mapping = &process->memory.items[i - 1];
		struct touched_file *file;

		if (range.start < mapping->start || range.start >= mapping->end ||
		    mapping->time > range.time)
			continue;
		if (*mapping->path != '/' || is_system_path(mapping->path) ||
		    (files->count == MAX_FILES && !map_find(files, key_of(mapping))))
			return;
		file = map_get(files, key_of(mapping), sizeof(*file));
		range.start += mapping->offset - mapping->start;
		range.end += mapping->offset - mapping->start;
		touches_add(&file->touches, range, max_step, faults, latest);
		return;
	}
}

void file_touches_find(const struct map *files, struct access_row *rows, size_t count)
{
	const struct mapping *mapping = rows->mapping;
	const struct touched_file *file =
		mapping && *mapping->path == '/' ? map_find(files, key_of(mapping)) : NULL;
	struct touched_page *pages;

	if (!file)
		return;
	pages = alloc_array(count, sizeof(*pages));
	for (size_t i = 0; i < count; i++)
		pages[i] = (struct touched_page){ rows[i].page.address - mapping->start +
							  mapping->offset,
						  0, UINT64_MAX, rows[i].page.chip };
	touches_find(&file->touches, 0, pages, count, sizeof(*pages));
	/* A fault from another chip than the page's did not put it there. */
	for (size_t i = 0; i < count; i++)
		if (!rows[i].page.touch && pages[i].touch && pages[i].touch->chip == pages[i].chip)
			rows[i].page.touch = pages[i].touch;
	free(pages);
}

static void free_file(void *file)
{
	free(((struct touched_file *)file)->touches.ranges);
	free(file);
}

void file_touches_free(struct map *files)
{
	map_clear(files, free_file);
}
