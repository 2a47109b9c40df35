// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <netdb.h>
#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>

#include "common/alloc.h"
#include "access.h"

void access_allow_host(struct access_rules *access, const char *name)
{
	access->hosts = grow_array(access->hosts, access->host_count, access->host_count + 1,
				   sizeof(char *));
	access->hosts[access->host_count++] = xstrdup(name);
}

static void allow_own_names(struct access_rules *access)
{
	struct utsname system = { 0 };
	const struct hostent *entry;

	uname(&system);
	access_allow_host(access, system.nodename);
	/* Unlike getaddrinfo(), this gives the aliases too. */
	entry = gethostbyname(system.nodename);
	if (entry)
		access_allow_host(access, entry->h_name);
	for (int i = 0; entry && entry->h_aliases[i]; i++)
		access_allow_host(access, entry->h_aliases[i]);
	system.nodename[strcspn(system.nodename, ".")] = '\0';
	access_allow_host(access, system.nodename);
	access->has_own_names = true;
}

void access_require_secret(struct access_rules *access)
{
	unsigned char bytes[SECRET_BYTES];

	if (getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
		fatal(EXIT_FAILURE, "cannot make a secret: %m");
	access->root[0] = '/';
	for (int i = 0; i < SECRET_BYTES; i++)
		sprintf(access->root + 1 + 2 * i, "%02x", bytes[i]);
}

/* A full name may end in a dot. */
static bool is_name(const char *host, const char *name)
{
	size_t length = strlen(name);

	return !strncasecmp(host, name, length) && (!host[length] || !strcmp(host + length, "."));
}

static bool is_listed(const struct access_rules *access, const char *host)
{
	for (int i = 0; i < access->host_count; i++)
		if (is_name(host, access->hosts[i]))
			return true;
	return false;
}

/* A page of any site can reach us through a browser, once its DNS gives our address. */
bool access_allows_host(struct access_rules *access, const char *host)
{
	struct in_addr address;

	if (!*host || *host == '[' || is_name(host, "localhost") ||
	    inet_pton(AF_INET, host, &address) == 1 || is_listed(access, host))
		return true;
	/* The resolver can be slow, and most daemons never need it. */
	if (!access->has_own_names)
		allow_own_names(access);
	return is_listed(access, host);
}

const char *access_route(const struct access_rules *access, const char *path)
{
	size_t length = strlen(access->root);
	int difference = 0;

	if (strlen(path) <= length)
		return NULL;
	/* The time that this takes must not tell how much of a guess is right. */
	for (size_t i = 0; i < length; i++)
		difference |= path[i] ^ access->root[i];
	return difference ? NULL : path + length;
}

void access_free(struct access_rules *access)
{
	for (int i = 0; i < access->host_count; i++)
		free(access->hosts[i]);
	free(access->hosts);
}
