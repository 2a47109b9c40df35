/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's events: a clock, page faults, ops, and the records of processes and their mappings. */
#ifndef PROFILER_SAMPLING_H
#define PROFILER_SAMPLING_H

#include <stdint.h>
#include <sys/types.h>

#include "homes.h"
#include "ibs.h"
#include "ring.h"

#define RECENT_LINES 256
/* A program that begins to stall gives next to no samples of ops, so the clock has to tell. */
#define CLOCK_SAMPLES_A_WAKE_UP 4

/* What is the same on every CPU. */
struct sampling_plan {
	pid_t own_pid;
	int64_t period_ns;
	/* How many samples of page faults a CPU is given at each renewal. */
	int fault_budget;
	size_t stack_size, clock_ring, fault_ring, task_ring;
	/* Linux tells the size of a fault's page from 5.11 on, and a file's build id from 5.12. */
	bool has_page_sizes, has_build_ids;

	/* The CPUs whose ops are sampled, or NULL; and how often a second one is at most. */
	char *op_cpus;
	int max_op_rate;
	/* It is lower while many CPUs are busy. */
	_Atomic int op_rate;
	struct perf_event_attr op_event;
	size_t op_ring;
	struct homes homes;
};

struct sample {
	int64_t time;
	int32_t pid, tid;
	bool is_fault, is_op, is_in_kernel, has_user_state;
	/* For a fault: its address, its page's size or 0, the faults that it stands for, and the
	 * period. */
	uint64_t address, page_size, weight, period;
	/* For a load or a store, whose weight is in ops. @address is then a futex's, or 0. */
	struct ibs_op op;
	int home;
	/* Its line was sampled a moment ago too. */
	bool is_hot;
	/* The thread's registers in user space, and the top of its stack. */
	uint64_t bp, sp, ip, stack_size;
	char stack[];
};

/* Bytes that grow at the end. It starts as zeros, and keeps its memory when it is emptied. */
struct queue {
	char *bytes;
	size_t size, capacity;
};

struct op_totals {
	uint64_t samples, ops;
	/* The clock's samples: all, and those of CPUs that sample no ops. */
	uint64_t clock_samples, unsampled;
	/* Another event has had a CPU's IBS unit. */
	bool is_held;
};

/* Where the CPUs of one chip put what they have. */
struct arrivals {
	/* Of struct sample, and of the kernel's other records. */
	struct queue samples, records;
	size_t max_sample_bytes;
	uint64_t dropped_samples;
	bool has_dropped_records;
	struct op_totals ops;
	/* Lines that sampled ops have used, by their number. */
	uint64_t recent_lines[RECENT_LINES];
};

struct op_sampler {
	struct ring ring;
	uint64_t period;
	int64_t busy_ns;
	/* Since the period was chosen: the time then, and the samples of both kinds. */
	int64_t since;
	uint64_t samples, ops, clock_samples;
	/* The event's times when they were last read, and the ratio of what they had gained. */
	uint64_t enabled, running;
	double scale;
	unsigned int seed;
	/* The clock's samples since the latest of an op. */
	uint64_t silence;
};

struct sampled_cpu {
	int number;
	const struct sampling_plan *plan;
	struct arrivals *arrivals;
	struct ring clock, faults, tasks;
	struct op_sampler ops;
	int before_fault_fd;
	/* The clock event's count when it was last checked. */
	uint64_t clock_count;
	/* Its samples since the collector last chose where to run. */
	uint64_t busy_samples;

	/* The count of faults at the latest sample, and when the budget was last renewed. */
	uint64_t fault_count, renewed_count;
	uint64_t fault_period;
	/* How many samples it may take before that period grows. */
	int fault_credit;
	/* It counts down once that period is 1 again. */
	int sparse_renewals;
	/* The ids of the thread whose latest sampled fault was on a page that was there, or 0. */
	uint64_t refaulting_thread;
	/* The count at the last sampling_catch_slow_faults(), and whether that asked for a sample.
	 */
	uint64_t caught_count;
	bool is_catching;
};

static inline size_t sample_size(const struct sample *sample)
{
	return sizeof(*sample) + sample->stack_size;
}

static inline int64_t record_time(const struct perf_event_header *record)
{
	return ((const int64_t *)((const char *)record + record->size))[-1];
}

/* arrivals.c. Returns room for @size more bytes. */
void *queue_add(struct queue *queue, size_t size);
/* @word is at the registers, of which the last three are those in struct sample. */
void keep_sample(struct arrivals *arrivals, const struct perf_event_header *record,
		 const uint64_t *word, int registers, struct sample sample);
/* sampling.c. For that many CPUs. */
void sampling_plan(struct sampling_plan *plan, int cpus);
/* The events wake @epoll with @cpu as the data. Returns false, with errno set. */
bool sampling_open(struct sampled_cpu *cpu, int epoll);
void sampling_drain(struct sampled_cpu *cpu);
/* Choose the period for page faults from their number since the last call. */
void sampling_renew_budget(struct sampled_cpu *cpu);
/*
 * A period that suits a burst of small pages would miss the few huge ones after it. So if no fault
 * has been sampled since the last call, the next one is. Returns false if all are anyway.
 */
bool sampling_catch_slow_faults(struct sampled_cpu *cpu);
/* The kernel ends a CPU's events for good when it goes offline. */
bool sampling_has_stopped(struct sampled_cpu *cpu);
void sampling_close(struct sampled_cpu *cpu);

/* op_sampling.c. With a @rate of 0, or without IBS, no ops are sampled. */
void ops_plan(struct sampling_plan *plan, const struct numachip_machine *machine, int rate);
/* Share the machine's budget among the CPUs that are busy. */
void ops_share_budget(struct sampling_plan *plan, double busy_cpus);
/* A CPU whose event cannot be opened counts as one that gives no samples. */
bool ops_open(struct sampled_cpu *cpu);
/* This also chooses the next period, by the clock's samples so far. */
void ops_drain(struct sampled_cpu *cpu);
void ops_check_for_rivals(struct sampled_cpu *cpu);

#endif
