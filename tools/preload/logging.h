/* SPDX-License-Identifier: GPL-2.0 */
/* Writing to the recorder's log. Nothing here allocates, waits or changes errno. */
#ifndef PRELOAD_LOGGING_H
#define PRELOAD_LOGGING_H

#include <stddef.h>
#include <stdint.h>

/* @frame is the wrapper's: the caller's frame pointer, its address, and then its stack. */
void log_allocation(const void *block, size_t size, uint32_t site, const uint64_t *frame);
/* Call this before the allocator can give the memory to anyone else. */
void log_free(const void *block);
/* Stop logging, and unmap all that it takes; unless another thread could be using that. */
void log_leave(void);

#endif
