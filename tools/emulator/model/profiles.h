/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The made-up rates behind the first chip's traffic profiles. Each signal can be high only
 * while its parent is high and its rival is low, which keeps the counts
 * consistent with each other. Signals are written in octal: select, then bit.
 * The silent profile has no column, as all its rates are 0.
 */
#ifndef MODEL_PROFILES_H
#define MODEL_PROFILES_H

#include "control.h"

#define NONE (-1)

static const struct signal_rule {
	int signal, parent, rival;
	unsigned int per_mille[EMU_PROFILES];
} signal_rules[] = {
	/* clang-format off */
	/* This server asks for remote memory. */
	{ 017, NONE, NONE, {    2,   12,  110,   70 } }, /* started */
	{ 015, 017,  NONE, {  600,  700,  340,  450 } }, /* ctag_hit */
	{ 016, 017,  015,  {  900,  930,  980,  950 } }, /* ctag_miss */
	{ 014, 017,  NONE, {    0,   10,   20,  260 } }, /* hreq_conflict */
	{ 013, 017,  NONE, {    0,    5,    8,  150 } }, /* sprb_conflict */
	{ 012, NONE, 017,  {    0,    0,    0,    1 } }, /* unknown_command */
	{ 011, NONE, 017,  {    0,    0,    0,    2 } }, /* broadcast */
	{ 010, NONE, 017,  {    1,    1,    1,    4 } }, /* direct_interrupt */

	/* Other servers probe its remote cache. */
	{ 007, NONE, NONE, {    1,    1,    4,   36 } }, /* invalidate */
	{ 006, NONE, NONE, {    0,    1,    2,   22 } }, /* read_share */
	{ 005, NONE, NONE, {    0,    0,    1,   29 } }, /* read_invalidate */
	{ 004, NONE, NONE, {    0,    0,    1,    5 } }, /* aliased_invalidate */
	{ 003, NONE, NONE, {    0,    0,    0,    3 } }, /* aliased_read_invalidate */
	{ 002, 007,  NONE, {    0,    0,   30,  220 } }, /* sprb_conflict */
	{ 001, 007,  NONE, {    0,    0,   50,  310 } }, /* hreq_conflict */
	{ 000, NONE, NONE, {    0,    1,    3,   50 } }, /* cache_access */

	/* Other servers ask for its memory. */
	{ 021, NONE, NONE, {    1,    4,   24,   45 } }, /* scc_request */
	{ 023, 021,  NONE, {    0,   10,   20,  240 } }, /* scc_conflict */
	{ 022, 021,  NONE, {    0,    0,    5,   60 } }, /* scc_discard */
	{ 025, 021,  NONE, {  100,  100,  300,  330 } }, /* victim_request */
	{ 024, 025,  NONE, {    0,    0,   20,  250 } }, /* victim_conflict */
	{ 026, 021,  025,  {    0,    0,    0,   40 } }, /* config_request */
	{ 027, 021,  025,  {  500,  150,   30,  140 } }, /* interrupt_request */
	{ 020, 027,  NONE, {    0,    0,    0,  130 } }, /* interrupt_error */

	/* Its own memory is probed. */
	{ 073, NONE, NONE, {    2,    8,   40,  130 } }, /* in_probe */
	{ 030, 073,  NONE, {  900,  850,  700,  280 } }, /* probe_unshared */
	{ 031, 073,  030,  {  500,  600,  700,  350 } }, /* probe_to_shared */
	{ 035, 073,  030,  {  400,  300,  250,  610 } }, /* probe_to_invalid */
	{ 032, 073,  NONE, {  100,  200,  400,  190 } }, /* probe_own_request */
	{ 036, 073,  NONE, {    0,    0,   10,   70 } }, /* victim_conflict */
	{ 033, 073,  030,  {  800,  800,  800,  900 } }, /* scc_request */
	{ 034, 033,  NONE, {    0,   10,   20,  230 } }, /* scc_retry */
	{ 037, NONE, NONE, {    0,    1,    1,  160 } }, /* lock_pending */

	/* The data port takes some of what is asked of it. */
	{ 045, 015,  NONE, { 1000, 1000, 1000,  960 } }, /* hreq_read_request */
	{ 044, 045,  NONE, { 1000,  980,  800,  700 } }, /* hreq_read_accepted */
	{ 047, 016,  NONE, { 1000, 1000, 1000,  940 } }, /* hreq_write_request */
	{ 046, 047,  NONE, { 1000,  970,  740,  660 } }, /* hreq_write_accepted */
	{ 041, 000,  NONE, {  600,  600,  600,  560 } }, /* sprb_read_request */
	{ 040, 041,  NONE, { 1000, 1000,  900,  620 } }, /* sprb_read_accepted */
	{ 043, 000,  041,  { 1000, 1000, 1000,  850 } }, /* sprb_write_request */
	{ 042, 043,  NONE, { 1000, 1000,  900,  580 } }, /* sprb_write_accepted */

	/* Tags are looked up for probes. */
	{ 050, 073,  NONE, { 1000, 1000, 1000,  970 } }, /* hprb_request */
	{ 052, 050,  NONE, {  300,  400,  700,  210 } }, /* prefetch_response */
	{ 055, 050,  052,  { 1000, 1000, 1000,  980 } }, /* mctag_request */
	{ 056, 055,  NONE, { 1000, 1000, 1000,  950 } }, /* mctag_read */
	{ 054, 056,  NONE, { 1000, 1000, 1000,  930 } }, /* mctag_response */
	{ 057, 055,  NONE, {  100,  100,  200,  550 } }, /* mctag_update */

	/* Tags are looked up for requests. */
	{ 064, 017,  NONE, { 1000, 1000, 1000,  985 } }, /* hreq_request */
	{ 063, 064,  NONE, {  900,  930,  480,  720 } }, /* ctag_cache_hit */
	{ 062, 064,  063,  { 1000, 1000, 1000, 1000 } }, /* ctag_cache_miss */
	{ 061, 062,  NONE, { 1000, 1000, 1000,  900 } }, /* dram_read_request */
	{ 060, 061,  NONE, {    0,   20,  260,  400 } }, /* dram_read_delayed */
	{ 066, 064,  NONE, {  200,  300,  640,  250 } }, /* prefetch_address_hit */
	{ 065, 066,  NONE, {  800,  800,  850,  600 } }, /* prefetch_full_hit */

	/* The link, in about the proportions on record. */
	{ 070, NONE, NONE, {    4,   17,  115,  190 } }, /* in_nonposted */
	{ 074, NONE, NONE, {    1,    4,   25,   42 } }, /* out_nonposted */
	{ 071, NONE, NONE, {    1,    2,   12,   20 } }, /* in_posted */
	{ 075, NONE, NONE, {    1,    1,    8,   14 } }, /* out_posted */
	{ 072, NONE, NONE, {    2,   10,   58,  145 } }, /* in_response */
	{ 076, NONE, NONE, {    5,   24,  150,  300 } }, /* out_response */
	{ 077, NONE, NONE, {    2,    7,   32,  100 } }, /* out_probe */
	/* clang-format on */
};

#endif
