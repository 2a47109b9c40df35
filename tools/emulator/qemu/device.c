// SPDX-License-Identifier: GPL-2.0
/*
 * "-device numachip": every chip of a NumaConnect machine. It maps their
 * register window, and is itself the PCI device that holds the control page.
 */
#include "qemu/osdep.h"

#include "hw/boards.h"
#include "hw/core/cpu.h"
#include "hw/pci/pci_device.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/timer.h"
#include "qemu/units.h"
#include "system/cpu-timers.h"
#include "cpu.h"

#include "fabric.h"
#include "follow.h"
#include "interrupts.h"
#include "tagging.h"
#include "turns.h"
#include "windows.h"

#define TYPE_NUMACHIP "numachip"
OBJECT_DECLARE_SIMPLE_TYPE(NumachipState, NUMACHIP)

struct NumachipState {
	PCIDevice parent;
	MemoryRegion control;
	struct fabric_config config;
	/* 0 if memory belongs to no server. */
	uint32_t remote_cache_mb;
	uint32_t miss_ns, hit_ns, turn;
	bool has_ibs;
	/* The numbers of the chips whose CPUs give no samples, with colons between them. */
	char *no_ibs_on;
	struct fabric *fabric;
};

static uint64_t now_ns(void)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void send_nmi(unsigned int cpu)
{
	cpu_interrupt(qemu_get_cpu((int)cpu), CPU_INTERRUPT_NMI);
}

static void report_violation(const char *what)
{
	error_report("numachip violation: %s", what);
}

static const struct fabric_host qemu_host = {
	.now_ns = now_ns,
	.send_nmi = send_nmi,
	.report_violation = report_violation,
	.follow_programs = follow_programs,
	.send_ipi = interrupts_send,
	.instructions = turns_instructions,
	.stall_ns = follow_stalled_ns,
};

static uint64_t page_read(void *fabric, hwaddr offset, unsigned int size)
{
	return control_read(fabric, accessing_cpu(), offset / 8);
}

static void page_write(void *fabric, hwaddr offset, uint64_t value, unsigned int size)
{
	control_write(fabric, offset / 8, value);
}

static const MemoryRegionOps control_ops = {
	.read = page_read,
	.write = page_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 8, .max_access_size = 8 },
	.impl = { .min_access_size = 8, .max_access_size = 8 },
};

/* Each server has an equal share of the memory, in order. */
static struct coherence *create_coherence(const NumachipState *s, const char **error)
{
	uint64_t remote_cache = s->remote_cache_mb * MiB;
	/* The remote cache would never hit if the CPUs' caches were nearly as large. */
	uint64_t cpu_cache = MIN(1 * MiB, remote_cache / 4 / MAX(s->config.cpus_per_chip, 1));
	const struct coherence_config config = {
		.servers = s->config.chips,
		.cpus_per_server = s->config.cpus_per_chip,
		.memory_lines = current_machine->ram_size / MAX(s->config.chips, 1) / LINE_BYTES,
		.cpu_cache_lines = cpu_cache / LINE_BYTES,
		.remote_cache_lines = remote_cache / LINE_BYTES,
		.now_ns = icount_enabled() ? turns_now_ns : now_ns,
	};
	struct coherence *coherence = coherence_create(&config, error);

	if (coherence) {
		coherence->miss_ns = s->miss_ns;
		coherence->hit_ns = s->hit_ns;
	}
	return coherence;
}

static bool parse_chips(const char *list, uint32_t chips, bool *is_listed)
{
	g_auto(GStrv) words = g_strsplit(list ? list : "", ":", 0);
	guint64 chip;

	for (char **word = words; *word; word++) {
		if (!g_ascii_string_to_unsigned(*word, 10, 0, EMU_MAX_CHIPS - 1, &chip, NULL) ||
		    chip >= chips)
			return false;
		is_listed[chip] = true;
	}
	return true;
}

static void numachip_realize(PCIDevice *pci, Error **errp)
{
	NumachipState *s = NUMACHIP(pci);
	struct coherence *coherence = NULL;
	bool gives_no_samples[EMU_MAX_CHIPS] = { 0 };
	const char *error = NULL;

	if (s->remote_cache_mb && s->config.interleave)
		error = "memory can have homes only if CPUs are dealt out in order";
	else if (s->turn > TURNS_MAX_LENGTH)
		error = "a turn is too long";
	else if (!parse_chips(s->no_ibs_on, s->config.chips, gives_no_samples))
		error = "no-ibs-on must list chips of this machine";
	else if (s->remote_cache_mb)
		coherence = create_coherence(s, &error);
	if (!error)
		s->fabric = fabric_create(&s->config, &qemu_host, coherence, &error);
	if (!s->fabric) {
		coherence_destroy(coherence);
		error_setg(errp, "%s", error);
		return;
	}

	windows_init(OBJECT(s), s->fabric);
	memory_region_init_io(&s->control, OBJECT(s), &control_ops, s->fabric, "numachip-control",
			      EMU_PAGE_SIZE);
	pci_register_bar(pci, 0, PCI_BASE_ADDRESS_SPACE_MEMORY, &s->control);
	interrupts_init(OBJECT(s));
	if (s->has_ibs)
		tagging_init(OBJECT(s), s->fabric, gives_no_samples);
	turns_set_length(s->turn);
	if (coherence)
		follow_init(coherence);
}

static const Property numachip_properties[] = {
	DEFINE_PROP_UINT32("model", NumachipState, config.model, EMU_NUMACHIP1),
	DEFINE_PROP_UINT32("chips", NumachipState, config.chips, 1),
	DEFINE_PROP_UINT32("cpus-per-chip", NumachipState, config.cpus_per_chip, 1),
	DEFINE_PROP_UINT32("size-x", NumachipState, config.size_x, 2),
	DEFINE_PROP_UINT32("size-y", NumachipState, config.size_y, 2),
	DEFINE_PROP_BOOL("interleave", NumachipState, config.interleave, false),
	DEFINE_PROP_UINT32("clock-hz", NumachipState, config.clock_hz, EMU_DEFAULT_HZ),
	DEFINE_PROP_BOOL("silent", NumachipState, config.silent, false),
	DEFINE_PROP_UINT32("remote-cache-mb", NumachipState, remote_cache_mb, 0),
	DEFINE_PROP_UINT32("miss-ns", NumachipState, miss_ns, EMU_DEFAULT_MISS_NS),
	DEFINE_PROP_UINT32("hit-ns", NumachipState, hit_ns, EMU_DEFAULT_HIT_NS),
	DEFINE_PROP_UINT32("turn", NumachipState, turn, 0),
	DEFINE_PROP_BOOL("ibs", NumachipState, has_ibs, true),
	DEFINE_PROP_STRING("no-ibs-on", NumachipState, no_ibs_on),
};

static void numachip_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);
	DeviceClass *device = DEVICE_CLASS(class);

	pci->realize = numachip_realize;
	pci->vendor_id = EMU_PCI_VENDOR;
	pci->device_id = EMU_PCI_DEVICE;
	pci->class_id = PCI_CLASS_SYSTEM_OTHER;
	device->desc = "The NumaChips of a NumaConnect machine";
	device->hotpluggable = false;
	device_class_set_props(device, numachip_properties);
}

static const TypeInfo numachip_types[] = { {
	.name = TYPE_NUMACHIP,
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(NumachipState),
	.class_init = numachip_class_init,
	.interfaces = (InterfaceInfo[]){ { INTERFACE_CONVENTIONAL_PCI_DEVICE }, {} },
} };

DEFINE_TYPES(numachip_types)
