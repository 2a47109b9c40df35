// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/text.h"
#include "metric.h"

void numachip_metric_free(struct numachip_metric *metric)
{
	if (!metric)
		return;
	free(metric->name);
	free(metric->expression);
	free(metric->summary);
	free(metric->description);
	free(metric->groups);
	free(metric->unit);
	free(metric->formula.steps);
	free(metric->reason);
	free(metric);
}

bool next_group(const char **groups, char name[NAME_SIZE])
{
	size_t length;

	*groups += strspn(*groups, ";, ");
	length = strcspn(*groups, ";,");
	snprintf(name, NAME_SIZE, "%.*s", (int)length, *groups);
	trim(name);
	*groups += length;
	return length;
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

int numachip_metric_higher_is_better(const struct numachip_metric *metric)
{
	return metric->higher_is_better;
}

const char *numachip_metric_unit(const struct numachip_metric *metric)
{
	return metric->unit;
}

const char *numachip_metric_event(const struct numachip_metric *metric, int event)
{
	const struct event_group *group = &metric->formula.events;

	return event >= 0 && event < group->size ? group->events[event].name : NULL;
}

double numachip_metric_evaluate(const struct numachip_metric *metric, const double *counts,
				double seconds, int sources, int chips)
{
	struct formula_inputs inputs = {
		.seconds = seconds,
		.sources = sources,
		.machine_chips = chips,
	};

	for (int i = 0; i < metric->formula.events.size; i++)
		inputs.counts[i] = counts[i];
	return formula_evaluate(&metric->formula, &inputs);
}
