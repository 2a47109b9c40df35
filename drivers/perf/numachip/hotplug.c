// SPDX-License-Identifier: GPL-2.0
/*
 * Which chip each CPU belongs to, and which CPU reads each chip.
 *
 * A chip is neither a socket nor a NUMA node, and firmware does not list this
 * machine's chips. Each CPU is asked which chip it sees at the local alias.
 * The CPU hotplug lock serialises everything in this file.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/io.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "numachip.h"

#define NUMACHIP_OPEN_GRACE_MS	20

DEFINE_PER_CPU(struct numachip_chip *, numachip_cpu_chip);
struct cpumask numachip_readers;

static DEFINE_XARRAY(numachip_chips);
static struct device *numachip_parent;
static void __iomem *numachip_regs;
static enum cpuhp_state numachip_cpuhp_state;

static void numachip_chip_release(struct device *dev)
{
	kfree(to_numachip_chip(dev));
}

static struct numachip_chip *numachip_chip_create(u16 id, int node)
{
	struct numachip_chip *chip;
	int err;

	chip = kzalloc_node(sizeof(*chip), GFP_KERNEL, node);
	if (!chip)
		return ERR_PTR(-ENOMEM);

	chip->id = id;
	chip->regs = numachip_regs;
	chip->reader = NUMACHIP_NO_READER;
	numachip_counters_init(chip);

	device_initialize(&chip->dev);
	device_set_pm_not_required(&chip->dev);
	chip->dev.parent = numachip_parent;
	chip->dev.groups = numachip_chip_groups;
	chip->dev.release = numachip_chip_release;

	err = xa_insert(&numachip_chips, id, chip, GFP_KERNEL) ?:
	      dev_set_name(&chip->dev, "chip-%03x", id) ?: device_add(&chip->dev);
	if (err) {
		xa_erase(&numachip_chips, id);
		put_device(&chip->dev);
		return ERR_PTR(err);
	}

	return chip;
}

void numachip_chips_destroy(void)
{
	struct numachip_chip *chip;
	unsigned long id;

	xa_for_each(&numachip_chips, id, chip) {
		numachip_counters_exit(chip);
		device_unregister(&chip->dev);
	}
	xa_destroy(&numachip_chips);
}

static void numachip_set_reader(struct numachip_chip *chip, int cpu)
{
	if (chip->reader != NUMACHIP_NO_READER)
		cpumask_clear_cpu(chip->reader, &numachip_readers);
	if (cpu != NUMACHIP_NO_READER)
		cpumask_set_cpu(cpu, &numachip_readers);
	WRITE_ONCE(chip->reader, cpu);
}

static void numachip_take_over(void *chip)
{
	numachip_counters_take_over(chip);
}

static void numachip_read_id(void *id)
{
	*(u16 *)id = FIELD_GET(NUMACHIP_NODE_ID, ioread32be(numachip_regs + NUMACHIP_NODE_IDS));
}

static int numachip_identify(unsigned int cpu)
{
	struct numachip_chip *chip;
	u16 id;
	int err;

	err = smp_call_function_single(cpu, numachip_read_id, &id, true);
	if (err)
		return err;

	/* That is no reason to keep the CPU from coming online. */
	if (id > NUMACHIP_NODE_ID_MAX) {
		dev_warn(numachip_parent, "CPU %u sees no chip (id %#x)\n", cpu, id);
		return 0;
	}

	chip = xa_load(&numachip_chips, id) ?: numachip_chip_create(id, cpu_to_node(cpu));
	if (IS_ERR(chip))
		return PTR_ERR(chip);

	/* Pairs with the READ_ONCE() of whoever opens an event on this CPU. */
	smp_store_release(per_cpu_ptr(&numachip_cpu_chip, cpu), chip);
	return 0;
}

static int numachip_cpu_online(unsigned int cpu)
{
	int err = per_cpu(numachip_cpu_chip, cpu) ? 0 : numachip_identify(cpu);
	struct numachip_chip *chip = per_cpu(numachip_cpu_chip, cpu);

	if (chip && chip->reader == NUMACHIP_NO_READER) {
		numachip_set_reader(chip, cpu);
		/* If going offline was called off, there are still events here. */
		smp_call_function_single(cpu, numachip_take_over, chip, true);
	}

	return err;
}

static int numachip_find_heir(struct numachip_chip *chip)
{
	int cpu;

	for_each_online_cpu(cpu)
		if (cpu != chip->reader && per_cpu(numachip_cpu_chip, cpu) == chip)
			return cpu;
	return NUMACHIP_NO_READER;
}

static int numachip_cpu_offline(unsigned int cpu)
{
	struct numachip_chip *chip = per_cpu(numachip_cpu_chip, cpu);
	int heir;

	if (!chip || chip->reader != cpu)
		return 0;

	chip->moves++;
	WRITE_ONCE(chip->mover, current);
	heir = numachip_find_heir(chip);
	numachip_set_reader(chip, heir);

	/* Left behind, the timer could fire on a CPU of another chip. */
	hrtimer_cancel(&chip->poll);

	/* With no heir, the core deletes the events while this CPU still runs. */
	if (heir != NUMACHIP_NO_READER) {
		/* Nothing lets us wait for opens that chose the old reader. Most arrive. */
		msleep(NUMACHIP_OPEN_GRACE_MS);
		perf_pmu_migrate_context(&numachip_pmu, cpu, heir);
		smp_call_function_single(heir, numachip_take_over, chip, true);
	}

	WRITE_ONCE(chip->mover, NULL);
	return 0;
}

/* Even if this fails, there may be chips to destroy. */
int numachip_hotplug_init(struct device *parent, void __iomem *regs)
{
	int cpu, ret;

	numachip_parent = parent;
	numachip_regs = regs;

	/*
	 * Left to the hotplug core, a failure here would be rolled back through
	 * the offline callback, which needs the PMU to be registered.
	 */
	for_each_online_cpu(cpu) {
		ret = numachip_cpu_online(cpu);
		if (ret)
			return ret;
	}

	if (xa_empty(&numachip_chips))
		return -ENODEV;

	ret = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "perf/numachip:online",
						   numachip_cpu_online, numachip_cpu_offline);
	if (ret < 0)
		return ret;

	numachip_cpuhp_state = ret;
	return 0;
}

void numachip_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls_cpuslocked(numachip_cpuhp_state);
}
