// SPDX-License-Identifier: GPL-2.0
/* The part of perf's metric expressions that makes sense for one PMU. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metric.h"

enum {
	NUMBER = '0',
	INPUT = 'e',
	DURATION = 't',
	NEGATE = 'n',
	MINIMUM = 'm',
	MAXIMUM = 'M',
	CHOOSE = '?',
};

struct parser {
	const char *at;
	int depth;
	struct formula *formula;
	const struct numachip_catalog *catalog;
	const struct numachip_metric *culprit;
};

static int parse_expression(struct parser *parser);

static int emit(struct parser *parser, char operation, double operand)
{
	struct formula *formula = parser->formula;

	if (formula->length == MAX_STEPS)
		return fail(E2BIG, "the expression has more than %d parts", MAX_STEPS);
	formula->steps[formula->length++] = (struct step){ operation, operand };
	return 0;
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '.';
}

static char peek(struct parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	return *parser->at;
}

static bool accept(struct parser *parser, const char *token)
{
	size_t length = strlen(token);

	if (!peek(parser) || strncasecmp(parser->at, token, length) != 0)
		return false;
	if (is_name_character(token[length - 1]) && is_name_character(parser->at[length]))
		return false;
	parser->at += length;
	return true;
}

static int unexpected(struct parser *parser, const char *wanted)
{
	if (!peek(parser))
		return fail(EINVAL, "expected %s at the end of the expression", wanted);
	return fail(EINVAL, "expected %s at '%.24s'", wanted, parser->at);
}

static int expect(struct parser *parser, const char *token)
{
	const char quoted[] = { '\'', *token, '\'', '\0' };

	return accept(parser, token) ? 0 : unexpected(parser, token[1] ? token : quoted);
}

static int parse_whole(struct parser *parser, const char *text)
{
	const char *resume = parser->at;
	int result;

	parser->at = text;
	result = parse_expression(parser);
	if (!result && peek(parser))
		result = unexpected(parser, "an operator");
	parser->at = resume;
	return result;
}

static int emit_event(struct parser *parser, const struct event *event)
{
	int input = event_group_add(&parser->formula->inputs, event);

	if (input < 0)
		return fail(E2BIG, "it needs more than eight events, which no chip counts at once");
	return emit(parser, INPUT, input);
}

/* The rest of numachip@name@, or of numachip@select\=1\,mask\=2@. */
static int parse_terms(struct parser *parser)
{
	char terms[2 * NAME_SIZE];
	struct event event;
	size_t length = 0;

	for (; *parser->at && *parser->at != '@' && length < sizeof(terms) - 1; parser->at++)
		if (*parser->at != '\\')
			terms[length++] = *parser->at;
	terms[length] = '\0';
	return expect(parser, "@") ?: event_parse(terms, &event) ?: emit_event(parser, &event);
}

static int parse_name(struct parser *parser)
{
	const struct numachip_metric *metric;
	char name[NAME_SIZE + 1];
	struct suggestion suggestion = { name };
	struct event event;
	size_t length = 0;

	while (is_name_character(*parser->at) && length < NAME_SIZE)
		name[length++] = *parser->at++;
	name[length] = '\0';

	if (!event_parse(name, &event))
		return emit_event(parser, &event);
	metric = catalog_find(parser->catalog, name);
	if (metric) {
		int result = parse_whole(parser, metric->expression);

		/* Limits are the outer metric's fault; anything else is this one's. */
		if (result && result != -E2BIG && !parser->culprit)
			parser->culprit = metric;
		return result;
	}

	suggest_events(&suggestion);
	suggest_metrics(&suggestion, parser->catalog);
	suggest(&suggestion, "duration_time");
	return fail_unknown("event or metric", &suggestion);
}

static int parse_number(struct parser *parser)
{
	double value;
	size_t length = parse_decimal(parser->at, &value);

	if (!length)
		return unexpected(parser, "a number");
	parser->at += length;
	return emit(parser, NUMBER, value);
}

