/* SPDX-License-Identifier: GPL-2.0 */
/* A set on three emulated chips of two CPUs each, whose clocks stand still at first. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include <emu.h>
#include <errno.h>
#include <numachip.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define CHIPS 3
#define HIT 0x202001
#define MISS 0x404001

extern struct numachip_machine *machine;
extern struct numachip_catalog *catalog;
extern struct numachip_set *set;
extern struct numachip_sample *sample;
extern struct numachip_meter *meter;

int setup(void **state);
int teardown(void **state);
#define LIBRARY_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

/* Start the set on these events, and make the sample and the meter. */
void start(const char *events);
uint64_t count_in(const struct numachip_sample *counted, int chip, int event);
/* Of the fixture's own sample. */
uint64_t count(int chip, int event);
void set_cpu_online(int cpu, bool online);
void set_chip_online(int chip, bool online);

#endif
