// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>

#include "markers.h"

struct numachip_markers *markers_start(const struct session *session, bool counts)
{
	struct numachip_markers *markers;
	char *library = NULL;
	Dl_info info;

	or_exit(numachip_markers_new(session->set, counts, &markers));
	if (setenv(NUMACHIP_MARKERS, numachip_markers_address(markers), true))
		fatal(EXIT_FAILURE, "out of memory");

	/* The Python module loads the library that we have, wherever that is installed. */
	if (dladdr(numachip_version(), &info))
		library = realpath(info.dli_fname, NULL);
	if (library)
		setenv("NUMACHIP_LIBRARY", library, true);
	free(library);
	return markers;
}

void markers_end(struct numachip_markers *markers)
{
	const char *notice;

	while ((notice = numachip_markers_notice(markers)))
		warning("%s", notice);
	numachip_markers_free(markers);
}
