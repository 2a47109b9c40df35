/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What older kernels lack. The build includes this in every file, and tests the
 * headers for each HAVE_ feature. The driver itself is written for the newest.
 */
#ifndef NUMACHIP_COMPAT_H
#define NUMACHIP_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/perf_event.h>
#include <linux/sched/isolation.h>

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#endif
#ifndef HAVE_HK_TYPE
#define HK_TYPE_DOMAIN	HK_FLAG_DOMAIN
#define HK_TYPE_TICK	HK_FLAG_TICK

#endif
#ifndef HAVE_MUX_TIMER_CANCEL
static inline struct hrtimer *numachip_mux_timer(struct pmu *pmu, int cpu)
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

/*
 * The core frees its multiplexing timers without cancelling them. A write to
 * perf_event_mux_interval_ms starts them all, so that file goes first. Linux 6.1
 * would also wait for such a writer under pmus_lock, while the writer waits for
 * CPU hotplug and that waits for pmus_lock.
 */
static inline void numachip_pmu_unregister(struct pmu *pmu)
{
	const struct attribute interval = { .name = "perf_event_mux_interval_ms" };
	int cpu;

	sysfs_remove_file(&pmu->dev->kobj, &interval);
	for_each_possible_cpu(cpu)
		hrtimer_cancel(numachip_mux_timer(pmu, cpu));
	perf_pmu_unregister(pmu);
}

#define perf_pmu_unregister numachip_pmu_unregister

#endif
#endif /* NUMACHIP_COMPAT_H */
