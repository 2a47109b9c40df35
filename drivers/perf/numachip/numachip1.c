// SPDX-License-Identifier: GPL-2.0
/* Perf driver for the first Numascale NumaChip: its events, and recognising the machine. */
#include <linux/acpi.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/sysfs.h>

#include "numachip1.h"

#define NUMACHIP_CONFIG_VALID	(NUMACHIP_CONFIG_SELECT | NUMACHIP_CONFIG_MASK | \
				 NUMACHIP_CONFIG_COMPARE | NUMACHIP_CONFIG_INV)

/* The distinct things that a group counts. */
struct numachip_group {
	u32 configs[NUMACHIP_COUNTERS];
	int count;
};

int numachip_num_counters __read_mostly;

static bool keep_scrub_timer;
module_param(keep_scrub_timer, bool, 0444);
MODULE_PARM_DESC(keep_scrub_timer, "Leave counter 7 alone, even if no chip scrubs its memory");

/* Returns false if that makes more than there are counters. */
static bool numachip_group_add(struct numachip_group *group, u32 config)
{
	int i;

	for (i = 0; i < group->count; i++)
		if (group->configs[i] == config)
			return true;

	if (group->count >= READ_ONCE(numachip_num_counters))
		return false;
	group->configs[group->count++] = config;
	return true;
}

/* Disabled members count too: they can be enabled at any time. */
static bool numachip_group_fits(struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;
	struct numachip_group group = {};

	if (leader == event)
		return true;

	if (leader->pmu == &numachip_pmu)
		numachip_group_add(&group, leader->hw.config);
	for_each_sibling_event(sibling, leader)
		if (sibling->pmu == &numachip_pmu &&
		    !numachip_group_add(&group, sibling->hw.config))
			return false;

	return numachip_group_add(&group, event->hw.config);
}

/* Asking first saves setting up counters for a group that will not all fit. */
bool numachip1_has_room(struct numachip_chip *chip, struct perf_event *leader)
{
	struct numachip_group group = {};
	struct perf_event *sibling;
	int n;

	for (n = 0; n < NUMACHIP_COUNTERS; n++)
		if (chip->slots[n].users && chip->slots[n].config)
			numachip_group_add(&group, chip->slots[n].config);

	for_each_sibling_event(sibling, leader)
		if (sibling->pmu == &numachip_pmu && sibling->state > PERF_EVENT_STATE_OFF &&
		    !numachip_group_add(&group, sibling->hw.config))
			return false;

	return numachip_group_add(&group, leader->hw.config);
}

static int numachip1_event_init(struct perf_event *event)
{
	u64 config = event->attr.config;

	if (config & ~(u64)NUMACHIP_CONFIG_VALID)
		return numachip_refuse(-EINVAL, "config has unknown bits");
	if (!(config & NUMACHIP_CONFIG_MASK))
		return numachip_refuse(-EINVAL, "a mask of zero counts nothing");

	event->hw.config = numachip_canonical(config);
	if (!numachip_group_fits(event))
		return numachip_refuse(-EINVAL, "its group needs more counters than there are");
	return 0;
}

PMU_FORMAT_ATTR(select, "config:0-2");
PMU_FORMAT_ATTR(mask, "config:8-15");
PMU_FORMAT_ATTR(compare, "config:16-23");
/* perf ORs terms onto a named event, so "name,compare=0" cannot do this. */
PMU_FORMAT_ATTR(inv, "config:24");

static struct attribute *numachip_format_attrs[] = {
	&format_attr_select.attr,
	&format_attr_mask.attr,
	&format_attr_compare.attr,
	&format_attr_inv.attr,
	NULL
};

static const struct attribute_group numachip_format_group = {
	.name = "format",
	.attrs = numachip_format_attrs,
};

