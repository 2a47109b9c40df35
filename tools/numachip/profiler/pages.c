// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <numaif.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/list.h"
#include "target/proc.h"
#include "heap.h"
#include "pages.h"

#define PAGE 4096
#define MIN_STRIDE (64 << 10)
/* Near a mapping's ends, where heaps and stacks grow from, a stride is this part of the distance.
 */
#define END_DIVISOR 8
/* In the place of a count's thread. */
#define UNSURE 1
/* In /proc/PID/pagemap. */
#define PRESENT (1ULL << 63)
#define EXCLUSIVELY_MAPPED (1ULL << 56)

/* One page, which stands for the @bytes around it. */
struct probe {
	struct touched_page page;
	struct process *process;
	pid_t thread;
	uint64_t bytes;
	/* The same for all processes that may share the page: a file and an offset, or an address.
	 */
	uint64_t file, position;
	bool is_shared;
	int mapping;
};

enum sharing {
	GONE,
	SHARED,
	OWN_COPY
};

struct keyed_value {
	uint64_t key, value;
};

struct peak {
	uint64_t key, bytes;
	/* What it had at the last look that was unsure of it. */
	uint64_t unsure_bytes;
};

struct probing {
	struct page_sample *sample;
	uint64_t stride;
	struct process *process;
	pid_t thread;
};

/* The same in every process, and without a pattern that interleaved pages could match. */
static uint64_t scatter(uint64_t position)
{
	position *= 0x9e3779b97f4a7c15;
	return (position ^ position >> 32) * 0x9e3779b97f4a7c15 >> 32;
}

static void add_probes(void *data, const struct mapped_range *range)
{
	const struct probing *probing = data;
	struct page_sample *sample = probing->sample;
	uint64_t size = range->end - range->start,
		 widest = MAX(probing->stride, size / sample->budget);
	struct probe probe = {
		{ .start = range->start, .end = range->end, .is_of_file = range->inode },
		probing->process,
		probing->thread,
		.is_shared = range->is_shared,
		.file = range->inode ? scatter(range->device) << 32 ^ range->inode : 0
	};

	if (!range->is_readable || strstr(range->path, HEAP_LOG_NAME) ||
	    (range->inode && is_system_path(range->path)))
		return;
	probe.mapping = name_mapping(sample->names, range->path);
	for (uint64_t at = 0; at < size; at += probe.bytes) {
		uint64_t stride = MIN(MAX(MIN(at, size - at) / END_DIVISOR, probing->stride),
				      widest),
			 offset;

		probe.bytes = MIN(stride / PAGE * PAGE, size - at);
		offset = at + scatter(at) % (probe.bytes / PAGE) * PAGE;
		probe.page.address = range->start + offset;
		probe.position = probe.file ? range->offset + offset : probe.page.address;
		APPEND(sample->probes, sample->probe_count, sample->probe_room) = probe;
	}
}

static void probe_process(void *data, struct process *process)
{
	struct probing *probing = data;
	struct page_sample *sample = probing->sample;
	size_t first = sample->probe_count, count;
	uint64_t *addresses;
	int *nodes;

	if (sample->tasks->job->is_whole_machine && !process->has_run)
		return;
	probing->process = process;
	probing->thread = process->may_have_ended || !process->start ?
				  proc_live_thread(process->pid) :
				  process->pid;
	process->is_hidden = !proc_each_mapping(probing->thread, add_probes, probing);
	count = sample->probe_count - first;
	sample->probe_count = first;
	addresses = alloc_array(count, sizeof(*addresses));
	nodes = alloc_array(count, sizeof(*nodes));
	for (size_t i = 0; i < count; i++)
		addresses[i] = sample->probes[first + i].page.address;
	if (count && move_pages(probing->thread, count, (void **)addresses, NULL, nodes, 0)) {
		process->is_hidden = errno == EPERM || errno == EACCES;
		count = 0;
	}
	for (size_t i = 0; i < count; i++) {
		const struct keyed_value *chip =
			nodes[i] < 0 ? NULL : map_find(&sample->chips_of_nodes, nodes[i]);

		if (!chip)
			continue;
		sample->probes[first + i].page.chip = (int)chip->value;
		sample->probes[sample->probe_count++] = sample->probes[first + i];
	}
	free(addresses);
	free(nodes);
}

static void find_chips_of_nodes(struct page_sample *sample)
{
	long node, last;

	for (int chip = 0; chip < numachip_machine_chips(sample->machine); chip++)
		for (const char *rest = numachip_chip_nodes(sample->machine, chip);
		     next_range(&rest, &node, &last) > 0;)
			for (; node <= last; node++)
				((struct keyed_value *)map_get(&sample->chips_of_nodes, node,
							       sizeof(struct keyed_value)))
					->value = chip;
}

void pages_probe(struct page_sample *sample, uint64_t resident_bytes)
{
	struct probing probing = { sample, MIN_STRIDE };

	if (!sample->chips_of_nodes.count)
		find_chips_of_nodes(sample);
	while (probing.stride * sample->budget < resident_bytes)
		probing.stride *= 2;
	sample->probe_count = 0;
	tasks_each_followed(sample->tasks, probe_process, &probing);
}

