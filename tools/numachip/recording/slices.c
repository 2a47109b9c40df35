// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "common/alloc.h"
#include "diagnosis/thresholds.h"
#include "slices.h"

/* A shorter slice has too few samples to tell where a program ran. */
#define SHORTEST_SECONDS 0.08
#define BUDGET (24 << 20)
#define FEWEST_TO_JOIN 128

static size_t size_of(const struct slices *slices, const struct slice *slice)
{
	return sizeof(*slice) + slices->chips * sizeof(*slice->chips) +
	       (slice->samples.capacity + slice->touches.capacity) * sizeof(struct sample_count);
}

static void free_slice(struct slice *slice)
{
	free(slice->chips);
	free(slice->samples.items);
	free(slice->touches.items);
}

/* Only the threads that change chips need to be told apart in a long run. */
static void copy_stays(const struct slices *slices, struct histogram *to,
		       const struct histogram *from)
{
	for (size_t i = 0; i < from->count; i++) {
		struct sample_count stay = from->items[i];

		if (!map_find(&slices->travellers, stay.thread))
			stay.thread = 0;
		histogram_add(to, stay);
	}
}

static struct slice join(const struct slices *slices, struct slice first, struct slice *second)
{
	struct histogram samples = { 0 };

	copy_stays(slices, &samples, &first.samples);
	copy_stays(slices, &samples, &second->samples);
	free(first.samples.items);
	first.samples = samples;
	copy_stays(slices, &first.touches, &second->touches);
	first.has_lost_samples |= second->has_lost_samples;
	first.end = second->end;
	first.touched_bytes += second->touched_bytes;

	for (int chip = 0; chip < slices->chips; chip++) {
		struct chip_slice *to = &first.chips[chip], *from = &second->chips[chip];

		to->seconds += from->seconds;
		to->spoiled_seconds += from->spoiled_seconds;
		to->pages = fmaxf(to->pages, from->pages);
		for (int type = 0; type < TRAFFIC_TYPES; type++)
			to->counts[type] += from->counts[type];
	}
	free_slice(second);
	return first;
}

static void join_neighbours(struct slices *slices)
{
	struct slice *items = slices->items;
	int kept = 0;

	slices->bytes = 0;
	for (int i = 0; i < slices->count; i += 2) {
		items[kept] =
			i + 1 < slices->count ? join(slices, items[i], &items[i + 1]) : items[i];
		slices->bytes += size_of(slices, &items[kept++]);
	}
	slices->count = kept;
	slices->least_seconds = 0.9 * last_slice(slices)->end / kept;
}

void slices_extend(struct slices *slices, double time)
{
	double start = 0;

	if (slices->count) {
		struct slice *last = last_slice(slices);

		if (last->end - last->start < fmax(slices->least_seconds, SHORTEST_SECONDS)) {
			last->end = time;
			return;
		}
		start = last->end;
		slices->bytes += size_of(slices, last);
	}
	if (slices->bytes > BUDGET && slices->count >= FEWEST_TO_JOIN)
		join_neighbours(slices);
	if (slices->count == slices->capacity) {
		slices->capacity = 2 * slices->count + 16;
		slices->items = grow_array(slices->items, slices->count, slices->capacity,
					   sizeof(*slices->items));
	}
	slices->items[slices->count++] = (struct slice){
		.start = start,
		.end = time,
		.chips = alloc_array(slices->chips, sizeof(struct chip_slice)),
	};
}

void slices_widen(struct slices *slices, int chips)
{
	slices->bytes +=
		(size_t)slices->count * (chips - slices->chips) * sizeof(struct chip_slice);
	while (slices->bytes > 2 * BUDGET && slices->count >= FEWEST_TO_JOIN) {
		join_neighbours(slices);
		slices->bytes +=
			(size_t)slices->count * (chips - slices->chips) * sizeof(struct chip_slice);
	}
	for (int i = 0; i < slices->count; i++)
		slices->items[i].chips = grow_array(slices->items[i].chips, slices->chips, chips,
						    sizeof(struct chip_slice));
	slices->chips = chips;
}

static void add_hops(struct traveller *traveller, const struct slice *slice, uint32_t hops)
{
	int count = traveller->spell_count;
	struct spell *spell = count ? &traveller->spells[count - 1] : NULL;

	if (!spell || slice->start - spell->end > threshold(HOP_SECONDS)) {
		if (!spell || spell->hops >= threshold(MIN_HOPS)) {
			traveller->spells =
				grow_array(traveller->spells, count, count + 1, sizeof(*spell));
			spell = &traveller->spells[traveller->spell_count++];
		}
		*spell = (struct spell){ .start = slice->start };
	}
	spell->end = slice->end;
	spell->hops += hops;
}

void slices_add_sample(struct slices *slices, struct sample_count stay)
{
	struct slice *slice = last_slice(slices);

	if (stay.migrations)
		add_hops(map_get(&slices->travellers, stay.thread, sizeof(struct traveller)), slice,
			 stay.migrations);
	histogram_add(&slice->samples, stay);
}

void slices_finish(struct slices *slices)
{
	for (int i = 0; i < slices->count; i++)
		histogram_compact(&slices->items[i].samples);
}

static void free_traveller(void *data)
{
	struct traveller *traveller = data;

	free(traveller->spells);
	free(traveller);
}

void slices_free(struct slices *slices)
{
	for (int i = 0; i < slices->count; i++)
		free_slice(&slices->items[i]);
	free(slices->items);
	map_clear(&slices->travellers, free_traveller);
}
