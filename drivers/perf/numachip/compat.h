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

/* The timer by which the core multiplexes this PMU's events on @cpu. */
static inline struct hrtimer *numachip_rotation_timer(struct pmu *pmu, int cpu)
{
#if defined(HAVE_PMU_CPU_CONTEXT)
	return &per_cpu_ptr(pmu->pmu_cpu_context, cpu)->hrtimer;
#elif defined(HAVE_CPU_PMU_CONTEXT_POINTERS)
	/* Some kernels put __percpu on the wrong level of this pointer. */
	struct perf_cpu_pmu_context * __percpu *contexts =
		(void __percpu __force *)pmu->cpu_pmu_context;

	return &(*per_cpu_ptr(contexts, cpu))->hrtimer;
#else
	return &per_cpu_ptr(pmu->cpu_pmu_context, cpu)->hrtimer;
#endif
}

#endif /* NUMACHIP_COMPAT_H */
