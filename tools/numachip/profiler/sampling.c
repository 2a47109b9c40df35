// SPDX-License-Identifier: GPL-2.0
#include <asm/perf_regs.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/alloc.h"
#include "sampling.h"

/* PERF_SAMPLE_DATA_PAGE_SIZE and the attribute build_id, which Debian 11's headers lack. */
#define SAMPLE_PAGE_SIZE (1U << 22)
#define BUILD_ID_FLAG (1ULL << 34)

/* No multiple of a timer tick, so that samples do not keep step with a program's own rhythm. */
#define MIN_PERIOD_NS 5030000
/* More CPUs than this share the samples that these would take. */
#define FULL_RATE_CPUS 512
#define FAULT_BUDGET 128
/* A CPU can save up this many budgets, so that all faults of a short burst are sampled. */
#define SAVED_BUDGETS 4
/* Once its credit is spent, a CPU's period doubles this often for each further budget. */
#define DOUBLINGS_PER_BUDGET 4
/*
 * While the period is over 1, other processes can take all samples for a while. So for this many
 * renewals after that, a sample is said to have at least that period.
 */
#define SPARSE_RENEWALS 5
#define MIN_SPARSE_PERIOD 8
/* Enough to climb out of libc. */
#define FAULT_STACK_SIZE 2048
#define STACK_REGISTERS 3
/* After this many of the clock's samples, even the slowest program has given one of an op. */
#define MAX_SILENCE (3 * CLOCK_SAMPLES_A_WAKE_UP)
#define KIB 1024

static void ask_for_build_ids(struct perf_event_attr *attr)
{
	*(&attr->read_format + 1) |= BUILD_ID_FLAG;
}

static bool is_supported(struct perf_event_attr *attr)
{
	int fd = open_cpu_event(attr, -1);

	return fd >= 0 && !close(fd);
}

void sampling_plan(struct sampling_plan *plan, int cpus)
{
	struct perf_event_attr sizes = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .sample_type = SAMPLE_PAGE_SIZE },
			       ids = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };
	int slowdown = howmany(MAX(cpus, 1), FULL_RATE_CPUS);

	/* Anyone may lock 516 KiB for each CPU, which these buffers fit into. */
	*plan = (struct sampling_plan){ .own_pid = getpid(),
					.stack_size = 8 * KIB,
					.clock_ring = 256 * KIB,
					.fault_ring = 128 * KIB,
					.task_ring = 64 * KIB,
					.op_ring = 32 * KIB };
	if (!geteuid()) {
		plan->stack_size *= 2;
		plan->clock_ring *= slowdown > 2 ? 1 : 4;
		plan->fault_ring *= slowdown > 2 ? 1 : 4;
		plan->op_ring *= slowdown > 2 ? 1 : 4;
	}
	plan->period_ns = (int64_t)slowdown * MIN_PERIOD_NS;
	plan->fault_budget = MAX(FAULT_BUDGET / slowdown, DOUBLINGS_PER_BUDGET);
	ask_for_build_ids(&ids);
	plan->has_page_sizes = is_supported(&sizes);
	plan->has_build_ids = is_supported(&ids);
}

static struct perf_event_attr with_stacks(uint64_t config, uint64_t period, size_t stack_size)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = config,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_regs_user =
			1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP,
		.sample_stack_user = stack_size,
		.exclude_idle = 1,
		.wakeup_watermark = UINT32_MAX,
	};
}

/*
 * Only after a fault can the kernel say whether it has mapped a huge page. Only before it can it
 * say that a page was there already, as with NUMA balancing or a copy on write. A kernel that says
 * neither also calls writes to shared memory major faults, so there all faults are taken.
 */
