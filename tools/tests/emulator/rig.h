/* SPDX-License-Identifier: GPL-2.0 */
/* Four servers with small caches, for the unit tests of the coherence model. */
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../../emulator/model/fabric.h"

#define SERVERS 4
#define MEMORY_LINES 8192
#define CPU_LINES 16
#define CACHE_LINES 256

/* Each server has two CPUs. */
#define CPU(server) (2 * (server))
#define SIBLING(server) (2 * (server) + 1)
#define LINE(home, n) ((home)*MEMORY_LINES + (n))

extern struct fabric *fabric;
extern struct coherence *coherence;
extern uint64_t clock_ns;
/* The time that passes before each access, which at first is too long for two to meet. */
extern uint64_t gap_ns;
/* The address of the instruction that makes the accesses. */
extern uint64_t instruction;

int rig_setup(void **state);
int rig_teardown(void **state);
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_setup, rig_teardown)

/* These return how long the CPU has to wait. */
uint64_t load(unsigned int cpu, uint32_t line);
uint64_t store(unsigned int cpu, uint32_t line);

/* Give the chips time for all that has happened, and count from here. */
void start_counting(void);

/* The true count since then, of an event in the driver's table. */
uint64_t count(unsigned int chip, const char *event);

/*
 * Each chip has counted each event as often as its string names it, and nothing else, apart from
 * what the tag cache adds. Then count afresh.
 */
void expect(const char *chip0, const char *chip1, const char *chip2, const char *chip3);

#endif
