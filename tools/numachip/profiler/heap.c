// SPDX-License-Identifier: GPL-2.0
/* A program can write anything to the log at any time, so each value is copied before its check. */
#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "common/map.h"
#include "block_history.h"
#include "preload.h"

/* From this much memory on, a routine block takes another's place. */
#define CROWDED_BYTES (48 << 20)
/* Beyond these we take no more blocks of that kind. */
#define ROUTINE_BYTES (80 << 20)
#define SMALL_BYTES (112 << 20)
#define ANY_BYTES (144 << 20)
/* Frees take memory too. Beyond these, a history that changes loses its past, and then all. */
#define PAST_BYTES (160 << 20)
#define MAX_BYTES (176 << 20)

/* A process, from its fork or an exec until the next. */
struct image {
	/* What had the same pid before. */
	struct image *earlier;
	pid_t pid;
	/* When it began, and when it was last known to be there. */
	int64_t birth, seen;
	int readers;
	bool has_exited;
	struct block_history histories[SIZE_CLASSES];
};

struct images_of_pid {
	uint64_t pid;
	struct image *latest;
};

struct reader {
	struct heap_ring *ring;
	struct image *image;
	pid_t tid;
	bool has_ended;
	uint64_t head, tail;
	struct heap_event next;
	uint64_t base_stacks[BASE_STACKS][STACK_WORDS];
};

struct heap {
	struct preload preload;
	struct block_store store;
	struct map by_pid;
	/* One for each ring in use; and those with an event to take, as a binary heap by time. */
	struct reader *readers[MAX_RINGS], *waiting[MAX_RINGS];
	uint8_t losses[LOSS_FLAGS];
	/* When this update began, and the one before. */
	int64_t update_time, previous_time;
};

struct sweep {
	int64_t time;
	void **emptied;
	size_t count, room;
};

struct heap *heap_start(void)
{
	struct heap *heap = alloc_array(1, sizeof(*heap));

	if (!preload_start(&heap->preload)) {
		free(heap);
		return NULL;
	}
	heap->update_time = now_ns();
	memcpy(heap->store.random, &heap->update_time, sizeof(heap->store.random));
	return heap;
}

static struct image *find_image(const struct heap *heap, pid_t pid, int64_t time)
{
	const struct images_of_pid *images = map_find(&heap->by_pid, pid);
	struct image *image = images ? images->latest : NULL;

	while (image && image->birth > time)
		image = image->earlier;
	return image;
}

static struct image *get_image(struct heap *heap, pid_t pid, int64_t birth)
{
	struct images_of_pid *images = map_get(&heap->by_pid, pid, sizeof(*images));
	struct image **link = &images->latest, *image;

	while (*link && (*link)->birth > birth)
		link = &(*link)->earlier;
	if (*link && (*link)->birth == birth)
		return *link;
	image = alloc_array(1, sizeof(*image));
	*image = (struct image){ *link, pid, birth,
				 .histories = { { &heap->store }, { &heap->store } } };
	return *link = image;
}

static void find_new_rings(struct heap *heap)
{
	for (int i = 0; i < heap->preload.ring_count; i++) {
		struct heap_ring *ring = &heap->preload.log->rings[i];
		struct reader *reader;

		if (heap->readers[i] || heap->preload.log->states[i] != RING_READY)
			continue;
		heap->readers[i] = reader = alloc_array(1, sizeof(*reader));
		reader->ring = ring;
		reader->tid = ring->tid;
		reader->image = get_image(heap, ring->pid, ring->birth);
		reader->image->readers++;
	}
}

/* A later thread that calls exec takes the first one's tid, and then the kernel misses its lock. */
static bool has_ended(const struct reader *reader)
{
	return ring_holder(reader->ring) & FUTEX_OWNER_DIED ||
	       (tgkill(reader->image->pid, reader->tid, 0) && errno != EPERM);
}

static bool has_loss(const struct heap *heap, const struct image *image, int size_class)
{
	return heap->losses[(uint32_t)image->pid % LOSS_FLAGS] & 1 << size_class;
}

static void forget_after_loss(void *data, void *images)
{
	const struct heap *heap = data;

	for (struct image *image = ((struct images_of_pid *)images)->latest; image;
	     image = image->earlier)
		for (int i = 0; i < SIZE_CLASSES; i++)
			if (has_loss(heap, image, i))
				history_forget(&image->histories[i], heap->previous_time);
}

