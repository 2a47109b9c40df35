// SPDX-License-Identifier: GPL-2.0
/* The known metrics and their groups. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metric.h"

/* The same file that goes into perf. */
__asm__(".pushsection .rodata\n"
	"builtin_metrics: .incbin \"tools/perf/metrics.json\"\n"
	".byte 0\n"
	".popsection");
extern const char builtin_metrics[] __attribute__((visibility("hidden")));

static void truncate_catalog(struct numachip_catalog *catalog, int count)
{
	while (catalog->count > count) {
		struct numachip_metric *metric = catalog->metrics[--catalog->count];

		free(metric->name);
		free(metric->expression);
		free(metric->summary);
		free(metric->description);
		free(metric->groups);
		free(metric->unit);
		free(metric->formula.steps);
		free(metric);
	}
}

/* Step through "a; b", copying each group into @name. */
static bool next_group(const char **groups, char name[NAME_SIZE])
{
	size_t length;

	*groups += strspn(*groups, ";, ");
	length = strcspn(*groups, ";,");
	snprintf(name, NAME_SIZE, "%.*s", (int)length, *groups);
	trim(name);
	*groups += length;
	return length;
}

static int add_groups(struct numachip_catalog *catalog, const char *groups)
{
	char name[NAME_SIZE];

	while (next_group(&groups, name)) {
		int i = 0;

		while (i < catalog->group_count && strcasecmp(catalog->groups[i], name) != 0)
			i++;
		if (i == MAX_METRICS)
			return fail(E2BIG, "there are more than %d groups", MAX_METRICS);
		if (i == catalog->group_count)
			memcpy(catalog->groups[catalog->group_count++], name, NAME_SIZE);
	}
	return 0;
}

int catalog_add_text(struct numachip_catalog *catalog, const char *path, const char *text,
		     size_t size)
{
	int count = catalog->count, group_count = catalog->group_count;
	int result = metric_file_parse(catalog, path, text, size);

	/* Only now, so that a metric can use one that comes after it. */
	for (int i = count; i < catalog->count && !result; i++) {
		struct numachip_metric *metric = catalog->metrics[i];

		result = formula_compile(&metric->formula, metric->expression, catalog);
		result = result ?: add_groups(catalog, metric->groups);
		if (result) {
			const struct numachip_metric *culprit = metric->formula.culprit ?: metric;

			set_error("%s:%d: %s: %s", path, culprit->expression_line, culprit->name,
				  numachip_error());
		}
	}

	if (result) {
		truncate_catalog(catalog, count);
		catalog->group_count = group_count;
	}
	return result;
}

int numachip_catalog_new(struct numachip_catalog **created)
{
	struct numachip_catalog *catalog = calloc(1, sizeof(*catalog));
	int result;

	if (!catalog)
		return out_of_memory();
	result = catalog_add_text(catalog, "built-in", builtin_metrics, strlen(builtin_metrics));
	if (result)
		free(catalog);
	else
		*created = catalog;
	return result;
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

void numachip_catalog_free(struct numachip_catalog *catalog)
{
	if (catalog)
		truncate_catalog(catalog, 0);
	free(catalog);
}

const struct numachip_metric *catalog_find(const struct numachip_catalog *catalog, const char *name)
{
	for (int i = 0; i < catalog->count; i++)
		if (!strcasecmp(catalog->metrics[i]->name, name))
			return catalog->metrics[i];
	return NULL;
}

void suggest_metrics(struct suggestion *suggestion, const struct numachip_catalog *catalog)
{
	for (int i = 0; i < catalog->count; i++)
		suggest(suggestion, catalog->metrics[i]->name);
}

const struct numachip_metric *numachip_catalog_metric(const struct numachip_catalog *catalog,
						      int metric)
{
	return metric >= 0 && metric < catalog->count ? catalog->metrics[metric] : NULL;
}

const char *numachip_catalog_group(const struct numachip_catalog *catalog, int group)
{
	return group >= 0 && group < catalog->group_count ? catalog->groups[group] : NULL;
}

int numachip_metric_in_group(const struct numachip_metric *metric, const char *group)
{
	const char *groups = metric->groups;
	char name[NAME_SIZE];

	while (next_group(&groups, name))
		if (!strcasecmp(name, group))
			return 1;
	return 0;
}

const char *numachip_metric_name(const struct numachip_metric *metric)
{
	return metric->name;
}

const char *numachip_metric_expression(const struct numachip_metric *metric)
{
	return metric->expression;
}

const char *numachip_metric_summary(const struct numachip_metric *metric)
{
	return metric->summary;
}

const char *numachip_metric_description(const struct numachip_metric *metric)
{
	return metric->description;
}

double numachip_metric_scale(const struct numachip_metric *metric)
{
	return metric->scale;
}

const char *numachip_metric_unit(const struct numachip_metric *metric)
{
	return metric->unit;
}
