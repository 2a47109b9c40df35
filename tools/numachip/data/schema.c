// SPDX-License-Identifier: GPL-2.0
#include "schema.h"

struct column *schema_add(struct schema *schema, const char *name, bool is_event)
{
	int added = schema->all_columns++;

	schema->columns++;
	schema->metrics += !is_event;
	schema->column = grow_array(schema->column, added, added + 1, sizeof(*schema->column));
	schema->column[added] = (struct column){ name, "", "", 1, is_event };
	return &schema->column[added];
}

struct column *schema_add_metric(struct schema *schema, const struct numachip_metric *metric)
{
	struct column *column = schema_add(schema, numachip_metric_name(metric), false);

	column->unit = numachip_metric_unit(metric);
	column->scale = numachip_metric_scale(metric);
	return column;
}

int schema_find(const struct schema *schema, const char *name, bool is_event)
{
	for (int i = 0; i < schema->all_columns; i++)
		if (schema->column[i].is_event == is_event && !strcmp(schema->column[i].name, name))
			return i;
	return -1;
}

const struct numachip_metric *find_metric(const struct numachip_catalog *catalog, const char *name)
{
	const struct numachip_metric *metric;

	for (int i = 0; (metric = numachip_catalog_metric(catalog, i)); i++)
		if (!strcasecmp(numachip_metric_name(metric), name))
			break;
	return metric;
}

const char *describe_event(const struct numachip_catalog *catalog, const char *name)
{
	for (int i = 0; numachip_catalog_event_name(catalog, i); i++)
		if (!strcmp(numachip_catalog_event_name(catalog, i), name))
			return numachip_catalog_event_description(catalog, i);
	for (int i = 0; numachip_vmstat_name(i); i++)
		if (!strcmp(numachip_vmstat_name(i), name))
			return numachip_vmstat_description(i);
	return name;
}

static void formula_free(struct formula *formula)
{
	free(formula->postfix);
	numachip_metric_free(formula->metric);
	*formula = (struct formula){ 0 };
}

/* Takes over @postfix. Returns whether it can be worked out from the schema's events. */
static bool bind_formula(const struct schema *schema, struct formula *formula, char *postfix)
{
	bool is_bound = postfix && !numachip_metric_import(postfix, &formula->metric);
	const char *event;

	formula->postfix = postfix;
	for (int i = 0; is_bound && (event = numachip_metric_event(formula->metric, i)); i++) {
		formula->inputs[formula->input_count++] = schema_find(schema, event, true);
		is_bound = formula->inputs[i] >= 0;
	}
	if (!is_bound)
		formula_free(formula);
	return is_bound;
}

static char *compile(const struct numachip_catalog *catalog, const char *expression, int chips)
{
	char *postfix;

	return numachip_catalog_compile(catalog, expression, chips, &postfix) ? NULL : postfix;
}

bool metric_is_ratio(const struct numachip_metric *metric)
{
	double counts[MAX_GROUP_EVENTS], doubled[MAX_GROUP_EVENTS];

	/* Any counts will do, as long as no difference of two is zero. */
	for (int i = 0; i < MAX_GROUP_EVENTS; i++) {
		counts[i] = 16000 >> i;
		doubled[i] = 2 * counts[i];
	}
	return numachip_metric_evaluate(metric, counts, 1, 1, 1) ==
	       numachip_metric_evaluate(metric, doubled, 1, 1, 1);
}

static void finish_column(struct schema *schema, struct column *column,
			  const struct numachip_catalog *catalog, int chips)
{
	const struct numachip_metric *known = find_metric(catalog, column->name);
	char *postfix = NULL;

	if (column->recorded_formula)
		postfix = xstrdup(column->recorded_formula);
	else if (known)
		postfix = compile(catalog, numachip_metric_expression(known), chips);
	column->is_ratio = bind_formula(schema, &column->formula, postfix) &&
			   metric_is_ratio(column->formula.metric);
	column->summary = known ? numachip_metric_summary(known) : "";
	column->higher_is_better = known && numachip_metric_higher_is_better(known);
}

static void find_role(struct schema *schema, const struct role_formula *candidate,
		      const struct numachip_catalog *catalog, int chips)
{
	struct schema_role *role = &schema->roles[candidate->role];
	const struct numachip_metric *metric = find_metric(catalog, candidate->expression);

	if (has_role(schema, candidate->role) ||
	    !bind_formula(schema, &role->formula, compile(catalog, candidate->expression, chips)))
		return;
	role->is_estimate = candidate->is_estimate;
	role->column = schema_find(schema, candidate->expression, !metric);
	if (candidate->role != ROLE_HIT_RATIO || role->column >= 0 || !metric)
		return;

	role->column = schema->all_columns;
	schema_add_metric(schema, metric)->is_derived = true;
	finish_column(schema, &schema->column[role->column], catalog, chips);
	schema->metrics--;
	schema->columns--;
}

void schema_finish(struct schema *schema, const struct numachip_catalog *catalog, int chips)
{
	for (int i = 0; i < schema->metrics; i++)
		finish_column(schema, &schema->column[i], catalog, chips);
	for (enum role role = 0; role < ROLES; role++)
		schema->roles[role].column = -1;
	for (const struct role_formula *each = schema->model->roles; each->expression; each++)
		find_role(schema, each, catalog, chips);
	for (int i = 0; schema->model->paths[i].metric; i++)
		bind_formula(schema, &schema->paths[i],
			     compile(catalog, schema->model->paths[i].metric, chips));
	schema->catalog = catalog;
}

void schema_free(struct schema *schema)
{
	for (int i = 0; i < schema->all_columns; i++)
		formula_free(&schema->column[i].formula);
	for (enum role role = 0; role < ROLES; role++)
		formula_free(&schema->roles[role].formula);
	for (int i = 0; i < MAX_PATHS; i++)
		formula_free(&schema->paths[i]);
	free(schema->column);
	*schema = (struct schema){ 0 };
}

/* What one of the two does not say makes no difference. */
static bool differ(const char *a, const char *b)
{
	return a && b && a != b && strcmp(a, b) != 0;
}

bool schema_matches(const struct schema *a, const struct schema *b)
{
	if (a->model != b->model || !a->command != !b->command || differ(a->command, b->command) ||
	    a->columns != b->columns || a->metrics != b->metrics)
		return false;
	for (int i = 0; i < a->columns; i++)
		if (differ(a->column[i].name, b->column[i].name) ||
		    differ(a->column[i].recorded_formula, b->column[i].recorded_formula))
			return false;
	return true;
}