static void take_losses(struct heap *heap)
{
	_Atomic uint8_t *losses = heap->preload.log->losses;

	for (int i = 0; i < LOSS_FLAGS; i++)
		heap->losses[i] = losses[i] ? atomic_exchange(&losses[i], 0) : 0;
}

static bool get(struct reader *reader, void *data, size_t words)
{
	if (reader->head - reader->tail < words)
		return false;
	for (size_t i = 0; i < words; i++) {
		uint64_t word = __atomic_load_n(&reader->ring->words[reader->tail++ % RING_WORDS],
						__ATOMIC_RELAXED);

		memcpy((uint64_t *)data + i, &word, sizeof(word));
	}
	return true;
}

static bool get_event(struct reader *reader, int64_t until)
{
	if (!get(reader, &reader->next, WORDS_OF(reader->next)))
		return false;
	if (reader->next.time < until)
		return true;
	reader->tail -= WORDS_OF(reader->next);
	return false;
}

static void take_allocation(struct heap *heap, struct reader *reader, struct block_history *history,
			    bool is_wanted)
{
	const struct heap_event *event = &reader->next;
	uint64_t *stack = reader->base_stacks[event->base_stack % BASE_STACKS];
	struct heap_call call;
	size_t limit;

	if (!get(reader, &call, WORDS_OF(call)))
		return;
	for (int i = 0; i < ARRAY_SIZE(call.changed); i++)
		for (uint64_t bits = call.changed[i]; bits; bits &= bits - 1)
			get(reader, &stack[i * 64 + __builtin_ctzll(bits)], 1);
	limit = event->is_routine	? ROUTINE_BYTES :
		call.size < LARGE_BYTES ? SMALL_BYTES :
					  ANY_BYTES;
	if (is_wanted && event->is_routine && heap->store.bytes > CROWDED_BYTES)
		history_remove_routine(history, event->time);
	if (!is_wanted || call.stack_words > STACK_WORDS ||
	    event->start + call.size <= event->start || heap->store.bytes > limit)
		return;
	history_add(history, event->start, call.size, event->is_routine,
		    &(struct sample){ event->time, reader->image->pid, reader->tid,
				      .has_user_state = true, .bp = call.bp, .sp = call.sp,
				      /* A return address can be the first of the next line. */
				      .ip = call.ip - 1,
				      .stack_size = call.stack_words * sizeof(*stack) },
		    stack);
}

static void take_event(struct heap *heap, struct reader *reader)
{
	const struct heap_event *event = &reader->next;
	int size_class = event->size_class % SIZE_CLASSES;
	struct image *image = reader->image, *parent;
	struct block_history *history = &image->histories[size_class];
	bool is_wanted = !has_loss(heap, image, size_class);

	image->seen = MAX(image->seen, event->time);
	switch (event->kind) {
	case EVENT_ALLOCATION:
		take_allocation(heap, reader, history, is_wanted);
		break;
	case EVENT_FREE:
		history_remove(history, event->start, event->time);
		break;
	case EVENT_INHERITANCE:
		parent = find_image(heap, (pid_t)event->parent_pid, event->fork_time);
		if (parent && is_wanted)
			history_inherit(history, &parent->histories[size_class], event->fork_time,
					event->time);
		break;
	case EVENT_EXIT:
		image->has_exited = true;
		break;
	}
	if (heap->store.bytes > MAX_BYTES)
		history_forget(history, event->time);
	if (heap->store.bytes > PAST_BYTES)
		history_sweep(history, INT64_MAX);
}

static void sift_down(struct reader **waiting, int count, int at)
{
	for (int child; (child = 2 * at + 1) < count; at = child) {
		struct reader *reader = waiting[at];

		if (child + 1 < count && waiting[child + 1]->next.time < waiting[child]->next.time)
			child++;
		if (reader->next.time <= waiting[child]->next.time)
			return;
		waiting[at] = waiting[child];
		waiting[child] = reader;
	}
}

