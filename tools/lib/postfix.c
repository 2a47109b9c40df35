// SPDX-License-Identifier: GPL-2.0
/* A formula as text in postfix order, which needs no catalog to be read. */
#include <stdlib.h>
#include <string.h>

#include "../common/text.h"
#include "catalog.h"

static const char *const words[] = {
	[OP_DURATION] = "duration_time",
	[OP_SOURCE_COUNT] = "source_count",
	[OP_NEGATE] = "neg",
	[OP_CHOOSE] = "if",
	[OP_ADD] = "+",
	[OP_SUBTRACT] = "-",
	[OP_MULTIPLY] = "*",
	[OP_DIVIDE] = "/",
	[OP_LESS] = "<",
	[OP_GREATER] = ">",
	[OP_MINIMUM] = "min",
	[OP_MAXIMUM] = "max",
};

static void print_step(FILE *out, const struct formula *formula, const struct step *step, int chips)
{
	json_t *number;

	if (step->operation == OP_EVENT) {
		fputs(formula->events.events[(int)step->operand].name, out);
	} else if (words[step->operation]) {
		fputs(words[step->operation], out);
	} else {
		/* printf() would take its decimal point from the program's locale. */
		number = json_real(step->operation == OP_NUM_CHIPS ? chips : step->operand);
		json_dumpf(number, out, JSON_ENCODE_ANY);
		json_decref(number);
	}
}

int numachip_catalog_compile(const struct numachip_catalog *catalog, const char *expression,
			     int chips, char **postfix)
{
	struct numachip_metric metric = { .expression = (char *)expression };
	int result = metric_compile(&metric, catalog);
	size_t size;
	FILE *out = result ? NULL : open_memstream(postfix, &size);

	for (int i = 0; out && i < metric.formula.length; i++) {
		fputs(i ? " " : "", out);
		print_step(out, &metric.formula, &metric.formula.steps[i], chips);
	}
	if (!result && (!out || fclose(out)))
		result = out_of_memory();
	free(metric.formula.steps);
	free(metric.reason);
	return result;
}

static bool parse_step(struct formula *formula, const char *word, struct step *step)
{
	const struct model *model = models;
	struct event event;

	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++) {
		if (words[i] && !strcmp(word, words[i])) {
			step->operation = (enum operation)i;
			return true;
		}
	}
	if (*word && parse_decimal(word, &step->operand) == strlen(word))
		return true;
	/* A formula does not say of which model it is, and only names are taken from it. */
	for (int i = MODELS - 1; i > 0; i--)
		model = event_is_named(&models[i], word) ? &models[i] : model;
	if (event_parse(model, word, &event))
		return false;
	*step = (struct step){ OP_EVENT, event_group_add(&formula->events, &event) };
	return step->operand >= 0;
}

static int operands_of(enum operation operation)
{
	if (operation < OP_NEGATE)
		return 0;
	return operation == OP_NEGATE ? 1 : operation == OP_CHOOSE ? 3 : 2;
}

static bool parse_steps(struct formula *formula, char *text)
{
	int depth = 0;

	for (const char *word; (word = strsep(&text, " "));) {
		struct step *step = &formula->steps[formula->length];

		if (formula->length++ == MAX_STEPS || !parse_step(formula, word, step) ||
		    depth < operands_of(step->operation))
			return false;
		depth += 1 - operands_of(step->operation);
	}
	return depth == 1;
}

int numachip_metric_import(const char *postfix, struct numachip_metric **imported)
{
	struct numachip_metric *metric = calloc(1, sizeof(*metric));
	char *copy = strdup(postfix);
	int result = 0;

	if (metric)
		metric->formula.steps = calloc(MAX_STEPS, sizeof(struct step));
	if (!metric || !metric->formula.steps || !copy)
		result = out_of_memory();
	else if (!parse_steps(&metric->formula, copy))
		result = fail(EINVAL, "'%.80s' is not a formula in postfix order", postfix);

	free(copy);
	if (result)
		numachip_metric_free(metric);
	else
		*imported = metric;
	return result;
}
