/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counter calls of the vendor's library, on top of the numachip_pmu driver.
 * Link with -lnumachip_user. See nc_perf(1); new programs should use libnumachip(3).
 */
#ifndef NUMACHIP_USER_H
#define NUMACHIP_USER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
	NUMACHIP_ERR_OK = 0,
	NUMACHIP_ERR_INVALID_PARAMETER = 1,
	NUMACHIP_ERR_BUSY = 2,
	/* Anything else, such as no permission. numachip_user_error() says what. */
	NUMACHIP_ERR_FAILED = 3,
} nc_error_t;

struct numachip_device;
struct numachip_context;

/* Why this thread's latest failed call failed. */
const char *numachip_user_error(void);
/* The error's own name, or "NUMACHIP_UNKNOWN_ERROR". Do not change or free it. */
char *numachip_strerror(nc_error_t error);

/* In order of fabric id, and ended by NULL. On failure it is NULL, with errno set. */
struct numachip_device **numachip_get_device_list(int *count);
/* Free that list. Contexts that were opened from it stay good. */
void numachip_free_device_list(struct numachip_device **list);
/* A context for the counter calls on one chip, or NULL. */
struct numachip_context *numachip_open_device(struct numachip_device *device);
/* Free a context, and return 0. Its counters run on. */
int numachip_close_device(struct numachip_context *context);

/* A counter, a select and a bit are each from 0 to 7. A call that fails changes nothing. */

/* Stop a counter, set it to zero and forget its select. */
void numachip_clear_pcounter(struct numachip_context *context, uint32_t counter, nc_error_t *error);
/* Choose its group of signals. */
void numachip_select_pcounter(struct numachip_context *context, uint32_t counter, uint32_t select,
			      nc_error_t *error);
/* Choose one signal of that group, and start counting. */
void numachip_mask_pcounter(struct numachip_context *context, uint32_t counter, uint32_t bit,
			    nc_error_t *error);
/* Stop it, and keep its count. */
void numachip_stop_pcounter(struct numachip_context *context, uint32_t counter, nc_error_t *error);
/* Set its count to zero. If it runs, it goes on. */
void numachip_restart_pcounter(struct numachip_context *context, uint32_t counter,
			       nc_error_t *error);
/* Its count. If that is not exact, standard error says why. */
uint64_t numachip_get_pcounter(struct numachip_context *context, uint32_t counter,
			       nc_error_t *error);
/* The selects of all eight counters, in four bits each, as the chip's register has them. */
uint32_t numachip_get_pcounter_select(struct numachip_context *context, uint32_t counter,
				      nc_error_t *error);
/* Its compare bits times 256, plus its mask bits; 0 unless it runs. */
uint32_t numachip_get_pcounter_mask(struct numachip_context *context, uint32_t counter,
				    nc_error_t *error);

/* Clear, select and mask in one, under the name in the vendor's guide. */
void numachip_start_pcounter(struct numachip_context *context, uint32_t counter, uint32_t select,
			     uint32_t bit, nc_error_t *error);
/* The same, under the name in the vendor's library. */
void numachip_fullstart_pcounter(struct numachip_context *context, uint32_t counter,
				 uint32_t select, uint32_t bit, nc_error_t *error);
/* The same on each of @count chips, up to the first failure. */
void numachip_all_start_pcounter(struct numachip_context **all, uint32_t count, uint32_t counter,
				 uint32_t select, uint32_t bit, nc_error_t *error);

#ifdef __cplusplus
}
#endif

#endif
