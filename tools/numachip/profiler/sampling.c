// SPDX-License-Identifier: GPL-2.0
#include <asm/perf_regs.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/list.h"
#include "target/cpus.h"
#include "sampling.h"

/* PERF_SAMPLE_DATA_PAGE_SIZE, which Debian 11's headers lack. */
#define SAMPLE_PAGE_SIZE (1U << 22)
#define PAGE 4096
#define LARGEST_RING (4 << 20)
#define SMALLEST_RING (32 << 10)
#define ALL_RINGS (128 << 20)
#define WAKE_AT (128 << 10)

/* Enough to climb out of libc. A clock sample comes more often, and can do with less. */
static const uint32_t stack_sizes[SAMPLE_KINDS] = {
	[SAMPLE_CLOCK] = 1024,
	[SAMPLE_BEFORE_FAULT] = 2048,
};

struct ring {
	int cpu;
	struct perf_event_mmap_page *page;
	uint64_t size, head;
	/* The record that runs over the end of the buffer, in one piece. */
	void *wrapped;
};

struct event_kind {
	uint64_t id;
	enum sample_kind kind;
};

struct pending {
	uint64_t time, order;
	const struct perf_event_header *record;
};

static int open_event(struct perf_event_attr *attr, pid_t thread, int cpu)
{
	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_SOFTWARE;
	return (int)syscall(SYS_perf_event_open, attr, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* An event of our own holds the buffer, so that it outlasts the threads that write to it. */
static int open_ring(struct ring *ring, int cpu, uint64_t size)
{
	/* An ordinary user may lock only so much memory. */
	for (; size >= SMALLEST_RING; size /= 2) {
		struct perf_event_attr attr = {
			.config = PERF_COUNT_SW_DUMMY,
			.disabled = 1,
			.watermark = 1,
			.wakeup_watermark = MIN(WAKE_AT, size / 4),
		};
		int fd = open_event(&attr, 0, cpu);

		if (fd < 0)
			break;
		*ring = (struct ring){ .cpu = cpu, .size = size };
		ring->page = mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (ring->page != MAP_FAILED)
			return fd;
		close(fd);
	}
	fatal(EXIT_FAILURE, "cannot make a buffer for CPU %d's samples: %m; see ulimit -l and -n",
	      cpu);
}

static bool kernel_has_page_sizes(void)
{
	struct perf_event_attr attr = { .config = PERF_COUNT_SW_DUMMY,
					.sample_type = SAMPLE_PAGE_SIZE };
	int fd = open_event(&attr, 0, -1);

	return fd >= 0 && !close(fd);
}

void sampling_open(struct sampling *sampling)
{
	char *online = online_cpus();
	/* This much for each CPU is what anyone may lock. */
	uint64_t size = geteuid() ? 512 << 10 : LARGEST_RING;
	int cpus = list_count(online);
	long cpu, last;

	*sampling = (struct sampling){ .has_page_sizes = kernel_has_page_sizes() };
	while (size > WAKE_AT && size * cpus > ALL_RINGS)
		size /= 2;

	sampling->rings = alloc_array(cpus, sizeof(*sampling->rings));
	sampling->polled = alloc_array(cpus + 1, sizeof(*sampling->polled));
	for (const char *rest = online; next_range(&rest, &cpu, &last) > 0;) {
		for (; cpu <= last; cpu++) {
			int i = sampling->ring_count++;

			sampling->polled[i].fd = open_ring(&sampling->rings[i], (int)cpu, size);
			sampling->polled[i].events = POLLIN;
		}
	}
	free(online);
}

/*
 * A page fault is a first touch if no page was mapped before it, which rules out those of NUMA
 * balancing. Only after it can the kernel say whether it has mapped a huge page.
 */
static struct perf_event_attr describe(const struct sampling *sampling, enum sample_kind kind)
{
	static const uint64_t configs[SAMPLE_KINDS] = {
		[SAMPLE_CLOCK] = PERF_COUNT_SW_CPU_CLOCK,
		[SAMPLE_BEFORE_FAULT] = PERF_COUNT_SW_PAGE_FAULTS,
		[SAMPLE_AFTER_FAULT] = PERF_COUNT_SW_PAGE_FAULTS_MIN,
	};
	struct perf_event_attr attr = {
		.config = configs[kind],
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU,
		.inherit = 1,
		.sample_id_all = 1,
	};

	if (stack_sizes[kind]) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user =
			1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP;
		attr.sample_stack_user = stack_sizes[kind];
	}
	if (kind == SAMPLE_CLOCK) {
		attr.sample_period = SAMPLE_PERIOD_NS;
		attr.mmap = attr.mmap2 = attr.mmap_data = 1;
		attr.comm = attr.comm_exec = attr.task = 1;
	} else if (sampling->has_page_sizes) {
		attr.sample_type |= SAMPLE_PAGE_SIZE;
	}
	return attr;
}

static void follow_on_cpu(struct sampling *sampling, pid_t thread, int ring, enum sample_kind kind)
{
	struct perf_event_attr attr = describe(sampling, kind);
	struct event_kind *entry;
	uint64_t id;
	int fd;

	attr.disabled = attr.enable_on_exec = !thread;
	fd = open_event(&attr, thread, sampling->rings[ring].cpu);
	if (fd < 0 && errno == ESRCH)
		return;
	if (fd < 0 && errno == EMFILE)
		fatal(EXIT_FAILURE,
		      "each thread takes three file descriptors for each CPU, and there are"
		      " too few; raise the limit with ulimit -n");
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id) ||
	    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, sampling->polled[ring].fd))
		fatal(EXIT_FAILURE, "cannot sample the program: %m");

	entry = map_get(&sampling->kinds, id, sizeof(*entry));
	entry->kind = kind;
	sampling->fds[sampling->fd_count++] = fd;
}

