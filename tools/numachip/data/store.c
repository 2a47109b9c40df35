// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "packing.h"
#include "store.h"

/* What malloc() and the ring take for an interval, and a map for a thread. */
#define OVERHEAD 32
#define THREAD_SIZE 64
/* Fewer merged intervals would hide too much, so this many may take up to MAX_STORE_MIB. */
#define MIN_STEPS 128

static struct packed **slot(const struct store *store, int64_t number)
{
	return &store->ring[number % store->capacity];
}

struct span store_span(const struct store *store, int64_t number)
{
	return (struct span){ (*slot(store, number))->start, (*slot(store, number))->end };
}

static void put(struct store *store, int64_t number, struct packed *packed)
{
	*slot(store, number) = packed;
	store->bytes += packed->size + OVERHEAD;
}

static void discard(struct store *store, int64_t number)
{
	store->bytes -= (*slot(store, number))->size + OVERHEAD;
	free(*slot(store, number));
}

static bool ends_step(const struct cursor *cursor, double start)
{
	const struct packed *last = *slot(cursor->store, cursor->next - 1), *next;

	if (cursor->next == cursor->end)
		return true;
	next = *slot(cursor->store, cursor->next);
	return next->run != last->run ||
	       (last->end - start >= cursor->min_seconds &&
		(cursor->step == 0 ||
		 floor(next->end / cursor->step) != floor(last->end / cursor->step)));
}

struct interval *cursor_advance(struct cursor *cursor)
{
	unpack_interval(*slot(cursor->store, cursor->next++),
			cursor->is_merging ? &cursor->part : &cursor->result,
			cursor->store->is_lean);
	if (cursor->is_merging)
		interval_merge(&cursor->result, &cursor->part);
	cursor->is_merging = !ends_step(cursor, cursor->result.start);
	return cursor->is_merging ? NULL : &cursor->result;
}

struct interval *cursor_next(struct cursor *cursor)
{
	struct interval *interval = NULL;

	while (!interval && cursor->next < cursor->end)
		interval = cursor_advance(cursor);
	return interval;
}

void cursor_free(struct cursor *cursor)
{
	interval_free(&cursor->result);
	interval_free(&cursor->part);
}

/* A long run has room to tell apart only the threads that change chips. */
static void forget_threads(const struct store *store, struct histogram *samples)
{
	for_each_count(count, samples)
		if (!map_find(&store->migrating_threads, count->thread))
			count->thread = 0;
}

static void merge_into_steps(struct store *store)
{
	struct cursor cursor = { store, store->first, store->end, store->step };
	int64_t kept = store->first;

	while (cursor.next < cursor.end) {
		int64_t first = cursor.next++;
		struct interval *merged;

		if (ends_step(&cursor, -INFINITY)) {
			*slot(store, kept++) = *slot(store, first);
			continue;
		}
		cursor.next = first;
		merged = cursor_next(&cursor);
		forget_threads(store, &merged->histograms[SAMPLES]);
		for (int type = 0; type < HISTOGRAMS; type++)
			histogram_compact(&merged->histograms[type]);
		while (first < cursor.next)
			discard(store, first++);
		put(store, kept++, pack_interval(merged, store->is_lean));
	}
	store->end = kept;
	cursor_free(&cursor);
}

/* Merge until half of the budget is free. A merged interval is larger than a plain one. */
static bool make_room(struct store *store)
{
	const struct packed *last = *slot(store, store->end - 1);
	double end = last->end, seconds = fmax(end - store_span(store, store->first).start, 1e-6);
	double fitting = (double)store->max_bytes / 2 / (double)merged_size(last, store->is_lean);

	/* With a power of two, the steps of one merge lie within those of the next. */
	store->step = fmax(store->step, exp2(ceil(log2(seconds / fitting))));
	for (;; store->step *= 2) {
		size_t limit =
			store->step < seconds / MIN_STEPS ? store->max_bytes : MAX_STORE_MIB << 20;

		merge_into_steps(store);
		if (store->bytes <= limit / 2)
			break;
		if (store->step > 2 * fabs(end) + seconds)
			return false;
	}
	store->max_bytes = MAX(store->max_bytes, 2 * store->bytes);
	return true;
}

/* A daemon takes this memory at its start, so that it does not grow once its history is full. */
static void reserve_dropped(struct store *store, const struct interval *first)
{
	interval_reset(&store->dropped, first->run);
	for_each_row(row, first)
		interval_row(&store->dropped, row->chip);
	interval_reset(&store->dropped, first->run);
}

