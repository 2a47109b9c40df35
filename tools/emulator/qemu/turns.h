/* SPDX-License-Identifier: GPL-2.0 */
#ifndef QEMU_NUMACHIP_TURNS_H
#define QEMU_NUMACHIP_TURNS_H

#define TURNS_MAX_LENGTH 60000

/*
 * How many instructions a CPU runs in a round, if others are busy too. With 0 it is the default,
 * and only while turns_run_side_by_side() asks for it.
 */
void turns_set_length(uint32_t instructions);
/* Start or stop taking short turns on one clock. Call it while no CPU runs. */
void turns_run_side_by_side(bool on);
/* Make @cpu wait. */
void turns_stall(CPUState *cpu, uint64_t ns);
/* The time by the running CPU's own clock, as if all CPUs ran side by side. */
uint64_t turns_now_ns(void);
/* How many instructions a CPU has run in virtual time. */
uint64_t turns_instructions(unsigned int cpu);

/* The rest is for turns.diff. */

/* Give each busy CPU a turn. The next timer is @limit instructions away. Call it with the BQL. */
void turns_run_round(int64_t limit);
/* Take note of instructions that @cpu has run, and return how many the clock moves on by. */
int64_t turns_account(CPUState *cpu, int64_t instructions);
/* The CPUs and the clock stand still while the host serves a file, so its speed does not show. */
void turns_count_file_request(int change);
bool turns_wait_for_file(void);

#endif
