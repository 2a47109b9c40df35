/* SPDX-License-Identifier: GPL-2.0 */
/* Every number that decides a finding. "numachip report --thresholds" prints them. */
#ifndef DIAGNOSIS_THRESHOLDS_H
#define DIAGNOSIS_THRESHOLDS_H

enum threshold_name {
	MIN_COVERAGE,
	USABLE_SHARE,
	MIN_SAMPLED,
	BUSY_RATE,
	BASELINE_NOISE,
	MIN_MISSES,
	MISS_SECONDS,
	MIN_COST,
	MIN_PRESENCE,
	MISSES_PER_INVALIDATION,
	MAX_REUSED,
	PROBES_PER_MISS,
	LASTING_INTERVALS,
	STEADY_FACTOR,
	RECENT_SECONDS,
	MIN_REMOTE_BYTES,
	KERNEL_SHARE,
	REFETCH_FACTOR,
	MIN_MISMATCH,
	MAX_WAITING,
	MIN_MIGRATIONS,
	MIGRATION_SECONDS,
	SETTLED_SHARE,
	HOME_SHARE,
	EPISODE_CHANGE,
	MIN_CHANGE,
	MAX_UNCLEAR_GROWTH,
	MIN_SAMPLED_COST,
	MIN_THREAD_COST,
	MIN_SAMPLES,
	MIN_SHARED_SAMPLES,
	MIN_CHIP_LATENCY,
	MIN_RECALL_LATENCY,
	HIT_SECONDS,
	MIN_TAKEN,
	MIN_TAKEN_IF_SEEN,
	MIN_MIXING,
	MAX_STRAY_WRITES,
	TRUE_OVERLAP,
	FALSE_OVERLAP,
	MAX_CHANCE_OF_NONE,
	MIN_LOCKED,
	ONE_PASS,
	LOCAL_PASSES,
	OVERLOADED_HOME,
	MIN_SATURATION,
	THRESHOLDS,
};

struct threshold {
	/* A value is shown times the scale, and followed by the meaning. */
	double value, scale;
	const char *meaning, *reason;
};

extern const struct threshold thresholds[THRESHOLDS];

static inline double threshold(enum threshold_name name)
{
	return thresholds[name].value;
}

#endif
