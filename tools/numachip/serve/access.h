/* SPDX-License-Identifier: GPL-2.0 */
/* Which requests the daemon answers. */
#ifndef SERVE_ACCESS_H
#define SERVE_ACCESS_H

#include <stdbool.h>

#define SECRET_BYTES 16

struct access_rules {
	/* The names by which it may be reached, beside localhost and IP addresses. */
	char **hosts;
	int host_count;
	bool has_own_names;
	/* Every path begins with this: "/" and a secret in hex, or nothing. */
	char root[2 + 2 * SECRET_BYTES];
};

void access_allow_host(struct access_rules *access, const char *name);
void access_require_secret(struct access_rules *access);

bool access_allows_host(struct access_rules *access, const char *host);
/* What follows the root in @path, or NULL if it lacks that. */
const char *access_route(const struct access_rules *access, const char *path);
void access_free(struct access_rules *access);

#endif