void sampling_follow(struct sampling *sampling, pid_t thread)
{
	sampling->fds =
		grow_array(sampling->fds, sampling->fd_count,
			   sampling->fd_count + SAMPLE_KINDS * sampling->ring_count, sizeof(int));
	for (int ring = 0; ring < sampling->ring_count; ring++)
		for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
			follow_on_cpu(sampling, thread, ring, kind);
}

void sampling_wait(struct sampling *sampling, int fd, int64_t deadline_ns)
{
	int64_t left = deadline_ns - now_ns();

	sampling->polled[sampling->ring_count] = (struct pollfd){ fd, POLLIN };
	if (left > 0)
		ppoll(sampling->polled, sampling->ring_count + 1,
		      &(struct timespec){ left / SECOND, left % SECOND }, NULL);
}

static const struct perf_event_header *record_at(struct ring *ring, uint64_t position)
{
	const char *data = (const char *)ring->page + PAGE;
	uint64_t offset = position % ring->size, to_end = ring->size - offset;
	const struct perf_event_header *record = (const void *)(data + offset);

	if (record->size <= to_end)
		return record;
	ring->wrapped = alloc_array(1, record->size);
	memcpy(ring->wrapped, record, to_end);
	memcpy((char *)ring->wrapped + to_end, data, record->size - to_end);
	return ring->wrapped;
}

/* A sample begins with id, thread and time. Other records end with thread, time, CPU and id. */
static uint64_t time_of(const struct perf_event_header *record)
{
	const uint64_t *words = (const void *)record;

	return words[record->type == PERF_RECORD_SAMPLE ? 3 : record->size / sizeof(*words) - 3];
}

static int compare_pending(const void *first, const void *second)
{
	const struct pending *a = first, *b = second;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static const uint64_t *parse_user_state(const uint64_t *word, struct user_state *user)
{
	uint64_t room;

	if (*word++ != PERF_SAMPLE_REGS_ABI_NONE) {
		user->bp = *word++;
		user->sp = *word++;
		user->ip = *word++;
	}
	room = *word++;
	if (room) {
		user->stack = (const char *)word;
		word += room / sizeof(*word);
		user->stack_size = *word++;
	}
	return word;
}

static void deliver(const struct sampling *sampling, const struct perf_event_header *record,
		    const struct sampling_handler *handler)
{
	const uint64_t *word = (const uint64_t *)(record + 1);
	const struct event_kind *event;
	struct sample sample;

	if (record->type != PERF_RECORD_SAMPLE) {
		handler->record(handler->data, record);
		return;
	}
	event = map_find(&sampling->kinds, word[0]);
	if (!event)
		return;

	sample = (struct sample){
		.kind = event->kind,
		.pid = (uint32_t)word[1],
		.tid = word[1] >> 32,
		.address = word[3],
		.cpu = (uint32_t)word[4],
		.is_in_kernel =
			(record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER,
	};
	word += 5;
	if (stack_sizes[sample.kind])
		word = parse_user_state(word, &sample.user);
	if (sample.kind != SAMPLE_CLOCK && sampling->has_page_sizes)
		sample.page_size = *word;
	else if (sample.kind == SAMPLE_AFTER_FAULT)
		sample.page_size = PAGE;
	handler->sample(handler->data, &sample);
}

void sampling_drain(struct sampling *sampling, const struct sampling_handler *handler)
{
	struct ring *rings = sampling->rings, *end = rings + sampling->ring_count;
	struct pending *pending = NULL;
	size_t count = 0, capacity = 0;

	/* All at once, so that no sample is seen without the mapping that came before it. */
	for (struct ring *ring = rings; ring < end; ring++)
		ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);

	for (struct ring *ring = rings; ring < end; ring++) {
		for (uint64_t at = ring->page->data_tail; at < ring->head; count++) {
			const struct perf_event_header *record = record_at(ring, at);

			if (count == capacity) {
				capacity = 2 * count + 64;
				pending = grow_array(pending, count, capacity, sizeof(*pending));
			}
			pending[count] = (struct pending){ time_of(record), count, record };
			at += record->size;
		}
	}
	if (count)
		qsort(pending, count, sizeof(*pending), compare_pending);
	for (size_t i = 0; i < count; i++)
		deliver(sampling, pending[i].record, handler);
	free(pending);

	for (struct ring *ring = rings; ring < end; ring++) {
		free(ring->wrapped);
		ring->wrapped = NULL;
		if (ring->page->data_tail != ring->head)
			__atomic_store_n(&ring->page->data_tail, ring->head, __ATOMIC_RELEASE);
	}
}

void sampling_close(struct sampling *sampling)
{
	for (int i = 0; i < sampling->fd_count; i++)
		close(sampling->fds[i]);
	for (int i = 0; i < sampling->ring_count; i++) {
		munmap(sampling->rings[i].page, PAGE + sampling->rings[i].size);
		close(sampling->polled[i].fd);
	}
	map_clear(&sampling->kinds, free);
	free(sampling->fds);
	free(sampling->rings);
	free(sampling->polled);
}