static bool open_faults(struct sampled_cpu *cpu)
{
	const struct sampling_plan *plan = cpu->plan;
	struct perf_event_attr after = with_stacks(
		plan->has_page_sizes ? PERF_COUNT_SW_PAGE_FAULTS_MIN : PERF_COUNT_SW_PAGE_FAULTS, 1,
		FAULT_STACK_SIZE);
	struct perf_event_attr before = { .type = PERF_TYPE_SOFTWARE,
					  .config = PERF_COUNT_SW_PAGE_FAULTS,
					  .sample_period = 1,
					  .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_ADDR |
							 SAMPLE_PAGE_SIZE };

	after.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_READ;
	after.sample_type |= plan->has_page_sizes ? SAMPLE_PAGE_SIZE : 0;
	after.wakeup_watermark = plan->fault_budget * FAULT_STACK_SIZE / 2;
	cpu->fault_period = 1;
	cpu->fault_credit = SAVED_BUDGETS * plan->fault_budget;
	if (!ring_open(&cpu->faults, &after, cpu->number, plan->fault_ring))
		return false;
	if (!plan->has_page_sizes)
		return true;
	cpu->before_fault_fd = open_cpu_event(&before, cpu->number);
	return cpu->before_fault_fd >= 0 &&
	       !ioctl(cpu->before_fault_fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->faults.fd);
}

static bool wakes(int epoll, const struct ring *ring, struct sampled_cpu *cpu)
{
	return !epoll_ctl(epoll, EPOLL_CTL_ADD, ring->fd,
			  &(struct epoll_event){ EPOLLIN, { cpu } });
}

/* Each has a buffer of its own, so that a flood of one kind cannot push out the others. */
bool sampling_open(struct sampled_cpu *cpu, int epoll)
{
	const struct sampling_plan *plan = cpu->plan;
	struct perf_event_attr clock =
		with_stacks(PERF_COUNT_SW_CPU_CLOCK, plan->period_ns, plan->stack_size);
	struct perf_event_attr tasks = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = !!plan->op_cpus,
		.wakeup_watermark = UINT32_MAX,
	};
	int error;

	if (plan->op_cpus)
		clock.wakeup_watermark = CLOCK_SAMPLES_A_WAKE_UP * plan->stack_size;
	if (plan->has_build_ids)
		ask_for_build_ids(&tasks);
	*cpu = (struct sampled_cpu){ cpu->number, plan, cpu->arrivals, .before_fault_fd = -1 };
	if (ring_open(&cpu->tasks, &tasks, cpu->number, plan->task_ring) &&
	    ring_open(&cpu->clock, &clock, cpu->number, plan->clock_ring) && open_faults(cpu) &&
	    wakes(epoll, &cpu->tasks, cpu) && wakes(epoll, &cpu->clock, cpu) &&
	    wakes(epoll, &cpu->faults, cpu) &&
	    (!ops_open(cpu) || wakes(epoll, &cpu->ops.ring, cpu)))
		return true;

	error = errno;
	sampling_close(cpu);
	errno = error;
	return false;
}

static void on_clock(void *data, const struct perf_event_header *record)
{
	struct sampled_cpu *cpu = data;
	const uint64_t *word = (const uint64_t *)(record + 1);
	int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (record->type == PERF_RECORD_LOST)
		cpu->arrivals->dropped_samples += word[1];
	if (record->type != PERF_RECORD_SAMPLE)
		return;
	keep_sample(cpu->arrivals, record, word + 2, STACK_REGISTERS,
		    (struct sample){ .is_in_kernel = mode != PERF_RECORD_MISC_USER });
	cpu->busy_samples++;
	cpu->ops.clock_samples++;
	cpu->arrivals->ops.clock_samples++;
	cpu->arrivals->ops.unsampled += ++cpu->ops.silence > MAX_SILENCE;
}

/* A sample's weight is what the event has counted since the last, so dropped ones are no loss. */
static void on_fault(void *data, const struct perf_event_header *record)
{
	struct sampled_cpu *cpu = data;
	const uint64_t *word = (const uint64_t *)(record + 1);
	size_t words = record->size / sizeof(*word) - 1;
	struct sample sample = { .is_fault = true };

	if (record->type != PERF_RECORD_SAMPLE)
		return;
	/* With a period over 1, this need not be of the same fault as the sample that follows. */
	if (words == 3) {
		cpu->refaulting_thread = word[2] ? word[0] : 0;
		return;
	}
	sample.address = word[2];
	sample.weight = word[3] - cpu->fault_count;
	sample.period = cpu->sparse_renewals ? MAX(cpu->fault_period, MIN_SPARSE_PERIOD) : 1;
	sample.page_size = cpu->plan->has_page_sizes ? word[words - 1] : 0;
	cpu->fault_count = word[3];
	/* Reading symbols takes many faults, which must not cost the program its samples. */
	cpu->fault_credit -= (pid_t)word[0] != cpu->plan->own_pid;
	if (word[0] != cpu->refaulting_thread)
		keep_sample(cpu->arrivals, record, word + 4, STACK_REGISTERS, sample);
}

