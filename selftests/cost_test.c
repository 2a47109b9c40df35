// SPDX-License-Identifier: GPL-2.0
/* Hold the number of register accesses where it is. */
#include <kselftest_harness.h>

#include "cost.h"
#include "emulated.h"

FIXTURE(accesses)
{};

FIXTURE_SETUP(accesses)
{
	if (!time_is_virtual() || !emulator_reset())
		SKIP(return, NO_VIRTUAL_TIME);
}

FIXTURE_TEARDOWN(accesses)
{
}

static void expect_cost(struct __test_metadata *_metadata, double cost, double least, double most)
{
	EXPECT_TRUE(cost >= least && cost <= most) TH_LOG("%g accesses", cost);
}

TEST_F_TIMEOUT(accesses, of_read, 7200)
{
	expect_cost(_metadata, cost_of_read(), 1, 1);
}

TEST_F_TIMEOUT(accesses, of_group_read, 7200)
{
	expect_cost(_metadata, cost_of_group_read(), 8, 8);
}

TEST_F_TIMEOUT(accesses, of_late_read, 7200)
{
	expect_cost(_metadata, cost_of_late_read(), 2, 3);
}

TEST_F_TIMEOUT(accesses, of_open_read_close, 7200)
{
	expect_cost(_metadata, cost_of_open_read_close(), 4, 9);
}

TEST_F_TIMEOUT(accesses, of_rotation, 7200)
{
	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	expect_cost(_metadata, cost_of_rotation(), 3, 13.2);
}

TEST_F_TIMEOUT(accesses, of_worst_rotation, 7200)
{
	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	expect_cost(_metadata, cost_of_worst_rotation(), 3, 14);
}

TEST_F_TIMEOUT(accesses, of_busy_minute, 7200)
{
	expect_cost(_metadata, cost_of_busy_minute(), 1, is_numachip2() ? 8 : 5.5);
}

TEST_F_TIMEOUT(accesses, of_idling, 7200)
{
	expect_cost(_metadata, cost_of_idling(), 0, 0);
}

TEST_F_TIMEOUT(accesses, in_fabric_crossings, 7200)
{
	expect_cost(_metadata, cost_in_fabric_crossings(), 0, 0);
}

TEST_HARNESS_MAIN
