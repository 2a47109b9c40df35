// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emulated.h"

#define REGISTERS_SIZE 0x8000
#define MAX_TIMERS 256
#define TIMER_READINGS 5

static void reset_unknowns(int chip)
{
	if (!is_numachip2()) {
		emu_chip_set(chip, EMU_SCRUBBING, EMU_SCRUBS_NONE);
		return;
	}
	emu_chip_set(chip, EMU_TEARING, EMU_TEARS_LOWER_FIRST);
	emu_chip_set(chip, EMU_COUNTERS, EMU_COUNTERS_LIVE);
	emu_chip_set(chip, EMU_UPPER_BITS, EMU_UPPER_BITS_RANDOM);
	emu_chip_set(chip, EMU_FREE_CLOCK, 0);
	emu_chip_set(chip, EMU_COUNTS_ACCESSES, 1);
	emu_chip_set(chip, EMU_DIRTY_RESET, 0);
}

bool emulator_reset(void)
{
	if (!emu_open())
		return false;

	emu_set(EMU_PROGRAMS, 0);
	emu_set(EMU_RUNNING, 0);
	emu_set(EMU_CLOCK_HZ, EMU_DEFAULT_HZ);
	emu_set(EMU_STICKY, 0);
	emu_set(EMU_FAULT, EMU_SOUND);
	emu_set(EMU_LATCH, EMU_LATCH_NONE);
	for (int chip = 0; chip < (int)emu_get(EMU_CHIPS); chip++) {
		emu_chip_set(chip, EMU_PROFILE, EMU_CONTENDED);
		emu_chip_set(chip, EMU_TRAP_AFTER, 0);
		emu_chip_set(chip, EMU_TRAP_STEP, 0);
		emu_chip_set(chip, EMU_TRAP_NMI, 0);
		reset_unknowns(chip);
	}
	for (int cpu = 1; cpu < cpu_count(); cpu++)
		if (cpu_set_online(cpu, true))
			err(1, "bringing CPU %d online", cpu);

	helper_module_unload();
	if ((pmu_present() && driver_unload()) || driver_load())
		err(1, "reloading the driver");
	return true;
}

bool time_is_virtual(void)
{
	const char *value = getenv("NUMACHIP_VIRTUAL_TIME");

	return value && *value;
}

struct watch watch_open_attr(int chip, const struct perf_event_attr *attr, int group)
{
	return (struct watch){
		.fd = event_open(attr, chip_reader(chip), group),
		.chip = chip,
		.config = attr->config,
		.start = emu_truth(chip, attr->config),
	};
}

struct watch watch_open(int chip, uint64_t config)
{
	struct perf_event_attr attr = event_attr(config);

	return watch_open_attr(chip, &attr, -1);
}

uint64_t watch_truth(const struct watch *watch)
{
	return emu_truth(watch->chip, watch->config) - watch->start;
}

int64_t watch_error(const struct watch *watch)
{
	return (int64_t)(event_read(watch->fd).count - watch_truth(watch));
}

void run_traffic(uint64_t ns)
{
	emu_set(EMU_RUNNING, 1);
	sleep_ns(ns);
	emu_set(EMU_RUNNING, 0);
}

uint64_t accesses(int chip)
{
	return emu_chip_get(chip, EMU_ACCESSES);
}

uint64_t all_accesses(void)
{
	uint64_t sum = 0;

	for (int chip = 0; chip < (int)emu_get(EMU_CHIPS); chip++)
		sum += accesses(chip);
	return sum;
}

/*
 * /proc/timer_list is no snapshot: as other timers come and go, it shows one
 * twice or skips it. So this is every distinct one that a few readings show.
 */
struct timers queued_timers(const char *function)
{
	char keys[MAX_TIMERS][64], line[256], address[32];
	struct timers timers = { .cpu = -1 };

	for (int reading = 0, cpu = -1; reading < TIMER_READINGS; reading++) {
		FILE *file = fopen("/proc/timer_list", "re");

		if (!file)
			err(1, "/proc/timer_list");
		while (timers.count < MAX_TIMERS && fgets(line, sizeof(line), file)) {
			int first = 0;

			if (sscanf(line, "cpu: %d", &cpu) == 1 || !strstr(line, function) ||
			    sscanf(line, " #%*d: %31s", address) != 1)
				continue;
			snprintf(keys[timers.count], sizeof(*keys), "%d %s", cpu, address);
			while (strcmp(keys[first], keys[timers.count]) != 0)
				first++;
			timers.count += first == timers.count;
			timers.cpu = cpu;
		}
		fclose(file);
	}
	return timers;
}

