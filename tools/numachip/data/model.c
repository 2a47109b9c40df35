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
	[ROLE_CONFLICTS] = "conflicts",
	[ROLE_RETRIES] = "retries",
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
	{ "rem_hreq_hreq_conflict + rem_hreq_sprb_conflict", ROLE_CONFLICTS },
	{ "loc_hprb_scc_retry", ROLE_RETRIES },
	{ 0 },
};

/* No finding needs the last, so a chip with seven counters does without it. */
static const char *const numachip1_events[] = {
	"rem_hreq_ctag_miss",	"rem_sprb_invalidate",	       "rem_sprb_read_invalidate",
	"rem_sprb_read_share",	"rem_sprb_aliased_invalidate", "rem_sprb_aliased_read_invalidate",
	"loc_sreq_scc_request", "rem_hreq_ctag_hit",	       NULL
};

static const char *const recorded_metrics[] = { "remote_bandwidth",    "remote_cache_hit_ratio",
						"invalidation_rate",   "downgrade_rate",
						"fabric_request_rate", NULL };
static const struct chip_path no_paths[1];

const struct chip_model numachip1 = {
	.name = "numachip1",
	.module = "numachip_pmu",
	.roles = numachip1_roles,
	.paths = no_paths,
	.recorded_events = numachip1_events,
	.recorded_metrics = recorded_metrics,
	.contention_events =
		"rem_hreq_ctag_miss,rem_hreq_hreq_conflict,rem_hreq_sprb_conflict,loc_hprb_scc_retry,cave_in_probe",
	.remote_read_event = "rem_hreq_started",
};

/* It counts no read misses and no downgrades, and does not say which invalidated lines were
 * modified. */
static const struct role_formula numachip2_roles[] = {
	{ "ht_in_read_block + ht_in_read_modify + ht_in_change_to_dirty", ROLE_LOOKUPS },
	{ "max(ht_in_read_block - ncache_read_hit, 0) + ncache_store_miss", ROLE_MISSES,
	  .is_estimate = true },
	{ "ncache_invalidate", ROLE_INVALIDATIONS },
	{ "ncache_invalidate", ROLE_DIRTY_INVALIDATIONS, .is_estimate = true },
	{ "max(rmpe_siu_request_count - ncache_invalidate, 0)", ROLE_DOWNGRADES,
	  .is_estimate = true },
	{ "ncache_rollout", ROLE_EVICTIONS },
	{ "lmpe_siu_request_count", ROLE_SERVED },
	{ "ht_out_read_block + ht_out_read_modify", ROLE_SERVED, .is_estimate = true },
	{ "ht_in_probe_directed + ht_in_probe_broadcast", ROLE_PROBES_IN },
	{ "ht_out_probe_broadcast", ROLE_PROBES_OUT },
	{ "ncache_read_hit + ncache_store_hit + ht_in_victim", ROLE_HITS, .is_estimate = true },
	{ "ncache_read_hit + ncache_store_hit", ROLE_HITS, .is_estimate = true },
	{ "ht_in_read_block + ht_in_read_modify + ht_in_change_to_dirty", ROLE_REQUESTS_IN },
	{ "ht_out_read_block + ht_out_read_modify + ht_out_change_to_dirty", ROLE_REQUESTS_OUT },
	{ "remote_cache_hit_ratio", ROLE_HIT_RATIO, .is_estimate = true },
	{ "remote_bandwidth", ROLE_BANDWIDTH, .is_estimate = true },
	{ 0 },
};

#define ASKS_TOO_MUCH \
	"This server asks for more remote memory than its chip can fetch: bring the data to it, or spread its threads over more servers."
#define RECEIVES_TOO_MUCH \
	"Much arrives for this server's remote cache: look at remote_bandwidth, and at invalidation_rate for sharing."
#define WAITS_AT_HOME \
	"This server's CPUs wait for their own memory: look for lines that other servers keep taking."
#define SERVES_TOO_MUCH \
	"Other servers ask for more of this one's memory than it can serve: interleave that data, or give each server a copy."

