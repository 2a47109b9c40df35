#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run the driver's KUnit suite, and print its results as this program's.

results=/sys/kernel/debug/kunit/numachip_pmu/results

insmod "$(dirname "$NUMACHIP_MODULE")/numachip_pmu_kunit.ko" || exit
sed -n 's/^    //p' "$results"
grep -q '^ok' "$results"
