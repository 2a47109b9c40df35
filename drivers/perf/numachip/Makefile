# SPDX-License-Identifier: GPL-2.0
numachip-shared := counters.o hotplug.o migration.o platform.o pmu.o sysfs.o

obj-$(CONFIG_NUMACHIP_PMU) += numachip_pmu.o
numachip_pmu-y := numachip1.o numachip1_counters.o $(numachip-shared)

obj-$(CONFIG_NUMACHIP2_PMU) += numachip2_pmu.o
numachip2_pmu-y := numachip2.o numachip2_counters.o

# No machine loads both modules, so each has its own build of the shared files,
# and nothing is exported. A kernel with both built in needs those only once.
ifneq ($(CONFIG_NUMACHIP_PMU)$(CONFIG_NUMACHIP2_PMU),yy)
numachip2_pmu-y += $(numachip-shared:.o=-2.o)
endif

$(obj)/%-2.o: $(src)/%.c FORCE
	$(call if_changed_rule,cc_o_c)

obj-$(CONFIG_NUMACHIP_PMU_KUNIT_TEST) += numachip_pmu_kunit.o
numachip_pmu_kunit-y := slot_test.o
