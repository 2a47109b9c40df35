// SPDX-License-Identifier: GPL-2.0
/* numachip doctor --hardware: whether the counters work as the driver assumes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"
#include "doctor.h"

/* Members of a group are read a few accesses apart, and an interrupt can come between. */
#define TOLERANCE 0.02
#define FEW 100
#define ATTEMPTS 3
#define COUNT_US 2000000
#define READS 200

/* Eight, or seven if the driver leaves the last to firmware. */
static int counters;

static const char *counters_in_words(void)
{
	return counters == 8 ? "eight" : "seven";
}

/* Says whether a chip's counts are as they should be, and if @report, why not. */
typedef bool judge_fn(const struct probe *probe, int chip, bool report);

/* A chip fails only if it does so every time. Returns whether all passed. */
static bool try_on_all_chips(struct probe *probe, int chips, judge_fn *judge)
{
	bool *passed = alloc_array(chips, sizeof(*passed));
	int failures = chips;

	for (int attempt = 1; attempt <= ATTEMPTS && failures; attempt++) {
		probe_begin(probe);
		usleep(COUNT_US);
		probe_end(probe);
		for (int chip = 0; chip < chips; chip++) {
			if (!passed[chip] && judge(probe, chip, attempt == ATTEMPTS)) {
				passed[chip] = true;
				failures--;
			}
		}
	}
	free(passed);
	return !failures;
}

static bool agree(double a, double b)
{
	return a > 0 && fabs(a - b) <= TOLERANCE * a;
}

static const char *explain_sum(double clocks, double high, double low)
{
	if (isnan(clocks))
		return "other programs have the counters";
	if (high == 0 && low == 0)
		return "nothing counts, or the clock is over 1 GHz and the driver drops all";
	if (high == 0)
		return "not even the driver's own accesses show in cave_in_nonposted";
	/* On a quiet chip, the driver's accesses between the two starts are much of each count. */
	if (high < 2 * low && low < 2 * high)
		return "the compare bits seem to be ignored";
	return "the unused signal may not be always low";
}

static bool judge_sum(const struct probe *probe, int chip, bool report)
{
	double clocks = probe_count(probe, chip, 0);
	double high = probe_count(probe, chip, 1), low = probe_count(probe, chip, 2);
	bool right = high > 0 && agree(clocks, high + low);

	if (report && !right)
		report_check(PROBLEM,
			     "chip %d: high and low do not add up to chip_cycles: %.0f + %.0f"
			     " against %.0f; %s",
			     chip, high, low, clocks, explain_sum(clocks, high, low));
	return right;
}

/* All count the same, or else each four do. */
static bool judge_alike(const struct probe *probe, int chip, bool report, int alike)
{
	char counts[8 * 24] = "";
	bool same = true;

	for (int i = 0; i < counters; i++) {
		double first = probe_count(probe, chip, i - i % alike),
		       count = probe_count(probe, chip, i);

		same &= agree(first, count) || (alike < 8 && fabs(first - count) < FEW);
		sprintf(counts + strlen(counts), " %.0f", count);
	}
	if (report && !same)
		report_check(PROBLEM, "chip %d: the %s counters disagree:%s", chip,
			     counters_in_words(), counts);
	return same;
}

static bool judge_all(const struct probe *probe, int chip, bool report)
{
	return judge_alike(probe, chip, report, 8);
}

static bool judge_fours(const struct probe *probe, int chip, bool report)
{
	return judge_alike(probe, chip, report, 4);
}

/* Filters that differ, so that each gets a counter, but all match on every clock. */
static void list_clock_events(char *events, int count)
{
	*events = '\0';
	for (int i = 0; i < count; i++)
		sprintf(events + strlen(events), "%snumachip/select=5,mask=%d/", i ? "," : "",
			0x02 | i << 4);
}

/*
 * Nearly any signal is low on a quiet machine, so clocks would not show a wrong select. Two
 * signals' high clocks do. The group's two unused signals give four filters for each.
 */
static void list_signal_events(char *events)
{
	static const int unused[] = { 0, 0x02, 0x08, 0x0a };

	*events = '\0';
	for (int i = 0; i < counters; i++) {
		int bits = (i < 4 ? 0x01 : 0x20) | unused[i % 4];

		sprintf(events + strlen(events), "%snumachip/select=5,mask=%d,compare=%d/",
			i ? "," : "", bits, bits);
	}
}

static bool check_counters(const struct numachip_machine *machine, const char *events,
			   judge_fn *judge)
{
	struct probe probe;
	bool right;

	probe_start(&probe, machine, events, "all");
	right = try_on_all_chips(&probe, numachip_machine_chips(machine), judge);
	probe_free(&probe);
	return right;
}

