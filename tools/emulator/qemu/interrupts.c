// SPDX-License-Identifier: GPL-2.0
/* The ways in which Linux's own NumaChip code interrupts CPUs, which a PC does not have. */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/address-spaces.h"
#include "hw/i386/apic_internal.h"
#include "hw/pci/msi.h"

#include "interrupts.h"

/* This register is x2APIC's, but that code writes it in the xAPIC's page. */
#define SELF_IPI (APIC_DEFAULT_ADDRESS + 0x3f0)
#define MSI_DESTINATION_SHIFT 12

static void send_fixed(unsigned int apic_id, uint8_t vector)
{
	MSIMessage message = { APIC_DEFAULT_ADDRESS | apic_id << MSI_DESTINATION_SHIFT, vector };

	apic_get_class(NULL)->send_msi(&message);
}

bool interrupts_send(unsigned int apic_id, enum ipi_type type, uint8_t vector)
{
	CPUState *cpu = cpu_by_arch_id(apic_id);

	if (!cpu)
		return false;

	switch (type) {
	case IPI_FIXED:
		send_fixed(apic_id, vector);
		break;
	case IPI_NMI:
		cpu_interrupt(cpu, CPU_INTERRUPT_NMI);
		break;
	case IPI_INIT:
		cpu_interrupt(cpu, CPU_INTERRUPT_INIT);
		break;
	case IPI_STARTUP:
		APIC_COMMON(X86_CPU(cpu)->apic_state)->sipi_vector = vector;
		cpu_interrupt(cpu, CPU_INTERRUPT_SIPI);
		break;
	}
	return true;
}

static uint64_t self_ipi_read(void *unused, hwaddr offset, unsigned int size)
{
	return 0;
}

static void self_ipi_write(void *unused, hwaddr offset, uint64_t vector, unsigned int size)
{
	if (current_cpu)
		send_fixed(X86_CPU(current_cpu)->apic_id, vector);
}

void interrupts_init(Object *owner)
{
	static const MemoryRegionOps ops = {
		.read = self_ipi_read,
		.write = self_ipi_write,
		.endianness = DEVICE_LITTLE_ENDIAN,
	};
	static MemoryRegion region;

	memory_region_init_io(&region, owner, &ops, NULL, "numachip-self-ipi", 4);
	memory_region_add_subregion_overlap(get_system_memory(), SELF_IPI, &region, INT_MAX);
}
