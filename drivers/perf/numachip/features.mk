# SPDX-License-Identifier: GPL-2.0
# Test the kernel's headers for the features that the driver asks about. Stable
# kernels take these changes at their own pace, so version numbers do not tell.

# $(call numachip-feature,NAME,HEADER,REGEX)
numachip-feature = $(shell grep -Eq '$(3)' $(srctree)/include/linux/$(2) && echo -D$(1) || echo -U$(1))

numachip-features := \
	$(call numachip-feature,HAVE_HRTIMER_SETUP,hrtimer.h,void hrtimer_setup\b) \
	$(call numachip-feature,HAVE_HK_TYPE,sched/isolation.h,enum hk_type) \
	$(call numachip-feature,HAVE_PMU_PARENT,perf_event.h,struct device\s+\*parent;) \
	$(call numachip-feature,HAVE_PMU_CPU_CONTEXT,perf_event.h,\*pmu_cpu_context;) \
	$(call numachip-feature,HAVE_CPU_PMU_CONTEXT_POINTERS,perf_event.h,\*.*\*cpu_pmu_context;)
