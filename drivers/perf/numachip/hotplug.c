// SPDX-License-Identifier: GPL-2.0
/*
 * Which chip each CPU belongs to, and which CPU reads each chip.
 *
 * A chip is neither a socket nor a NUMA node, and firmware does not list this
 * machine's chips. Each CPU is asked which chip it sees at its local address.
 * The CPU hotplug lock serialises everything in this file.
 */
#include <linux/cpu.h>
#include <linux/sched/isolation.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "numachip.h"

DEFINE_PER_CPU(struct numachip_chip *, numachip_cpu_chip);
struct cpumask numachip_readers;

static DEFINE_XARRAY(numachip_chips);
static struct device *numachip_parent;
static enum cpuhp_state numachip_cpuhp_state;

static void numachip_chip_release(struct device *dev)
{
	struct numachip_chip *chip = to_numachip_chip(dev);

	kfree(chip->slots);
	kfree(chip);
}

struct numachip_probe {
	struct numachip_chip *chip;
	bool can_count;
};

static void numachip_probe_chip(void *data)
{
	struct numachip_probe *probe = data;

	numachip_lock(probe->chip);
	probe->can_count = numachip_model->probe(probe->chip);
	numachip_unlock(probe->chip);
}

static int numachip_chip_setup(struct numachip_chip *chip, int cpu)
{
	struct numachip_probe probe = { .chip = chip };

	chip->slots = kcalloc_node(numachip_model->slots, sizeof(*chip->slots), GFP_KERNEL,
				   cpu_to_node(cpu));
	if (!chip->slots)
		return -ENOMEM;

	smp_call_function_single(cpu, numachip_probe_chip, &probe, true);
	return probe.can_count ? 0 : -ENODEV;
}

static struct numachip_chip *numachip_chip_create(u16 id, int cpu)
{
	struct numachip_chip *chip;
	int err;

	chip = kzalloc_node(numachip_model->chip_size, GFP_KERNEL, cpu_to_node(cpu));
	if (!chip)
		return ERR_PTR(-ENOMEM);

	chip->id = id;
	chip->reader = NUMACHIP_NO_READER;
	numachip_counters_init(chip);

	device_initialize(&chip->dev);
	device_set_pm_not_required(&chip->dev);
	chip->dev.parent = numachip_parent;
	chip->dev.groups = numachip_model->chip_groups;
	chip->dev.release = numachip_chip_release;

	err = numachip_chip_setup(chip, cpu);
	if (!err)
		err = xa_insert(&numachip_chips, id, chip, GFP_KERNEL);
	if (!err)
		err = dev_set_name(&chip->dev, "chip-%03x", id);
	if (!err)
		err = device_add(&chip->dev);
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

static void numachip_read_id(void *id)
{
	*(int *)id = numachip_model->read_id();
}

/* Return @cpu's chip, or NULL if it has none that counts, which need not keep it offline. */
static struct numachip_chip *numachip_identify(unsigned int cpu)
{
	struct numachip_chip *chip = per_cpu(numachip_cpu_chip, cpu);
	int id = -ENODEV;

	if (chip)
		return chip;

	smp_call_function_single(cpu, numachip_read_id, &id, true);
	if (id < 0) {
		dev_warn(numachip_parent, "CPU %u sees no chip\n", cpu);
		return NULL;
	}

	chip = xa_load(&numachip_chips, id);
	if (!chip)
		chip = numachip_chip_create(id, cpu);
	if (PTR_ERR_OR_ZERO(chip) == -ENODEV) {
		dev_warn(numachip_parent, "CPU %u: the counters of chip %03x do not move\n",
			 cpu, id);
		return NULL;
	}
	if (IS_ERR(chip))
		return chip;

	/* Pairs with the READ_ONCE() of whoever opens an event on this CPU. */
	smp_store_release(per_cpu_ptr(&numachip_cpu_chip, cpu), chip);
	return chip;
}

static bool numachip_is_housekeeping(int cpu)
{
	bool is;

	rcu_read_lock();
	is = housekeeping_test_cpu(cpu, HK_TYPE_DOMAIN) && housekeeping_test_cpu(cpu, HK_TYPE_TICK);
	rcu_read_unlock();
	return is;
}

/* Every read interrupts the reader, so an isolated CPU is the last resort. */
static bool numachip_is_better_reader(int cpu, int other)
{
	return other == NUMACHIP_NO_READER ||
	       (numachip_is_housekeeping(cpu) && !numachip_is_housekeeping(other));
}

void numachip_set_reader(struct numachip_chip *chip, int cpu)
{
	if (chip->reader != NUMACHIP_NO_READER)
		cpumask_clear_cpu(chip->reader, &numachip_readers);
	if (cpu != NUMACHIP_NO_READER)
		cpumask_set_cpu(cpu, &numachip_readers);
	WRITE_ONCE(chip->reader, cpu);
}

/* Migrate a chip's events to the best of its other CPUs. This runs on its reader. */
static long numachip_change_reader(void *data)
{
	struct numachip_chip *chip = data;
	int cpu, target = NUMACHIP_NO_READER;

	for_each_online_cpu(cpu)
		if (cpu != chip->reader && per_cpu(numachip_cpu_chip, cpu) == chip &&
		    numachip_is_better_reader(cpu, target))
			target = cpu;

	numachip_migrate(chip, target);
	return 0;
}

static int numachip_cpu_online(unsigned int cpu)
{
	struct numachip_chip *chip = numachip_identify(cpu);

	if (IS_ERR_OR_NULL(chip))
		return PTR_ERR_OR_ZERO(chip);

	if (chip->reader == NUMACHIP_NO_READER) {
		numachip_set_reader(chip, cpu);
		chip->suspended = false;
		/* If going offline was called off, there are still events here. */
		smp_call_function_single(cpu, numachip_counters_take_over, chip, true);
	} else if (numachip_is_better_reader(cpu, chip->reader)) {
		work_on_cpu(chip->reader, numachip_change_reader, chip);
	}

	return 0;
}

static int numachip_cpu_offline(unsigned int cpu)
{
	struct numachip_chip *chip = per_cpu(numachip_cpu_chip, cpu);

	if (chip && chip->reader == cpu)
		numachip_change_reader(chip);
	return 0;
}

/* Even if this fails, there may be chips to destroy. */
int numachip_hotplug_init(struct device *parent)
{
	struct numachip_chip *chip;
	int cpu, ret;

	numachip_parent = parent;

	/* The hotplug callbacks may migrate events, for which the PMU must be registered. */
	for_each_online_cpu(cpu) {
		chip = numachip_identify(cpu);
		if (IS_ERR(chip))
			return PTR_ERR(chip);
		if (chip && numachip_is_better_reader(cpu, chip->reader))
			numachip_set_reader(chip, cpu);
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
