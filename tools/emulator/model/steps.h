/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps of which transactions are made, and the signals that each raises on the first
 * chip, where it takes one clock. No hardware has confirmed any of this.
 */
#ifndef MODEL_STEPS_H
#define MODEL_STEPS_H

#include <stdint.h>

enum step {
	/* A CPU turns to its chip for another server's line. */
	STEP_READ_HIT,
	STEP_READ_MISS,
	STEP_WRITE_HIT,
	STEP_WRITE_MISS,
	/* It writes a line that its server's CPUs may only read so far. */
	STEP_UPGRADE_HIT,
	STEP_UPGRADE_MISS,
	STEP_ASK_WRITE_BACK,
	STEP_TAG_HIT,
	STEP_TAG_MISS,
	STEP_BROADCAST,
	STEP_REGISTER_REPLY,

	/* A CPU uses its own server's memory. */
	STEP_SNOOP_READ,
	STEP_SNOOP_WRITE,
	STEP_SNOOP_UNSHARED,
	STEP_HOME_REQUEST,
	STEP_HOME_RETRY,

	/* The home serves another server. */
	STEP_DIRECTORY,
	STEP_MEMORY_READ,
	STEP_MEMORY_WRITE,
	STEP_VICTIM,

	/* A remote cache gives up a line, or the right to write it. */
	STEP_INVALIDATE,
	STEP_READ_INVALIDATE,
	STEP_READ_SHARE,
	STEP_SUPPLY,
	STEP_EVICT_CLEAN,
	STEP_EVICT_DIRTY,
	STEP_COLLECT_NEWER_DATA,

	/* Two transactions met on one line. The later one is named first. */
	STEP_REQUEST_MET_REQUEST,
	STEP_REQUEST_MET_PROBE,
	STEP_PROBE_MET_REQUEST,
	STEP_PROBE_MET_PROBE,
	STEP_VISITOR_MET_VISITOR,
	STEP_VISITOR_MET_VICTIM,
	STEP_VISITOR_MET_HOME,
	STEP_SNOOP_MET_VICTIM,

	/* These stay high for a while, and are tallied in nanoseconds. */
	STEP_FIRST_LEVEL,
	STEP_LOCK_PENDING = STEP_FIRST_LEVEL,
	STEP_READ_WAITS,
	STEP_WRITE_WAITS,

	STEPS
};

/* Bit 8 * select + n is signal n of that group. */
extern const uint64_t step_signals[STEPS];

#endif
