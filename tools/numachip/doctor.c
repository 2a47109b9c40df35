// SPDX-License-Identifier: GPL-2.0
/* numachip doctor: why nothing counts, and what to do about it. */
#include <glob.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"

static const char help[] =
	"Usage: numachip doctor\n"
	"Check the machine, the driver and your permissions, and say how to fix what is\n"
	"wrong. The status is 1 if anything is.\n\n"
	"Example:\n"
	"  sudo numachip doctor\n";

static int problems;

void report_finding(enum verdict verdict, const char *format, ...)
{
	static const char *const labels[] = { "ok", "note", "PROBLEM" };
	va_list args;

	problems += verdict == PROBLEM;
	printf("%-8s", labels[verdict]);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	fflush(stdout);
}

bool read_first_line(const char *path, char *line, int size)
{
	FILE *file = fopen(path, "re");
	bool found = file && fgets(line, size, file);

	line[found ? strcspn(line, "\n") : 0] = '\0';
	if (file)
		fclose(file);
	return found;
}

static void check_cpus(const struct numachip_machine *machine)
{
	char offline[256], present[256], online[256];
	int before = problems;

	for (int chip = 0; chip < numachip_machine_chips(machine); chip++)
		if (numachip_chip_reader(machine, chip) < 0)
			report_finding(PROBLEM, "%s", numachip_error());
	if (problems > before)
		return;
	report_finding(FINE, "every chip has an online CPU");

	read_first_line("/sys/devices/system/cpu/present", present, sizeof(present));
	read_first_line("/sys/devices/system/cpu/online", online, sizeof(online));
	read_first_line("/sys/devices/system/cpu/offline", offline, sizeof(offline));
	if (strcmp(present, online) != 0)
		report_finding(NOTE,
			       "CPUs %s are offline, and the driver cannot see a chip until one of"
			       " its CPUs has been online; as root, run: chcpu -e %s",
			       offline, offline);
}

/* Count each chip's clock for a moment. */
static void check_counting(const struct numachip_machine *machine)
{
	struct numachip_sample *sample = NULL;
	struct numachip_set *set = NULL;
	int before = problems, result;

	check(numachip_set_new(machine, &set));
	check(numachip_set_add_events(set, "chip_cycles"));
	result = numachip_set_start(set);
	if (result) {
		report_finding(PROBLEM, "%s", numachip_error());
		numachip_set_free(set);
		return;
	}
	report_finding(FINE, "you may count");

	check(numachip_sample_new(set, &sample));
	usleep(300000);
	check(numachip_sample_read(sample));
	for (int chip = 0; chip < numachip_machine_chips(machine); chip++) {
		double coverage = numachip_sample_coverage(sample, chip, 0);
		uint64_t clocks = 0;

		if (numachip_chip_reader(machine, chip) < 0)
			continue;
		if (numachip_sample_count(sample, chip, 0, &clocks))
			report_finding(
				PROBLEM,
				"other programs have pinned all of chip %d's counters; to find"
				" them, as root run: find /proc/[0-9]*/fd -lname '*perf_event*'",
				chip);
		else if (!clocks)
			report_finding(PROBLEM, "chip %d's counter does not move", chip);
		else if (coverage < 1)
			report_finding(NOTE,
				       "other programs use all of chip %d's counters, so yours will"
				       " take turns with theirs",
				       chip);
	}
	if (problems == before)
		report_finding(FINE, "the counters move");
	numachip_sample_free(sample);
	numachip_set_free(set);
}

/* Whether these are the maps of a process with a chip's registers among them. */
static bool maps_registers(const char *path)
{
	FILE *maps = fopen(path, "re");
	bool found = false;
	char line[512];

	while (maps && !found && fgets(line, sizeof(line), maps))
		found = strstr(line, " /dev/mem") && strstr(line, "s 3fff");
	if (maps)
		fclose(maps);
	return found;
}

static void check_other_tools(const struct numachip_machine *machine)
{
	int before = problems;
	glob_t maps = { 0 };

	glob("/proc/[0-9]*/maps", 0, NULL, &maps);
	for (size_t i = 0; i < maps.gl_pathc; i++) {
		int pid = atoi(maps.gl_pathv[i] + strlen("/proc/"));
		char path[64], name[64];

		if (!maps_registers(maps.gl_pathv[i]))
			continue;
		snprintf(path, sizeof(path), "/proc/%d/comm", pid);
		read_first_line(path, name, sizeof(name));
		report_finding(PROBLEM,
			       "%s has the chips' registers mapped through /dev/mem; as root, run:"
			       " kill %d",
			       name, pid);
	}
	globfree(&maps);

	for (int chip = 0; chip < numachip_machine_chips(machine); chip++) {
		int64_t count = check(numachip_chip_interference(machine, chip));

		if (count)
			report_finding(
				PROBLEM,
				"another tool has written to chip %d's registers (cases: %" PRId64
				"); stop whatever uses /dev/mem, such as the vendor's nc_perf,"
				" and to clear this run: rmmod numachip_pmu && modprobe"
				" numachip_pmu",
				chip, count);
	}
	if (problems == before)
		report_finding(FINE, "no other tool has written to the registers");
}

int doctor_main(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	struct numachip_machine *machine;

	while (next_option(argc, argv, "", options, help) >= 0)
		;
	expect_no_arguments(argc, argv);

	if (numachip_machine_open(&machine)) {
		report_finding(PROBLEM, "%s", numachip_error());
		return EXIT_FAILURE;
	}
	report_finding(FINE, "the driver is loaded; chips: %d", numachip_machine_chips(machine));

	check_cpus(machine);
	check_counting(machine);
	check_other_tools(machine);
	numachip_machine_close(machine);
	return problems ? EXIT_FAILURE : EXIT_SUCCESS;
}
