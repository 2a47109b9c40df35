/* SPDX-License-Identifier: GPL-2.0 */
/* The nearest match for a mistyped name. */
#ifndef LIB_SUGGEST_H
#define LIB_SUGGEST_H

#include <stddef.h>

struct suggestion {
	const char *typed, *nearest;
	size_t distance;
};

/* Call this with each known name. */
void suggest(struct suggestion *suggestion, const char *known);

#endif
