// SPDX-License-Identifier: GPL-2.0
/* numachip doctor: why nothing counts, and what to do about it. */
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "common/options.h"
#include "common/text.h"
#include "target/cpus.h"
#include "target/process.h"
#include "doctor.h"

static const struct usage usage = {
	"numachip doctor",
	NULL,
	"Check the machine, the driver and your permissions, and say how to fix what is wrong. The status is 1 if anything is.",
	"  sudo numachip doctor --hardware",
};

/* The kernel's configuration may be nowhere to be found, but anyone can read its symbols' names. */
static void check_kernel(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool found = false;
	char line[512];

	if (!symbols)
		return;
	while (!found && fgets(line, sizeof(line), symbols))
		found = strstr(line, " numachip_wakeup_secondary");
	fclose(symbols);

	if (found)
		report_check(FINE, "the kernel has CONFIG_X86_NUMACHIP");
	else
		report_check(
			NOTE,
			"the kernel lacks CONFIG_X86_NUMACHIP, which a real machine needs to"
			" start all of its CPUs; see \"Kernels\" in the manual's installing.rst");
}

static void check_cpus(const struct numachip_machine *machine)
{
	int before = problem_count();
	char *offline;

	for (int chip = 0; chip < numachip_machine_chips(machine); chip++)
		if (numachip_chip_reader(machine, chip) < 0)
			report_check(PROBLEM, "%s", numachip_error());
	if (problem_count() > before)
		return;
	report_check(FINE, "every chip has an online CPU");

	offline = offline_cpus();
	if (*offline)
		report_check(NOTE,
			     "CPUs %s are offline, and the driver cannot see a chip until one of"
			     " its CPUs has been online; as root, run: chcpu -e %s",
			     offline, offline);
	free(offline);
}

static void check_scrubbing(const struct numachip_machine *machine)
{
	int scrubbing = 0, chips = numachip_machine_chips(machine);

	for (int chip = 0; chip < chips; chip++)
		scrubbing += (int)or_exit(numachip_chip_scrubs(machine, chip));
	if (scrubbing)
		report_check(NOTE,
			     "ECC scrubbing is on in %d of %d chips, and counter 7 is its timer;"
			     " that leaves 7 counters",
			     scrubbing, chips);
	else
		report_check(FINE, "ECC scrubbing is off; counters: %d",
			     numachip_machine_counters(machine));
}

/* Count each chip's clock for a moment. Returns whether events can be opened. */
static bool check_counting(const struct numachip_machine *machine)
{
	struct numachip_sample *sample = NULL;
	struct numachip_set *set = NULL;
	int before = problem_count(), result;

	or_exit(numachip_set_new(machine, &set));
	or_exit(numachip_set_add_events(set, "chip_cycles"));
	result = numachip_set_start(set);
	if (result) {
		report_check(PROBLEM, "%s", numachip_error());
		numachip_set_free(set);
		return false;
	}
	report_check(FINE, "you may count");

	or_exit(numachip_sample_new(set, &sample));
	usleep(300000);
	or_exit(numachip_sample_read(sample));
	for (int chip = 0; chip < numachip_machine_chips(machine); chip++) {
		uint64_t clocks = 0;

		if (numachip_chip_reader(machine, chip) < 0)
			continue;
		if (numachip_sample_count(sample, chip, 0, &clocks))
			report_check(
				PROBLEM,
				"other programs have pinned all of chip %d's counters; to find"
				" them, as root run: find /proc/[0-9]*/fd -lname '*perf_event*'",
				chip);
		else if (!clocks)
			report_check(PROBLEM, "chip %d's counter does not move", chip);
		else if (numachip_sample_causes(sample, chip) & NUMACHIP_MULTIPLEXED)
			report_check(NOTE,
				     "other programs use all of chip %d's counters, so yours will"
				     " be multiplexed with theirs",
				     chip);
	}
	if (problem_count() == before)
		report_check(FINE, "the counters move");
	numachip_sample_free(sample);
	numachip_set_free(set);
	return true;
}

/* Whether these are the maps of a process with a chip's registers among them. */
static bool maps_registers(const char *path)
{
	FILE *maps = fopen(path, "re");
	bool found = false;
	char line[512];

	while (maps && !found && fgets(line, sizeof(line), maps))
		found = strstr(line, " /dev/mem") &&
			(strstr(line, "s 3f") || strstr(line, "s f000"));
	if (maps)
		fclose(maps);
	return found;
}

static void check_other_tools(const struct numachip_machine *machine)
{
	int before = problem_count();
	glob_t maps = { 0 };

	glob("/proc/[0-9]*/maps", 0, NULL, &maps);
	for (size_t i = 0; i < maps.gl_pathc; i++) {
		int pid = atoi(maps.gl_pathv[i] + strlen("/proc/"));
		char name[64];

		if (!maps_registers(maps.gl_pathv[i]))
			continue;
		read_text(name, sizeof(name), "/proc/%d/comm", pid);
		report_check(PROBLEM,
			     "%s has the chips' registers mapped through /dev/mem; as root, run:"
			     " kill %d",
			     name, pid);
	}
	globfree(&maps);

	for (int chip = 0; chip < numachip_machine_chips(machine); chip++) {
		int64_t count = or_exit(numachip_chip_interference(machine, chip));

		if (count)
			report_check(
				PROBLEM,
				"another tool has written to chip %d's registers (cases: %" PRId64
				"); stop whatever uses /dev/mem, such as the vendor's nc_perf"
				" or numascope, and to clear this run: rmmod %s && modprobe %s",
				chip, count, model_of(machine)->module, model_of(machine)->module);
	}
	if (problem_count() == before)
		report_check(FINE, "no other tool has written to the registers");
}

int doctor_main(int argc, char **argv)
{
	bool hardware = false, can_count;
	const struct option_spec options[] = {
		OPT_FLAG(
			0, "hardware", &hardware,
			"also check what the driver assumes about the chip, and print a report for a bug; keep the machine quiet"),
		{ 0 },
	};
	struct numachip_machine *machine;

	parse_options(argc, argv, &usage, options);
	if (hardware)
		describe_system();
	if (numachip_machine_open(&machine)) {
		report_check(PROBLEM, "%s", numachip_error());
		return EXIT_FAILURE;
	}
	report_check(FINE, "the driver is loaded; chips: %d", numachip_machine_chips(machine));

	check_kernel();
	if (model_of(machine) == &numachip1)
		check_scrubbing(machine);
	raise_file_limit();
	check_cpus(machine);
	can_count = !problem_count();
	can_count &= check_counting(machine);
	if (hardware && can_count)
		check_hardware(machine);
	else if (hardware)
		report_check(NOTE, "the hardware cannot be checked until that is put right");
	check_other_tools(machine);
	numachip_machine_close(machine);
	return problem_count() ? EXIT_FAILURE : EXIT_SUCCESS;
}
