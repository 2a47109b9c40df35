# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_NUMACHIP_PMU) += numachip_pmu.o
numachip_pmu-y := counters.o hotplug.o platform.o pmu.o sysfs.o

obj-$(CONFIG_NUMACHIP_PMU_KUNIT_TEST) += numachip_pmu_kunit.o
numachip_pmu_kunit-y := slot_test.o
