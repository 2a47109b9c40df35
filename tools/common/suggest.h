/* SPDX-License-Identifier: GPL-2.0 */
/* The nearest match for a mistyped name. */
#ifndef COMMON_SUGGEST_H
#define COMMON_SUGGEST_H

#include <stddef.h>

struct suggestion {
	const char *typed, *nearest;
	size_t distance;
};

struct advice {
	char text[128];
};

/* Call this with each known name. @nearest stays NULL if none is near. */
void suggest(struct suggestion *suggestion, const char *known);
/* "the nearest is 'NAME'", with @prefix in front of the name; or if there is none, @otherwise. */
struct advice advise(const struct suggestion *suggestion, const char *prefix,
		     const char *otherwise);

#endif
