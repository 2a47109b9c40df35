// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "pmu.h"

/* For each select, a prefix and then the names of bits 0 to 7. */
static const char *const signal_table[8][9] = {
	{ "rem_sprb_", "cache_access", "hreq_conflict", "sprb_conflict", "aliased_read_invalidate",
	  "aliased_invalidate", "read_invalidate", "read_share", "invalidate" },
	{ "rem_hreq_", "direct_interrupt", "broadcast", "unknown_command", "sprb_conflict",
	  "hreq_conflict", "ctag_hit", "ctag_miss", "started" },
	{ "loc_sreq_", "interrupt_error", "scc_request", "scc_discard", "scc_conflict",
	  "victim_conflict", "victim_request", "config_request", "interrupt_request" },
	{ "loc_hprb_", "probe_unshared", "probe_to_shared", "probe_own_request", "scc_request",
	  "scc_retry", "probe_to_invalid", "victim_conflict", "lock_pending" },
	{ "cdata_", "sprb_read_accepted", "sprb_read_request", "sprb_write_accepted",
	  "sprb_write_request", "hreq_read_accepted", "hreq_read_request", "hreq_write_accepted",
	  "hreq_write_request" },
	{ "ftag_", "hprb_request", NULL, "prefetch_response", NULL, "mctag_response",
	  "mctag_request", "mctag_read", "mctag_update" },
	{ "mctag_", "dram_read_delayed", "dram_read_request", "ctag_cache_miss", "ctag_cache_hit",
	  "hreq_request", "prefetch_full_hit", "prefetch_address_hit", NULL },
	{ "cave_", "in_nonposted", "in_posted", "in_response", "in_probe", "out_nonposted",
	  "out_posted", "out_response", "out_probe" },
};

static int signal_position(int i)
{
	for (int position = 0; position < 64; position++)
		if (signal_table[position / 8][1 + position % 8] && !i--)
			return position;
	errx(1, "there are only %d signals", SIGNALS);
}

uint64_t signal_config(int i)
{
	int position = signal_position(i), bit = 1 << position % 8;

	return NUMACHIP_CONFIG(position / 8, bit, bit);
}

const char *signal_name(int i)
{
	static char name[64];
	int position = signal_position(i);

	snprintf(name, sizeof(name), "%s%s", signal_table[position / 8][0],
		 signal_table[position / 8][1 + position % 8]);
	return name;
}

static int open_path(int flags, const char *format, va_list args)
{
	char path[256];

	vsnprintf(path, sizeof(path), format, args);
	return open(path, flags | O_CLOEXEC);
}

const char *read_line(const char *format, ...)
{
	static __thread char line[4096];
	ssize_t length;
	va_list args;
	int fd;

	va_start(args, format);
	fd = open_path(O_RDONLY, format, args);
	va_end(args);
	if (fd < 0)
		return NULL;

	length = read(fd, line, sizeof(line) - 1);
	close(fd);
	if (length < 0)
		return NULL;
	line[length] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return line;
}

int write_number(long value, const char *format, ...)
{
	va_list args;
	int fd, result;

	va_start(args, format);
	fd = open_path(O_WRONLY, format, args);
	va_end(args);
	if (fd < 0)
		return -errno;

	result = dprintf(fd, "%ld", value) < 0 ? -errno : 0;
	close(fd);
	return result;
}

int count_lines_with(const char *path, const char *text)
{
	FILE *file = fopen(path, "re");
	char line[512];
	int count = 0;

	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file))
		count += !!strstr(line, text);
	fclose(file);
	return count;
}