static int parse_call(struct parser *parser, char operation)
{
	int result = expect(parser, "(") ?: parse_expression(parser) ?: expect(parser, ",");

	return result				?:
		       parse_expression(parser) ?:
		       expect(parser, ")")	?:
						  emit(parser, operation, 0);
}

static int parse_operand(struct parser *parser)
{
	char next = peek(parser);

	if (accept(parser, "("))
		return parse_expression(parser) ?: expect(parser, ")");
	if (accept(parser, "min"))
		return parse_call(parser, MINIMUM);
	if (accept(parser, "max"))
		return parse_call(parser, MAXIMUM);
	/* In perf, nothing over nothing is 0 here. For us it is always n/a. */
	if (accept(parser, "d_ratio"))
		return parse_call(parser, '/');
	if (accept(parser, "duration_time"))
		return emit(parser, DURATION, 0);
	if (accept(parser, "numachip@"))
		return parse_terms(parser);
	if (isdigit((unsigned char)next) || next == '.')
		return parse_number(parser);
	if (is_name_character(next))
		return parse_name(parser);
	return unexpected(parser, "an event, a metric or a number");
}

static int parse_binary(struct parser *parser, int level)
{
	static const char *const levels[] = { "<>", "+-", "*/" };
	bool negate = false;
	int result;

	if (level == sizeof(levels) / sizeof(*levels)) {
		while (accept(parser, "-"))
			negate = !negate;
		return parse_operand(parser) ?: negate ? emit(parser, NEGATE, 0) : 0;
	}

	result = parse_binary(parser, level + 1);
	while (!result && peek(parser) && strchr(levels[level], *parser->at)) {
		char operation = *parser->at++;

		result = parse_binary(parser, level + 1) ?: emit(parser, operation, 0);
	}
	return result;
}

static int parse_expression(struct parser *parser)
{
	int result;

	if (parser->depth == MAX_NESTING)
		return fail(E2BIG, "it nests more than %d deep, or refers to itself", MAX_NESTING);

	parser->depth++;
	result = parse_binary(parser, 0);
	if (!result && accept(parser, "if")) {
		result = parse_binary(parser, 0) ?: expect(parser, "else");
		result = result ?: parse_expression(parser) ?: emit(parser, CHOOSE, 0);
	}
	parser->depth--;
	return result;
}

int formula_compile(struct formula *formula, const char *text,
		    const struct numachip_catalog *catalog)
{
	struct step steps[MAX_STEPS];
	struct formula draft = { .steps = steps };
	struct parser parser = { .formula = &draft, .catalog = catalog };
	int result = parse_whole(&parser, text);

	formula->culprit = parser.culprit;
	if (result)
		return result;
	if (!draft.inputs.size)
		return fail(EINVAL, "the expression counts no event");

	draft.steps = malloc(draft.length * sizeof(*steps));
	if (!draft.steps)
		return out_of_memory();
	memcpy(draft.steps, steps, draft.length * sizeof(*steps));
	*formula = draft;
	return 0;
}

static double combine(char operation, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;

	switch (operation) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b == 0 ? NAN : a / b;
	case '<':
		return a < b;
	case '>':
		return a > b;
	case MINIMUM:
		return a < b ? a : b;
	default:
		return a > b ? a : b;
	}
}

double formula_evaluate(const struct formula *formula, const double *inputs, double seconds)
{
	/* The top of the stack is kept apart, in @top. */
	double below[MAX_STEPS], top = NAN;
	int depth = 0;

	for (const struct step *step = formula->steps; step < formula->steps + formula->length;
	     step++) {
		char operation = step->operation;

		if (operation == NUMBER || operation == INPUT || operation == DURATION) {
			below[depth++] = top;
			top = operation == INPUT ? inputs[(int)step->operand] : step->operand;
			top = operation == DURATION ? seconds : top;
		} else if (operation == NEGATE) {
			top = -top;
		} else if (operation == CHOOSE && depth > 2) {
			depth -= 2;
			if (below[depth + 1] != 0)
				top = isnan(below[depth + 1]) ? NAN : below[depth];
		} else if (depth > 1) {
			top = combine(operation, below[--depth], top);
		}
	}
	return isfinite(top) ? top : NAN;
}