static void report_clock(const struct probe *probe, int chips)
{
	double slowest = INFINITY, fastest = 0;

	for (int chip = 0; chip < chips; chip++) {
		double mhz = probe_count(probe, chip, 0) / probe_seconds(probe, chip) / 1e6;

		slowest = fmin(slowest, mhz);
		fastest = fmax(fastest, mhz);
	}
	report_check(fastest > 1050 ? PROBLEM : FINE,
		     "the chips' clocks are %.0f to %.0f MHz; the driver allows for 1000", slowest,
		     fastest);
}

/* The least time, in microseconds, to read a group on chip 0 from its reader. */
static double time_read(const struct numachip_machine *machine, const char *events)
{
	int64_t least = INT64_MAX;
	struct probe probe;
	probe_start(&probe, machine, events, "0");
	for (int i = 0; i < READS; i++) {
		int64_t start = now_ns(), took;

		probe_end(&probe);
		took = now_ns() - start;
		least = took < least ? took : least;
	}
	probe_free(&probe);
	return (double)least / 1000;
}

static void report_read_cost(const struct numachip_machine *machine)
{
	bool is_first = model_of(machine) == &numachip1;
	char few[512] = "ctag0_*_hit", many[512] = "ctag?_*_hit";
	int count = is_first ? counters : 8;
	double two, all;

	if (!run_on_reader(machine, 0))
		return;
	if (is_first) {
		list_clock_events(few, 2);
		list_clock_events(many, count);
	}
	two = time_read(machine, few);
	all = time_read(machine, many);
	report_check(FINE,
		     "reading 2 counters takes %.1f us and %d take %.1f us: %.2f us an access", two,
		     count, all, (all - two) / (count - 2));
}

void describe_system(void)
{
	char product[128], firmware[128];
	struct utsname system = { 0 };

	uname(&system);
	read_text(product, sizeof(product), "/sys/class/dmi/id/product_name");
	read_text(firmware, sizeof(firmware), "/sys/class/dmi/id/bios_version");
	printf("numachip %s on Linux %s\nMachine: %s; firmware: %s\n\n", numachip_version(),
	       system.release, replace_controls(product, '?'), replace_controls(firmware, '?'));
}

static void describe_chips(const struct numachip_machine *machine)
{
	putchar('\n');
	for (int chip = 0; chip < numachip_machine_chips(machine); chip++)
		printf("chip %d: id 0x%03x, CPUs %s, NUMA nodes %s\n", chip,
		       numachip_chip_id(machine, chip), numachip_chip_cpus(machine, chip),
		       numachip_chip_nodes(machine, chip));
	putchar('\n');
}

/* Returns whether chip_cycles can be trusted. */
static bool check_first_model(const struct numachip_machine *machine)
{
	int chips = numachip_machine_chips(machine);
	char events[512], signals[512];
	struct probe probe;
	bool has_clock;

	probe_start(&probe, machine,
		    "chip_cycles,cave_in_nonposted,numachip/cave_in_nonposted,inv/", "all");
	has_clock = try_on_all_chips(&probe, chips, judge_sum);
	if (has_clock) {
		report_check(FINE, "a signal's high and low clocks add up to chip_cycles");
		report_clock(&probe, chips);
	}
	probe_free(&probe);
	if (!has_clock)
		return false;

	list_clock_events(events, counters);
	list_signal_events(signals);
	if (check_counters(machine, events, judge_all) &&
	    check_counters(machine, signals, judge_fours))
		report_check(FINE, "all %s counters agree", counters_in_words());

	return true;
}

/* The clock is the first event. A counter that passes it is no counter of this chip's. */
static bool judge_below_clock(const struct probe *probe, int chip, bool report)
{
	double clocks = probe_count(probe, chip, 0);

	for (int i = 1; i < counters; i++) {
		if (probe_count(probe, chip, i) <= (1 + TOLERANCE) * clocks)
			continue;
		if (report)
			report_check(PROBLEM, "chip %d: %s counts %.0f in %.0f clocks", chip,
				     numachip_set_event(probe->set, i), probe_count(probe, chip, i),
				     clocks);
		return false;
	}
	return true;
}

static bool check_second_model(const struct numachip_machine *machine)
{
	int chips = numachip_machine_chips(machine);
	struct probe probe;
	bool has_clock;

	probe_start(&probe, machine, "chip_cycles,*", "all");
	has_clock = try_on_all_chips(&probe, chips, judge_below_clock);
	if (has_clock) {
		report_check(FINE, "none of the %d counters gains more than one a clock", counters);
		report_clock(&probe, chips);
	}
	probe_free(&probe);
	return has_clock;
}

void check_hardware(const struct numachip_machine *machine)
{
	bool is_mapped;

	counters = numachip_machine_counters(machine);
	describe_chips(machine);
	is_mapped = check_mapping(machine);
	if (!(model_of(machine) == &numachip1 ? check_first_model : check_second_model)(machine)) {
		report_check(NOTE, "the other checks need chip_cycles, and were not made");
		return;
	}

	if (is_mapped)
		check_memory(machine);
	report_read_cost(machine);
	if (is_mapped && check_sampling(machine))
		check_sampled_loads(machine);
}
