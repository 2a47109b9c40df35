// SPDX-License-Identifier: GPL-2.0
/* A CPU's samples of ops: their period, and which of them are worth keeping. */
#include <asm/perf_regs.h>
#include <linux/futex.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "common/list.h"
#include "data/access.h"
#include "target/cpus.h"
#include "target/identity.h"
#include "sampling.h"

/* More busy CPUs than this share the samples that these would take. */
#define FULL_RATE_CPUS 32
#define FIRST_PERIOD 100000
/*
 * While one thread is in the interrupt, the others have its lines to themselves. With a period as
 * short as that takes, sharing would all but vanish. A higher budget lowers this in proportion.
 */
#define MIN_PERIOD 16384
#define MAX_PERIOD 1e10
#define MAX_SHRINKING 16
/* A short program needs its samples sooner, so a CPU has twice the budget for this much busy time.
 */
#define HEAD_START_NS (1500 * MS)
/* A period is off by up to this share, so that it does not keep step with a loop. */
#define JITTER 0.125
/* A program that stops stalling runs many times the ops. This many samples wake the collector. */
#define BATCH 128
#define SAMPLE_BYTES (STACK_SIZE + 200)
/* Enough to climb out of memcpy() or a mutex. */
#define STACK_SIZE 256
/* Hits only show who else uses the data, so one in this many will do. */
#define HITS_KEPT 4
/* Below the stack pointer is the red zone. */
#define FRAME_START 256
#define FRAME_BYTES 4096

enum {
	CX,
	SI,
	DI,
	BP,
	SP,
	IP,
	REGISTERS
};

struct op_record {
	struct perf_event_header header;
	uint64_t ids, time, period, chain_length, chain[];
};

struct event_times {
	uint64_t count, enabled, running;
};

/* The other ranks' recorders need the units of their own CPUs. */
static char *cpus_to_sample(void)
{
	struct identity own = identity_read(getpid());
	bool is_rank = own.rank >= 0;

	identity_free(&own);
	return is_rank ? own_cpus() : present_cpus();
}

void ops_plan(struct sampling_plan *plan, const struct numachip_machine *machine, int rate)
{
	plan->op_event = (struct perf_event_attr){
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.sample_regs_user = 1 << PERF_REG_X86_CX | 1 << PERF_REG_X86_SI |
				    1 << PERF_REG_X86_DI | 1 << PERF_REG_X86_BP |
				    1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP,
		.sample_stack_user = STACK_SIZE,
		.exclude_callchain_kernel = 1,
		.sample_max_stack = 1,
		.wakeup_watermark = BATCH * SAMPLE_BYTES,
	};
	if (!rate || !ibs_describe_event(&plan->op_event))
		return;
	homes_read(&plan->homes, machine);
	if (!plan->homes.ranges->end)
		return;
	plan->op_cpus = cpus_to_sample();
	plan->op_rate = plan->max_op_rate = rate;
}

void ops_share_budget(struct sampling_plan *plan, double busy_cpus)
{
	plan->op_rate = (int)ceil(plan->max_op_rate / fmax(busy_cpus / FULL_RATE_CPUS, 1));
}

static uint64_t next_period(struct sampled_cpu *cpu, double wanted)
{
	struct op_sampler *ops = &cpu->ops;

	wanted = fmax(wanted, (double)MIN_PERIOD * DEFAULT_OP_RATE /
				      MAX(cpu->plan->max_op_rate, DEFAULT_OP_RATE));
	wanted = fmin(wanted, MAX_PERIOD);
	wanted *= 1 + JITTER * (2.0 * rand_r(&ops->seed) / RAND_MAX - 1);
	ops->busy_ns += (int64_t)ops->clock_samples * cpu->plan->period_ns;
	ops->since = now_ns();
	ops->samples = ops->ops = ops->clock_samples = 0;
	return ops->period = (uint64_t)wanted / IBS_PERIOD_STEP * IBS_PERIOD_STEP;
}

bool ops_open(struct sampled_cpu *cpu)
{
	struct perf_event_attr attr = cpu->plan->op_event;

	if (!cpu->plan->op_cpus || !list_has(cpu->plan->op_cpus, cpu->number))
		return false;
	cpu->ops = (struct op_sampler){ .scale = 1, .seed = now_ns() };
	attr.sample_period = next_period(cpu, FIRST_PERIOD);
	return ring_open(&cpu->ops.ring, &attr, cpu->number, cpu->plan->op_ring);
}

/* What the kernel does in futex(2) is the cost of the lock that it was called for. */
static uint64_t futex_address(const uint64_t *registers)
{
	bool is_in_system_call = registers[CX] == registers[IP];
	uint64_t operation = (uint32_t)registers[SI] & ~FUTEX_CLOCK_REALTIME;

	return is_in_system_call && operation - FUTEX_PRIVATE_FLAG <= FUTEX_CMP_REQUEUE_PI &&
			       registers[DI] >= FRAME_BYTES && registers[DI] % sizeof(int) == 0 ?
		       registers[DI] :
		       0;
}