static void drop_oldest(struct store *store)
{
	struct interval oldest = { 0 };

	unpack_interval(*slot(store, store->first), &oldest, store->is_lean);
	interval_merge(&store->dropped, &oldest);
	interval_free(&oldest);
	store_release(store, store->first + 1);
}

/* The driver checks a counter's set-up only when it polls, so the harm may be that much older. */
static void mark_unchecked(struct store *store, int chip)
{
	struct packed *latest = *slot(store, store->end - 1);
	double since = latest->start - NUMACHIP_POLL_SECONDS;
	int64_t number = store->end - 2;

	packed_mark(latest, chip);
	for (; number >= store->first; number--) {
		struct packed *earlier = *slot(store, number);

		if (earlier->run != latest->run || earlier->end <= since ||
		    !packed_mark(earlier, chip))
			return;
		store->revision++;
	}
	for_each_row(row, &store->dropped)
		if (row->chip == chip && store->dropped.end > since) {
			row_mark_interference(row, latest->run->schema);
			store->revision++;
		}
}

static void grow_ring(struct store *store)
{
	int64_t capacity = 2 * store->capacity + 64;
	struct packed **ring = alloc_array(capacity, sizeof(void *));

	for (int64_t number = store->first; number < store->end; number++)
		ring[number % capacity] = *slot(store, number);
	free(store->ring);
	store->ring = ring;
	store->capacity = capacity;
}

void store_add_run(struct store *store, const struct run *run)
{
	store->runs =
		grow_array(store->runs, store->run_count, store->run_count + 1, sizeof(void *));
	store->runs[store->run_count++] = run;
}

/* Events that are counted together have the same coverage. */
static void note_ratios_counted_apart(const struct row *row, const struct schema *schema)
{
	for (struct column *column = schema->column; column < schema->column + schema->all_columns;
	     column++) {
		const int *inputs = column->formula.inputs;

		for (int i = 1; column->is_ratio && i < column->formula.input_count; i++)
			column->is_counted_apart |= fabs(row->cells[inputs[i]].coverage -
							 row->cells[*inputs].coverage) > 1e-9;
	}
}

bool store_add(struct store *store, struct interval *interval, double offset)
{
	struct packed *packed = pack_interval(interval, store->is_lean);

	packed->start += offset;
	packed->end += offset;
	if (store->end - store->first == store->capacity)
		grow_ring(store);
	put(store, store->end++, packed);
	store->added++;
	for_each_row(row, interval) {
		if (row->causes & NUMACHIP_MULTIPLEXED)
			note_ratios_counted_apart(row, interval->run->schema);
		if (row->causes & NUMACHIP_INTERFERENCE)
			mark_unchecked(store, row->chip);
	}
	for_each_count(count, &interval->histograms[SAMPLES]) {
		if (!store->is_lean || !count->migrations ||
		    map_find(&store->migrating_threads, count->thread))
			continue;
		map_get(&store->migrating_threads, count->thread, sizeof(uint64_t));
		store->bytes += THREAD_SIZE;
	}

	if (store->max_seconds == 0)
		return store->bytes <= store->max_bytes || make_room(store);
	if (!store->dropped.run)
		reserve_dropped(store, interval);
	while (store->first + 1 < store->end &&
	       (store->bytes > store->max_bytes ||
		store_span(store, store->first).end < packed->end - store->max_seconds))
		drop_oldest(store);
	return true;
}

void store_release(struct store *store, int64_t number)
{
	while (store->first < number)
		discard(store, store->first++);
}

void store_free(struct store *store)
{
	store_release(store, store->end);
	map_clear(&store->migrating_threads, free);
	interval_free(&store->dropped);
	interval_free(&store->total);
	free(store->ring);
	free(store->runs);
}

int64_t store_find(const struct store *store, double time)
{
	int64_t low = store->first, high = store->end;

	while (low < high) {
		int64_t middle = low + (high - low) / 2;

		if (store_span(store, middle).end < time - TIME_SLACK)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct interval *store_total(struct store *store)
{
	struct cursor cursor = { store, store->total_end, store->end, INFINITY };

	if (!store->total.run || store->total_revision != store->revision ||
	    cursor.next < store->first) {
		interval_reset(&store->total, store->runs[0]);
		if (store->dropped.row_count)
			interval_merge(&store->total, &store->dropped);
		cursor.next = store->first;
	}
	if (cursor_next(&cursor))
		interval_merge(&store->total, &cursor.result);
	store->total_end = store->end;
	store->total_revision = store->revision;
	cursor_free(&cursor);
	return &store->total;
}
