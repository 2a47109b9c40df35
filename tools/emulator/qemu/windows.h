/* SPDX-License-Identifier: GPL-2.0 */
/* The chips' registers in the machine's physical addresses. */
#ifndef QEMU_WINDOWS_H
#define QEMU_WINDOWS_H

#include "fabric.h"

/* The monitor and the debugger have no CPU of their own. */
static inline unsigned int accessing_cpu(void)
{
	return current_cpu ? current_cpu->cpu_index : 0;
}

void windows_init(Object *owner, struct fabric *fabric);
/* timers.c: a NumaChip2's clock and timers, which Linux's own code uses. */
void timers_init(Object *owner, struct fabric *fabric);

#endif
