// SPDX-License-Identifier: GPL-2.0
/* Check exact counts on every chip of a machine, and print what each chip costs. */
#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <unistd.h>

#include "emulated.h"

#define KLOG_READ_ALL 3
#define KLOG_CLEAR 5
#define TRACING "/sys/kernel/debug/tracing/"

/* Returns the accesses that it took. */
static uint64_t check_counts(void)
{
	static struct watch watches[EMU_MAX_CHIPS][8];
	uint64_t before = all_accesses();

	for (int chip = 0; chip < chip_count(); chip++) {
		for (int i = 0; i < 8; i++)
			watches[chip][i] =
				watch_open(chip, signal_config((chip + 7 * i) % SIGNALS));
		emu_step(chip, 200003 + 101 * chip);
		for (int i = 0; i < 8; i++) {
			uint64_t count = event_read(watches[chip][i].fd).count;

			if (!count || count != watch_truth(&watches[chip][i]))
				errx(1, "chip %d counted %" PRIu64 ", not %" PRIu64, chip, count,
				     watch_truth(&watches[chip][i]));
			close(watches[chip][i].fd);
		}
	}
	return all_accesses() - before;
}

/* Bytes that this task allocates, less those it frees, while the driver loads. */
static long memory_to_load(void)
{
	static struct {
		char address[20];
		long bytes;
	} live[1 << 16];
	int count = 0;
	long total = 0;
	char line[512];
	FILE *trace;

	if (driver_unload() || write_number(0, TRACING "options/hash-ptr") ||
	    write_number(getpid(), TRACING "set_event_pid") ||
	    write_number(4096, TRACING "per_cpu/cpu0/buffer_size_kb") ||
	    write_number(1, TRACING "events/kmem/enable") || driver_load() ||
	    write_number(0, TRACING "tracing_on"))
		err(1, "tracing the driver's allocations");

	trace = fopen(TRACING "trace", "re");
	while (trace && fgets(line, sizeof(line), trace)) {
		char *address = strstr(line, " ptr="), *bytes = strstr(line, " bytes_alloc=");

		if (!address || !strstr(line, "scale-"))
			continue;
		address[5 + strcspn(address + 5, " \n")] = '\0';
		for (int i = 0; i < count; i++)
			if (!strcmp(live[i].address, address + 5))
				live[i].bytes = 0;
		if (bytes && count < 1 << 16) {
			snprintf(live[count].address, sizeof(live->address), "%s", address + 5);
			live[count++].bytes = strtol(bytes + 13, NULL, 10);
		}
	}
	if (!trace || !count)
		errx(1, "the trace shows no allocation");
	fclose(trace);
	write_number(0, TRACING "events/kmem/enable");

	while (count--)
		total += live[count].bytes;
	return total;
}

/* The module's init function, as initcall_debug times it. */
static long microseconds_to_probe(void)
{
	static const char marker[] = "[numachip_pmu] returned 0 after ";
	static char log[1 << 20];
	long least = LONG_MAX;

	klogctl(KLOG_CLEAR, NULL, 0);
	for (int i = 0; i < 5; i++)
		if (driver_unload() || driver_load())
			err(1, "reloading the driver");
	klogctl(KLOG_READ_ALL, log, sizeof(log) - 1);

	for (char *at = log; (at = strstr(at, marker)); at++)
		if (atol(at + strlen(marker)) < least)
			least = atol(at + strlen(marker));
	if (least == LONG_MAX)
		errx(1, "this needs initcall_debug on the kernel's command line");
	return least;
}

int main(void)
{
	uint64_t accesses;
	long microseconds;
	int chips;

	if (!time_is_virtual() || !emulator_reset())
		errx(1, "this needs the emulated machine, with --virtual-time");
	chips = (int)emu_get(EMU_CHIPS);
	if (chip_count() != chips)
		errx(1, "the driver found %d chips of %d", chip_count(), chips);

	run_on(0);
	accesses = check_counts();
	microseconds = microseconds_to_probe();
	printf("%d %" PRIu64 " %ld %ld\n", chips, accesses, microseconds, memory_to_load());
	return 0;
}
