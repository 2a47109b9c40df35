// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <sys/shm.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "preload.h"

#define UNNAMED "heap memory will have no names: "
/* Linux names a segment's mappings after its key, so HEAP_LOG_NAME has this upper half. */
#define KEY_PREFIX 0x6e750000
#define KEY_TRIES 100
#define SPARE_RINGS 512

static const char *const variables[PRELOAD_VARIABLES] = { "LD_PRELOAD", "ASAN_OPTIONS",
							  HEAP_LOG_VARIABLE };

/* ld.so expands $PLATFORM. So a 32-bit program gets an empty library, and no complaint. */
static char *find_library(void)
{
	char *own = NULL, *path, *pattern = NULL;
	const char *directory;
	Dl_info info;

	if (dladdr(numachip_version(), &info))
		own = realpath(info.dli_fname, NULL);
	directory = dirname(own);
	path = xasprintf("%s/numachip/x86_64/" HEAP_LIBRARY_NAME, directory);
	if (access(path, R_OK))
		warning(UNNAMED "cannot read %s: %m", path);
	else if (strpbrk(path, " :$"))
		warning(UNNAMED "LD_PRELOAD cannot hold the space, colon or dollar in %s", path);
	else
		pattern = xasprintf("%s/numachip/$PLATFORM/" HEAP_LIBRARY_NAME, directory);
	free(path);
	free(own);
	return pattern;
}

/* Returns the segment's id, or -1 after a warning. */
static int make_log(struct preload *preload)
{
	int rings = MIN(SPARE_RINGS + 2 * sysconf(_SC_NPROCESSORS_CONF), MAX_RINGS), id, tries = 0;
	struct heap_log *log;

	do
		id = shmget(KEY_PREFIX | (uint16_t)now_ns(),
			    sizeof(*log) + rings * sizeof(*log->rings),
			    IPC_CREAT | IPC_EXCL | SHM_NORESERVE | 0600);
	while (id < 0 && errno == EEXIST && ++tries < KEY_TRIES);
	if (id < 0) {
		warning(UNNAMED "cannot make a System V shared memory segment: %m");
		return -1;
	}
	log = shmat(id, NULL, 0);
	if ((intptr_t)log == -1)
		warning(UNNAMED "cannot map a System V shared memory segment: %m");
	/* It now ends with its last user, and until then Linux lets others attach it. */
	shmctl(id, IPC_RMID, NULL);
	if ((intptr_t)log == -1)
		return -1;

	log->version = HEAP_LOG_VERSION;
	log->token = clock_ns(CLOCK_REALTIME);
	log->namespaces = own_namespaces();
	log->ring_count = rings;
	*preload = (struct preload){ log, rings };
	return id;
}

static void set_variable(const char *name, const char *value)
{
	if (value ? setenv(name, value, true) : unsetenv(name))
		fatal(EXIT_FAILURE, "out of memory");
}

bool preload_start(struct preload *preload)
{
	char *library = find_library(), *address;
	int id = library ? make_log(preload) : -1;

	if (id < 0) {
		free(library);
		return false;
	}
	address = xasprintf("%d,%llu", id, (unsigned long long)preload->log->token);
	for (int i = 0; i < PRELOAD_VARIABLES; i++) {
		const char *ours[] = { library, ASAN_BEHIND_PRELOAD, address };
		const char *old = getenv(variables[i]);
		char *value = xasprintf("%s%s%s", ours[i], old ? ":" : "", old ?: "");

		preload->old_values[i] = old ? xstrdup(old) : NULL;
		set_variable(variables[i], value);
		free(value);
	}
	free(address);
	free(library);
	return true;
}

void preload_end(struct preload *preload)
{
	for (int i = 0; i < PRELOAD_VARIABLES; i++) {
		set_variable(variables[i], preload->old_values[i]);
		free(preload->old_values[i]);
	}
	/* Programs that start from now on leave it alone. */
	preload->log->version = 0;
	shmdt(preload->log);
}
