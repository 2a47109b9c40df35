// SPDX-License-Identifier: GPL-2.0
/* Whether the chips that use a line also use the same bytes of it. */
#include <math.h>

#include "causes.h"

/* However alike a chip's samples are, it may have other bytes that none has hit. */
#define PRIOR_SAMPLES 2
#define MAX_CHANCE 0.95

struct line_access {
	const struct access *access;
	struct data_use *use;
};

/* Samples: of a whole line, and of each byte. */
struct byte_counts {
	double used, written, bytes_used[LINE_BYTES], bytes_written[LINE_BYTES];
};

static int first_byte(const struct access *access)
{
	return (int)(access->physical % LINE_BYTES);
}

static int end_byte(const struct access *access)
{
	return MIN(first_byte(access) + MAX(access->width, 1), LINE_BYTES);
}

static void count_bytes(struct byte_counts *counts, const struct line_access *first,
			const struct line_access *end)
{
	memset(counts, 0, sizeof(*counts));
	for (; first < end; first++) {
		const struct access *access = first->access;
		double written = access->flags & ACCESS_STORE ? access->samples : 0;

		counts->used += access->samples;
		counts->written += written;
		for (int byte = first_byte(access); byte < end_byte(access); byte++) {
			counts->bytes_used[byte] += access->samples;
			counts->bytes_written[byte] += written;
		}
	}
}

/*
 * A load meets the other chips' stores, and a store all of their accesses. It counts only as far as
 * those are as many as its own chip's, so that one stray look at a line decides nothing.
 */
static void judge(const struct line_access *each, const struct byte_counts *all,
		  const struct byte_counts *own)
{
	const struct access *access = each->access;
	bool is_store = access->flags & ACCESS_STORE;
	double others = is_store ? all->used - own->used : all->written - own->written;
	double met = 0, both = 0, chance, weight = access->samples * fmin(others / own->used, 1);
	struct overlap *overlap = &each->use->overlap;

	if (others == 0)
		return;
	for (int byte = first_byte(access); byte < end_byte(access); byte++) {
		double written = all->bytes_written[byte] - own->bytes_written[byte];
		double used = all->bytes_used[byte] - own->bytes_used[byte];

		met = fmax(met, fmin((is_store ? used : written) / own->bytes_used[byte], 1));
		both = fmax(both, is_store ? fmin(written / own->bytes_used[byte], 1) : 0);
	}
	chance = fmax((own->bytes_used[first_byte(access)] - 1) / (own->used - 1 + PRIOR_SAMPLES),
		      (double)(end_byte(access) - first_byte(access)) / LINE_BYTES);
	chance = fmin(chance, MAX_CHANCE);

	each->use->contended_trips += access->trips;
	overlap->found += access->samples * met;
	overlap->written_twice += access->samples * both;
	overlap->expected += weight * chance;
	/* Each meeting is seen from both sides. */
	overlap->surprise -= weight * log1p(-chance) / 2;
}

/* A thread that has moved meets only itself. */
static void compare_line(const struct line_access *first, const struct line_access *end)
{
	const struct line_access *next = first;
	struct byte_counts all, own;

	while (next < end && next->access->thread == first->access->thread)
		next++;
	if (next == end || first->access->chip == end[-1].access->chip)
		return;
	count_bytes(&all, first, end);
	for (; first < end; first = next) {
		for (next = first; next < end && next->access->chip == first->access->chip;)
			next++;
		count_bytes(&own, first, next);
		for (; first < next; first++)
			judge(first, &all, &own);
	}
}

static uint64_t line_of(const struct line_access *each)
{
	return each->access->physical / LINE_BYTES;
}

static int by_chip(const void *a, const void *b)
{
	return COMPARE(((const struct line_access *)a)->access->chip,
		       ((const struct line_access *)b)->access->chip);
}

static int by_line_and_chip(const void *a, const void *b)
{
	return COMPARE(line_of(a), line_of(b)) ?: by_chip(a, b);
}

/* Returns the concurrent accesses in that order, to be freed; or NULL. */
static struct line_access *sort_accesses(const struct data_uses *uses, comparison_fn_t compare,
					 size_t *count)
{
	struct line_access *sorted = NULL;
	size_t room = 0;

	*count = 0;
	for_each_use(use, uses)
		for_each_access(access, &use->accesses)
			if (access->is_concurrent)
				APPEND(sorted, *count, room) = (struct line_access){ access, use };
	if (sorted)
		qsort(sorted, *count, sizeof(*sorted), compare);
	return sorted;
}

void compare_lines(struct data_uses *uses)
{
	size_t count;
	struct line_access *sorted = sort_accesses(uses, by_line_and_chip, &count);

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1;
		     end < count && line_of(&sorted[end]) == line_of(&sorted[first]);)
			end++;
		compare_line(sorted + first, sorted + end);
	}
	free(sorted);
}

struct overlap compare_folded(const struct data_use *use)
{
	struct data_use folded = { use->accesses };
	size_t count;
	struct line_access *sorted =
		sort_accesses(&(struct data_uses){ &folded, 1 }, by_chip, &count);

	if (sorted)
		compare_line(sorted, sorted + count);
	free(sorted);
	return folded.overlap;
}
