// SPDX-License-Identifier: GPL-2.0
/* Unit tests of the second chip's model. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../../emulator/model/fabric.h"

#define LOCAL 0xf0000000ULL
#define GLOBAL(id) (0x3f00000d0000ULL | (uint64_t)(id) << 28)
#define CONTROL 0x3058
#define CYCLES 0x3100
#define COUNT 0xffffffffffffULL

static struct fabric *fabric;
static int violations;

static uint64_t now_ns(void)
{
	return 0;
}

static void report_violation(const char *what)
{
	violations++;
}

static int setup(void **state)
{
	static const struct fabric_host host = { now_ns, NULL, report_violation };
	const struct fabric_config config = {
		3, 2, 2, 2, false, EMU_DEFAULT_HZ, .model = EMU_NUMACHIP2
	};
	const char *error;

	violations = 0;
	fabric = fabric_create(&config, &host, NULL, &error);
	control_write(fabric, EMU_RUNNING, 0);
	return 0;
}

static int teardown(void **state)
{
	free(fabric);
	return 0;
}

static void set(enum emu_chip_reg reg, uint64_t value)
{
	control_write(fabric, EMU_CHIP_REG(0, reg), value);
}

static void control(uint32_t value)
{
	fabric2_write(fabric, 0, LOCAL + CONTROL, 4, value);
}

static uint64_t count(uint32_t offset)
{
	return fabric2_read(fabric, 0, LOCAL + offset, 8) & COUNT;
}

static void each_cpu_finds_its_own_chip(void **state)
{
	assert_int_equal(fabric2_read(fabric, 0, LOCAL, 4), 0x07001b47);
	assert_int_equal(fabric2_read(fabric, 3, LOCAL + 0x22c4, 4), 0x80000002);
	assert_int_equal(fabric2_read(fabric, 0, GLOBAL(3) + 0x22c4, 4), 0x80000003);
	assert_int_equal(control_read(fabric, 0, EMU_CHIP_REG(2, EMU_REMOTE_ACCESSES)), 1);
	assert_int_equal(violations, 0);
	fabric2_read(fabric, 0, GLOBAL(1), 4);
	assert_int_equal(violations, 1);
}

static void only_the_known_registers_take_an_access(void **state)
{
	int wide = 0, narrow = 0;

	for (uint32_t offset = 0; offset < 0x4000; offset += 4) {
		int before = violations;

		fabric2_read(fabric, 0, LOCAL + offset, 8);
		wide += violations == before;
		before = violations;
		fabric2_read(fabric, 0, LOCAL + offset, 4);
		narrow += violations == before;
		before = violations;
		fabric2_write(fabric, 0, LOCAL + offset, 4, 5);
		assert_int_equal(violations == before, offset == CONTROL);
	}
	assert_int_equal(wide, 120);
	assert_int_equal(narrow, 2);
}

static void the_control_register_resets_stops_and_starts(void **state)
{
	static const uint32_t values[] = { 5, 1, 5, 0 };
	static const uint64_t counts[] = { 100, 100, 200, 0 };

	for (int i = 0; i < 4; i++) {
		control(values[i]);
		set(EMU_STEP, 100);
		assert_int_equal(count(CYCLES), counts[i]);
	}
	set(EMU_FREE_CLOCK, 1);
	control(1);
	set(EMU_STEP, 7);
	assert_int_equal(count(CYCLES), 7);
}

static void a_full_counter_wraps_or_sticks(void **state)
{
	control(5);
	set(EMU_STEP, COUNT + 4);
	assert_int_equal(count(CYCLES), 3);
	control_write(fabric, EMU_STICKY, 1);
	set(EMU_STEP, COUNT);
	assert_int_equal(count(CYCLES), COUNT);
}

static void a_read_tears_as_it_is_told(void **state)
{
	static const uint64_t torn[] = { 0xffffffff, 0x1ffffffff, 0x1 };

	for (int mode = 0; mode < EMU_TEARING_MODES; mode++) {
		control(0);
		control(5);
		set(EMU_TEARING, mode);
		set(EMU_STEP, 0xffffffff);
		set(EMU_TRAP_STEP, 2);
		set(EMU_TRAP_AFTER, 1);
		assert_int_equal(count(CYCLES), torn[mode]);
	}
}

static void each_busy_profile_gives_all_counters_different_rates(void **state)
{
	for (enum emu_profile profile = 0; profile < EMU_PROFILES; profile++) {
		uint32_t rates[COUNTERS2];

		counter2_rates(rates, profile, 3);
		for (int i = 0; profile != EMU_SILENT && i < COUNTERS2; i++) {
			assert_int_equal(rates[i] > 0, counter2_exists(i));
			for (int j = 0; rates[i] && j < i; j++)
				assert_int_not_equal(rates[i], rates[j]);
		}
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_cpu_finds_its_own_chip),
		TEST(only_the_known_registers_take_an_access),
		TEST(the_control_register_resets_stops_and_starts),
		TEST(a_full_counter_wraps_or_sticks),
		TEST(a_read_tears_as_it_is_told),
		TEST(each_busy_profile_gives_all_counters_different_rates),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
