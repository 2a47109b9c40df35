/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The vendor's helpers over the calls of numachip_user.h, in the same library. Each says on
 * standard error why it failed. Those that take @all go through it up to the first failure.
 */
#ifndef PCOUNTER_TEST_H
#define PCOUNTER_TEST_H

#include "numachip_user.h"

#ifdef __cplusplus
extern "C" {
#endif

/* numachip_select_pcounter() */
nc_error_t counter_select(struct numachip_context *context, uint32_t counter, uint32_t select);
/* numachip_mask_pcounter() */
nc_error_t counter_mask(struct numachip_context *context, uint32_t counter, uint32_t bit);
/* numachip_clear_pcounter() */
nc_error_t counter_clear(struct numachip_context *context, uint32_t counter);
/* numachip_restart_pcounter() */
nc_error_t counter_restart(struct numachip_context *context, uint32_t counter);
/* numachip_stop_pcounter() */
nc_error_t counter_stop(struct numachip_context *context, uint32_t counter);
/* numachip_start_pcounter() */
nc_error_t counter_start(struct numachip_context *context, uint32_t counter, uint32_t select,
			 uint32_t bit);
/* numachip_get_pcounter(); 0 if that fails. */
uint64_t counter_read(struct numachip_context *context, uint32_t counter);

/* counter_select() on @count chips. */
nc_error_t counter_select_all(struct numachip_context **all, uint32_t count, uint32_t counter,
			      uint32_t select);
/* counter_mask() on them. */
nc_error_t counter_mask_all(struct numachip_context **all, uint32_t count, uint32_t counter,
			    uint32_t bit);
/* counter_clear() on them. */
nc_error_t counter_clear_all(struct numachip_context **all, uint32_t count, uint32_t counter);
/* counter_restart() on them. */
nc_error_t counter_restart_all(struct numachip_context **all, uint32_t count, uint32_t counter);
/* counter_stop() on them. */
nc_error_t counter_stop_all(struct numachip_context **all, uint32_t count, uint32_t counter);
/* counter_start() on them. */
nc_error_t counter_start_all(struct numachip_context **all, uint32_t count, uint32_t counter,
			     uint32_t select, uint32_t bit);
/* Print each one's count as nc_perf does, with its place in @all for its node. */
void counter_print_all(struct numachip_context **all, uint32_t count, uint32_t counter);

/* Start counters 0 to 3 on remote-cache misses and hits, and on tag-cache hits and misses. */
nc_error_t count_api_start(struct numachip_context **all, uint32_t count);
/* Stop those four. */
nc_error_t count_api_stop(struct numachip_context **all, uint32_t count);
/* Read two counters, and give each one's share of their sum in per cent: NaN if that is 0. */
void count_api_read_rcache(struct numachip_context *context, uint32_t miss_counter,
			   uint32_t hit_counter, double *miss_rate, double *hit_rate,
			   uint64_t *total, nc_error_t *error);
/* The same, with the two counts as well. */
void count_api_read_rcache2(struct numachip_context *context, uint32_t miss_counter,
			    uint32_t hit_counter, double *miss_rate, double *hit_rate,
			    uint64_t *total, uint64_t *misses, uint64_t *hits, nc_error_t *error);

#ifdef __cplusplus
}
#endif

#endif
