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

/* In order of fabric id, and ended by NULL. On failure it is NULL, with errno set. */
struct numachip_device **numachip_get_device_list(int *count);
void numachip_free_device_list(struct numachip_device **list);
struct numachip_context *numachip_open_device(struct numachip_device *device);
int numachip_close_device(struct numachip_context *context);

/* A counter, a select and a bit are each from 0 to 7. A call that fails changes nothing. */
void numachip_clear_pcounter(struct numachip_context *context, uint32_t counter, nc_error_t *error);
void numachip_select_pcounter(struct numachip_context *context, uint32_t counter, uint32_t select,
			      nc_error_t *error);
void numachip_mask_pcounter(struct numachip_context *context, uint32_t counter, uint32_t bit,
			    nc_error_t *error);
void numachip_stop_pcounter(struct numachip_context *context, uint32_t counter, nc_error_t *error);
uint64_t numachip_get_pcounter(struct numachip_context *context, uint32_t counter,
			       nc_error_t *error);

/* Clear, select and mask in one. The vendor's guide and library name it differently. */
void numachip_start_pcounter(struct numachip_context *context, uint32_t counter, uint32_t select,
			     uint32_t bit, nc_error_t *error);
void numachip_fullstart_pcounter(struct numachip_context *context, uint32_t counter,
				 uint32_t select, uint32_t bit, nc_error_t *error);

#ifdef __cplusplus
}
#endif

#endif
