/* SPDX-License-Identifier: GPL-2.0 */
/* The columns that a run has counts for, and how its metrics and roles follow from them. */
#ifndef DATA_SCHEMA_H
#define DATA_SCHEMA_H

#include "common/driver.h"
#include "model.h"
#include "common/alloc.h"

struct formula {
	/* Both are NULL unless the formula is known, and the schema has all of its events. */
	char *postfix;
	struct numachip_metric *metric;
	/* The columns of those events. */
	int inputs[MAX_GROUP_EVENTS], input_count;
};

/* A metric or an event. The schema owns none of the strings. */
struct column {
	const char *name, *unit, *summary;
	double scale;
	bool is_event, higher_is_better;
	/* Its value was not recorded, and is worked out from the counts. */
	bool is_derived;
	bool is_ratio;
	/* It is a ratio whose events have been multiplexed apart from each other. */
	bool is_counted_apart;
	/* The formula as a recording gives it. Without one, the catalog's is used. */
	const char *recorded_formula;
	struct formula formula;
};

/* The dashboard charts the hit ratio whether or not it was asked for. */
#define MAX_ADDED_COLUMNS 1

struct schema {
	const struct chip_model *model;
	/* The metrics and events of that model. */
	const struct numachip_catalog *catalog;
	/* NULL unless numachip record has profiled this command. */
	const char *command;
	/* The metrics, then the events up to @columns, and then any that were added. */
	struct column *column;
	int metrics, columns, all_columns;
	struct schema_role {
		struct formula formula;
		/* The column that is this role, or -1 if it takes several or is absent. */
		int column;
		bool is_estimate;
	} roles[ROLES];
	/* For each of the model's paths. */
	struct formula paths[MAX_PATHS];
};

/* Metrics come before events. */
struct column *schema_add(struct schema *schema, const char *name, bool is_event);
/* Add a metric of a catalog, which has to outlive the schema. */
struct column *schema_add_metric(struct schema *schema, const struct numachip_metric *metric);
/* Find the formulas and the roles, once all columns are there, for a machine of @chips. */
void schema_finish(struct schema *schema, const struct numachip_catalog *catalog, int chips);
void schema_free(struct schema *schema);

/* The number of the column, or -1. */
int schema_find(const struct schema *schema, const char *name, bool is_event);
/* Whether runs of the two can be averaged. */
bool schema_matches(const struct schema *a, const struct schema *b);

static inline bool has_role(const struct schema *schema, enum role role)
{
	return schema->roles[role].formula.metric;
}

/*
 * Whether the metric can be worked out over several intervals. An event that is in two groups has
 * one column, and a ratio of counts from different times would be wrong.
 */
static inline bool has_span_value(const struct column *column)
{
	return column->formula.metric && !column->is_counted_apart;
}

/* Whether its value stays the same if all counts are doubled. */
bool metric_is_ratio(const struct numachip_metric *metric);
/* What an event of the catalog's model or of the kernel counts; or else its name. */
const char *describe_event(const struct numachip_catalog *catalog, const char *name);
/* NULL if there is none. Unlike the library's own search, it spends no time on a suggestion. */
const struct numachip_metric *find_metric(const struct numachip_catalog *catalog, const char *name);

#endif
