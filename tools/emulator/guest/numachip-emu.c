// SPDX-License-Identifier: GPL-2.0
/* numachip-emu: the control page from the guest's shell. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "emu.h"

static const char usage[] =
	"Usage: numachip-emu COMMAND\n"
	"Steer the emulated chips. Their traffic comes from the guest's programs, through a\n"
	"model that no hardware has confirmed, and from profiles of made-up rates.\n\n"
	"  status                 show each chip's profile and register accesses\n"
	"  profile CHIP|all NAME  switch to silent, idle, cpu-bound, streaming, contended\n"
	"                         or saturated\n"
	"  stop, run              stop or start every chip's clock\n"
	"  step CHIP|all CLOCKS   let that many clocks pass\n"
	"  truth CHIP|all EVENT   print the true count since boot of a name or a config\n"
	"  blame [clear]          list the instructions that caused misses and\n"
	"                         invalidations, worst first; or start afresh\n"
	"  blame data             the same by instruction and line of data, with the time\n"
	"                         that each stalled, longest first; since blame clear\n"
	"  ipis CHIP|all          print how many IPIs its CPUs have sent through it\n"
	"  scrub CHIP|all WHAT    scrub the chip's memory: none, tags, data or both. To take\n"
	"                         counter 7 from the scrub timer then fails the run.\n"
	"  cpus                   print how many instructions each CPU has run in virtual\n"
	"                         time, and for how many nanoseconds it has stalled\n"
	"  set programs 0|1       whether the guest's loads and stores drive the chips\n"
	"  set miss-ns 0..100000  how long a CPU waits for another server\n"
	"  set hit-ns 0..100000   and for its remote cache, but no longer than that\n"
	"  set unshared range|line\n"
	"                         loc_hprb_probe_unshared counts probes outside the shared\n"
	"                         range, or those for a line that no other server holds\n"
	"  set shared-write miss|hit\n"
	"                         what a write to a line that is held shared counts as\n"
	"  set ibs-miss-source|ibs-hit-source dram|cache|io|own|none\n"
	"                         the source in an IBS sample of a load that crossed the\n"
	"                         fabric, or that hit in the remote cache\n"
	"  set ibs-latency wraps|sticks\n"
	"                         what a sample's latency does beyond 65535 cycles\n"
	"  set ibs-cut-addresses 0|1\n"
	"                         whether its data address lacks the upper 16 bits\n"
	"  set ibs-errata 0|1     whether it has the stray bits of errata 717 and 718\n"
	"  set SWITCH VALUE       clock-hz 1..1000000000, sticky 0|1, latch 0|1|2,\n"
	"                         or scramble SEED to leave junk in the registers\n"
	"  set fault NAME         break an assumption: none, no-id, one-alias, split-alias,\n"
	"                         slow-counter, unused-signal, no-compare, wrong-chip, blind\n"
	"                         or no-samples. Reload the driver after changing an id or\n"
	"                         an alias.\n\n"
	"Only a NumaChip2 has these, and it has no scrub and no latch:\n"
	"  set tearing never|lower-first|upper-first\n"
	"                         in which order a read takes the halves of a count\n"
	"  set counters live|latched|absent|time-out\n"
	"                         a read gives the count, the one at the last stop, all\n"
	"                         ones or 0xdeadbeef. Reload the driver afterwards.\n"
	"  set upper-bits random|zeros|ones\n"
	"                         what bits 63 to 48 of a count hold\n"
	"  set free-clock 0|1     whether chip_cycles runs while the others are stopped\n"
	"  set counts-accesses 0|1\n"
	"                         whether a register access shows in the counts\n"
	"  set dirty-reset 0|1    whether a reset leaves small counts, and not zeros\n\n"
	"One set may have several switches, each with its value.\n";

static const char *const profiles[EMU_PROFILES] = { "idle",	 "cpu-bound", "streaming",
						    "contended", "silent",    "saturated" };
static const char *const faults[EMU_FAULTS] = {
	"none",		 "no-id",      "one-alias",  "split-alias", "slow-counter",
	"unused-signal", "no-compare", "wrong-chip", "blind",	    "no-samples",
};

static const char *const memories[EMU_SCRUBBING_MODES] = { "none", "tags", "data", "both" };
static const char *const unshared_meanings[EMU_UNSHARED_MEANINGS] = { "range", "line" };
static const char *const shared_write_meanings[EMU_SHARED_WRITE_MEANINGS] = { "miss", "hit" };
static const char *const ibs_sources[EMU_IBS_SOURCES] = { "dram", "cache", "io", "own", "none" };
static const char *const ibs_latency_modes[EMU_IBS_LATENCY_MODES] = { "wraps", "sticks" };

static const char *const tearing_modes[EMU_TEARING_MODES] = { "never", "lower-first",
							      "upper-first" };
static const char *const counter_modes[EMU_COUNTERS_MODES] = { "live", "latched", "absent",
							       "time-out" };
static const char *const upper_bits[EMU_UPPER_BITS_MODES] = { "random", "zeros", "ones" };

static void need_model(enum emu_model model, const char *what)
{
	if (emu_chip_get(0, EMU_MODEL) != model)
		errx(1, "%s needs --model numachip%d", what, 1 + model);
}

static uint64_t parse_number(const char *text, const char *what, uint64_t min, uint64_t max)
{
	char *end;
	uint64_t value;

	errno = 0;
	value = strtoull(text, &end, 0);
	if (errno || end == text || *end || strchr(text, '-') || value < min || value > max)
		errx(2, "%s must be a number from %" PRIu64 " to %" PRIu64 ", not '%s'", what, min,
		     max, text);
	return value;
}

static uint64_t parse_event1(const char *text)
{
#define NUMACHIP_EVENT(name, select, mask, compare, description) \
	if (!strcmp(text, #name))                                \
		return (select) | (mask) << 8 | (compare) << 16;
#include <linux/numachip_events.h>

	return parse_number(text, "an event with no name", 0, 0x1ffff07) & 0x1ffff07;
}

static uint64_t parse_event2(const char *text)
{
#define NUMACHIP2_EVENT(name, code, description) \
	if (!strcmp(text, #name))                \
		return code;
#include <linux/numachip2_events.h>

	errx(2, "no event '%s'; see numachip list events", text);
}

static int parse_name(const char *name, const char *what, const char *const *names, int count)
{
	for (int i = 0; i < count; i++)
		if (!strcmp(name, names[i]))
			return i;
	errx(2, "no %s '%s'; see numachip-emu --help", what, name);
}

static void set_profile(int chip, const char *name)
{
	emu_chip_set(chip, EMU_PROFILE, parse_name(name, "profile", profiles, EMU_PROFILES));
}

static void set_scrubbing(int chip, const char *name)
{
	need_model(EMU_NUMACHIP1, "scrub");
	emu_chip_set(chip, EMU_SCRUBBING,
		     parse_name(name, "memory", memories, EMU_SCRUBBING_MODES));
}

static void step(int chip, const char *clocks)
{
	emu_step(chip, parse_number(clocks, "the step", 0, 1ULL << 50));
}

static void print_truth(int chip, const char *event)
{
	bool is_second = emu_chip_get(chip, EMU_MODEL) == EMU_NUMACHIP2;

	printf("%" PRIu64 "\n",
	       emu_truth(chip, is_second ? parse_event2(event) : parse_event1(event)));
}

static void print_ipis(int chip, const char *unused)
{
	printf("%" PRIu64 "\n", emu_chip_get(chip, EMU_IPIS));
}

static void on_chips(void (*action)(int, const char *), const char *which, const char *argument)
{
	int chips = (int)emu_get(EMU_CHIPS);

	if (strcmp(which, "all") != 0)
		action((int)parse_number(which, "the chip", 0, chips - 1), argument);
	else
		for (int chip = 0; chip < chips; chip++)
			action(chip, argument);
}

static void need_homes(const char *what)
{
	if (!emu_get(EMU_REMOTE_CACHE))
		errx(1, "%s needs memory that belongs to a server; boot without --nodes-per-chip 0",
		     what);
}

static void set_switch(const char *name, const char *text)
{
	static const struct {
		const char *name;
		uint64_t reg, min, max;
		const char *const *words;
		bool is_of_each_chip;
	} switches[] = {
		{ "clock-hz", EMU_CLOCK_HZ, 1, EMU_MAX_HZ },
		{ "sticky", EMU_STICKY, 0, 1 },
		{ "latch", EMU_LATCH, 0, EMU_LATCH_MODES - 1 },
		{ "scramble", EMU_SCRAMBLE, 0, UINT64_MAX },
		{ "fault", EMU_FAULT, 0, EMU_FAULTS - 1, faults },
		{ "programs", EMU_PROGRAMS, 0, 1 },
		{ "ibs-miss-source", EMU_IBS_MISS_SOURCE, 0, EMU_IBS_SOURCES - 1, ibs_sources },
		{ "ibs-hit-source", EMU_IBS_HIT_SOURCE, 0, EMU_IBS_SOURCES - 1, ibs_sources },
		{ "ibs-latency", EMU_IBS_LATENCY, 0, EMU_IBS_LATENCY_MODES - 1, ibs_latency_modes },
		{ "ibs-cut-addresses", EMU_IBS_CUT_ADDRESSES, 0, 1 },
		{ "ibs-errata", EMU_IBS_ERRATA, 0, 1 },
		{ "miss-ns", EMU_MISS_NS, 0, EMU_MAX_MISS_NS },
		{ "hit-ns", EMU_HIT_NS, 0, EMU_MAX_MISS_NS },
		{ "unshared", EMU_UNSHARED, 0, EMU_UNSHARED_MEANINGS - 1, unshared_meanings },
		{ "shared-write", EMU_SHARED_WRITE, 0, EMU_SHARED_WRITE_MEANINGS - 1,
		  shared_write_meanings },
		{ "tearing", EMU_TEARING, 0, EMU_TEARING_MODES - 1, tearing_modes, true },
		{ "counters", EMU_COUNTERS, 0, EMU_COUNTERS_MODES - 1, counter_modes, true },
		{ "upper-bits", EMU_UPPER_BITS, 0, EMU_UPPER_BITS_MODES - 1, upper_bits, true },
		{ "free-clock", EMU_FREE_CLOCK, 0, 1, NULL, true },
		{ "counts-accesses", EMU_COUNTS_ACCESSES, 0, 1, NULL, true },
		{ "dirty-reset", EMU_DIRTY_RESET, 0, 1, NULL, true },
	};

	for (size_t i = 0; i < sizeof(switches) / sizeof(*switches); i++) {
		unsigned int reg = switches[i].reg;
		uint64_t value;

		if (strcmp(name, switches[i].name) != 0)
			continue;
		if (switches[i].words)
			value = parse_name(text, name, switches[i].words, (int)switches[i].max + 1);
		else
			value = parse_number(text, name, switches[i].min, switches[i].max);
		if (switches[i].is_of_each_chip) {
			need_model(EMU_NUMACHIP2, name);
			for (int chip = 0; chip < (int)emu_get(EMU_CHIPS); chip++)
				emu_chip_set(chip, reg, value);
			return;
		}
		if (reg >= EMU_MISS_NS || (reg == EMU_PROGRAMS && value))
			need_homes(name);
		emu_set(reg, value);
		return;
	}
	errx(2, "no switch '%s'; see numachip-emu --help", name);
}

static int worst_first(const void *first, const void *second)
{
	const struct emu_blame *a = first, *b = second;
	uint64_t a_sum = a->misses + a->invalidations, b_sum = b->misses + b->invalidations;

	return (a_sum < b_sum) - (a_sum > b_sum);
}

static void print_blame(void)
{
	static struct emu_blame rows[EMU_BLAME_ROWS];
	size_t count;

	need_homes("blame");
	count = emu_read_blame(rows);
	qsort(rows, count, sizeof(*rows), worst_first);
	printf("%-18s  %12s  %13s\n", "instruction", "misses", "invalidations");
	for (size_t i = 0; i < count; i++)
		printf("0x%016" PRIx64 "  %12" PRIu64 "  %13" PRIu64 "\n", rows[i].address,
		       rows[i].misses, rows[i].invalidations);
}

static int longest_first(const void *first, const void *second)
{
	const struct emu_blame *a = first, *b = second;

	if (a->stall_ns == b->stall_ns)
		return worst_first(a, b);
	return a->stall_ns < b->stall_ns ? 1 : -1;
}

static void print_data_blame(void)
{
	static struct emu_blame rows[EMU_BLAME_DATA_ROWS];
	size_t count;

	need_homes("blame");
	if (!emu_get(EMU_BLAME_CLEAR))
		errx(1, "blame is kept by data only after: numachip-emu blame clear");
	count = emu_read_data_blame(rows);
	qsort(rows, count, sizeof(*rows), longest_first);
	printf("%-18s  %-18s  %12s  %13s  %14s\n", "instruction", "line", "misses", "invalidations",
	       "stalled ns");
	for (const struct emu_blame *row = rows; row < rows + count; row++)
		printf("0x%016" PRIx64 "  0x%016" PRIx64 "  %12" PRIu64 "  %13" PRIu64
		       "  %14" PRIu64 "\n",
		       row->address, row->line, row->misses, row->invalidations, row->stall_ns);
}

static void clear_blame(void)
{
	need_homes("blame");
	emu_set(EMU_BLAME_CLEAR, 1);
}

static void print_cpus(void)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF);

	printf("cpu  %16s  %16s\n", "instructions", "stalled ns");
	for (int cpu = 0; cpu < cpus; cpu++) {
		emu_set(EMU_CPU, cpu);
		printf("%3d  %16" PRIu64 "  %16" PRIu64 "\n", cpu, emu_get(EMU_CPU_INSTRUCTIONS),
		       emu_get(EMU_CPU_STALL_NS));
	}
}

static void print_status(void)
{
	bool programs = emu_get(EMU_PROGRAMS);

	printf("%s traffic at %" PRIu64 " Hz, %s\n", programs ? "Programs'" : "Synthetic",
	       emu_get(EMU_CLOCK_HZ), emu_get(EMU_RUNNING) ? "running" : "stopped");
	if (programs)
		printf("An unconfirmed model: %" PRIu64 " MiB of remote cache a chip, %" PRIu64
		       " ns a miss, %" PRIu64 " ns a hit\n",
		       emu_get(EMU_REMOTE_CACHE) >> 20, emu_get(EMU_MISS_NS),
		       MIN(emu_get(EMU_HIT_NS), emu_get(EMU_MISS_NS)));
	printf("chip  id     profile    accesses\n");
	for (int chip = 0; chip < (int)emu_get(EMU_CHIPS); chip++)
		printf("%4d  0x%03" PRIx64 "  %-9s  %8" PRIu64 "\n", chip,
		       emu_chip_get(chip, EMU_ID), profiles[emu_chip_get(chip, EMU_PROFILE)],
		       emu_chip_get(chip, EMU_ACCESSES));
}

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	if (!strcmp(command, "--help"))
		return fputs(usage, stdout) < 0;
	if (!emu_open())
		errx(1, "no control page: this works only as root in the emulated machine");

	if (argc == 2 && !strcmp(command, "status"))
		print_status();
	else if (argc == 2 && (!strcmp(command, "stop") || !strcmp(command, "run")))
		emu_set(EMU_RUNNING, !strcmp(command, "run"));
	else if (argc == 2 && !strcmp(command, "cpus"))
		print_cpus();
	else if (argc == 2 && !strcmp(command, "blame"))
		print_blame();
	else if (argc == 3 && !strcmp(command, "blame") && !strcmp(argv[2], "clear"))
		clear_blame();
	else if (argc == 3 && !strcmp(command, "blame") && !strcmp(argv[2], "data"))
		print_data_blame();
	else if (argc == 4 && !strcmp(command, "profile"))
		on_chips(set_profile, argv[2], argv[3]);
	else if (argc == 4 && !strcmp(command, "scrub"))
		on_chips(set_scrubbing, argv[2], argv[3]);
	else if (argc == 4 && !strcmp(command, "step"))
		on_chips(step, argv[2], argv[3]);
	else if (argc == 4 && !strcmp(command, "truth"))
		on_chips(print_truth, argv[2], argv[3]);
	else if (argc == 3 && !strcmp(command, "ipis"))
		on_chips(print_ipis, argv[2], NULL);
	else if (argc >= 4 && argc % 2 == 0 && !strcmp(command, "set"))
		for (int i = 2; i < argc; i += 2)
			set_switch(argv[i], argv[i + 1]);
	else {
		fputs(usage, stderr);
		return 2;
	}
	return 0;
}