/* One thread can free what another has allocated, so all rings' events go in order of time. */
static void take_events(struct heap *heap, int64_t until)
{
	struct reader **waiting = heap->waiting;
	int count = 0;

	for (int i = 0; i < heap->preload.ring_count; i++) {
		struct reader *reader = heap->readers[i];

		if (!reader)
			continue;
		reader->head = reader->ring->head;
		if (reader->head - reader->tail > RING_WORDS)
			reader->head = reader->tail;
		if (get_event(reader, until))
			waiting[count++] = reader;
	}
	for (int i = count / 2; i >= 0; i--)
		sift_down(waiting, count, i);
	while (count) {
		take_event(heap, waiting[0]);
		if (!get_event(waiting[0], until))
			waiting[0] = waiting[--count];
		sift_down(waiting, count, 0);
	}
}

static void finish_reading(struct heap *heap, int index)
{
	struct reader *reader = heap->readers[index];
	struct image *image = reader->image;

	/* A thread that has ended without an exit may have made way for another program. */
	if (!reader->has_ended || image->has_exited)
		image->seen = MAX(image->seen, heap->update_time);
	if (!reader->has_ended) {
		if (reader->ring->tail != reader->tail)
			reader->ring->tail = reader->tail;
		return;
	}
	/* Its next thread will be the first to touch it. */
	if (madvise(reader->ring, sizeof(*reader->ring), MADV_REMOVE))
		memset(reader->ring, 0, offsetof(struct heap_ring, words));
	heap->preload.log->states[index] = RING_FREE;
	heap->readers[index] = NULL;
	image->readers--;
	free(reader);
}

void heap_update(struct heap *heap)
{
	int64_t until;

	heap->previous_time = heap->update_time;
	heap->update_time = now_ns();
	take_losses(heap);
	find_new_rings(heap);
	for (int i = 0; i < heap->preload.ring_count; i++)
		if (heap->readers[i])
			heap->readers[i]->has_ended = has_ended(heap->readers[i]);

	/* Whatever led to an event before this time is in some ring by now, if only a new one. */
	until = now_ns();
	find_new_rings(heap);
	map_each(&heap->by_pid, forget_after_loss, heap);
	take_events(heap, until);
	for (int i = 0; i < heap->preload.ring_count; i++)
		if (heap->readers[i])
			finish_reading(heap, i);
}

struct heap_block *heap_find(struct heap *heap, pid_t pid, uint64_t address, int64_t time)
{
	const struct image *image = find_image(heap, pid, time);

	if (!image || time > image->seen)
		return NULL;
	return history_find(&image->histories[SMALL_BLOCKS], address, time) ?:
		       history_find(&image->histories[LARGE_BLOCKS], address, time);
}

static void free_first_image(struct image **link)
{
	struct image *image = *link;

	*link = image->earlier;
	for (int i = 0; i < SIZE_CLASSES; i++)
		history_free(&image->histories[i]);
	free(image);
}

static void sweep_images(void *data, void *object)
{
	struct images_of_pid *images = object;
	struct sweep *sweep = data;

	for (struct image **link = &images->latest, *image; (image = *link);) {
		if (!image->readers && image->seen < sweep->time) {
			free_first_image(link);
			continue;
		}
		for (int i = 0; i < SIZE_CLASSES; i++)
			history_sweep(&image->histories[i], sweep->time);
		link = &image->earlier;
	}
	if (!images->latest)
		APPEND(sweep->emptied, sweep->count, sweep->room) = images;
}

void heap_sweep(struct heap *heap, int64_t time)
{
	/* A child that has yet to run will ask what its parent had at the fork. */
	struct sweep sweep = { MIN(time, heap->previous_time) };

	map_each(&heap->by_pid, sweep_images, &sweep);
	for (size_t i = 0; i < sweep.count; i++) {
		struct images_of_pid *images = sweep.emptied[i];

		map_remove(&heap->by_pid, images->pid);
		free(images);
	}
	free(sweep.emptied);
}

static void free_images(void *object)
{
	struct images_of_pid *images = object;

	while (images->latest)
		free_first_image(&images->latest);
	free(images);
}

void heap_end(struct heap *heap)
{
	for (int i = 0; i < heap->preload.ring_count; i++)
		free(heap->readers[i]);
	map_clear(&heap->by_pid, free_images);
	preload_end(&heap->preload);
	free(heap);
}