struct timers poll_timers(void)
{
	return queued_timers("numachip_poll_timer");
}

static uint32_t *registers(int chip)
{
	static void *mappings[EMU_MAX_CHIPS];

	if (!mappings[chip]) {
		uint64_t id = emu_chip_get(chip, EMU_ID);
		uint64_t base =
			is_numachip2() ? 0x3f00000d0000 | id << 28 : 0x3fff00008000 | id << 16;
		int fd = open("/dev/mem", O_RDWR | O_CLOEXEC);

		mappings[chip] = mmap(NULL, REGISTERS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
				      (off_t)base);
		if (mappings[chip] == MAP_FAILED)
			err(1, "mapping /dev/mem");
		close(fd);
	}
	return mappings[chip];
}

uint32_t reg_read(int chip, unsigned int reg)
{
	uint32_t value = __atomic_load_n(&registers(chip)[reg / 4], __ATOMIC_SEQ_CST);

	return is_numachip2() ? value : be32toh(value);
}

void reg_write(int chip, unsigned int reg, uint32_t value)
{
	__atomic_store_n(&registers(chip)[reg / 4], is_numachip2() ? value : htobe32(value),
			 __ATOMIC_RELEASE);
}

uint64_t reg2_read_count(int chip, uint64_t config)
{
	uint64_t *counts = (uint64_t *)&registers(chip)[0x3100 / 4];

	return __atomic_load_n(&counts[config], __ATOMIC_SEQ_CST) & 0xffffffffffff;
}

/* Load the module at @relative, from the directory that holds the driver. */
static int load(const char *relative, const char *parameters)
{
	const char *driver = getenv("NUMACHIP_MODULE");
	char path[4096];
	int fd, result;

	if (!driver || !strchr(driver, '/'))
		errx(1, "NUMACHIP_MODULE must be the path of the driver");
	snprintf(path, sizeof(path), "%.*s/%s", (int)(strrchr(driver, '/') - driver), driver,
		 relative);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	result = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	return result;
}

static int unload(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

/* A NumaChip2 has to be seen counting. Its driver polls often in the minute after a reset. */
static int load_second_driver(const char *parameters)
{
	uint64_t was_running = emu_get(EMU_RUNNING);
	int result;

	emu_set(EMU_RUNNING, 1);
	result = load("numachip2_pmu.ko", parameters);
	emu_set(EMU_RUNNING, was_running);
	for (int chip = 0; chip < (int)emu_get(EMU_CHIPS); chip++)
		emu_chip_set(chip, EMU_STEP, 60ULL * EMU_DEFAULT_HZ);
	return result;
}

int driver_load_with(const char *parameters)
{
	return is_numachip2() ? load_second_driver(parameters) :
				load("numachip_pmu.ko", parameters);
}

int other_driver_load(void)
{
	return load(is_numachip2() ? "numachip_pmu.ko" : "numachip2_pmu.ko", "");
}

int driver_load(void)
{
	return driver_load_with("");
}

int driver_unload(void)
{
	return unload(DRIVER);
}

int helper_module_load(const char *parameters)
{
	return load("test_modules/numachip_helper.ko", parameters);
}

int helper_module_unload(void)
{
	return unload("numachip_helper");
}

bool path_exists(const char *pattern)
{
	glob_t paths;

	if (glob(pattern, 0, NULL, &paths))
		return false;
	globfree(&paths);
	return true;
}

bool driver_left_traces(void)
{
	return pmu_present() || path_exists("/sys/devices/platform/numachip*_pmu") ||
	       path_exists("/sys/bus/platform/drivers/numachip*_pmu") ||
	       count_lines_with("/sys/devices/system/cpu/hotplug/states", "numachip") ||
	       count_lines_with("/proc/iomem", "numachip") ||
	       count_lines_with("/proc/vmallocinfo", "phys=0x00003ffffff08000") ||
	       count_lines_with("/proc/vmallocinfo", "phys=0x00000000f0000000");
}
