// SPDX-License-Identifier: GPL-2.0
/* Finding out why there is no PMU. */
#include <glob.h>
#include <string.h>

#include "../common/text.h"
#include "error.h"
#include "machine.h"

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
static bool has_chip(void)
{
	if (some_file_has("/sys/firmware/acpi/tables/APIC", 0, "APIC"))
		return acpi_says("NUMASCNCONNECT") || acpi_says("NUMASCN313NUMA");
	return some_file_has("/sys/bus/pci/devices/*/modalias", 0, "pci:v00001B47d00000601");
}

int fail_without_pmu(void)
{
	if (has_chip())
		return fail(ENOENT, "the numachip_pmu module is not loaded; as root, run:"
				    " modprobe numachip_pmu");
	if (acpi_says("NUMASCNCONECT2"))
		return fail(ENODEV, "this machine has NumaChip2, whose counters are not supported");
	return fail(ENODEV, "this machine has no NumaChip; to try an emulated one, run in"
			    " numachip-pmu's source: make shell");
}
