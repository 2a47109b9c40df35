/* SPDX-License-Identifier: GPL-2.0 */
/* Where kernels differ. The build tests the headers for each HAVE_ feature. */
#ifndef NUMACHIP_COMPAT_H
#define NUMACHIP_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/perf_event.h>

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#endif
static inline u64 numachip_config3(const struct perf_event_attr *attr)
{
#ifdef PERF_ATTR_SIZE_VER8
	return attr->config3;
#else
	return 0;
#endif
}

static inline void numachip_set_parent(struct pmu *pmu, struct device *parent)
{
#ifdef HAVE_PMU_PARENT
	pmu->parent = parent;
#endif
}

/*
 * The core's multiplexing timer outlives the last event by up to two
 * intervals, and perf_pmu_unregister() frees it without cancelling it.
 */
static inline void numachip_cancel_rotation(struct pmu *pmu)
{
	int cpu;

	for_each_possible_cpu(cpu)
#if defined(HAVE_PMU_CPU_CONTEXT)
		hrtimer_cancel(&per_cpu_ptr(pmu->pmu_cpu_context, cpu)->hrtimer);
#elif defined(HAVE_CPU_PMU_CONTEXT_POINTERS)
		hrtimer_cancel(&(*per_cpu_ptr(pmu->cpu_pmu_context, cpu))->hrtimer);
#else
		hrtimer_cancel(&per_cpu_ptr(pmu->cpu_pmu_context, cpu)->hrtimer);
#endif
}

#endif /* NUMACHIP_COMPAT_H */
