/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The driver as the tests see it: sysfs and perf_event_open(). What should not
 * fail here ends the test, as a failure, if it does.
 */
#ifndef SELFTESTS_PMU_H
#define SELFTESTS_PMU_H

#include <kselftest.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* The first chip's. */
#define NUMACHIP_COUNTERS 8
#define NUMACHIP_CONFIG(select, mask, compare) ((select) | (mask) << 8 | (compare) << 16)
#define NUMACHIP_CONFIG_COMPARE 0x0ff0000
#define NUMACHIP_CONFIG_INV 0x1000000

#define NO_FIRST_CHIP "needs the first model of chip"

#define SIGNALS (is_numachip2() ? 119 : 61)
#define CYCLES (is_numachip2() ? 0 : NUMACHIP_CONFIG(5, 0x02, 0))
#define DRIVER (is_numachip2() ? "numachip2_pmu" : "numachip_pmu")

#define MS 1000000ULL
#define SECOND (1000 * MS)

struct reading {
	uint64_t count, enabled, running;
};

/* By the PCI ids, so that it is known without the driver. */
bool is_numachip2(void);
/* A path in the PMU's directory, valid until this thread's next call. */
const char *pmu_path(const char *file);

/* The config and the name of signal @i, from a table that the driver does not use. */
uint64_t signal_config(int i);
const char *signal_name(int i);

/* A file's first line, valid until this thread's next call; NULL if unreadable. */
__printf(1, 2) const char *read_line(const char *format, ...);
/* Returns 0 or -errno. */
__printf(2, 3) int write_number(long value, const char *format, ...);
int count_lines_with(const char *path, const char *text);
bool list_has(const char *list, int cpu);

/* Chips are numbered by ascending fabric id. */
bool pmu_present(void);
int chip_count(void);
const char *chip_text(int chip, const char *attribute);
long chip_number(int chip, const char *attribute);
int chip_reader(int chip);
/* The chip's @nth CPU, online or not; -1 if it has too few. */
int chip_cpu(int chip, int nth);

int cpu_count(void);
void run_on(int cpu);
void run_anywhere(void);
int cpu_set_online(int cpu, bool online);
void sleep_ns(uint64_t ns);
uint64_t now_ns(void);

struct perf_event_attr event_attr(uint64_t config);
struct perf_event_attr software_attr(uint64_t config);
/* Returns a descriptor or -errno. */
int try_open(const struct perf_event_attr *attr, int pid, int cpu, int group);
int event_open(const struct perf_event_attr *attr, int cpu, int group);
struct reading event_read(int fd);
void event_ioctl(int fd, unsigned long request);

/* Open signals @first onwards as a group, for group_read(). fds[0] leads. */
void group_open(int *fds, int size, int first, int cpu);
/* Fill in @counts, and return the times with the number of members. */
struct reading group_read(int leader, uint64_t *counts);
void close_all(const int *fds, int count);

#endif
