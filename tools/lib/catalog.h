/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_CATALOG_H
#define LIB_CATALOG_H

#include <jansson.h>

#include "metric.h"

#define MAX_FILE_SIZE (1 << 20)
#define MAX_GROUPS 1000

struct numachip_catalog {
	const struct model *model;
	int count, builtin_count, group_count;
	struct numachip_metric *metrics[MAX_METRICS];
	char *groups[MAX_GROUPS];
	/* Hash tables, by name in lower case: a metric's number, and whether a group's name is
	 * taken. */
	json_t *metric_numbers, *group_names;
	/* And for each optional metric that was left out, the reason. */
	json_t *refusals;
};

/* An empty catalog, or NULL if there is no memory. */
struct numachip_catalog *catalog_create(const struct model *model);
/* Takes the metric over, unless it fails. */
int catalog_add_metric(struct numachip_catalog *catalog, struct numachip_metric *metric);
int catalog_add_groups(struct numachip_catalog *catalog, const struct numachip_metric *metric);
/* Keep numachip_error() as the answer to anyone who asks for this name. */
void catalog_refuse(struct numachip_catalog *catalog, const char *name);
/* Drop the metrics that could not be compiled, and all metrics and groups past these counts. */
void catalog_prune(struct numachip_catalog *catalog, int count, int group_count);

struct numachip_metric *catalog_find(const struct numachip_catalog *catalog, const char *name);
/* Only optional metrics' groups leave their name free for a metric. */
bool catalog_reserves_group(const struct numachip_catalog *catalog, const char *name);
/* Fail with the reason why the name was refused, or else with the nearest name. */
int catalog_fail_unknown(const struct numachip_catalog *catalog, const char *kind,
			 struct suggestion *suggestion);

/* metric_file.c: add the metrics in @text, uncompiled. Errors name @path and a line. */
int metric_file_parse(struct numachip_catalog *catalog, const char *path, const char *text,
		      size_t size);
/* expression.c: compile a metric and any that it uses, unless that has been done. */
int metric_compile(struct numachip_metric *metric, const struct numachip_catalog *catalog);
/* loading.c: do both. If that fails, the catalog is as it was. */
int catalog_add_text(struct numachip_catalog *catalog, const char *path, const char *text,
		     size_t size);

#endif
