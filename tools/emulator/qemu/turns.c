// SPDX-License-Identifier: GPL-2.0
/*
 * In virtual time one thread of the host runs all CPUs. Left to itself, QEMU gives each
 * milliseconds on end, in which no line can bounce, so they go in rounds here instead. While
 * programs are followed, each busy CPU runs or stalls for the same short time in a round, and the
 * clock moves on by that time once, as if they had run side by side. Otherwise the clock is the sum
 * of all their instructions. Time is counted in instructions here.
 */
#include "qemu/osdep.h"

#include "accel/tcg/tcg-accel-ops.h"
#include "accel/tcg/tcg-accel-ops-icount.h"
#include "cpu.h"
#include "qemu/main-loop.h"
#include "system/cpu-timers.h"
#include "system/cpus.h"

#include "control.h"
#include "turns.h"

#define DEFAULT_TURN 400
/* The turn of CPUs that have nothing to do with each other. One that is woken waits that long. */
#define LONG_TURN 8000
/* Turns grow to this fraction of the time since any CPU last stalled or spun. */
#define QUIET_TURNS 16
/* What a round takes at least if all in it spin. They can only be waiting for the clock. */
#define SPINNING_ROUND 500

static struct {
	uint64_t instructions;
	/* The stalls that it has yet to sit out. */
	int64_t owed;
} cpus[EMU_MAX_CPUS];

static bool are_side_by_side, are_always_side_by_side;
/* How many CPUs share the clock, and what of their time is left over from dividing it. */
static int64_t sharers = 1, left_over;
static int64_t short_turn, round_start_ns, turn, quiet_time;
static int file_requests;
static bool is_round_over;

void turns_set_length(uint32_t instructions)
{
	short_turn = instructions ? instructions : DEFAULT_TURN;
	are_side_by_side = are_always_side_by_side = instructions;
}

void turns_run_side_by_side(bool on)
{
	are_side_by_side = on || are_always_side_by_side;
	for (int i = 0; i < EMU_MAX_CPUS; i++)
		cpus[i].owed = 0;
}

void turns_stall(CPUState *cpu, uint64_t ns)
{
	int64_t *owed = &cpus[cpu->cpu_index].owed;

	quiet_time = 0;
	*owed += (int64_t)ns / icount_to_ns(1);
	/* They use up its turn as instructions would, but it sits them out at the end. */
	if (*owed >= cpu->neg.icount_decr.u16.low)
		cpu_exit(cpu);
}

uint64_t turns_now_ns(void)
{
	int64_t done = turn - current_cpu->neg.icount_decr.u16.low;

	return round_start_ns + icount_to_ns(done + cpus[current_cpu->cpu_index].owed);
}

uint64_t turns_instructions(unsigned int cpu)
{
	/* This brings the running CPU's count up to date. */
	if (icount_enabled())
		icount_get_raw();
	return cpus[cpu].instructions;
}

int64_t turns_account(CPUState *cpu, int64_t instructions)
{
	int64_t sum = left_over + instructions;

	cpus[cpu->cpu_index].instructions += instructions;
	left_over = sum % sharers;
	return sum / sharers;
}

void turns_count_file_request(int change)
{
	if (!icount_enabled())
		return;

	file_requests += change;
	if (change > 0 && current_cpu) {
		is_round_over = true;
		cpu_exit(current_cpu);
	}
	if (!file_requests)
		qemu_cond_broadcast(first_cpu->halt_cond);
}

bool turns_wait_for_file(void)
{
	return file_requests;
}

/* Let some of @cpu's time go by with no instruction run. */
static void pass_time(CPUState *cpu, int64_t time)
{
	cpu->icount_budget = time;
	icount_update(cpu);
	cpus[cpu->cpu_index].instructions -= time;
}

/* Returns whether it ended its turn with "pause". */
static bool run(CPUState *cpu)
{
	int reason;

	/* Whoever has asked it to leave its code gets their way at the end of the round. */
	qatomic_set_mb(&cpu->exit_request, false);
	if (is_round_over || !cpu_work_list_empty(cpu) || !cpu_can_run(cpu))
		return false;

	current_cpu = cpu;
	cpu->icount_budget = cpu->neg.icount_decr.u16.low = turn;
	reason = tcg_cpu_exec(cpu);
	icount_update(cpu);
	cpu->icount_budget = cpu->neg.icount_decr.u16.low = 0;
	return reason == EXCP_YIELD;
}

/* Returns the same. */
static bool take_turn(CPUState *cpu)
{
	int64_t *owed = &cpus[cpu->cpu_index].owed;
	uint64_t before = cpus[cpu->cpu_index].instructions;
	bool spins = *owed < turn && run(cpu);
	int64_t rest = turn - (int64_t)(cpus[cpu->cpu_index].instructions - before);

	/* One that stalls, halts or spins has its share of the round all the same. */
	if (sharers > 1 && rest > 0) {
		*owed -= MIN(*owed, rest);
		pass_time(cpu, rest);
	}
	return spins;
}

/* Skip the time for which all of them are stalled, up to @limit. Returns how long that was. */
static int64_t skip_stalls(CPUState *const *busy, int count, int64_t limit)
{
	int64_t time = limit;

	for (int i = 0; i < count; i++)
		time = MIN(time, cpus[busy[i]->cpu_index].owed);
	for (int i = 0; i < count; i++)
		cpus[busy[i]->cpu_index].owed -= time;
	if (time)
		pass_time(*busy, time);
	return time;
}

static int find_busy(CPUState **busy)
{
	CPUState *cpu;
	int count = 0;

	CPU_FOREACH(cpu)
		if (!cpu_thread_is_idle(cpu))
			busy[count++] = cpu;
	return count;
}

/*
 * Changing CPUs costs the host more than a short turn does. CPUs that share a line or wait for a
 * lock keep stalling or spinning, so turns can grow for as long as none does.
 */
static int64_t next_turn(int busy, int64_t limit)
{
	if (!are_side_by_side)
		return MIN(DIV_ROUND_UP(limit, busy), TURNS_MAX_LENGTH);
	if (busy == 1)
		return MIN(limit, LONG_TURN);
	return MAX(short_turn, MIN(quiet_time / QUIET_TURNS, MIN(limit, LONG_TURN)));
}

void turns_run_round(int64_t limit)
{
	CPUState *busy[EMU_MAX_CPUS];
	int count = find_busy(busy), spinning = 0;

	if (file_requests) {
		qemu_cond_timedwait_bql(first_cpu->halt_cond, 10);
		return;
	}
	if (!count)
		return;
	limit = MAX(limit, 1);
	limit -= skip_stalls(busy, count, limit);
	if (!limit)
		return;

	sharers = are_side_by_side ? count : 1;
	turn = next_turn(count, limit);
	quiet_time = count > 1 ? quiet_time + turn : 0;
	round_start_ns = icount_get();
	is_round_over = false;
	bql_unlock();
	for (int i = 0; i < count; i++)
		spinning += take_turn(busy[i]);
	bql_lock();
	sharers = 1;
	left_over = 0;

	if (spinning)
		quiet_time = 0;
	if (spinning == count && find_busy(busy) == count)
		pass_time(*busy, MIN(limit, SPINNING_ROUND));
	/* QEMU's main thread would do this too, once the host had got round to waking it. */
	if (all_cpu_threads_idle()) {
		icount_start_warp_timer();
		icount_handle_deadline();
	}
}