#define NUMACHIP_EVENT(name, select, mask, compare, ...) \
	NUMACHIP_EVENT_ATTR(name, \
			    .event_str = "select=" #select ",mask=" #mask ",compare=" #compare),

static struct attribute *numachip_event_attrs[] = {
#include <linux/numachip_events.h>
	NULL
};

static const struct attribute_group numachip_event_group = {
	.name = "events",
	.attrs = numachip_event_attrs,
};

static void numachip1_probe_again(void *unused)
{
	struct numachip_chip *chip = this_cpu_read(numachip_cpu_chip);

	numachip_lock(chip);
	numachip1_probe(chip);
	numachip_unlock(chip);
}

/* Scrubbing can be switched on at any time, and nothing tells the driver. */
static ssize_t num_counters_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	on_each_cpu_mask(&numachip_readers, numachip1_probe_again, NULL, true);
	return sysfs_emit(buf, "%d\n", READ_ONCE(numachip_num_counters));
}
static DEVICE_ATTR_RO(num_counters);

static struct attribute *numachip1_pmu_attrs[] = {
	&dev_attr_num_counters.attr,
	NULL
};

static const struct attribute_group numachip1_pmu_group = {
	.attrs = numachip1_pmu_attrs,
};

static const struct attribute_group *numachip1_pmu_groups[] = {
	&numachip_pmu_group,
	&numachip1_pmu_group,
	&numachip_format_group,
	&numachip_event_group,
	NULL
};

static ssize_t scrubbing_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct numachip_chip *chip = to_numachip_chip(dev);

	return sysfs_emit(buf, "%d\n", READ_ONCE(to_numachip1(chip)->scrubbing));
}
static DEVICE_ATTR_RO(scrubbing);

static struct attribute *numachip1_chip_attrs[] = {
	&dev_attr_scrubbing.attr,
	NULL
};

static const struct attribute_group numachip1_chip_group = {
	.attrs = numachip1_chip_attrs,
};

static const struct attribute_group *numachip1_chip_groups[] = {
	&numachip_chip_group,
	&numachip1_chip_group,
	NULL
};

static const struct numachip_model numachip1_model = {
	.name		= "numachip",
	.driver_name	= KBUILD_MODNAME,
	.identifier	= "numachip1",
	.regs		= {
		.start	= NUMACHIP_LOCAL_BASE,
		.end	= NUMACHIP_LOCAL_BASE + NUMACHIP_LOCAL_SIZE - 1,
		.flags	= IORESOURCE_MEM,
	},
	.chip_size	= sizeof(struct numachip1_chip),
	.slots		= NUMACHIP_COUNTERS,
	.pmu_groups	= numachip1_pmu_groups,
	.chip_groups	= numachip1_chip_groups,
	.event_init	= numachip1_event_init,
	.read_id	= numachip1_read_id,
	.probe		= numachip1_probe,
	.get		= numachip1_get,
	.update		= numachip1_update,
	.stop		= numachip1_stop,
	.audit		= numachip1_audit,
	.poll		= numachip1_poll,
	.resume		= numachip1_resume,
};

static int __init numachip1_init(void)
{
	/* Old firmware does not mark the MADT, and new may find no room for OEMN. */
	if (!numachip_acpi_has(ACPI_SIG_MADT, "NCONNECT") &&
	    !numachip_acpi_has("OEMN", "NCONNECT") && !numachip_acpi_has("OEMN", "N313NUMA"))
		return -ENODEV;

	numachip_num_counters = keep_scrub_timer ? NUMACHIP_TIMER_COUNTER : NUMACHIP_COUNTERS;
	return numachip_register(&numachip1_model);
}
module_init(numachip1_init);

static void __exit numachip1_exit(void)
{
	numachip_unregister();
}
module_exit(numachip1_exit);

/* Only to have the module loaded: the driver does not bind to this device. */
static const struct pci_device_id numachip_pci_ids[] __maybe_unused = {
	{ PCI_DEVICE(0x1b47, 0x0601) },
	{ }
};
MODULE_DEVICE_TABLE(pci, numachip_pci_ids);

MODULE_DESCRIPTION("Numascale NumaChip performance counters");
MODULE_LICENSE("GPL");
