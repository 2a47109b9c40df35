// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a recording, through to the report and to what the dashboard is sent. */
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/history_json.h"
#include "output/report.h"

/* All inputs share a model's catalog. To parse its metrics again would be most of a run. */
int numachip_catalog_new_for(const char *model, struct numachip_catalog **catalog)
{
	static struct numachip_catalog *catalogs[CHIP_MODELS];
	struct numachip_catalog **shared = &catalogs[!strcmp(model, "numachip2")];
	int (*create)(const char *, struct numachip_catalog **);

	if (!*shared) {
		create = dlsym(RTLD_NEXT, "numachip_catalog_new_for");
		if (create(model, shared))
			abort();
	}
	*catalog = *shared;
	return 0;
}

void numachip_catalog_free(struct numachip_catalog *catalog)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *nowhere;
	int fd = memfd_create("recording", 0);
	struct analysis analysis = { .recording = { .stacks = STACKS_OVER_TIME,
						    .keeps_history = true } };
	struct recording *recording = &analysis.recording;
	struct cursor cursor = { &recording->history, .step = (double)(size % 3) };
	const struct choice all_columns = { 0 };

	if (!nowhere)
		nowhere = fopen("/dev/null", "we");
	if (!nowhere || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();

	analysis_read(&analysis, fd);
	if ((!analysis.count && !*recording->problem) ||
	    recording->runs != recording->history.run_count)
		abort();
	for (int i = 0; i < analysis.count; i++) {
		print_findings(nowhere, &analysis.groups[i], recording);
		print_tables(nowhere, &analysis.groups[i]);
	}
	print_report_json(nowhere, &analysis, false);
	free(format_profile(&analysis));
	print_json(nowhere, replay_to_json(recording, recording->history.run_count, &all_columns,
					   "recording", ""));
	cursor.end = recording->history.end;
	for (struct interval *interval; (interval = cursor_next(&cursor));)
		print_json(nowhere, interval_to_json(interval, &all_columns));
	cursor_free(&cursor);
	analysis_free(&analysis);
	return 0;
}
