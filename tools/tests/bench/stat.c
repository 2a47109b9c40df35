// SPDX-License-Identifier: GPL-2.0
/*
 * What "numachip stat -I 100" and "perf stat -a -A -I 100" cost, on the same eight
 * events. A task's CPU time includes its waits for other CPUs to read their chips.
 */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "emulated.h"
#include "instructions.h"
#include "subject.h"

#define OUTPUT "/dev/shm/intervals"
#define SECONDS 5

static void measure(const char *command, const char *marker, int lines_each)
{
	pid_t pid = subject_start(command, OUTPUT);
	uint64_t time;
	int intervals;

	while (count_lines_with(OUTPUT, marker) < 3 * lines_each)
		sleep_ns(SECOND);

	intervals = -count_lines_with(OUTPUT, marker);
	time = -subject_cpu_ns(pid);
	sleep_ns(SECONDS * SECOND);
	time += subject_cpu_ns(pid);
	intervals += count_lines_with(OUTPUT, marker);

	printf(" %.0f %ld", (double)time / NS_PER_INSTRUCTION * lines_each / intervals,
	       subject_kb(pid, "VmHWM"));
	subject_stop(pid);
}

int main(void)
{
	char events[512] = "", command[640];

	if (!time_is_virtual() || !emu_open())
		errx(1, "this needs the emulated machine, with --virtual-time");
	for (int i = 0; i < 8; i++)
		sprintf(events + strlen(events), "%snumachip/%s/", i ? "," : "",
			signal_name(8 + i));

	printf("stat %d", chip_count());
	snprintf(command, sizeof(command), "numachip stat -I 100 -e %s", events);
	measure(command, " total", 1);

	snprintf(command, sizeof(command), "perf stat -a -A -I 100 -e %s", events);
	measure(command, signal_name(8), chip_count());
	printf("\n");
	return 0;
}
