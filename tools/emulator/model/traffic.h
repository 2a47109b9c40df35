/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Synthetic traffic: the level of all 64 signals on every clock. A profile is
 * a pattern that repeats, so hours of it are counted as fast as one clock.
 */
#ifndef MODEL_TRAFFIC_H
#define MODEL_TRAFFIC_H

#include <stdbool.h>
#include <stdint.h>

#include "control.h"

#define TRAFFIC_GROUPS 8
#define TRAFFIC_VALUES 256
#define TRAFFIC_PERIOD 16384

struct traffic;

/* The pattern for a profile on a chip. It lives for ever. Not thread-safe. */
const struct traffic *traffic_get(enum emu_profile profile, unsigned int chip);

/* The eight signals of @group on clock @cycle. */
uint8_t traffic_signals(const struct traffic *traffic, unsigned int group, uint64_t cycle);

/* Add to @clocks[v] the clocks in [@from, @to) on which @group reads v. */
void traffic_tally(const struct traffic *traffic, unsigned int group, uint64_t from, uint64_t to,
		   uint64_t clocks[TRAFFIC_VALUES]);

#endif
