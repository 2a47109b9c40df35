// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <unistd.h>

#include "cost.h"
#include "emulated.h"

#define READS 20
#define ROTATIONS 64

static double cost_of_reads(int size)
{
	uint64_t counts[8], before;
	int fds[8];

	group_open(fds, size, 0, chip_reader(0));
	before = accesses(0);
	for (int i = 0; i < READS; i++) {
		run_traffic(SECOND);
		group_read(fds[0], counts);
	}
	before = accesses(0) - before;
	close_all(fds, size);
	return (double)before / READS;
}

double cost_of_read(void)
{
	return cost_of_reads(1);
}

double cost_of_group_read(void)
{
	return cost_of_reads(8);
}

double cost_of_late_read(void)
{
	struct watch watch = watch_open(0, signal_config(14));
	uint64_t before = accesses(0);

	run_traffic(10 * SECOND);
	event_read(watch.fd);
	before = accesses(0) - before;
	close(watch.fd);
	return (double)before;
}

double cost_of_open_read_close(void)
{
	uint64_t before = accesses(0);
	struct watch watch = watch_open(0, signal_config(14));

	run_traffic(SECOND);
	event_read(watch.fd);
	close(watch.fd);
	return (double)(accesses(0) - before);
}

/* Watch the accesses of each rotation of 16 events, which come in bursts. */
static void measure_rotations(double *mean, double *worst)
{
	uint64_t total = 0, most = 0, last;
	int fds[16], seen = 0;

	if (write_number(100, "%s", pmu_path("perf_event_mux_interval_ms")))
		err(1, "setting the multiplexing interval");
	for (int i = 0; i < 16; i++)
		fds[i] = watch_open(0, signal_config(i)).fd;

	/* On the reader, a rotation cannot be half done when we look. */
	run_on(chip_reader(0));
	last = accesses(0);
	for (int looks = 0; seen < ROTATIONS; looks++) {
		uint64_t burst;

		if (looks > 100 * ROTATIONS)
			errx(1, "the events do not rotate");
		sleep_ns(20 * MS);
		burst = accesses(0) - last;
		last += burst;
		total += burst;
		seen += burst > 0;
		most = burst > most ? burst : most;
	}
	run_anywhere();
	close_all(fds, 16);

	*mean = (double)total / ROTATIONS;
	*worst = (double)most;
}

double cost_of_rotation(void)
{
	double mean, worst;

	measure_rotations(&mean, &worst);
	return mean;
}

double cost_of_worst_rotation(void)
{
	double mean, worst;

	measure_rotations(&mean, &worst);
	return worst;
}

double cost_of_busy_minute(void)
{
	struct watch watch = watch_open(0, CYCLES);
	uint64_t before = accesses(0);

	emu_set(EMU_CLOCK_HZ, EMU_MAX_HZ);
	run_traffic(3601 * SECOND);
	before = accesses(0) - before;
	close(watch.fd);
	return (double)before / 60;
}

double cost_of_idling(void)
{
	uint64_t before;
	int timers;

	close(watch_open(0, CYCLES).fd);
	timers = poll_timers().count;
	before = all_accesses();
	run_traffic(600 * SECOND);
	return (double)(all_accesses() - before + timers);
}

double cost_in_fabric_crossings(void)
{
	uint64_t crossings = 0;

	run_on(0);
	for (int chip = 0; chip < chip_count(); chip++) {
		uint64_t before = emu_chip_get(chip, EMU_REMOTE_ACCESSES);
		struct watch watch = watch_open(chip, CYCLES);

		run_traffic(61 * SECOND);
		event_read(watch.fd);
		close(watch.fd);
		crossings += emu_chip_get(chip, EMU_REMOTE_ACCESSES) - before;
	}
	run_anywhere();
	return (double)crossings;
}
