// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model.h"

const char *const role_names[ROLES] = {
	[ROLE_LOOKUPS] = "lookups",
	[ROLE_MISSES] = "misses",
	[ROLE_INVALIDATIONS] = "invalidations",
	[ROLE_DIRTY_INVALIDATIONS] = "dirty_invalidations",
	[ROLE_DOWNGRADES] = "downgrades",
	[ROLE_EVICTIONS] = "evictions",
	[ROLE_SERVED] = "served",
	[ROLE_PROBES_IN] = "probes_in",
	[ROLE_PROBES_OUT] = "probes_out",
	[ROLE_HITS] = "hits",
	[ROLE_REQUESTS_IN] = "requests_in",
	[ROLE_REQUESTS_OUT] = "requests_out",
	[ROLE_HIT_RATIO] = "hit_ratio",
	[ROLE_BANDWIDTH] = "bandwidth",
};

static const struct role_formula numachip1_roles[] = {
	{ "rem_hreq_started", ROLE_LOOKUPS },
	{ "rem_hreq_ctag_miss", ROLE_MISSES },
	{ "rem_sprb_invalidate + rem_sprb_read_invalidate", ROLE_INVALIDATIONS },
	{ "rem_sprb_invalidate", ROLE_INVALIDATIONS, .is_estimate = true },
	{ "rem_sprb_read_invalidate", ROLE_INVALIDATIONS, .is_estimate = true },
	{ "rem_sprb_read_invalidate", ROLE_DIRTY_INVALIDATIONS },
	{ "rem_sprb_read_share", ROLE_DOWNGRADES },
	{ "rem_sprb_aliased_invalidate + rem_sprb_aliased_read_invalidate", ROLE_EVICTIONS },
	{ "rem_sprb_aliased_invalidate", ROLE_EVICTIONS, .is_estimate = true },
	{ "rem_sprb_aliased_read_invalidate", ROLE_EVICTIONS, .is_estimate = true },
	{ "loc_sreq_scc_request", ROLE_SERVED },
	{ "cave_out_nonposted", ROLE_SERVED, .is_estimate = true },
	{ "cave_in_probe", ROLE_PROBES_IN },
	{ "cave_out_probe", ROLE_PROBES_OUT },
	{ "rem_hreq_ctag_hit", ROLE_HITS },
	{ "cave_in_nonposted", ROLE_REQUESTS_IN },
	{ "cave_out_nonposted", ROLE_REQUESTS_OUT },
	{ "remote_cache_hit_ratio", ROLE_HIT_RATIO },
	{ "remote_bandwidth", ROLE_BANDWIDTH },
	{ 0 },
};

/* No finding needs the last, so a chip with seven counters does without it. */
static const char *const numachip1_events[] = {
	"rem_hreq_ctag_miss",	"rem_sprb_invalidate",	       "rem_sprb_read_invalidate",
	"rem_sprb_read_share",	"rem_sprb_aliased_invalidate", "rem_sprb_aliased_read_invalidate",
	"loc_sreq_scc_request", "rem_hreq_ctag_hit",	       NULL
};

static const char *const numachip1_metrics[] = { "remote_bandwidth",	"remote_cache_hit_ratio",
						 "invalidation_rate",	"downgrade_rate",
						 "fabric_request_rate", NULL };

const struct chip_model numachip1 = { "numachip1", numachip1_roles, numachip1_events,
				      numachip1_metrics };

const struct chip_model *find_model(const char *name)
{
	static const struct role_formula no_roles[1];
	static const char *const no_names[1];
	static const struct chip_model unknown = { "unknown", no_roles, no_names, no_names };

	return strcmp(name, numachip1.name) ? &unknown : &numachip1;
}
