// SPDX-License-Identifier: GPL-2.0
/* Perf driver for the Numascale NumaChip: recognising the machine, and probing. */
#include <linux/acpi.h>
#include <linux/cpu.h>
#include <linux/io.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/platform_device.h>

#include "compat.h"
#include "numachip.h"

static struct platform_device *numachip_device;

/* Other vendors have OEMN tables too, so look at every instance. */
static bool __init numachip_acpi_has(char *signature, const char *table_id)
{
	struct acpi_table_header *table;
	bool found = false;
	u32 instance = 1;

	while (!found && ACPI_SUCCESS(acpi_get_table(signature, instance++, &table))) {
		found = !memcmp(table->oem_id, "NUMASC", ACPI_OEM_ID_SIZE) &&
			!memcmp(table->oem_table_id, table_id, ACPI_OEM_TABLE_ID_SIZE);
		acpi_put_table(table);
	}

	return found;
}

/* Old firmware does not mark the MADT, and new may find no room for OEMN. */
static bool __init numachip_is_present(void)
{
	return !acpi_disabled && (numachip_acpi_has(ACPI_SIG_MADT, "NCONNECT") ||
				  numachip_acpi_has("OEMN", "NCONNECT") ||
				  numachip_acpi_has("OEMN", "N313NUMA"));
}

static void numachip_teardown(void *unused)
{
	int cpu;

	cpus_read_lock();
	numachip_hotplug_exit();
	cpus_read_unlock();

	/* These outlive the last event, and the core frees them without a look. */
	for_each_possible_cpu(cpu)
		hrtimer_cancel(numachip_rotation_timer(&numachip_pmu, cpu));

	/* This waits for sysfs writers, which take the hotplug lock. */
	perf_pmu_unregister(&numachip_pmu);
	numachip_chips_destroy();
}

static int __init numachip_probe(struct platform_device *pdev)
{
	struct resource *res = platform_get_resource(pdev, IORESOURCE_MEM, 0);
	struct device *dev = &pdev->dev;
	void __iomem *regs;
	int err;

	/* The APIC driver sends IPIs through the same window, so do not claim it. */
	regs = devm_ioremap(dev, res->start, resource_size(res));
	if (!regs)
		return dev_err_probe(dev, -ENOMEM, "cannot map %pR\n", res);

	numachip_set_parent(&numachip_pmu, dev);

	/* No CPU may leave between finding the readers and registering the PMU. */
	cpus_read_lock();
	err = numachip_hotplug_init(dev, regs);
	if (!err) {
		/* Last, because events can be opened from here on. */
		err = perf_pmu_register(&numachip_pmu, "numachip", -1);
		if (err)
			numachip_hotplug_exit();
	}
	cpus_read_unlock();
	if (err) {
		numachip_chips_destroy();
		return dev_err_probe(dev, err, "cannot set up the PMU\n");
	}

	dev_info(dev, "%u chips\n", cpumask_weight(&numachip_readers));
	return devm_add_action_or_reset(dev, numachip_teardown, NULL);
}

static struct platform_driver numachip_driver = {
	.driver = {
		.name = KBUILD_MODNAME,
		/* Open events pin the module, but could not prevent an unbind. */
		.suppress_bind_attrs = true,
	},
};

static int __init numachip_init(void)
{
	struct resource regs = DEFINE_RES_MEM(NUMACHIP_LOCAL_BASE, NUMACHIP_LOCAL_SIZE);

	if (!numachip_is_present())
		return -ENODEV;

	numachip_device = platform_create_bundle(&numachip_driver, numachip_probe, &regs, 1,
						 NULL, 0);
	return PTR_ERR_OR_ZERO(numachip_device);
}
module_init(numachip_init);

static void __exit numachip_exit(void)
{
	platform_driver_unregister(&numachip_driver);
	platform_device_unregister(numachip_device);
}
module_exit(numachip_exit);

/* Only to have the module loaded: the driver does not bind to this device. */
static const struct pci_device_id numachip_pci_ids[] __maybe_unused = {
	{ PCI_DEVICE(0x1b47, 0x0601) },
	{ }
};
MODULE_DEVICE_TABLE(pci, numachip_pci_ids);

MODULE_DESCRIPTION("Numascale NumaChip performance counters");
MODULE_LICENSE("GPL");
