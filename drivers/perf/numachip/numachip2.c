// SPDX-License-Identifier: GPL-2.0
/* Perf driver for the Numascale NumaChip2: its events, and recognising the machine. */
#include <linux/acpi.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/sysfs.h>

#include "numachip2.h"

PMU_FORMAT_ATTR(event, "config:0-7");

static struct attribute *numachip2_format_attrs[] = {
	&format_attr_event.attr,
	NULL
};

static const struct attribute_group numachip2_format_group = {
	.name = "format",
	.attrs = numachip2_format_attrs,
};

#define NUMACHIP2_EVENT(name, code, ...) \
	NUMACHIP_EVENT_ATTR(name, .id = (code), .event_str = "event=" #code),

static struct attribute *numachip2_event_attrs[] = {
#include <linux/numachip2_events.h>
	NULL
};

static const struct attribute_group numachip2_event_group = {
	.name = "events",
	.attrs = numachip2_event_attrs,
};

static ssize_t num_counters_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%zu\n", ARRAY_SIZE(numachip2_event_attrs) - 1);
}
static DEVICE_ATTR_RO(num_counters);

static struct attribute *numachip2_pmu_attrs[] = {
	&dev_attr_num_counters.attr,
	NULL
};

static const struct attribute_group numachip2_pmu_group = {
	.attrs = numachip2_pmu_attrs,
};

static const struct attribute_group *numachip2_pmu_groups[] = {
	&numachip_pmu_group,
	&numachip2_pmu_group,
	&numachip2_format_group,
	&numachip2_event_group,
	NULL
};

static const struct attribute_group *numachip2_chip_groups[] = {
	&numachip_chip_group,
	NULL
};

static bool numachip2_has_counter(u64 config)
{
	struct attribute **attr;

	for (attr = numachip2_event_attrs; *attr; attr++)
		if (container_of(*attr, struct perf_pmu_events_attr, attr.attr)->id == config)
			return true;
	return false;
}

/* Every event has its counter, so any group fits. */
static int numachip2_event_init(struct perf_event *event)
{
	if (!numachip2_has_counter(event->attr.config))
		return numachip_refuse(-EINVAL, "the chip has no such counter");

	event->hw.config = NUMACHIP2_COUNTER(event->attr.config);
	return 0;
}

static const struct numachip_model numachip2_model = {
	.name		= "numachip2",
	.driver_name	= KBUILD_MODNAME,
	.identifier	= "numachip2",
	.regs		= {
		.start	= NUMACHIP2_LOCAL_BASE,
		.end	= NUMACHIP2_LOCAL_BASE + NUMACHIP2_LOCAL_SIZE - 1,
		.flags	= IORESOURCE_MEM,
	},
	.chip_size	= sizeof(struct numachip2_chip),
	.slots		= NUMACHIP2_SLOTS,
	.pmu_groups	= numachip2_pmu_groups,
	.chip_groups	= numachip2_chip_groups,
	.event_init	= numachip2_event_init,
	.read_id	= numachip2_read_id,
	.probe		= numachip2_probe,
	.get		= numachip2_get,
	.update		= numachip2_update,
	.audit		= numachip2_audit,
	.poll		= numachip2_poll,
	.resume		= numachip2_start,
};

static int __init numachip2_init(void)
{
	/* On any other machine, some other device is at the registers' address. */
	if (!numachip_acpi_has(ACPI_SIG_MADT, "NCONECT2"))
		return -ENODEV;

	return numachip_register(&numachip2_model);
}
module_init(numachip2_init);

static void __exit numachip2_exit(void)
{
	numachip_unregister();
}
module_exit(numachip2_exit);

/* Only to have the module loaded: the driver does not bind to this device. */
static const struct pci_device_id numachip2_pci_ids[] __maybe_unused = {
	{ PCI_DEVICE(NUMACHIP2_VENDOR, NUMACHIP2_DEVICE) },
	{ }
};
MODULE_DEVICE_TABLE(pci, numachip2_pci_ids);

MODULE_DESCRIPTION("Numascale NumaChip2 performance counters");
MODULE_LICENSE("GPL");
