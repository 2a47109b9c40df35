// SPDX-License-Identifier: GPL-2.0
/* The made-up rates behind a NumaChip2's traffic profiles, in counts for a thousand clocks. */
#include <string.h>

#include "counters2.h"

/* Room is what there is with no traffic at all. */
#define BUSY(idle, cpu_bound, streaming, contended, saturated)      \
	{                                                           \
		idle, cpu_bound, streaming, contended, 0, saturated \
	}
#define ROOM(idle, cpu_bound, streaming, contended, saturated)         \
	{                                                              \
		idle, cpu_bound, streaming, contended, 1000, saturated \
	}

static const uint16_t per_mille[CTAG][EMU_PROFILES] = {
	[CHIP_CYCLES] = ROOM(1000, 1000, 1000, 1000, 1000),
	[RMPE_HALF_FULL_CYCLES] = BUSY(1, 3, 40, 90, 70),
	[RMPE_SIU_ROOM_CYCLES] = ROOM(999, 998, 990, 960, 970),
	[RMPE_PIU_ROOM_CYCLES] = ROOM(998, 995, 710, 800, 850),
	[RMPE_PIU_REQUEST_COUNT] = BUSY(2, 12, 110, 70, 60),
	[RMPE_PIU_REQUEST_BUSY_CYCLES] = BUSY(4, 24, 220, 140, 120),
	[RMPE_PIU_REQUEST_WAIT_CYCLES] = BUSY(1, 4, 280, 190, 140),
	[RMPE_PIU_RESPONSE_COUNT] = BUSY(2, 13, 115, 130, 110),
	[RMPE_PIU_RESPONSE_BUSY_CYCLES] = BUSY(2, 15, 130, 190, 150),
	[RMPE_PIU_RESPONSE_WAIT_CYCLES] = BUSY(1, 1, 20, 60, 40),
	[RMPE_SIU_REQUEST_COUNT] = BUSY(1, 2, 7, 87, 50),
	[RMPE_SIU_REQUEST_BUSY_CYCLES] = BUSY(2, 4, 14, 174, 100),
	[RMPE_SIU_REQUEST_WAIT_CYCLES] = BUSY(1, 1, 5, 40, 30),
	[RMPE_SIU_RESPONSE_COUNT] = BUSY(1, 4, 72, 40, 35),
	[RMPE_SIU_RESPONSE_BUSY_CYCLES] = BUSY(8, 32, 576, 320, 280),
	[RMPE_SIU_RESPONSE_WAIT_CYCLES] = BUSY(1, 2, 70, 30, 25),
	[LMPE_HALF_FULL_CYCLES] = BUSY(1, 2, 25, 110, 990),
	[LMPE_SIU_ROOM_CYCLES] = ROOM(999, 997, 930, 780, 90),
	[LMPE_PIU_ROOM_CYCLES] = ROOM(998, 996, 980, 900, 700),
	[LMPE_PIU_REQUEST_COUNT] = BUSY(2, 8, 40, 130, 90),
	[LMPE_PIU_REQUEST_WAIT_CYCLES] = BUSY(1, 2, 15, 95, 290),
	[LMPE_PIU_RESPONSE_COUNT] = BUSY(1, 3, 18, 28, 100),
	[LMPE_PIU_RESPONSE_BUSY_CYCLES] = BUSY(8, 24, 144, 224, 800),
	[LMPE_PIU_RESPONSE_WAIT_CYCLES] = BUSY(1, 1, 10, 35, 120),
	[LMPE_SIU_REQUEST_COUNT] = BUSY(1, 4, 24, 45, 140),
	[LMPE_SIU_REQUEST_BUSY_CYCLES] = BUSY(1, 5, 30, 50, 145),
	[LMPE_SIU_REQUEST_WAIT_CYCLES] = BUSY(1, 3, 65, 210, 850),
	[LMPE_SIU_RESPONSE_COUNT] = BUSY(1, 2, 12, 64, 200),
	[LMPE_SIU_RESPONSE_BUSY_CYCLES] = BUSY(2, 4, 24, 128, 400),
	[LMPE_SIU_RESPONSE_WAIT_CYCLES] = BUSY(1, 1, 8, 45, 160),
	[HT_IN_VICTIM] = BUSY(1, 2, 20, 10, 9),
	[HT_IN_READ_BLOCK] = BUSY(2, 8, 80, 30, 26),
	[HT_IN_READ_MODIFY] = BUSY(1, 2, 8, 18, 15),
	[HT_IN_CHANGE_TO_DIRTY] = BUSY(1, 1, 2, 12, 10),
	[HT_IN_READ_SIZED] = BUSY(1, 1, 1, 2, 2),
	[HT_IN_WRITE_SIZED] = BUSY(1, 2, 3, 4, 4),
	[HT_IN_PROBE_DIRECTED] = BUSY(1, 1, 2, 5, 5),
	[HT_IN_PROBE_BROADCAST] = BUSY(1, 7, 38, 125, 85),
	[HT_IN_BROADCAST] = BUSY(1, 1, 1, 2, 2),
	[HT_IN_READ_RESPONSE] = BUSY(1, 3, 18, 28, 100),
	[HT_IN_PROBE_RESPONSE] = BUSY(2, 13, 115, 130, 110),
	[HT_IN_DATA_FULL] = BUSY(2, 5, 38, 60, 115),
	[HT_IN_DATA_PARTIAL] = BUSY(1, 2, 3, 4, 4),
	[HT_OUT_VICTIM] = BUSY(1, 1, 7, 14, 30),
	[HT_OUT_READ_BLOCK] = BUSY(1, 2, 15, 16, 80),
	[HT_OUT_READ_MODIFY] = BUSY(1, 1, 3, 12, 20),
	[HT_OUT_CHANGE_TO_DIRTY] = BUSY(1, 1, 1, 6, 8),
	[HT_OUT_READ_SIZED] = BUSY(1, 1, 1, 1, 1),
	[HT_OUT_WRITE_SIZED] = BUSY(1, 1, 2, 3, 3),
	[HT_OUT_PROBE_BROADCAST] = BUSY(2, 13, 115, 130, 110),
	[HT_OUT_BROADCAST] = BUSY(1, 1, 1, 2, 2),
	[HT_OUT_READ_RESPONSE] = BUSY(3, 11, 89, 50, 43),
	[HT_OUT_PROBE_RESPONSE] = BUSY(2, 8, 40, 130, 90),
	[HT_OUT_DATA_FULL] = BUSY(4, 11, 95, 62, 71),
	[HT_OUT_DATA_PARTIAL] = BUSY(1, 2, 3, 5, 5),
	[NCACHE_READ_HIT] = BUSY(1, 6, 26, 13, 12),
	[NCACHE_STORE_HIT] = BUSY(1, 2, 4, 12, 11),
	[NCACHE_STORE_MISS] = BUSY(1, 1, 6, 18, 14),
	[NCACHE_ROLLOUT] = BUSY(1, 1, 55, 8, 7),
	[NCACHE_INVALIDATE] = BUSY(1, 1, 5, 65, 35),
	[PIU_HREQ_ROOM_CYCLES] = ROOM(999, 996, 820, 880, 900),
	[PIU_PPRB_ROOM_CYCLES] = ROOM(999, 999, 970, 920, 940),
	[PIU_HPRB_ROOM_CYCLES] = ROOM(999, 998, 985, 910, 860),
	[PIU_PREQ_ROOM_CYCLES] = ROOM(999, 999, 975, 950, 650),
};

