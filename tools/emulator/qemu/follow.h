/* SPDX-License-Identifier: GPL-2.0 */
#ifndef QEMU_NUMACHIP_FOLLOW_H
#define QEMU_NUMACHIP_FOLLOW_H

#include "coherence.h"

/* Get ready to hand the guest's accesses to @model. */
void follow_init(struct coherence *model);

/* Start or stop doing so. Each CPU obeys before it enters another block of code. */
void follow_programs(bool on);

/* How long the model has made a CPU wait, in all. */
uint64_t follow_stalled_ns(unsigned int cpu);

#endif
