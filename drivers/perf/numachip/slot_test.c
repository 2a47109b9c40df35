// SPDX-License-Identifier: GPL-2.0
/* KUnit tests of the counter arithmetic and the choice of counters. */
#include <kunit/test.h>
#include <linux/module.h>

#include "numachip1_slot.h"

#define SECOND	1000000000ULL

static bool numachip_advance(struct numachip_slot *slot, u64 raw, u64 now)
{
	return numachip_slot_advance(slot, raw, NUMACHIP_COUNT_MAX, now);
}

static void numachip_test_canonical(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, numachip_canonical(0x0404001), 0x404001);
	/* Compare bits outside the mask make no difference. */
	KUNIT_EXPECT_EQ(test, numachip_canonical(0x0ff4001), 0x404001);
	KUNIT_EXPECT_EQ(test, numachip_canonical(0x1404001), 0x004001);
	KUNIT_EXPECT_EQ(test, numachip_canonical(0x1050f07), 0x0a0f07);
}

static void numachip_test_advance_across_wrap(struct kunit *test)
{
	struct numachip_slot slot = { .raw = 0xfffffffff0, .total = 100 };

	KUNIT_EXPECT_TRUE(test, numachip_advance(&slot, 0x10, SECOND));
	KUNIT_EXPECT_EQ(test, slot.total, 132);
	KUNIT_EXPECT_EQ(test, slot.raw, 0x10);
	KUNIT_EXPECT_EQ(test, slot.stamp, SECOND);
}

static void numachip_test_advance_48_bits(struct kunit *test)
{
	struct numachip_slot slot = { .raw = 0xfffffffffff0 };
	const u64 max = GENMASK_ULL(47, 0);

	KUNIT_EXPECT_TRUE(test, numachip_slot_advance(&slot, 0xabcd000000000010, max, SECOND));
	KUNIT_EXPECT_EQ(test, slot.total, 32);
	/* A torn read is out by a whole lower half. */
	KUNIT_EXPECT_FALSE(test, numachip_slot_advance(&slot, 0x100000010, max, 3 * SECOND));
}

static void numachip_test_advance_at_full_rate(struct kunit *test)
{
	struct numachip_slot slot = {};

	KUNIT_EXPECT_TRUE(test, numachip_advance(&slot, 600 * SECOND, 600 * SECOND));
	KUNIT_EXPECT_EQ(test, slot.total, 600 * SECOND);
}

static void numachip_test_impossible_counts(struct kunit *test)
{
	struct numachip_slot slot = { .raw = 5000, .total = 7 };

	KUNIT_EXPECT_FALSE(test, numachip_advance(&slot, 4999, 60 * SECOND));
	KUNIT_EXPECT_FALSE(test, numachip_advance(&slot, 2 * SECOND, SECOND));
	KUNIT_EXPECT_FALSE(test, numachip_slot_advance_lower(&slot, 0, SECOND));
	KUNIT_EXPECT_EQ(test, slot.total, 7);
	KUNIT_EXPECT_EQ(test, slot.raw, 5000);
}

static void numachip_test_lower_half_carries(struct kunit *test)
{
	struct numachip_slot slot = { .raw = 0x12fffffffe };

	KUNIT_EXPECT_TRUE(test, numachip_slot_advance_lower(&slot, 3, SECOND));
	KUNIT_EXPECT_EQ(test, slot.total, 5);
	KUNIT_EXPECT_EQ(test, slot.raw, 0x1300000003);
}

static void numachip_test_lower_half_is_not_enough(struct kunit *test)
{
	struct numachip_slot slot = {};

	/* At 1 GHz, this could be 5 counts or 2^32 + 5. */
	KUNIT_EXPECT_FALSE(test, numachip_slot_advance_lower(&slot, 5, BIT_ULL(32) + 5));
}

static void numachip_test_clock_of_another_cpu(struct kunit *test)
{
	struct numachip_slot slot = { .stamp = SECOND };

	KUNIT_EXPECT_FALSE(test, numachip_advance(&slot, SECOND, SECOND - 1000));
	KUNIT_EXPECT_TRUE(test, numachip_slot_advance_lower(&slot, 500, SECOND - 1000));
	KUNIT_EXPECT_EQ(test, slot.total, 500);
}

static void numachip_test_find(struct kunit *test)
{
	struct numachip_slot slots[NUMACHIP_COUNTERS] = {};
	const u32 other = 0xff00;
	int n;

	/* In order, and so counter 7 last. */
	for (n = 0; n < NUMACHIP_COUNTERS; n++) {
		KUNIT_EXPECT_EQ(test, numachip_slot_find(slots, 8, 0x100 + n, false), n);
		slots[n].config = 0x100 + n;
		slots[n].users = 1;
	}

	KUNIT_EXPECT_EQ(test, numachip_slot_find(slots, 8, other, false), -EAGAIN);
	KUNIT_EXPECT_EQ(test, numachip_slot_find(slots, 8, 0x105, false), 5);

	slots[2].users = 0;
	slots[4].users = 0;
	KUNIT_EXPECT_EQ(test, numachip_slot_find(slots, 8, other, false), 2);
	KUNIT_EXPECT_EQ(test, numachip_slot_find(slots, 8, 0x104, false), 4);

	slots[4].config = 0;
	KUNIT_EXPECT_EQ(test, numachip_slot_find(slots, 8, other, false), 4);
	KUNIT_EXPECT_EQ(test, numachip_slot_find(slots, 8, 0x106, false), 6);

	slots[4].config = 0x104;
	slots[7] = (struct numachip_slot){};
	KUNIT_EXPECT_EQ(test, numachip_slot_find(slots, 8, other, false), 7);
	KUNIT_EXPECT_EQ(test, numachip_slot_find(slots, 8, other, true), 2);
	KUNIT_EXPECT_EQ(test, numachip_slot_find(slots, 7, other, false), 2);
}

static struct kunit_case numachip_test_cases[] = {
	KUNIT_CASE(numachip_test_canonical),
	KUNIT_CASE(numachip_test_advance_across_wrap),
	KUNIT_CASE(numachip_test_advance_48_bits),
	KUNIT_CASE(numachip_test_advance_at_full_rate),
	KUNIT_CASE(numachip_test_impossible_counts),
	KUNIT_CASE(numachip_test_lower_half_carries),
	KUNIT_CASE(numachip_test_lower_half_is_not_enough),
	KUNIT_CASE(numachip_test_clock_of_another_cpu),
	KUNIT_CASE(numachip_test_find),
	{}
};

static struct kunit_suite numachip_test_suite = {
	.name = "numachip_pmu",
	.test_cases = numachip_test_cases,
};

kunit_test_suite(numachip_test_suite);

MODULE_DESCRIPTION("KUnit tests for the NumaChip PMU");
MODULE_LICENSE("GPL");
