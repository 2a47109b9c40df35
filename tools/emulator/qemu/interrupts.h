/* SPDX-License-Identifier: GPL-2.0 */
#ifndef QEMU_NUMACHIP_INTERRUPTS_H
#define QEMU_NUMACHIP_INTERRUPTS_H

#include "fabric.h"

/* Deliver what a CPU has asked its chip to send. False if no CPU has that id. */
bool interrupts_send(unsigned int apic_id, enum ipi_type type, uint8_t vector);

/* Give the local APICs the register by which a CPU interrupts itself. */
void interrupts_init(Object *owner);

#endif
