/* SPDX-License-Identifier: GPL-2.0 */
/* What each model of chip counts, in terms that the rest of the command can ask for. */
#ifndef DATA_MODEL_H
#define DATA_MODEL_H

#include <stdbool.h>

/* Something that a count or a metric can stand for, whichever events a chip has for it. */
enum role {
	/* The chip's CPUs looked in the remote cache, and missed it. */
	ROLE_LOOKUPS,
	ROLE_MISSES,
	/* Another server took a line from that cache; and of those lines, the modified ones. */
	ROLE_INVALIDATIONS,
	ROLE_DIRTY_INVALIDATIONS,
	/* Another server read a modified line, and so took the right to write it. */
	ROLE_DOWNGRADES,
	ROLE_EVICTIONS,
	/* Other servers asked for this one's memory. */
	ROLE_SERVED,
	/* Lines of this server's memory were used, by its own CPUs or by other servers. */
	ROLE_PROBES_IN,
	/* The chip probed its CPUs, as it does for each miss, invalidation and eviction. */
	ROLE_PROBES_OUT,
	/* They hit the remote cache, or wrote a line back to it. */
	ROLE_HITS,
	/* From here on they are only shown. Requests are those between the CPUs and the chip. */
	ROLE_REQUESTS_IN,
	ROLE_REQUESTS_OUT,
	ROLE_HIT_RATIO,
	ROLE_BANDWIDTH,
	/* Requests that collided with another or with a probe, and those that were sent again. */
	ROLE_CONFLICTS,
	ROLE_RETRIES,
	ROLES,
};

/* An interval is not usable if it has too little coverage of any of these that the run has. */
#define DIAGNOSIS_ROLES ROLE_REQUESTS_IN

extern const char *const role_names[ROLES];

struct role_formula {
	/* As in numachip-metrics(5). A run gets the first for which it has the events. */
	const char *expression;
	enum role role;
	/* It counts only a part of what the role stands for, or more than that. */
	bool is_estimate;
};

#define MAX_PATHS 16

/* A way through the chip that can be saturated. */
struct chip_path {
	/* The metric for the share of clocks on which it is, and a clause that says the same. */
	const char *metric, *stall;
	const char *advice;
};

/* Each list ends with an empty item. */
struct chip_model {
	const char *name, *module;
	const struct role_formula *roles;
	const struct chip_path *paths;
	/* What record counts, most needed first, and the metrics that report shows of it. */
	const char *const *recorded_events, *const *recorded_metrics;
	/* What contention counts, and the event that each read of a remote line adds one to. */
	const char *contention_events, *remote_read_event;
};

#define CHIP_MODELS 2
extern const struct chip_model numachip1, numachip2;

/* A model that this release does not know has no roles. */
const struct chip_model *find_model(const char *name);

#endif
