// SPDX-License-Identifier: GPL-2.0
/*
 * What the NumaChip selftests cannot do from user space: offer a second
 * hardware PMU, read an event from an NMI, as a BPF program can, and suspend
 * the driver alone.
 */
#include <linux/module.h>
#include <linux/nmi.h>
#include <linux/perf_event.h>
#include <linux/platform_device.h>

static unsigned int type, cpu;
static unsigned long config;
module_param(type, uint, 0);
MODULE_PARM_DESC(type, "PMU type of an event to read in each NMI on its CPU");
module_param(cpu, uint, 0);
module_param(config, ulong, 0);

static unsigned long nmis, count;
module_param(nmis, ulong, 0444);
module_param(count, ulong, 0444);
MODULE_PARM_DESC(count, "What the latest NMI read");

static int helper_set_suspended(const char *text, const struct kernel_param *param)
{
	struct device *dev = bus_find_device_by_name(&platform_bus_type, NULL, "numachip_pmu") ?:
			     bus_find_device_by_name(&platform_bus_type, NULL, "numachip2_pmu");
	const struct dev_pm_ops *pm = dev && dev->driver ? dev->driver->pm : NULL;
	int err = -EOPNOTSUPP;

	if (pm && pm->suspend_noirq)
		err = *text == '1' ? pm->suspend_noirq(dev) : pm->resume_noirq(dev);
	put_device(dev);
	return err;
}

module_param_call(suspended, helper_set_suspended, NULL, NULL, 0200);
MODULE_PARM_DESC(suspended, "Write 1 to suspend the driver, and 0 to resume it");

static struct perf_event *watched;

static int helper_nmi(unsigned int reason, struct pt_regs *regs)
{
	if (smp_processor_id() != cpu)
		return NMI_DONE;

	/* This is perf_event_read_local(), which modules cannot call. */
	if (watched->oncpu == cpu)
		watched->pmu->read(watched);
	count = local64_read(&watched->count);
	nmis++;
	return NMI_HANDLED;
}

static int helper_event_init(struct perf_event *event)
{
	return event->attr.type == event->pmu->type ? 0 : -ENOENT;
}

static int helper_event_add(struct perf_event *event, int flags)
{
	return 0;
}

static void helper_event_change(struct perf_event *event, int flags)
{
}

static void helper_event_read(struct perf_event *event)
{
}

static struct pmu helper_pmu = {
	.module		= THIS_MODULE,
	.task_ctx_nr	= perf_invalid_context,
	.event_init	= helper_event_init,
	.add		= helper_event_add,
	.del		= helper_event_change,
	.start		= helper_event_change,
	.stop		= helper_event_change,
	.read		= helper_event_read,
};

static int __init helper_init(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = type, .config = config };
	int err;

	if (!type)
		return perf_pmu_register(&helper_pmu, KBUILD_MODNAME, -1);

	watched = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(watched))
		return PTR_ERR(watched);

	err = register_nmi_handler(NMI_LOCAL, helper_nmi, 0, KBUILD_MODNAME);
	if (err)
		perf_event_release_kernel(watched);
	return err;
}
module_init(helper_init);

static void __exit helper_exit(void)
{
	if (watched) {
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
		perf_event_release_kernel(watched);
	} else {
		perf_pmu_unregister(&helper_pmu);
	}
}
module_exit(helper_exit);

MODULE_DESCRIPTION("Helper for the NumaChip PMU's selftests");
MODULE_LICENSE("GPL");
