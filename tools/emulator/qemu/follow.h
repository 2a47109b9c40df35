/* SPDX-License-Identifier: GPL-2.0 */
#ifndef QEMU_NUMACHIP_FOLLOW_H
#define QEMU_NUMACHIP_FOLLOW_H

#include "coherence.h"
#include "ibs.h"

/* Get ready to hand the guest's accesses to @model. */
void follow_init(struct coherence *model);

/* Start or stop doing so. Each CPU obeys before it enters another block of code. */
void follow_programs(bool on);

/* Tell @unit of a CPU's stalls, and of the accesses of each instruction that it tags. */
void follow_report_to(unsigned int cpu, struct ibs_unit *unit);
/* The unit has tagged an instruction in the block that the CPU is entering. */
void follow_tagged_op(unsigned int cpu);

/* How long the model has made a CPU wait, in all. */
uint64_t follow_stalled_ns(unsigned int cpu);

#endif