static int compare_pages(const struct probe *a, const struct probe *b)
{
	return COMPARE(a->process->family->program, b->process->family->program) ?:
		       COMPARE(a->file, b->file)				 ?:
		       COMPARE(a->position, b->position)			 ?:
		       COMPARE(a->page.chip, b->page.chip);
}

static int first_toucher_first(const void *first, const void *second)
{
	const struct probe *a = first, *b = second;

	return compare_pages(a, b) ?:
				     COMPARE(a->page.touch ? a->page.touch->time : INT64_MAX,
				     b->page.touch ? b->page.touch->time : INT64_MAX);
}

/* Private memory at the same address in two processes is the same only until one writes to it. */
static enum sharing sharing_of(const struct probe *probe, struct map *pagemaps)
{
	struct keyed_value *pagemap = map_find(pagemaps, probe->thread);
	uint64_t entry;
	char path[32];

	if (probe->is_shared)
		return SHARED;
	if (!pagemap) {
		sprintf(path, "/proc/%d/pagemap", probe->thread);
		pagemap = map_get(pagemaps, probe->thread, sizeof(*pagemap));
		pagemap->value = open(path, O_RDONLY | O_CLOEXEC);
	}
	if (pread((int)pagemap->value, &entry, sizeof(entry),
		  (off_t)(probe->page.address / PAGE * sizeof(entry))) <= 0 ||
	    !(entry & PRESENT))
		return GONE;
	return entry & EXCLUSIVELY_MAPPED ? OWN_COPY : SHARED;
}

static void close_pagemap(void *pagemap)
{
	close((int)((struct keyed_value *)pagemap)->value);
	free(pagemap);
}

/* While a program takes faults, the next sample may yet explain its newest huge pages. */
static bool is_unsure(const struct page_sample *sample, const struct probe *probe)
{
	return !probe->page.touch && !probe->file &&
	       probe->process->family->touches.latest_time > sample->last_look_ns;
}

/* Unsure pages go to their mapping only if a second look agrees. Returns false if one is needed. */
static bool add_growth(struct page_sample *sample, struct histogram *now, struct histogram *growth)
{
	bool is_complete = true;

	histogram_compact(now);
	for_each_count(count, now) {
		uint64_t key = ((uint64_t)count->process << 32 | count->site) << CHIP_NUMBER_BITS |
			       count->chip;
		struct peak *peak = map_get(&sample->peaks, key, sizeof(*peak));
		uint64_t bytes = count->amount;

		if (count->thread == UNSURE) {
			bytes = MIN(bytes, peak->unsure_bytes);
			peak->unsure_bytes = count->amount;
			is_complete &= count->amount <= MAX(bytes, peak->bytes);
		}
		if (bytes <= peak->bytes)
			continue;
		histogram_add(growth, (struct sample_count){ count->chip, count->process, 0,
							     count->site, 0, bytes - peak->bytes });
		peak->bytes = bytes;
	}
	return is_complete;
}

bool pages_add_up(struct page_sample *sample, uint64_t *bytes, struct histogram *growth)
{
	struct probe *probes = sample->probes;
	size_t count = sample->probe_count, processes = 0;
	bool is_shared_counted = false, is_complete;
	struct histogram now = { 0 };
	struct map pagemaps = { 0 };

	for (size_t first = 0, end; first < count; first = end, processes++) {
		for (end = first; end < count && probes[end].process == probes[first].process;)
			end++;
		touches_find(&probes[first].process->family->touches, probes[first].process->pid,
			     &probes[first].page, end - first, sizeof(*probes));
	}
	if (processes > 1)
		qsort(probes, count, sizeof(*probes), first_toucher_first);

	memset(bytes, 0, numachip_machine_chips(sample->machine) * sizeof(*bytes));
	for (struct probe *probe = probes; probe && probe < probes + count; probe++) {
		bool repeats = probe > probes && !compare_pages(probe - 1, probe);
		bool is_repeated = probe + 1 < probes + count && !compare_pages(probe, probe + 1);
		enum sharing sharing =
			repeats || is_repeated ? sharing_of(probe, &pagemaps) : OWN_COPY;

		is_shared_counted &= repeats;
		/* If it took on another program meanwhile, the pages may be of either. */
		if (probe->process->is_replaced || sharing == GONE ||
		    (sharing == SHARED && is_shared_counted))
			continue;
		is_shared_counted |= sharing == SHARED;
		bytes[probe->page.chip] += probe->bytes;
		histogram_add(&now, (struct sample_count){
					    .chip = probe->page.chip,
					    .process = probe->process->family->program,
					    .thread = is_unsure(sample, probe) ? UNSURE : 0,
					    .site = probe->page.touch ? probe->page.touch->site :
									probe->mapping,
					    .amount = probe->bytes });
	}
	is_complete = add_growth(sample, &now, growth);
	sample->last_look_ns = now_ns();
	map_clear(&pagemaps, close_pagemap);
	free(now.items);
	return is_complete;
}

void pages_free(struct page_sample *sample)
{
	free(sample->probes);
	map_clear(&sample->peaks, free);
	map_clear(&sample->chips_of_nodes, free);
}
