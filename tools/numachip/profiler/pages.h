/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the followed processes' pages are, and who put them there. The kernel is asked about a
 * bounded sample of each mapping, so neither our time nor theirs grows with their memory.
 */
#ifndef PROFILER_PAGES_H
#define PROFILER_PAGES_H

#include "data/histogram.h"
#include "names.h"

/* It starts as zeros, but for the first four. */
struct page_sample {
	const struct numachip_machine *machine;
	struct tasks *tasks;
	struct names *names;
	/* About this many pages are asked about, and more for a process with many mappings. */
	int budget;

	struct probe *probes;
	size_t probe_count, probe_room;
	/* The most bytes that each program has had on each chip from each site. */
	struct map peaks;
	struct map chips_of_nodes;
	int64_t last_look_ns;
};

/* Ask the kernel, for processes that have @resident_bytes in all. */
void pages_probe(struct page_sample *sample, uint64_t resident_bytes);
/*
 * Once the faults until then are in: set each chip's @bytes, and add to @growth what any site has
 * on a chip beyond what it ever had. Returns false if some pages have to wait for another look.
 */
bool pages_add_up(struct page_sample *sample, uint64_t *bytes, struct histogram *growth);
void pages_free(struct page_sample *sample);

#endif
