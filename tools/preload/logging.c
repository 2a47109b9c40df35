// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "logging.h"
#include "threads.h"
#include "tracked.h"

#define PAGE 4096
#define CLAIM_GAP_NS (100 * MS)
/* Under a limit on address space, the log may take one part in this many. */
#define ADDRESS_SPACE_PARTS 32

/* How many quarters of a ring may be full. What would be missed most has room the longest. */
enum room {
	FOR_ROUTINE = 1,
	FOR_NOTABLE,
	FOR_SMALL_FREE,
	FOR_ANY
};

struct writer {
	struct thread *thread;
	struct heap_ring *ring;
	uint64_t head;
	int saved_errno;
};

static struct heap_log *heap_log;
/* A fork wipes this, so a child that has bypassed our handlers logs nothing. */
static struct identity {
	pid_t pid;
	int64_t birth;
} * self;

static struct {
	atomic_int under_way;
	pid_t parent_pid;
	int64_t time;
	/* A bit for each class in which the log may not tell what a child has inherited. */
	atomic_int unsure_classes;
} forks;

static void begin_process(void)
{
	if (own_namespaces() == heap_log->namespaces)
		*self = (struct identity){ getpid(), now_ns() };
}

static struct heap_log *attach(const char *address)
{
	char *rest;
	int id = (int)strtol(address, &rest, 10);
	struct shmid_ds segment;
	struct heap_log *log;
	struct rlimit limit;

	if (*rest != ',' || shmctl(id, IPC_STAT, &segment) || getrlimit(RLIMIT_AS, &limit) ||
	    segment.shm_segsz > limit.rlim_cur / ADDRESS_SPACE_PARTS)
		return NULL;
	log = shmat(id, NULL, 0);
	if ((intptr_t)log == -1)
		return NULL;
	/* Once the recorder has gone, the id can be another segment's. */
	if (log->version != HEAP_LOG_VERSION || log->token != strtoull(rest + 1, NULL, 10)) {
		shmdt(log);
		return NULL;
	}
	madvise(log, segment.shm_segsz, MADV_DONTDUMP);
	madvise(log, segment.shm_segsz, MADV_NOHUGEPAGE);
	return log;
}

/* Other libraries' constructors can allocate before ours has run. */
static void start(void)
{
	static atomic_bool has_tried;
	struct identity *identity;
	const char *address;
	int saved_errno;

	if (has_tried || !environ || atomic_exchange(&has_tried, true))
		return;
	saved_errno = errno;
	address = secure_getenv(HEAP_LOG_VARIABLE);
	if (address && (heap_log = attach(address)) && tracking_start() && threads_start() &&
	    (identity = map_sparse(PAGE)) && !madvise(identity, PAGE, MADV_WIPEONFORK)) {
		self = identity;
		begin_process();
	}
	errno = saved_errno;
}

static bool is_active(void)
{
	return self && self->pid;
}

/* Unlike gettid(), this needs no system call, and a child of vfork() counts as its parent. */
static pid_t own_tid(void)
{
	clockid_t clock = 0;

	pthread_getcpuclockid(pthread_self(), &clock);
	return ~(clock >> 3);
}

static struct heap_ring *claim_ring(pid_t tid)
{
	for (size_t i = 0; i < MIN(heap_log->ring_count, MAX_RINGS); i++) {
		struct heap_ring *ring = &heap_log->rings[i];
		pthread_mutexattr_t kind;

		if (heap_log->states[i] != RING_FREE ||
		    !atomic_compare_exchange_strong(&heap_log->states[i], &(uint8_t){ RING_FREE },
						    RING_CLAIMED))
			continue;
		pthread_mutexattr_init(&kind);
		pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
		pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
		if (pthread_mutex_init(&ring->life, &kind) || pthread_mutex_trylock(&ring->life))
			return NULL;
		ring->pid = self->pid;
		ring->tid = tid;
		ring->birth = self->birth;
		heap_log->states[i] = RING_READY;
		return ring;
	}
	return NULL;
}

static struct heap_ring *own_ring(struct thread *thread)
{
	pid_t tid = own_tid();

	if (thread->tid != tid ||
	    (thread->ring ? ring_holder(thread->ring) != tid : now_ns() > thread->next_claim)) {
		thread->tid = tid;
		thread->ring = claim_ring(tid);
		thread->next_claim = now_ns() + CLAIM_GAP_NS;
	}
	return thread->ring;
}

static void end_writing(const struct writer *writer)
{
	if (writer->ring)
		atomic_store_explicit(&writer->ring->head, writer->head, memory_order_release);
	errno = writer->saved_errno;
	atomic_store_explicit(&writer->thread->is_logging, false, memory_order_release);
}

static bool begin_writing(struct writer *writer, struct thread *thread, enum room room)
{
	if (!thread || atomic_exchange(&thread->is_logging, true))
		return false;
	*writer = (struct writer){ thread, .saved_errno = errno };
	writer->ring = own_ring(thread);
	if (writer->ring) {
		writer->head = writer->ring->head;
		if (writer->head - writer->ring->tail <
		    room * RING_WORDS / FOR_ANY - WORDS_OF(struct heap_event))
			return true;
	}
	end_writing(writer);
	return false;
}

