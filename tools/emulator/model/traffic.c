// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "profiles.h"
#include "random.h"
#include "traffic.h"

/* Chips this far apart share patterns, which bounds the memory of a large machine. */
#define VARIANTS 8

#define BLOCK 128
#define BLOCKS (TRAFFIC_PERIOD / BLOCK)

struct traffic {
	uint8_t signals[TRAFFIC_GROUPS][TRAFFIC_PERIOD];
	/* The clocks before each block on which a group had each value. */
	uint16_t before[TRAFFIC_GROUPS][BLOCKS + 1][TRAFFIC_VALUES];
};

static uint64_t draw_clock(enum emu_profile profile, uint64_t *seed)
{
	uint64_t high = 0;

	for (size_t i = 0; i < sizeof(signal_rules) / sizeof(*signal_rules); i++) {
		const struct signal_rule *rule = &signal_rules[i];

		if (rule->parent != NONE && !(high >> rule->parent & 1))
			continue;
		if (rule->rival != NONE && (high >> rule->rival & 1))
			continue;
		if (random_next(seed) % 1000 < rule->per_mille[profile])
			high |= 1ULL << rule->signal;
	}
	return high;
}

static struct traffic *generate(enum emu_profile profile, uint64_t seed)
{
	struct traffic *traffic = calloc(1, sizeof(*traffic));

	if (!traffic)
		abort();

	for (int cycle = 0; cycle < TRAFFIC_PERIOD; cycle++) {
		uint64_t high = draw_clock(profile, &seed);

		for (int group = 0; group < TRAFFIC_GROUPS; group++) {
			uint16_t *next = traffic->before[group][cycle / BLOCK + 1];
			uint8_t value = high >> (8 * group);

			if (cycle % BLOCK == 0)
				memcpy(next, traffic->before[group][cycle / BLOCK],
				       sizeof(uint16_t) * TRAFFIC_VALUES);
			traffic->signals[group][cycle] = value;
			next[value]++;
		}
	}
	return traffic;
}

const struct traffic *traffic_get(enum emu_profile profile, unsigned int chip)
{
	static struct traffic *patterns[EMU_PROFILES][VARIANTS];
	unsigned int variant = chip % VARIANTS;

	if (profile == EMU_SATURATED)
		profile = EMU_CONTENDED;

	if (!patterns[profile][variant])
		patterns[profile][variant] = generate(profile, profile * VARIANTS + variant);
	return patterns[profile][variant];
}

uint8_t traffic_signals(const struct traffic *traffic, unsigned int group, uint64_t cycle)
{
	return traffic->signals[group][cycle % TRAFFIC_PERIOD];
}

void traffic_tally(const struct traffic *traffic, unsigned int group, uint64_t from, uint64_t to,
		   uint64_t clocks[TRAFFIC_VALUES])
{
	uint64_t periods = to / TRAFFIC_PERIOD - from / TRAFFIC_PERIOD;
	unsigned int start = from % TRAFFIC_PERIOD, end = to % TRAFFIC_PERIOD;
	const uint16_t(*before)[TRAFFIC_VALUES] = traffic->before[group];

	/* Whole periods and whole blocks first, then the two ragged ends. */
	for (int v = 0; v < TRAFFIC_VALUES; v++)
		clocks[v] += periods * before[BLOCKS][v] + before[end / BLOCK][v] -
			     before[start / BLOCK][v];
	for (unsigned int i = end - end % BLOCK; i < end; i++)
		clocks[traffic->signals[group][i]]++;
	for (unsigned int i = start - start % BLOCK; i < start; i++)
		clocks[traffic->signals[group][i]]--;
}
