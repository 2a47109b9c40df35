// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../common/driver.h"
#include "../common/text.h"
#include "error.h"
#include "model.h"

/* The same files that go into perf. */
__asm__(".pushsection .rodata\n"
	"first_metrics: .incbin \"tools/lib/metrics.json\"\n"
	".byte 0\n"
	"second_metrics: .incbin \"tools/lib/metrics2.json\"\n"
	".byte 0\n"
	".popsection");
extern const char first_metrics[] __attribute__((visibility("hidden")));
extern const char second_metrics[] __attribute__((visibility("hidden")));

#define NUMACHIP_EVENT(name, select, mask, compare, description) \
	{ #name, description, (select) | (mask) << 8 | (compare) << 16 },
#define NUMACHIP2_EVENT(name, code, description) { #name, description, code },

static const struct named_event first_events[] = {
#include <linux/numachip_events.h>
};

static const struct named_event second_events[] = {
#include <linux/numachip2_events.h>
};

const struct model models[MODELS] = {
	{
		.name = "numachip1",
		.pmu = "numachip",
		.module = "numachip_pmu",
		.pci_alias = "pci:v00001B47d00000601",
		.acpi_ids = { "NUMASCNCONNECT", "NUMASCN313NUMA" },
		.events = first_events,
		.event_count = sizeof(first_events) / sizeof(*first_events),
		.terms = { { "select", 0x7 },
			   { "mask", 0xff00 },
			   { "compare", 0xff0000 },
			   { "inv", 0x1000000 } },
		.inverting_bit = 0x1000000,
		.mask_bits = 0xff00,
		.max_group_events = 8,
		.metrics = first_metrics,
	},
	{
		.name = "numachip2",
		.pmu = "numachip2",
		.module = "numachip2_pmu",
		.pci_alias = "pci:v00001B47d00000700",
		.acpi_ids = { "NUMASCNCONECT2" },
		.events = second_events,
		.event_count = sizeof(second_events) / sizeof(*second_events),
		.terms = { { "event", 0xff } },
		.has_fixed_counters = true,
		.max_group_events = MAX_GROUP_EVENTS,
		.metrics = second_metrics,
	},
};

const struct model *model_find(const char *name)
{
	for (int i = 0; i < MODELS; i++)
		if (!strcasecmp(name, models[i].name))
			return &models[i];
	set_error("the models are numachip1 and numachip2, not '%.40s'", name);
	return NULL;
}

/* Whether a file that matches @pattern has @wanted at @offset. */
static bool some_file_has(const char *pattern, long offset, const char *wanted)
{
	bool found = false;
	glob_t paths;

	if (glob(pattern, 0, NULL, &paths))
		return false;
	for (size_t i = 0; i < paths.gl_pathc && !found; i++) {
		char text[64] = "";

		found = !read_text(text, sizeof(text), "%s", paths.gl_pathv[i]) &&
			!memcmp(text + offset, wanted, strlen(wanted));
	}
	globfree(&paths);
	return found;
}

static bool acpi_says(const char *oem_and_table_id)
{
	return some_file_has("/sys/firmware/acpi/tables/APIC*", 10, oem_and_table_id) ||
	       some_file_has("/sys/firmware/acpi/tables/OEMN*", 10, oem_and_table_id);
}

/* Only root can read the ACPI tables; others go by the chip's PCI id. */
static bool has_chip(const struct model *model)
{
	if (!some_file_has("/sys/firmware/acpi/tables/APIC", 0, "APIC"))
		return some_file_has("/sys/bus/pci/devices/*/modalias", 0, model->pci_alias);
	for (const char *const *id = model->acpi_ids; *id; id++)
		if (acpi_says(*id))
			return true;
	return false;
}

static bool has_pmu(const struct model *model)
{
	char path[64];

	snprintf(path, sizeof(path), PMU_DIRS "%s", model->pmu);
	return !access(path, F_OK);
}

static const struct model *first_that(bool (*holds)(const struct model *model))
{
	for (int i = 0; i < MODELS; i++)
		if (holds(&models[i]))
			return &models[i];
	return NULL;
}

const struct model *local_model(void)
{
	static const struct model *_Atomic found;

	if (!found)
		found = first_that(has_pmu) ?: first_that(has_chip) ?: models;
	return found;
}

const char *numachip_local_model(void)
{
	return local_model()->name;
}

int fail_without_pmu(void)
{
	const char *module = local_model()->module;

	if (has_chip(local_model()))
		return fail(ENOENT, "the %s module is not loaded; as root, run: modprobe %s",
			    module, module);
	return fail(ENODEV, "this machine has no NumaChip; to try an emulated one, run in"
			    " numachip-pmu's source: make shell");
}