static const struct chip_path numachip2_paths[MAX_PATHS + 1] = {
	{ "rmpe_piu_request_stall_ratio",
	  "requests from the CPUs wait for the remote-memory engine", ASKS_TOO_MUCH },
	{ "rmpe_piu_response_stall_ratio",
	  "responses from the CPUs wait for the remote-memory engine", ASKS_TOO_MUCH },
	{ "rmpe_piu_full_ratio", "the remote-memory engine has no room for the CPUs",
	  ASKS_TOO_MUCH },
	{ "rmpe_siu_request_stall_ratio",
	  "requests from the fabric wait for the remote-memory engine", RECEIVES_TOO_MUCH },
	{ "rmpe_siu_response_stall_ratio",
	  "responses from the fabric wait for the remote-memory engine", RECEIVES_TOO_MUCH },
	{ "rmpe_siu_full_ratio", "the remote-memory engine has no room for the fabric",
	  RECEIVES_TOO_MUCH },
	{ "lmpe_piu_request_stall_ratio", "requests from the CPUs wait for the local-memory engine",
	  WAITS_AT_HOME },
	{ "lmpe_piu_response_stall_ratio",
	  "responses from the CPUs wait for the local-memory engine", WAITS_AT_HOME },
	{ "lmpe_piu_full_ratio", "the local-memory engine has no room for the CPUs",
	  WAITS_AT_HOME },
	{ "lmpe_siu_request_stall_ratio",
	  "requests from the fabric wait for the local-memory engine", SERVES_TOO_MUCH },
	{ "lmpe_siu_response_stall_ratio",
	  "responses from the fabric wait for the local-memory engine", SERVES_TOO_MUCH },
	{ "lmpe_siu_full_ratio", "the local-memory engine has no room for the fabric",
	  SERVES_TOO_MUCH },
	{ "piu_hreq_full_ratio", "the link to the CPUs has no room for requests from the CPUs",
	  ASKS_TOO_MUCH },
	{ "piu_pprb_full_ratio", "the link to the CPUs has no room for probes from the engines",
	  RECEIVES_TOO_MUCH },
	{ "piu_hprb_full_ratio", "the link to the CPUs has no room for probes from the CPUs",
	  WAITS_AT_HOME },
	{ "piu_preq_full_ratio", "the link to the CPUs has no room for requests from the engines",
	  SERVES_TOO_MUCH },
};

static const char *const numachip2_events[] = { "ht_in_read_block",
						"ncache_read_hit",
						"ncache_store_miss",
						"ncache_store_hit",
						"ht_in_victim",
						"ncache_invalidate",
						"rmpe_siu_request_count",
						"ncache_rollout",
						"lmpe_siu_request_count",
						"chip_cycles",
						"rmpe_piu_request_wait_cycles",
						"rmpe_piu_response_wait_cycles",
						"rmpe_piu_room_cycles",
						"rmpe_siu_request_wait_cycles",
						"rmpe_siu_response_wait_cycles",
						"rmpe_siu_room_cycles",
						"lmpe_piu_request_wait_cycles",
						"lmpe_piu_response_wait_cycles",
						"lmpe_piu_room_cycles",
						"lmpe_siu_request_wait_cycles",
						"lmpe_siu_response_wait_cycles",
						"lmpe_siu_room_cycles",
						"piu_hreq_room_cycles",
						"piu_pprb_room_cycles",
						"piu_hprb_room_cycles",
						"piu_preq_room_cycles",
						NULL };

const struct chip_model numachip2 = {
	.name = "numachip2",
	.module = "numachip2_pmu",
	.roles = numachip2_roles,
	.paths = numachip2_paths,
	.recorded_events = numachip2_events,
	.recorded_metrics = recorded_metrics,
	.contention_events =
		"ht_in_read_block,ncache_read_hit,ncache_store_miss,ht_in_probe_directed,ht_in_probe_broadcast",
	.remote_read_event = "ht_in_read_block",
};

const struct chip_model *find_model(const char *name)
{
	static const struct role_formula no_roles[1];
	static const char *const no_names[1];
	static const struct chip_model unknown = { "unknown", "",	no_roles,
						   no_paths,  no_names, no_names };

	if (!strcmp(name, numachip2.name))
		return &numachip2;
	return strcmp(name, numachip1.name) ? &unknown : &numachip1;
}
