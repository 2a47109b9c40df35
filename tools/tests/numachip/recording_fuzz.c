// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a recording, through to the report and to what the dashboard is sent. */
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "history/reduction.h"
#include "history/replay.h"
#include "output/json_value.h"
#include "report/report.h"

/* All inputs share one catalog. To parse its metrics again would be most of a run. */
int numachip_catalog_new(struct numachip_catalog **catalog)
{
	static struct numachip_catalog *shared;
	int (*create)(struct numachip_catalog **);

	if (!shared) {
		create = dlsym(RTLD_NEXT, "numachip_catalog_new");
		if (create(&shared))
			abort();
	}
	*catalog = shared;
	return 0;
}

void numachip_catalog_free(struct numachip_catalog *catalog)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *nowhere;
	int fd = memfd_create("recording", 0);
	struct reduction reduction = { .step_seconds = size % 3 };
	struct replay replay;
	struct study *study = &replay.study;

	if (!nowhere)
		nowhere = fopen("/dev/null", "we");
	if (!nowhere || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();

	replay_init(&replay, "recording");
	study_read(study, fd, &replay.keeper);
	if ((!study->count && !*study->reading.problem) ||
	    study->reading.runs != replay.history.run_count)
		abort();
	for (int i = 0; i < study->count; i++) {
		print_verdict(nowhere, &study->series[i]);
		print_tables(nowhere, &study->series[i]);
	}
	print_json(nowhere, report_tree(study));
	print_json(nowhere, replay_tree(&replay));
	reduction.end = replay.history.end;
	while (reduction_advance(&reduction, &replay.history, nowhere))
		;
	reduction_free(&reduction);
	replay_free(&replay);
	return 0;
}
