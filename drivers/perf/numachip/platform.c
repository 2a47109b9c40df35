// SPDX-License-Identifier: GPL-2.0
/* Recognising the machine, and registering the platform device and the PMU. */
#include <linux/acpi.h>
#include <linux/cpu.h>
#include <linux/io.h>
#include <linux/platform_device.h>

#include "numachip.h"

const struct numachip_model *numachip_model __ro_after_init;
void __iomem *numachip_regs __ro_after_init;
static struct platform_device *numachip_device;

/* Other vendors have OEMN tables too, so look at every instance. */
bool __init numachip_acpi_has(char *signature, const char *table_id)
{
	struct acpi_table_header *table;
	bool found = false;
	u32 instance = 1;

	if (acpi_disabled)
		return false;

	while (!found && ACPI_SUCCESS(acpi_get_table(signature, instance++, &table))) {
		found = !memcmp(table->oem_id, "NUMASC", ACPI_OEM_ID_SIZE) &&
			!memcmp(table->oem_table_id, table_id, ACPI_OEM_TABLE_ID_SIZE);
		acpi_put_table(table);
	}

	return found;
}

static int __init numachip_probe(struct platform_device *pdev)
{
	struct resource *res = platform_get_resource(pdev, IORESOURCE_MEM, 0);

	/* The APIC driver sends IPIs through the same window, so do not claim it. */
	numachip_regs = devm_ioremap(&pdev->dev, res->start, resource_size(res));
	if (!numachip_regs)
		return dev_err_probe(&pdev->dev, -ENOMEM, "cannot map %pR\n", res);

	return 0;
}

/* CPU hotplug is disabled around both of these, and so the readers stay as they are. */
static int __maybe_unused numachip_suspend(struct device *dev)
{
	on_each_cpu_mask(&numachip_readers, numachip_counters_suspend, (void *)true, true);
	return 0;
}

static int __maybe_unused numachip_resume(struct device *dev)
{
	on_each_cpu_mask(&numachip_readers, numachip_counters_suspend, (void *)false, true);
	return 0;
}

static const struct dev_pm_ops numachip_pm_ops = {
	SET_NOIRQ_SYSTEM_SLEEP_PM_OPS(numachip_suspend, numachip_resume)
};

static struct platform_driver numachip_driver = {
	.driver = {
		.pm = &numachip_pm_ops,
		/* Open events pin the module, but could not prevent an unbind. */
		.suppress_bind_attrs = true,
	},
};

/* No CPU may leave between finding the readers and registering the PMU. */
static int __init numachip_register_pmu(struct device *dev)
{
	int err;

	numachip_pmu.attr_groups = numachip_model->pmu_groups;
#ifdef HAVE_PMU_PARENT
	numachip_pmu.parent = dev;
#endif
	cpus_read_lock();
	err = numachip_hotplug_init(dev);
	if (!err) {
		err = perf_pmu_register(&numachip_pmu, numachip_model->name, -1);
		if (err)
			numachip_hotplug_exit();
	}
	cpus_read_unlock();
	return err;
}

static void numachip_remove_device(void)
{
	numachip_chips_destroy();
	platform_driver_unregister(&numachip_driver);
	platform_device_unregister(numachip_device);
}

int __init numachip_register(const struct numachip_model *model)
{
	struct resource regs = model->regs;
	int err;

	numachip_model = model;
	numachip_driver.driver.name = model->driver_name;
	numachip_device = platform_create_bundle(&numachip_driver, numachip_probe, &regs, 1,
						 NULL, 0);
	if (IS_ERR(numachip_device))
		return PTR_ERR(numachip_device);

	/* Events can be opened from here on, so nothing that can fail may follow. */
	err = numachip_register_pmu(&numachip_device->dev);
	if (err) {
		dev_err(&numachip_device->dev, "cannot set up the PMU: %d\n", err);
		numachip_remove_device();
		return err;
	}

	dev_info(&numachip_device->dev, "%u chips\n", cpumask_weight(&numachip_readers));
	return 0;
}

void __exit numachip_unregister(void)
{
	cpus_read_lock();
	numachip_hotplug_exit();
	cpus_read_unlock();

	/* This waits for sysfs writers, which take the hotplug lock. */
	perf_pmu_unregister(&numachip_pmu);
	numachip_remove_device();
}
