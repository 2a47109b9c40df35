/* SPDX-License-Identifier: GPL-2.0 */
/* For tests that need the emulator's control page. They skip on real hardware. */
#ifndef SELFTESTS_EMULATED_H
#define SELFTESTS_EMULATED_H

#include <emu.h>

#include "pmu.h"

/* The chip's registers, for tests that play another tool. */
#define REG_IDS 0x0008
#define REG_SELECT 0x3f78
#define REG_TIMER 0x3f9c
#define REG_FILTER(n) (0x3fa0 + 4 * (n))
#define REG_UPPER(n) (0x3fc0 + 8 * (n))
#define REG_LOWER(n) (0x3fc4 + 8 * (n))

#define REG2_PCI_IDS 0x0000
#define REG2_CONTROL 0x3058

#define HELPER "/sys/module/numachip_helper/parameters/"

/* An event, and the true count when it was opened. */
struct watch {
	int fd, chip;
	uint64_t config, start;
};

/*
 * Bring all CPUs online, load the driver afresh and stop the traffic, which
 * then has every signal in it and no longer depends on what runs. False if
 * there is no control page.
 */
bool emulator_reset(void);
bool time_is_virtual(void);

#define NO_EMULATOR "needs the emulated machine"
#define NO_VIRTUAL_TIME "needs the emulator's virtual time"

/* Open these while the traffic is stopped. */
struct watch watch_open(int chip, uint64_t config);
struct watch watch_open_attr(int chip, const struct perf_event_attr *attr, int group);
uint64_t watch_truth(const struct watch *watch);
/* What the event reads, less the truth. */
int64_t watch_error(const struct watch *watch);

#define EXPECT_EXACT(watch) EXPECT_EQ(0, watch_error(&(watch)))

/* Let the traffic run for a while, and stop it again. */
void run_traffic(uint64_t ns);
uint64_t accesses(int chip);
uint64_t all_accesses(void);

struct timers {
	int count;
	/* Where the last of them is queued, or -1. */
	int cpu;
};

struct timers queued_timers(const char *function);
struct timers poll_timers(void);

/* Through /dev/mem and the chip's global address, as the vendor's tools go. */
uint32_t reg_read(int chip, unsigned int reg);
void reg_write(int chip, unsigned int reg, uint32_t value);
uint64_t reg2_read_count(int chip, uint64_t config);

/* These return 0 or -errno. */
int driver_load(void);
int driver_load_with(const char *parameters);
int driver_unload(void);
int other_driver_load(void);
int helper_module_load(const char *parameters);
int helper_module_unload(void);

/* Whether anything matches that glob. */
bool path_exists(const char *pattern);
/* Whether anything of an unloaded driver is still registered or mapped. */
bool driver_left_traces(void);

#endif
