// SPDX-License-Identifier: GPL-2.0
/* Hold the number of register accesses where it is. */
#include <kselftest_harness.h>

#include "cost.h"
#include "emulated.h"

FIXTURE(accesses){};

FIXTURE_SETUP(accesses)
{
	NEED_VIRTUAL_TIME();
}

FIXTURE_TEARDOWN(accesses)
{
}

#define COST_TEST(name, least, most)                           \
	TEST_F_TIMEOUT(accesses, name, 7200)                   \
	{                                                      \
		double cost = cost_##name();                   \
                                                               \
		EXPECT_TRUE(cost >= (least) && cost <= (most)) \
		TH_LOG("%g accesses", cost);                   \
	}

COST_TEST(of_read, 1, 1)
COST_TEST(of_group_read, 8, 8)
COST_TEST(of_open_read_close, 4, 9)
COST_TEST(of_rotation, 3, 13.2)
COST_TEST(of_worst_rotation, 3, 14)
COST_TEST(of_busy_minute, 1, 5.5)
COST_TEST(of_idling, 0, 0)
COST_TEST(in_fabric_crossings, 0, 0)

TEST_HARNESS_MAIN
