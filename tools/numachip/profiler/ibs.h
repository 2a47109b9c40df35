/* SPDX-License-Identifier: GPL-2.0 */
/*
 * AMD's Instruction-Based Sampling of ops. We decode the registers ourselves: Linux does so only
 * from 6.1 on, and then takes every miss of these Opterons for a hit in the level-2 cache.
 */
#ifndef PROFILER_IBS_H
#define PROFILER_IBS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* A period has to be a multiple of this. */
#define IBS_PERIOD_STEP 16
/* Samples a second on a busy CPU. */
#define DEFAULT_OP_RATE 2000

/* One tagged op. */
struct ibs_op {
	uint64_t ip;
	bool is_load, is_store, is_locked;
	/* It missed the level-1 cache; and a load was then served within its own NUMA node. */
	bool has_missed, is_served_by_own_node;
	/* These are 0 if they are not known. Only a load that has missed has a latency. */
	uint64_t address, physical_address;
	unsigned int latency_cycles;
};

/* Make @attr count ops, and sample their registers. Returns false if Linux has no IBS here. */
bool ibs_describe_event(struct perf_event_attr *attr);
/* @raw is a sample's PERF_SAMPLE_RAW, from its size on. Returns false if it names no op. */
bool ibs_decode(const void *raw, struct ibs_op *op);

#endif
