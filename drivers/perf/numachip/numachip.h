/* SPDX-License-Identifier: GPL-2.0 */
/* What the drivers of both chips share. A machine has one model, so one of them runs. */
#ifndef NUMACHIP_H
#define NUMACHIP_H

#include <linux/cpumask.h>
#include <linux/device.h>
#include <linux/hrtimer.h>
#include <linux/ioport.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/spinlock.h>

#include "slot.h"

#define NUMACHIP_NO_READER	(-1)

/* The longest that another tool's change to the counters can go unnoticed. */
#define NUMACHIP_POLL_NS	(60 * NSEC_PER_SEC)

/**
 * struct numachip_chip - one server's chip. A model's own structure begins with it.
 * @dev: its directory in sysfs
 * @id: its address on the fabric
 * @reader: the CPU that its events live on, or NUMACHIP_NO_READER
 * @migrator: the task that is migrating its events to a new reader
 * @migrations: how many of those have begun
 * @lock: guards the registers and the fields below, apart from @poll. It is
 *	contended only while the reader changes.
 * @slots: its counters
 * @changed_on: the CPU that last gave a counter back or took one
 * @refused: a flexible event found no counter since pmu_disable()
 * @multiplexing: @refused as of the last pmu_enable() outside a migration
 * @suspended: the system is asleep or nearly so, and the registers may be reset
 * @poll_ns: how long the next poll may wait
 * @poll: checks the counters, and reads them before they can overflow. It
 *	belongs to the reader.
 * @interference: how often something else was found to have written registers
 * @report: logs that, which cannot be done under the scheduler's locks
 */
struct numachip_chip {
	struct device dev;
	u16 id;
	int reader;
	struct task_struct *migrator;
	u64 migrations;
	raw_spinlock_t lock; /* see above */
	struct numachip_slot *slots;
	int changed_on;
	bool refused;
	bool multiplexing;
	bool suspended;
	u64 poll_ns;
	struct hrtimer poll;
	unsigned long interference;
	struct irq_work report;
};

#define to_numachip_chip(d)	container_of(d, struct numachip_chip, dev)

/**
 * struct numachip_model - what differs between the chips
 * @name: of the PMU
 * @driver_name: of the platform device and its driver
 * @identifier: what perf's tables of events and metrics are matched against
 * @regs: where each CPU finds the registers of its own server's chip
 * @chip_size: of the model's structure for a chip
 * @slots: how many a chip has
 * @pmu_groups: the PMU's attributes, with numachip_pmu_group among them
 * @chip_groups: a chip's, with numachip_chip_group
 * @event_init: check attr.config and the group's size, and set hw.config, not to 0
 * @read_id: the id of this CPU's chip, or a negative number if it sees none
 * @probe: set up a chip that has been found, and say whether it can count
 * @get: have a counter count for @event, and return its slot or -EAGAIN
 * @update: bring a slot's total up to date
 * @stop: optional; a slot is going out of use
 * @audit: look for interference, as some slots have fewer users than were committed
 * @poll: look for interference, and keep the slots in use from overflowing
 * @resume: set up the slots in use afresh, as the chip may have been reset
 *
 * The functions from @read_id on run on one of the chip's CPUs with interrupts
 * off, and those from @probe on with the chip locked.
 */
struct numachip_model {
	const char *name;
	const char *driver_name;
	const char *identifier;
	struct resource regs;
	size_t chip_size;
	int slots;
	const struct attribute_group **pmu_groups;
	const struct attribute_group **chip_groups;
	int (*event_init)(struct perf_event *event);
	int (*read_id)(void);
	bool (*probe)(struct numachip_chip *chip);
	int (*get)(struct numachip_chip *chip, struct perf_event *event);
	void (*update)(struct numachip_chip *chip, int n);
	void (*stop)(struct numachip_chip *chip, int n);
	void (*audit)(struct numachip_chip *chip);
	void (*poll)(struct numachip_chip *chip);
	void (*resume)(struct numachip_chip *chip);
};

/* counters.c: call these on one of the chip's CPUs, with interrupts off. */
void numachip_lock(struct numachip_chip *chip);
bool numachip_lock_if_safe(struct numachip_chip *chip);
void numachip_unlock(struct numachip_chip *chip);
void numachip_counters_commit(struct numachip_chip *chip);
void numachip_counters_take_over(void *data);
void numachip_counters_suspend(void *suspend);

/* counters.c: and these with the chip locked as well. */
int numachip_counter_get(struct numachip_chip *chip, struct perf_event *event);
void numachip_counter_put(struct numachip_chip *chip, int n);
u64 numachip_counter_read(struct numachip_chip *chip, int n);
bool numachip_is_counting(struct numachip_chip *chip);
void numachip_note_interference(struct numachip_chip *chip);

/* counters.c: the start and end of a chip's life. */
void numachip_counters_init(struct numachip_chip *chip);
void numachip_counters_exit(struct numachip_chip *chip);

/* hotplug.c */
DECLARE_PER_CPU(struct numachip_chip *, numachip_cpu_chip);
extern struct cpumask numachip_readers;
void numachip_set_reader(struct numachip_chip *chip, int cpu);
int numachip_hotplug_init(struct device *parent);
void numachip_hotplug_exit(void);
void numachip_chips_destroy(void);

/* migration.c */
void numachip_migrate(struct numachip_chip *chip, int target);
bool numachip_missed_migration(struct numachip_chip *chip);
void numachip_migration_hold(struct numachip_chip *chip, struct perf_event *event);
bool numachip_migration_claim(struct numachip_chip *chip, struct perf_event *event, int n);

/* platform.c */
extern const struct numachip_model *numachip_model;
extern void __iomem *numachip_regs;
bool numachip_acpi_has(char *signature, const char *table_id);
int numachip_register(const struct numachip_model *model);
void numachip_unregister(void);

/* pmu.c */
extern struct pmu numachip_pmu;
int numachip_refuse(int err, const char *reason);

/* sysfs.c */
extern const struct attribute_group numachip_pmu_group;
extern const struct attribute_group numachip_chip_group;

/* An item of a PMU's list of named events. Give it at least its .event_str. */
#define NUMACHIP_EVENT_ATTR(name, ...)						\
	(&((struct perf_pmu_events_attr) {					\
		.attr = __ATTR(name, 0444, perf_event_sysfs_show, NULL),	\
		__VA_ARGS__							\
	}).attr.attr)

#endif /* NUMACHIP_H */
