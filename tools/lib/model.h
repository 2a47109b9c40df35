/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between the models of chip. */
#ifndef LIB_MODEL_H
#define LIB_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#define PMU_DIRS "/sys/bus/event_source/devices/"

struct named_event {
	const char *name, *description;
	uint64_t config;
};

/* A field of perf_event_attr.config, as the PMU's format directory gives it. */
struct term {
	const char *name;
	uint64_t bits;
};

struct model {
	/* The first is the PMU's identifier. */
	const char *name, *pmu, *module;
	/* How the machine shows that it has such chips, without the driver. The list ends with
	 * NULL. */
	const char *pci_alias, *acpi_ids[3];
	const struct named_event *events;
	int event_count;
	/* The list ends with an empty one. */
	struct term terms[5];
	/* The bit of config that may be added to a named event, and those of which one must be set.
	 */
	uint64_t inverting_bit, mask_bits;
	/* Each event has a counter of its own, so there are no others, and none is multiplexed. */
	bool has_fixed_counters;
	int max_group_events;
	/* In perf's JSON. */
	const char *metrics;
};

#define MODELS 2
extern const struct model models[MODELS];

/* NULL, with an error, if there is none of that name. */
const struct model *model_find(const char *name);
/* This machine's, or the first if it has no chip. */
const struct model *local_model(void);
/* Fail, with the reason why there is no PMU. */
int fail_without_pmu(void);

#endif
