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

#define NAME_SIZE 64
#define REQUESTS "request_count request_busy_cycles request_wait_cycles"
#define RESPONSES "response_count response_busy_cycles response_wait_cycles"
#define COMMANDS "victim read_block read_modify change_to_dirty read_sized write_sized"
#define MESSAGES "probe_broadcast broadcast read_response probe_response data_full data_partial"
#define TAGS "access write_hit read_hit write_writeback read_writeback write_miss read_miss"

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

/* A NumaChip2's counters lie in runs, 8 bytes apart. A name is a prefix and a word. */
static const struct {
	unsigned int offset;
	const char *prefix, *words;
} counter_runs[] = {
	{ 0x3108, "rmpe_", "half_full_cycles siu_room_cycles" },
	{ 0x3130, "rmpe_", "piu_room_cycles" },
	{ 0x3150, "rmpe_piu_", REQUESTS " " RESPONSES },
	{ 0x3180, "rmpe_siu_", REQUESTS " " RESPONSES },
	{ 0x31b0, "lmpe_", "half_full_cycles siu_room_cycles" },
	{ 0x31d8, "lmpe_", "piu_room_cycles" },
	{ 0x31f8, "lmpe_piu_", "request_count request_wait_cycles " RESPONSES },
	{ 0x3220, "lmpe_siu_", REQUESTS " " RESPONSES },
	{ 0x3310, "ht_in_", COMMANDS " probe_directed " MESSAGES },
	{ 0x3378, "ht_out_", COMMANDS " " MESSAGES },
	{ 0x33d8, "ncache_", "read_hit store_hit store_miss rollout invalidate" },
	{ 0x3478, "piu_", "hreq_room_cycles pprb_room_cycles hprb_room_cycles preq_room_cycles" },
	{ 0x3498, "ctag0_", TAGS },
	{ 0x34d0, "ctag1_", TAGS },
	{ 0x3508, "ctag2_", TAGS },
	{ 0x3540, "ctag3_", TAGS },
	{ 0x3578, "mtag0_", TAGS },
	{ 0x35b0, "mtag1_", TAGS },
	{ 0x35e8, "mtag2_", TAGS },
	{ 0x3620, "mtag3_", TAGS },
};

/* Returns the config of counter @i after the clock. */
static uint64_t find_counter(int i, char name[NAME_SIZE])
{
	for (size_t run = 0; run < ARRAY_SIZE(counter_runs); run++) {
		const char *word = counter_runs[run].words;

		for (int place = 0; *word; place++) {
			int length = (int)strcspn(word, " ");

			if (!i--) {
				snprintf(name, NAME_SIZE, "%s%.*s", counter_runs[run].prefix,
					 length, word);
				return (counter_runs[run].offset - 0x3100) / 8 + place;
			}
			word += length + !!word[length];
		}
	}
	errx(1, "there are only %d counters", SIGNALS);
}

static int signal_position(int i)
{
	for (int position = 0; position < 64; position++)
		if (signal_table[position / 8][1 + position % 8] && !i--)
			return position;
	errx(1, "there are only %d signals", SIGNALS);
}

uint64_t signal_config(int i)
{
	char name[NAME_SIZE];
	int position, bit;

	if (is_numachip2())
		return find_counter(i, name);
	position = signal_position(i);
	bit = 1 << position % 8;
	return NUMACHIP_CONFIG(position / 8, bit, bit);
}

const char *signal_name(int i)
{
	static char name[NAME_SIZE];
	int position;

	if (is_numachip2()) {
		find_counter(i, name);
		return name;
	}
	position = signal_position(i);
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

bool is_numachip2(void)
{
	static int answer = -1;
	glob_t devices = { 0 };

	if (answer >= 0)
		return answer;
	answer = 0;
	glob("/sys/bus/pci/devices/0000:00:*/modalias", 0, NULL, &devices);
	for (size_t i = 0; i < devices.gl_pathc; i++)
		answer |= count_lines_with(devices.gl_pathv[i], "v00001B47d00000700");
	globfree(&devices);
	return answer;
}

const char *pmu_path(const char *file)
{
	static __thread char path[256];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/numachip%s/%s",
		 is_numachip2() ? "2" : "", file);
	return path;
}

bool pmu_present(void)
{
	return !access(pmu_path(""), F_OK);
}

/* The chips that the driver knew when it was first asked. */
static const glob_t *chip_dirs(void)
{
	static glob_t dirs;

	if (!dirs.gl_pathc && glob("/sys/devices/platform/numachip*_pmu/chip-*", 0, NULL, &dirs))
		errx(1, "the driver shows no chips");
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
	const char *type = read_line("%s", pmu_path("type"));

	if (!type)
		err(1, "%s", pmu_path("type"));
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