static void put(struct writer *writer, const void *data, size_t words)
{
	for (size_t i = 0; i < words; i++)
		__builtin_memcpy(&writer->ring->words[writer->head++ % RING_WORDS],
				 (const uint64_t *)data + i, sizeof(uint64_t));
}

static bool log_event(struct heap_event event, enum room room)
{
	struct writer writer;

	if (!begin_writing(&writer, own_thread(), room))
		return false;
	event.time = now_ns();
	put(&writer, &event, WORDS_OF(event));
	end_writing(&writer);
	return true;
}

/* A coroutine's stack can end anywhere. The kernel reads a signal mask before it rejects -1. */
static size_t readable_words(const uint64_t *stack)
{
	size_t in_page = (PAGE - (uintptr_t)(stack - 1) % PAGE) / sizeof(*stack) - 1;

	if (in_page >= STACK_WORDS ||
	    (syscall(SYS_rt_sigprocmask, -1, stack + in_page, NULL, sizeof(*stack)) &&
	     errno == EINVAL))
		return STACK_WORDS;
	return in_page;
}

static void put_call(struct writer *writer, size_t size, const uint64_t *frame, uint64_t *base)
{
	const uint64_t *stack = frame + 2;
	size_t words = readable_words(stack);
	struct heap_call call = { size, frame[0], (uintptr_t)stack, frame[1], words };
	struct writer before_words = *writer;

	writer->head += WORDS_OF(call);
	for (size_t i = 0; i < words; i++) {
		if (__builtin_expect(base[i] == stack[i], true))
			continue;
		base[i] = stack[i];
		call.changed[i / 64] |= 1ULL << i % 64;
		put(writer, &base[i], 1);
	}
	put(&before_words, &call, WORDS_OF(call));
}

void log_allocation(const void *block, size_t size, uint32_t site, const uint64_t *frame)
{
	struct heap_event event;
	struct thread *thread;
	struct writer writer;
	enum verdict verdict;

	start();
	if (!block || !size || !is_active() || !(thread = own_thread()) ||
	    (size < LARGE_BYTES && take_skip(thread, site)))
		return;
	event = (struct heap_event){ now_ns(), EVENT_ALLOCATION, size >= LARGE_BYTES,
				     .base_stack = hash_bits((uintptr_t)frame + frame[1], 16) %
						   BASE_STACKS,
				     .start = (uintptr_t)block };
	verdict = spend_budget(thread, site, size, event.time);
	if (verdict == OVER_BUDGET)
		return;
	event.is_routine = verdict == ROUTINE;
	if (!begin_writing(&writer, thread, event.is_routine ? FOR_ROUTINE : FOR_NOTABLE)) {
		thread->skips[site] = event.is_routine ? UINT8_MAX : 0;
		return;
	}
	if (track(block, event.size_class)) {
		put(&writer, &event, WORDS_OF(event));
		put_call(&writer, size, frame, writer.ring->base_stacks[event.base_stack]);
	}
	end_writing(&writer);
}

void log_free(const void *block)
{
	enum size_class size_class;
	bool is_logged;

	if (!untrack(block, &size_class) || !is_active())
		return;
	is_logged = log_event((struct heap_event){ .kind = EVENT_FREE,
						   .size_class = size_class,
						   .start = (uintptr_t)block },
			      size_class == LARGE_BLOCKS ? FOR_ANY : FOR_SMALL_FREE);
	if (!is_logged)
		heap_log->losses[self->pid % LOSS_FLAGS] |= 1 << size_class;
	if (!is_logged || forks.under_way)
		forks.unsure_classes |= 1 << size_class;
}

/* The directory has a link for each thread, beside its own two. */
static bool is_only_thread(void)
{
	struct stat tasks;

	return !stat("/proc/self/task", &tasks) && tasks.st_nlink == 3;
}

void log_leave(void)
{
	struct thread *thread;

	start();
	if (!is_active() || !is_only_thread())
		return;
	heap_log->losses[self->pid % LOSS_FLAGS] |= (1 << SIZE_CLASSES) - 1;
	self->pid = 0;
	thread = own_thread();
	if (thread && thread->ring && ring_holder(thread->ring) == own_tid())
		pthread_mutex_unlock(&thread->ring->life);
	threads_stop();
	tracking_stop();
	shmdt(heap_log);
}

static void before_fork(void)
{
	forks.under_way++;
	forks.parent_pid = self->pid;
	forks.time = now_ns();
}

static void after_fork_in_parent(void)
{
	forks.under_way--;
}

static void after_fork_in_child(void)
{
	int saved_errno = errno;

	forks.under_way = 0;
	if (forks.parent_pid)
		begin_process();
	for (int i = 0; i < SIZE_CLASSES && is_active(); i++)
		if (!(forks.unsure_classes & 1 << i))
			log_event((struct heap_event){ .kind = EVENT_INHERITANCE,
						       .size_class = i,
						       .parent_pid = forks.parent_pid,
						       .fork_time = forks.time },
				  FOR_ANY);
	errno = saved_errno;
}

__attribute__((constructor)) static void at_start(void)
{
	start();
	if (is_active())
		pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

__attribute__((destructor)) static void at_exit(void)
{
	if (is_active())
		log_event((struct heap_event){ .kind = EVENT_EXIT }, FOR_ANY);
}
