// SPDX-License-Identifier: GPL-2.0
/* What the PMU and each chip show in sysfs, on either model. */
#include <linux/sysfs.h>

#include "numachip.h"

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(&numachip_readers));
}
static DEVICE_ATTR_RO(cpumask);

static ssize_t identifier_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", numachip_model->identifier);
}
static DEVICE_ATTR_RO(identifier);

static struct attribute *numachip_pmu_attrs[] = {
	&dev_attr_cpumask.attr,
	&dev_attr_identifier.attr,
	NULL
};

const struct attribute_group numachip_pmu_group = {
	.attrs = numachip_pmu_attrs,
};

static ssize_t fabric_id_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "0x%03x\n", to_numachip_chip(dev)->id);
}
static DEVICE_ATTR_RO(fabric_id);

/* A mask kept in each chip would take memory of the order of chips times CPUs. */
static ssize_t cpus_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	cpumask_var_t cpus;
	ssize_t length;
	int cpu;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;

	for_each_possible_cpu(cpu)
		if (READ_ONCE(per_cpu(numachip_cpu_chip, cpu)) == to_numachip_chip(dev))
			__cpumask_set_cpu(cpu, cpus);

	length = sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(cpus));
	free_cpumask_var(cpus);
	return length;
}
static DEVICE_ATTR_RO(cpus);

static ssize_t reader_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(to_numachip_chip(dev)->reader));
}
static DEVICE_ATTR_RO(reader);

static ssize_t interference_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", READ_ONCE(to_numachip_chip(dev)->interference));
}
static DEVICE_ATTR_RO(interference);

static struct attribute *numachip_chip_attrs[] = {
	&dev_attr_fabric_id.attr,
	&dev_attr_cpus.attr,
	&dev_attr_reader.attr,
	&dev_attr_interference.attr,
	NULL
};

const struct attribute_group numachip_chip_group = {
	.attrs = numachip_chip_attrs,
};
