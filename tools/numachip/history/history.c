// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "history.h"
#include "packing.h"

/* Times are printed in microseconds, and a client asks with what it has read. */
#define TIME_SLACK 0.6e-6
/* What malloc() and the ring take for an interval. */
#define OVERHEAD 32
/* Lines are missing if an interval ends later than this many times its length, and a little. */
#define GAP_FACTOR 1.5
#define GAP_SECONDS 0.01

struct kept_run *history_begin_run(struct history *history, struct layout layout)
{
	int count = history->run_count++;

	history->runs = grow_array(history->runs, count, count + 1, sizeof(*history->runs));
	history->runs[count] = (struct kept_run){
		.layout = layout,
		.clock = NAN,
		.whole = { .run = count, .begins_run = true },
	};
	return &history->runs[count];
}

void history_add_row(struct history *history, const struct row *row)
{
	struct kept_run *run = last_run(history);
	size_t needed = history->pending_size + packed_size(&run->layout);

	if (needed > history->pending_capacity) {
		history->pending =
			grow_array(history->pending, history->pending_capacity, 2 * needed, 1);
		history->pending_capacity = 2 * needed;
	}
	history->pending_size =
		pack_row(history->pending + history->pending_size, &run->layout, row) -
		history->pending;
	if (row->chip != NUMACHIP_TOTAL)
		step_add_row(&run->whole, &run->layout, row);
}

static void make_room(struct history *history)
{
	int64_t capacity = 2 * history->capacity + 64;
	struct kept_interval **ring;

	if (history->end - history->first < history->capacity)
		return;
	ring = alloc_array(capacity, sizeof(void *));
	for (int64_t number = history->first; number < history->end; number++)
		ring[number % capacity] = history->ring[number % history->capacity];
	free(history->ring);
	history->ring = ring;
	history->capacity = capacity;
}

static size_t bytes_of(const struct kept_interval *interval)
{
	return sizeof(*interval) + interval->size + OVERHEAD;
}

static void drop_oldest(struct history *history)
{
	struct kept_interval *oldest = history->ring[history->first++ % history->capacity];

	history->bytes -= bytes_of(oldest);
	free(oldest);
}

static bool is_too_long(const struct history *history, double now)
{
	return (history->max_bytes && history->bytes > history->max_bytes) ||
	       (history->max_seconds > 0 &&
		history_at(history, history->first)->end < now - history->max_seconds);
}

/* Chips are read one after another, so an interval's seconds say only roughly when it began. */
static bool follows(double before, double time, double seconds)
{
	return time - GAP_FACTOR * seconds <= before + GAP_SECONDS;
}

/* Returns where the interval begins. A run is put on the axis with its first. */
static double place_interval(struct history *history, double time, double seconds)
{
	double before = history->end ? history_at(history, history->end - 1)->end : 0;
	double own_start = time < GAP_FACTOR * seconds ? 0 : time - seconds;
	struct kept_run *run = last_run(history);

	if (!run->whole.intervals)
		run->zero = history->end ? before - own_start : 0;
	else if (follows(before, run->zero + time, seconds))
		return before;
	return run->zero + own_start;
}

void history_end_interval(struct history *history, double time, double seconds, double timestamp)
{
	struct kept_run *run = last_run(history);
	struct kept_interval *interval;
	double start;

	if (!history->pending_size)
		return;
	start = place_interval(history, time, seconds);
	interval = alloc_array(1, sizeof(*interval) + history->pending_size);
	*interval = (struct kept_interval){ history->run_count - 1, start,
					    fmax(run->zero + time, start), timestamp,
					    history->pending_size };
	memcpy(interval->rows, history->pending, interval->size);
	history->pending_size = 0;

	step_add_interval(&run->whole, interval->start, interval->end);
	/* The calendar can be set, and goes on while the machine is suspended. */
	if (!isnan(timestamp) && !(fabs(timestamp - time - run->clock) < 1))
		run->clock = timestamp - time;

	make_room(history);
	history->ring[history->end++ % history->capacity] = interval;
	history->bytes += bytes_of(interval);
	while (history->first + 1 < history->end && is_too_long(history, interval->end))
		drop_oldest(history);
}

void history_name_cpus(struct kept_run *run, int chip, const char *cpus)
{
	if (chip >= run->cpus_count) {
		run->cpus = grow_array(run->cpus, run->cpus_count, chip + 1, sizeof(*run->cpus));
		run->cpus_count = chip + 1;
	}
	if (!cpus || (run->cpus[chip] && !strcmp(run->cpus[chip], cpus)))
		return;
	free(run->cpus[chip]);
	run->cpus[chip] = xstrdup(cpus);
}

void history_free(struct history *history)
{
	while (history->first < history->end)
		drop_oldest(history);
	for (int i = 0; i < history->run_count; i++) {
		struct kept_run *run = &history->runs[i];

		for (int chip = 0; chip < run->cpus_count; chip++)
			free(run->cpus[chip]);
		free(run->cpus);
		free(run->command);
		layout_free(&run->layout);
		step_free(&run->whole);
		marks_free(&run->marks);
	}
	free(history->runs);
	free(history->ring);
	free(history->pending);
}

int64_t history_find(const struct history *history, double time)
{
	int64_t low = history->first, high = history->end;

	while (low < high) {
		int64_t middle = low + (high - low) / 2;

		if (history_at(history, middle)->end < time - TIME_SLACK)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int64_t history_find_after(const struct history *history, double time)
{
	return history_find(history, time + 2 * TIME_SLACK);
}

void history_visit(const struct history *history, int64_t number, row_visitor *visit, void *data)
{
	const struct kept_interval *interval = history_at(history, number);
	const struct kept_run *run = &history->runs[interval->run];
	struct row row = row_new(run->layout.columns);

	for (const uint8_t *at = interval->rows; at < interval->rows + interval->size;) {
		at = unpack_row(at, &run->layout, &row);
		visit(data, run, &row);
	}
	row_free(&row);
}