bool list_has(const char *list, int cpu)
{
	for (char *end; *list; list = end + !!*end) {
		long first = strtol(list, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
	}
	return false;
}

bool pmu_present(void)
{
	return !access(PMU_DIR, F_OK);
}

/* The chips that the driver knew when it was first asked. */
static const glob_t *chip_dirs(void)
{
	static glob_t dirs;

	if (!dirs.gl_pathc && glob(CHIPS_DIR "/chip-*", 0, NULL, &dirs))
		errx(1, "no chips in " CHIPS_DIR);
	return &dirs;
}

int chip_count(void)
{
	return (int)chip_dirs()->gl_pathc;
}

const char *chip_text(int chip, const char *attribute)
{
	const char *text;

	if (chip >= chip_count())
		errx(1, "this test needs more than %d chips", chip);
	text = read_line("%s/%s", chip_dirs()->gl_pathv[chip], attribute);
	if (!text)
		err(1, "chip %d's %s", chip, attribute);
	return text;
}

long chip_number(int chip, const char *attribute)
{
	return strtol(chip_text(chip, attribute), NULL, 0);
}

int chip_reader(int chip)
{
	return (int)chip_number(chip, "reader");
}

int chip_cpu(int chip, int nth)
{
	int cpus = cpu_count();
	const char *list = chip_text(chip, "cpus");

	for (int cpu = 0; cpu < cpus; cpu++)
		if (list_has(list, cpu) && !nth--)
			return cpu;
	return -1;
}

int cpu_count(void)
{
	return (int)sysconf(_SC_NPROCESSORS_CONF);
}

static void run_on_range(int first, int end)
{
	cpu_set_t *set = CPU_ALLOC(end);
	size_t size = CPU_ALLOC_SIZE(end);

	CPU_ZERO_S(size, set);
	for (int cpu = first; cpu < end; cpu++)
		CPU_SET_S(cpu, size, set);
	if (sched_setaffinity(0, size, set))
		err(1, "cannot run on CPU %d", first);
	CPU_FREE(set);
}

void run_on(int cpu)
{
	run_on_range(cpu, cpu + 1);
}

void run_anywhere(void)
{
	run_on_range(0, cpu_count());
}

int cpu_set_online(int cpu, bool online)
{
	return write_number(online, "/sys/devices/system/cpu/cpu%d/online", cpu);
}

void sleep_ns(uint64_t ns)
{
	struct timespec left = { (time_t)(ns / SECOND), (long)(ns % SECOND) };

	while (nanosleep(&left, &left))
		;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

struct perf_event_attr software_attr(uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

struct perf_event_attr event_attr(uint64_t config)
{
	struct perf_event_attr attr = software_attr(config);
	const char *type = read_line(PMU_DIR "/type");

	if (!type)
		err(1, PMU_DIR "/type");
	attr.type = strtoul(type, NULL, 10);
	return attr;
}

int try_open(const struct perf_event_attr *attr, int pid, int cpu, int group)
{
	long fd = syscall(SYS_perf_event_open, attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int event_open(const struct perf_event_attr *attr, int cpu, int group)
{
	int fd = try_open(attr, -1, cpu, group);

	if (fd < 0)
		err(1, "opening config %#llx on CPU %d", attr->config, cpu);
	return fd;
}

struct reading event_read(int fd)
{
	struct reading reading;

	if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
		err(1, "reading an event");
	return reading;
}

void event_ioctl(int fd, unsigned long request)
{
	if (ioctl(fd, request, 0))
		err(1, "perf ioctl %#lx", request);
}

void group_open(int *fds, int size, int first, int cpu)
{
	for (int i = 0; i < size; i++) {
		struct perf_event_attr attr = event_attr(signal_config(first + i));

		attr.read_format |= PERF_FORMAT_GROUP;
		fds[i] = event_open(&attr, cpu, i ? fds[0] : -1);
	}
}

struct reading group_read(int leader, uint64_t *counts)
{
	struct {
		struct reading head;
		uint64_t counts[NUMACHIP_COUNTERS];
	} data;

	if (read(leader, &data, sizeof(data)) < (ssize_t)sizeof(data.head))
		err(1, "reading a group");
	memcpy(counts, data.counts, data.head.count * sizeof(*counts));
	return data.head;
}

void close_all(const int *fds, int count)
{
	while (count--)
		close(fds[count]);
}
