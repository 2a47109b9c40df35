/* SPDX-License-Identifier: GPL-2.0 */
/* Setting what numachip_error() says. */
#ifndef LIB_ERROR_H
#define LIB_ERROR_H

#include <errno.h>
#include <numachip.h>

#include "../common/suggest.h"

void set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These set the message, and give the negative errno to return. */
#define fail(error, ...) (set_error(__VA_ARGS__), -(error))
#define out_of_memory() fail(ENOMEM, "out of memory")
int fail_unknown(const char *kind, const struct suggestion *suggestion);

#endif
