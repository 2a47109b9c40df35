// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>

#include "common/alloc.h"
#include "page_set.h"
#include "shared.h"

#define PAGE 4096
/* A program may go through millions of files, and some that it has let go of it maps again. */
#define MAX_UNMAPPED_FILES 16384

struct device {
	uint64_t number;
	/* System V segments are numbered apart from the rest of their file system. */
	struct map files, segments;
};

struct file {
	uint64_t inode, generation;
	/* The map that has it. */
	struct map *siblings;
	struct page_set touched;
	bool is_anonymous;
	/* With no views, it is among the unmapped. */
	size_t views;
	TAILQ_ENTRY(file) link;
};

struct view {
	uint64_t start, end, offset;
	struct file *file;
};

struct faults {
	uint64_t tid;
	struct page_set pages;
};

/* A fault in a private mapping that can be written may be for a copy of the process's own. */
static bool has_shared_pages(const struct mmap_event *event)
{
	return (event->major || event->minor) &&
	       (event->flags & MAP_SHARED || !(event->protection & PROT_WRITE));
}

static void free_file(void *data)
{
	struct file *file = data;

	page_set_clear(&file->touched);
	free(file);
}

static void forget_file(struct file *file)
{
	map_remove(file->siblings, file->inode);
	free_file(file);
}

static void take_from_unmapped(struct shared_files *files, struct file *file)
{
	TAILQ_REMOVE(&files->unmapped, file, link);
	files->unmapped_count--;
}

static void put_file(struct shared_files *files, struct file *file)
{
	if (--file->views)
		return;
	if (file->is_anonymous) {
		forget_file(file);
		return;
	}
	if (!files->unmapped_count++)
		TAILQ_INIT(&files->unmapped);
	TAILQ_INSERT_TAIL(&files->unmapped, file, link);
}

/* Once for each mapping is enough, as that adds at most one file. */
static void forget_oldest_if_many(struct shared_files *files)
{
	struct file *oldest = TAILQ_FIRST(&files->unmapped);

	if (files->unmapped_count <= MAX_UNMAPPED_FILES)
		return;
	take_from_unmapped(files, oldest);
	forget_file(oldest);
}

/* The caller is to make a view of it. */
static struct file *file_of(struct shared_files *files, const struct mmap_event *event)
{
	struct device *device = map_get(
		&files->devices, (uint64_t)event->major << 32 | event->minor, sizeof(*device));
	bool is_segment = !strncmp(event->path, "/SYSV", strlen("/SYSV"));
	struct map *siblings = is_segment ? &device->segments : &device->files;
	struct file *file = map_get(siblings, event->inode, sizeof(*file));

	if (file->siblings && !file->views)
		take_from_unmapped(files, file);
	file->siblings = siblings;
	file->is_anonymous = !strcmp(event->path, "/dev/zero (deleted)");
	if (!event->generation)
		return file;
	/* A new file has been given a deleted one's inode. */
	if (file->generation && file->generation != event->generation)
		page_set_clear(&file->touched);
	file->generation = event->generation;
	return file;
}

static int first_starting_below(const struct views *views, uint64_t address)
{
	int low = 0, high = views->count;

	while (low < high) {
		int middle = (low + high) / 2;

		if (views->items[middle].start < address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Put @count views in the place of those from @first to before @last. */
static void replace(struct views *views, int first, int last, const struct view *with, int count)
{
	int total = views->count - (last - first) + count;

	if (first == last && !count)
		return;
	for (int i = 0; i < count; i++)
		with[i].file->views++;
	for (int i = first; i < last; i++)
		put_file(views->files, views->items[i].file);

	views->items = grow_array(views->items, views->count, total, sizeof(*with));
	memmove(views->items + first + count, views->items + last,
		(views->count - last) * sizeof(*with));
	memcpy(views->items + first, with, count * sizeof(*with));
	views->count = total;
}

static void forget_faults_in(void *mapping, void *faults)
{
	const struct mmap_event *event = mapping;

	page_set_remove(&((struct faults *)faults)->pages, event->start / PAGE, event->end / PAGE);
}

void views_update(struct views *views, const struct mmap_event *event)
{
	int first = first_starting_below(views, event->end), last = first, count = 0;
	struct view parts[3];

	while (last < views->count && views->items[last].end > event->start)
		last++;

	if (first < last && views->items[first].end > event->end) {
		parts[count] = views->items[first];
		parts[count].offset += event->end - parts[count].start;
		parts[count++].start = event->end;
	}
	if (has_shared_pages(event)) {
		map_each(&views->faults, forget_faults_in, (void *)event);
		parts[count++] = (struct view){ event->start, event->end, event->offset,
						file_of(views->files, event) };
	}
	if (first < last && views->items[last - 1].start < event->start) {
		parts[count] = views->items[last - 1];
		parts[count++].end = event->start;
	}
	replace(views, first, last, parts, count);
	forget_oldest_if_many(views->files);
}

void views_copy(struct views *to, const struct views *from)
{
	views_clear(to);
	replace(to, 0, 0, from->items, from->count);
}

uint64_t views_touch(struct views *views, uint32_t tid, uint64_t address, uint64_t page_size)
{
	int index = first_starting_below(views, address + 1);
	const struct view *view;
	struct faults *faults;
	uint64_t offset, bytes = 0;

	if (!page_size || index == views->count || views->items[index].end <= address)
		return page_size;
	/*
	 * Linux tells of neither munmap() nor mremap(), but a thread's second fault shows that the
	 * page went. Another thread's shows nothing: the two may have faulted together.
	 */
	faults = map_get(&views->faults, tid, sizeof(*faults));
	if (!page_set_add(&faults->pages, address / PAGE))
		return page_size;
	view = &views->items[index];
	offset = (address - view->start + view->offset) / page_size * page_size;

	/* One process may have as a huge page what another has as small ones. */
	for (uint64_t page = offset / PAGE; page < (offset + page_size) / PAGE; page++)
		bytes += page_set_add(&view->file->touched, page) ? PAGE : 0;
	return bytes;
}

static void free_faults(void *data)
{
	struct faults *faults = data;

	page_set_clear(&faults->pages);
	free(faults);
}

void views_forget_thread(struct views *views, uint32_t tid)
{
	struct faults *faults = map_find(&views->faults, tid);

	map_remove(&views->faults, tid);
	if (faults)
		free_faults(faults);
}

void views_clear(struct views *views)
{
	for (int i = 0; i < views->count; i++)
		put_file(views->files, views->items[i].file);
	free(views->items);
	map_clear(&views->faults, free_faults);
	*views = (struct views){ .files = views->files };
}

static void free_device(void *data)
{
	struct device *device = data;

	map_clear(&device->files, free_file);
	map_clear(&device->segments, free_file);
	free(device);
}

void shared_files_clear(struct shared_files *files)
{
	map_clear(&files->devices, free_device);
	*files = (struct shared_files){ 0 };
}
