// SPDX-License-Identifier: GPL-2.0
/* What the code of the common parallel runtimes does, by its names. */
#include "causes.h"

static bool has_any(const char *text, const char *const *parts)
{
	for (; text && *parts; parts++)
		if (strcasestr(text, *parts))
			return true;
	return false;
}

#define HAS_ANY(text, ...) has_any(text, (const char *const[]){ __VA_ARGS__, NULL })

static const char *library_of(const struct code_site *site)
{
	return site->object ? basename(site->object) : NULL;
}

bool is_lock_code(const struct run *run, uint32_t site)
{
	return HAS_ANY(run->sites[site].function, "pthread_mutex_", "pthread_spin_",
		       "pthread_rwlock_", "mtx_lock", "mtx_unlock", "omp_set_lock",
		       "omp_unset_lock", "omp_test_lock", "_nest_lock", "GOMP_critical",
		       "GOMP_atomic", "kmpc_critical", "kmpc_end_critical");
}

enum cause cause_of_code(const struct run *run, uint32_t number)
{
	const struct code_site *site = &run->sites[number];

	if (HAS_ANY(library_of(site), "libmpi", "libopen-pal", "libuct.", "libucp.", "libucs.",
		    "libfabric.", "mca_"))
		return COMMUNICATION;
	/* To hand out a loop's iterations one at a time is the program's choice, as is a lock. */
	if (is_lock_code(run, number) || HAS_ANY(site->function, "dynamic_next", "dispatch_next"))
		return NO_CAUSE;
	return HAS_ANY(site->function, "barrier") || HAS_ANY(library_of(site), "libgomp.",
							     "libomp.", "libiomp5.", "libtbb.") ?
		       WAITING :
		       NO_CAUSE;
}

bool is_message_buffer(const struct run_data *data)
{
	return data->type == DATA_FILE &&
	       HAS_ANY(data->name, "/mpich_shar", "/vader_segment", "/sm_segment", "/ucx_shm");
}
