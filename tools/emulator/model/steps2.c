// SPDX-License-Identifier: GPL-2.0
/* What each step of a transaction adds to a NumaChip2's counters. */
#include "counters2.h"

#define MAX_RAISED 16

/* A message keeps its path busy for one clock. Nothing has to wait, and there is always room. */
#define FROM_CPUS RMPE_PIU_REQUEST_COUNT, RMPE_PIU_REQUEST_BUSY_CYCLES
#define FROM_FABRIC RMPE_SIU_REQUEST_COUNT, RMPE_SIU_REQUEST_BUSY_CYCLES
#define FETCH RMPE_SIU_RESPONSE_COUNT, RMPE_SIU_RESPONSE_BUSY_CYCLES
#define RECALL                                                                 \
	HT_OUT_PROBE_BROADCAST, HT_IN_PROBE_RESPONSE, RMPE_PIU_RESPONSE_COUNT, \
		RMPE_PIU_RESPONSE_BUSY_CYCLES
#define LINE_OUT HT_OUT_READ_RESPONSE, HT_OUT_DATA_FULL
#define PROBED HT_IN_PROBE_BROADCAST, HT_OUT_PROBE_RESPONSE
#define LINE_IN \
	HT_IN_READ_RESPONSE, HT_IN_DATA_FULL, LMPE_PIU_RESPONSE_COUNT, LMPE_PIU_RESPONSE_BUSY_CYCLES

/* A list ends at the clock, whose number is 0. A tag cache's counter stands for all four. */
static const uint8_t raised[STEPS][MAX_RAISED] = {
	[STEP_READ_HIT] = { HT_IN_READ_BLOCK, FROM_CPUS, RECALL, NCACHE_READ_HIT, LINE_OUT },
	[STEP_READ_MISS] = { HT_IN_READ_BLOCK, FROM_CPUS, RECALL, FETCH, LINE_OUT },
	[STEP_WRITE_HIT] = { HT_IN_READ_MODIFY, FROM_CPUS, RECALL, NCACHE_STORE_HIT, LINE_OUT },
	[STEP_WRITE_MISS] = { HT_IN_READ_MODIFY, FROM_CPUS, RECALL, NCACHE_STORE_MISS, FETCH,
			      LINE_OUT },
	[STEP_UPGRADE_HIT] = { HT_IN_CHANGE_TO_DIRTY, FROM_CPUS, RECALL, NCACHE_STORE_HIT },
	[STEP_UPGRADE_MISS] = { HT_IN_CHANGE_TO_DIRTY, FROM_CPUS, RECALL, NCACHE_STORE_MISS,
				FETCH },
	[STEP_ASK_WRITE_BACK] = { HT_IN_VICTIM, HT_IN_DATA_FULL, FROM_CPUS },
	[STEP_TAG_HIT] = { CTAG + TAG_ACCESS, CTAG + TAG_READ_HIT },
	[STEP_TAG_MISS] = { CTAG + TAG_ACCESS, CTAG + TAG_READ_MISS },
	[STEP_BROADCAST] = { HT_IN_BROADCAST },

	[STEP_SNOOP_READ] = { PROBED, LMPE_PIU_REQUEST_COUNT },
	[STEP_SNOOP_WRITE] = { PROBED, LMPE_PIU_REQUEST_COUNT },
	[STEP_HOME_REQUEST] = { LMPE_SIU_RESPONSE_COUNT, LMPE_SIU_RESPONSE_BUSY_CYCLES },

	[STEP_DIRECTORY] = { LMPE_SIU_REQUEST_COUNT, LMPE_SIU_REQUEST_BUSY_CYCLES },
	[STEP_MEMORY_READ] = { HT_OUT_READ_BLOCK, PROBED, LINE_IN },
	[STEP_MEMORY_WRITE] = { HT_OUT_READ_MODIFY, PROBED, LINE_IN },
	[STEP_VICTIM] = { HT_OUT_VICTIM, HT_OUT_DATA_FULL },

	[STEP_INVALIDATE] = { FROM_FABRIC, RECALL, NCACHE_INVALIDATE },
	[STEP_READ_INVALIDATE] = { FROM_FABRIC, RECALL, NCACHE_INVALIDATE },
	[STEP_READ_SHARE] = { FROM_FABRIC, RECALL },
	[STEP_SUPPLY] = { FROM_FABRIC, RECALL },
	[STEP_EVICT_CLEAN] = { RECALL, NCACHE_ROLLOUT },
	[STEP_EVICT_DIRTY] = { RECALL, NCACHE_ROLLOUT },
	[STEP_COLLECT_NEWER_DATA] = { HT_IN_DATA_FULL },
};

/* The tag caches take the steps in turn. */
static uint64_t share_of(unsigned int cache, uint64_t steps)
{
	return (steps + cache) / TAG_CACHES;
}

void counter2_add_step(uint64_t gains[COUNTERS2], enum step step, uint64_t earlier, uint64_t times)
{
	for (const uint8_t *counter = raised[step]; *counter; counter++) {
		if (*counter < CTAG) {
			gains[*counter] += times;
			continue;
		}
		for (unsigned int cache = 0; cache < TAG_CACHES; cache++)
			gains[*counter + cache * TAG_COUNTERS] +=
				share_of(cache, earlier + times) - share_of(cache, earlier);
	}
}