/* Threads come and go without changing what their process has mapped. */
static void on_task(void *data, const struct perf_event_header *record)
{
	struct sampled_cpu *cpu = data;
	const uint32_t *ids = (const uint32_t *)(record + 1);
	bool is_task = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;

	if (record->type == PERF_RECORD_LOST)
		cpu->arrivals->has_dropped_records = true;
	else if (!is_task || ids[0] == ids[2])
		memcpy(queue_add(&cpu->arrivals->records, record->size), record, record->size);
}

/* The kernel then samples the very next fault. */
static void set_fault_period(struct sampled_cpu *cpu, uint64_t period)
{
	cpu->fault_period = period;
	cpu->sparse_renewals = SPARSE_RENEWALS;
	if (cpu->before_fault_fd >= 0)
		ioctl(cpu->before_fault_fd, PERF_EVENT_IOC_PERIOD, &period);
	ioctl(cpu->faults.fd, PERF_EVENT_IOC_PERIOD, &period);
}

void sampling_drain(struct sampled_cpu *cpu)
{
	if (!cpu->tasks.page)
		return;
	if (!ring_drain(&cpu->tasks, on_task, cpu))
		cpu->arrivals->has_dropped_records = true;
	ring_drain(&cpu->clock, on_clock, cpu);
	ops_drain(cpu);
	ring_drain(&cpu->faults, on_fault, cpu);
	if (cpu->fault_credit <= 0) {
		set_fault_period(cpu, 2 * cpu->fault_period);
		cpu->fault_credit = cpu->plan->fault_budget / DOUBLINGS_PER_BUDGET;
	}
}

void sampling_renew_budget(struct sampled_cpu *cpu)
{
	uint64_t faults = cpu->fault_count - cpu->renewed_count, period;
	int budget = cpu->plan->fault_budget;

	cpu->renewed_count = cpu->fault_count;
	cpu->sparse_renewals -= cpu->sparse_renewals && cpu->fault_period == 1;
	cpu->fault_credit = MIN(cpu->fault_credit + budget, SAVED_BUDGETS * budget);
	/* A sample's reach allows for the period after it to be twice its own. */
	period = MIN(MAX(faults / MAX(cpu->fault_credit, 1), 1), 2 * cpu->fault_period);
	if (cpu->tasks.page && period != cpu->fault_period)
		set_fault_period(cpu, period);
}

bool sampling_catch_slow_faults(struct sampled_cpu *cpu)
{
	if (!cpu->tasks.page || cpu->fault_period == 1)
		return false;
	sampling_drain(cpu);
	if (cpu->fault_count == cpu->caught_count && !cpu->is_catching)
		set_fault_period(cpu, cpu->fault_period);
	cpu->is_catching = cpu->fault_count == cpu->caught_count;
	cpu->caught_count = cpu->fault_count;
	return true;
}

bool sampling_has_stopped(struct sampled_cpu *cpu)
{
	uint64_t before = cpu->clock_count;

	return !cpu->clock.page || read(cpu->clock.fd, &cpu->clock_count, sizeof(before)) <= 0 ||
	       cpu->clock_count == before;
}

void sampling_close(struct sampled_cpu *cpu)
{
	if (cpu->faults.page && cpu->before_fault_fd >= 0)
		close(cpu->before_fault_fd);
	ring_close(&cpu->ops.ring);
	ring_close(&cpu->faults);
	ring_close(&cpu->clock);
	ring_close(&cpu->tasks);
}
