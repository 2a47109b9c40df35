// SPDX-License-Identifier: GPL-2.0
/* What the code of the common parallel runtimes does, by its names. */
#include <fnmatch.h>

#include "causes.h"

static bool matches_any(const char *text, const char *const *patterns)
{
	for (; text && *patterns; patterns++)
		if (!fnmatch(*patterns, text, FNM_CASEFOLD))
			return true;
	return false;
}

#define MATCHES(text, ...) matches_any(text, (const char *const[]){ __VA_ARGS__, NULL })

struct code_role role_of_code(const struct code_site *site)
{
	const char *library = site->object ? basename(site->object) : NULL;

	if (MATCHES(library, "libmpi[._]*", "libmpich*", "libmpifort*", "libopen-pal*",
		    "libuc[pst].*", "libfabric.*", "mca_*.so"))
		return (struct code_role){ COMMUNICATION };
	if (MATCHES(site->function, "*pthread_mutex_*", "*pthread_spin_*", "*pthread_rwlock_*",
		    "mtx_*lock", "omp_*set*_lock*", "omp_test*_lock*", "GOMP_critical*",
		    "GOMP_atomic*", "__kmpc_*critical*"))
		return (struct code_role){ NO_CAUSE, true };
	/* To hand out a loop's iterations one at a time is the program's choice. */
	if (MATCHES(site->function, "GOMP_*dynamic_next", "__kmpc_dispatch_next*"))
		return (struct code_role){ NO_CAUSE };
	if (MATCHES(site->function, "*barrier", "*barrier_wait", "*barrier::wait") ||
	    MATCHES(library, "libgomp.*", "libomp.*", "libiomp5.*", "libtbb.*"))
		return (struct code_role){ WAITING };
	return (struct code_role){ NO_CAUSE };
}

/* MPI_Win_allocate_shared() puts a program's data in such a segment too, so the code has to tell.
 */
bool passes_message(const struct run_data *data, const struct code_site *site)
{
	if (data->type != DATA_FILE || !MATCHES(data->name, "*/mpich_shar*", "*/vader_segment*",
						"*/sm_segment*", "*/ucx_shm*"))
		return false;
	return !site->object || site->caller >= 0 ||
	       (site->function && !strncmp(site->function, "MPI", 3)) ||
	       MATCHES(basename(site->object), "libc[.-]*") ||
	       MATCHES(site->function, "*memcpy*", "*memmove*", "PMPI_*", "ompi_*", "opal_*",
		       "mca_*");
}
