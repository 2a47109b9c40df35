// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/alloc.h"
#include "ring.h"

#define PAGE 4096
#define MIN_RING_SIZE (32 << 10)

int open_cpu_event(struct perf_event_attr *attr, int cpu)
{
	attr->size = sizeof(*attr);

	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	return (int)syscall(SYS_perf_event_open, attr, cpu < 0 ? 0 : -1, cpu, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

bool ring_open(struct ring *ring, struct perf_event_attr *attr, int cpu, size_t size)
{
	for (; size >= MIN_RING_SIZE; size /= 2) {
		void *page;

		attr->watermark = 1;
		attr->wakeup_watermark = MIN(attr->wakeup_watermark, size / 2);
		ring->fd = open_cpu_event(attr, cpu);
		if (ring->fd < 0)
			return false;
		page = mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
		if (page != MAP_FAILED) {
			*ring = (struct ring){ ring->fd, page, size };
			return true;
		}
		close(ring->fd);
	}
	errno = ENOMEM;
	return false;
}

bool ring_drain(struct ring *ring, record_visitor *visit, void *data)
{
	const char *buffer = (const char *)ring->page + PAGE;
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->page->data_tail, whole[USHRT_MAX / sizeof(uint64_t) + 1];

	for (uint64_t at = tail; at < head;) {
		size_t offset = at % ring->size, to_end = ring->size - offset;
		const struct perf_event_header *record = (const void *)(buffer + offset);

		at += record->size;
		if (record->size > to_end) {
			memcpy(mempcpy(whole, record, to_end), buffer, record->size - to_end);
			record = (const void *)whole;
		}
		visit(data, record);
	}
	if (head != tail)
		__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) - tail <
	       ring->size - PATH_MAX;
}

void ring_close(struct ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, PAGE + ring->size);
	close(ring->fd);
	ring->page = NULL;
}