/* A line that comes again may be shared, and then each access tells who uses which bytes. */
static bool is_worth_keeping(struct sampled_cpu *cpu, struct sample *sample, uint64_t sp)
{
	uint64_t line = sample->op.physical_address / LINE_BYTES;
	uint64_t *recent = &cpu->arrivals->recent_lines[line % RECENT_LINES];

	sample->is_hot = *recent == line;
	if (!sample->op.has_missed &&
	    (sample->is_in_kernel ||
	     (!sample->is_hot && sample->op.address + FRAME_START - sp <= FRAME_BYTES)))
		return false;
	*recent = line;
	if (sample->op.has_missed || sample->is_hot)
		return true;
	sample->weight *= HITS_KEPT;
	return rand_r(&cpu->ops.seed) < RAND_MAX / HITS_KEPT;
}

static void on_op(void *data, const struct perf_event_header *record)
{
	const struct op_record *start = (const void *)record;
	const uint64_t *word, *registers;
	struct sampled_cpu *cpu = data;
	struct sample sample;
	struct ibs_op op;

	if (record->type != PERF_RECORD_SAMPLE)
		return;
	cpu->ops.samples++;
	cpu->ops.ops += start->period;
	cpu->ops.silence = 0;
	cpu->arrivals->ops.samples++;
	cpu->arrivals->ops.ops += start->period;
	word = start->chain + start->chain_length;
	if (!ibs_decode(word, &op) || !op.physical_address)
		return;

	sample = (struct sample){
		.is_op = true,
		.is_in_kernel = op.ip > INT64_MAX,
		.weight = (uint64_t)((double)start->period * cpu->ops.scale),
		.op = op,
	};
	/* The registers have the op's address. Only the call chain's fits the stack. */
	if (start->chain_length > 1)
		sample.ip = start->chain[1];
	word += (sizeof(uint32_t) + (uint32_t)*word) / sizeof(*word);
	registers = *word == PERF_SAMPLE_REGS_ABI_NONE ? NULL : word + 1;
	if (!is_worth_keeping(cpu, &sample, registers ? registers[SP] : 0))
		return;
	if (sample.is_in_kernel && registers)
		sample.address = futex_address(registers);
	sample.home = home_of(&cpu->plan->homes, op.physical_address);
	if (sample.home != NO_HOME)
		keep_sample(cpu->arrivals, record, word, REGISTERS, sample);
}

/* The period that would have met the budget, if the CPU has been busy for that long. */
static double fitting_period(const struct sampled_cpu *cpu, int64_t busy_ns)
{
	return ((double)cpu->ops.ops + (double)cpu->ops.period / 2) * SECOND /
	       ((double)MAX(busy_ns, 1) * cpu->plan->op_rate *
		(cpu->ops.busy_ns < HEAD_START_NS ? 2 : 1));
}

static void set_period(struct sampled_cpu *cpu, double wanted)
{
	uint64_t period = next_period(cpu, wanted);

	ioctl(cpu->ops.ring.fd, PERF_EVENT_IOC_PERIOD, &period);
}

/* Linux lets the events that want one unit take turns. */
void ops_check_for_rivals(struct sampled_cpu *cpu)
{
	struct op_sampler *ops = &cpu->ops;
	struct event_times times;

	if (!ops->ring.page || read(ops->ring.fd, &times, sizeof(times)) <= 0)
		return;
	cpu->arrivals->ops.is_held |= times.running < times.enabled;
	if (times.running > ops->running)
		ops->scale = (double)(times.enabled - ops->enabled) /
			     (double)(times.running - ops->running);

	ops->enabled = times.enabled;
	ops->running = times.running;
}

void ops_drain(struct sampled_cpu *cpu)
{
	struct op_sampler *ops = &cpu->ops;
	int64_t busy_ns;
	double wanted;

	if (!ops->ring.page)
		return;
	ring_drain(&ops->ring, on_op, cpu);
	/* An idle CPU keeps its period, which would otherwise shrink until it had nothing but
	 * samples. */
	if (ops->clock_samples < CLOCK_SAMPLES_A_WAKE_UP && ops->samples < BATCH / 2)
		return;
	busy_ns = MIN(now_ns() - ops->since,
		      (int64_t)(ops->clock_samples + 1) * cpu->plan->period_ns);
	wanted = fmax(fitting_period(cpu, busy_ns), (double)ops->period / MAX_SHRINKING);
	if (ops->clock_samples >= CLOCK_SAMPLES_A_WAKE_UP || wanted > 2 * (double)ops->period)
		set_period(cpu, wanted);
}
