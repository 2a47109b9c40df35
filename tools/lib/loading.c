// SPDX-License-Identifier: GPL-2.0
/* Filling a catalog, from the built-in metrics and from files. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "catalog.h"

static int compile(struct numachip_catalog *catalog, struct numachip_metric *metric,
		   const char *path)
{
	const struct numachip_metric *faulty;
	int result = metric_compile(metric, catalog);

	if (!result)
		result = catalog_add_groups(catalog, metric);
	if (!result)
		return 0;

	faulty = metric->faulty ? metric->faulty : metric;
	set_error("%s:%d: %s: %s", path, faulty->expression_line, faulty->name, numachip_error());
	if (!metric->is_optional || !metric->error)
		return result;
	catalog_refuse(catalog, metric->name);
	return 0;
}

int catalog_add_text(struct numachip_catalog *catalog, const char *path, const char *text,
		     size_t size)
{
	int count = catalog->count, group_count = catalog->group_count;
	int result = metric_file_parse(catalog, path, text, size);

	/* Only now, so that a metric can use one that comes after it. */
	for (int i = count; i < catalog->count && !result; i++)
		result = compile(catalog, catalog->metrics[i], path);

	if (result)
		catalog_prune(catalog, count, group_count);
	else
		catalog_prune(catalog, catalog->count, catalog->group_count);
	return result;
}

int numachip_catalog_new_for(const char *name, struct numachip_catalog **created)
{
	const struct model *model = model_find(name);
	struct numachip_catalog *catalog;
	int result;

	if (!model)
		return -ENOENT;
	catalog = catalog_create(model);
	if (!catalog)
		return out_of_memory();
	result = catalog_add_text(catalog, "built-in", model->metrics, strlen(model->metrics));
	if (result) {
		numachip_catalog_free(catalog);
		return result;
	}

	catalog->builtin_count = catalog->count;
	for (int i = 0; i < catalog->count; i++)
		catalog->metrics[i]->yields_name =
			!strcmp(catalog->metrics[i]->name, "downgrade_rate") ||
			!strcmp(catalog->metrics[i]->name, "eviction_rate");
	*created = catalog;
	return 0;
}

int numachip_catalog_new(struct numachip_catalog **created)
{
	return numachip_catalog_new_for(local_model()->name, created);
}

int numachip_catalog_load(struct numachip_catalog *catalog, const char *path)
{
	char *text = malloc(MAX_FILE_SIZE + 1);
	FILE *file = text ? fopen(path, "re") : NULL;
	size_t size = file ? fread(text, 1, MAX_FILE_SIZE + 1, file) : 0;
	int result;

	if (!file || ferror(file))
		result = fail(errno, "%s: %m", path);
	else
		result = catalog_add_text(catalog, path, text, size);

	if (file)
		fclose(file);
	free(text);
	return result;
}