static const uint16_t of_tag_cache[TAG_COUNTERS][EMU_PROFILES] = {
	[TAG_ACCESS] = BUSY(5, 9, 30, 40, 36),	    [TAG_WRITE_HIT] = BUSY(1, 2, 6, 12, 10),
	[TAG_READ_HIT] = BUSY(2, 5, 9, 17, 16),	    [TAG_WRITE_WRITEBACK] = BUSY(1, 1, 2, 3, 3),
	[TAG_READ_WRITEBACK] = BUSY(1, 1, 3, 2, 2), [TAG_WRITE_MISS] = BUSY(1, 1, 4, 5, 4),
	[TAG_READ_MISS] = BUSY(1, 1, 11, 6, 6),
};

static const uint16_t *profiles_of(enum counter2 counter)
{
	return counter < CTAG ? per_mille[counter] : of_tag_cache[(counter - CTAG) % TAG_COUNTERS];
}

bool counter2_exists(uint64_t counter)
{
	return counter < COUNTERS2 && profiles_of(counter)[EMU_IDLE];
}

/* Each counter falls short of the table by its own small amount, so that no two can be mixed up. */
void counter2_rates(uint32_t rates[COUNTERS2], enum emu_profile profile, unsigned int chip)
{
	for (enum counter2 counter = 0; counter < COUNTERS2; counter++) {
		rates[counter] = profiles_of(counter)[profile] * (RATE_CLOCKS / 1000);
		if (rates[counter] && counter != CHIP_CYCLES && profile != EMU_SILENT)
			rates[counter] -= counter + chip % 8;
	}
}
