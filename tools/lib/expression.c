// SPDX-License-Identifier: GPL-2.0
/*
 * Compiling the part of perf's metric expressions that makes sense for one PMU. Each function
 * that parses returns whether it could, and otherwise leaves the errno in the parser.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../common/text.h"
#include "catalog.h"

#define MAX_NESTING 32

struct parser {
	const char *at;
	const struct numachip_catalog *catalog;
	struct formula formula;
	/* How deep the metrics that use this one have nested already, and how deep it has. */
	int outer_depth, depth;
	int error;
	const struct numachip_metric *faulty;
	/* The error is a limit that it might have kept on its own. */
	bool is_too_deep;
	bool is_optional;
};

static int compile(struct numachip_metric *metric, struct parser *parser);
static bool parse_expression(struct parser *parser);

static bool succeeds(struct parser *parser, int result)
{
	parser->error = result;
	return !result;
}

#define reject(parser, error, ...) succeeds(parser, fail(error, __VA_ARGS__))

static bool emit(struct parser *parser, enum operation operation, double operand)
{
	struct formula *formula = &parser->formula;

	if (formula->length == MAX_STEPS)
		return reject(parser, E2BIG, "the expression has more than %d parts", MAX_STEPS);
	formula->steps[formula->length++] = (struct step){ operation, operand };
	return true;
}

/* Emit an operation whose operand is an event. */
static bool emit_on(struct parser *parser, enum operation operation, const struct event *event)
{
	int index = event_group_add(&parser->formula.events, event);

	if (is_vmstat(event))
		return reject(parser, ENOTSUP,
			      "%s is the kernel's counter, which a metric cannot use", event->name);
	if (index < 0)
		return reject(parser, E2BIG,
			      "it needs more than %d events, which are not read at once",
			      MAX_GROUP_EVENTS);
	if (index >= parser->catalog->model->max_group_events)
		return reject(
			parser, E2BIG,
			"it needs more than eight events, which this chip cannot count at once");
	return emit(parser, operation, index);
}

static bool nest(struct parser *parser, int levels)
{
	parser->formula.nesting = MAX(parser->formula.nesting, parser->depth + levels);
	parser->is_too_deep = parser->outer_depth + parser->depth + levels > MAX_NESTING;
	if (parser->is_too_deep)
		return reject(parser, E2BIG, "it nests more than %d deep, or refers to itself",
			      MAX_NESTING);
	return true;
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

static bool unsupported(struct parser *parser, const char *kind, const char *name, size_t length)
{
	return reject(parser, ENOTSUP, "perf's %s '%.*s' is not supported", kind, (int)length,
		      name);
}

static bool unexpected(struct parser *parser, const char *wanted)
{
	char next = peek(parser);

	if (!next)
		return reject(parser, EINVAL, "expected %s at the end of the expression", wanted);
	if (strchr("%&|^", next))
		return unsupported(parser, "operator", parser->at, 1);
	if (next == ':')
		return unsupported(parser, "event modifier", parser->at, strnlen(parser->at, 2));
	return reject(parser, EINVAL, "expected %s at '%.24s'", wanted, parser->at);
}

static bool expect(struct parser *parser, const char *token)
{
	const char quoted[] = { '\'', *token, '\'', '\0' };

	return accept(parser, token) || unexpected(parser, token[1] ? token : quoted);
}

static void take_name(struct parser *parser, char name[NAME_SIZE + 1])
{
	size_t length = 0;

	while (is_name_character(*parser->at) && length < NAME_SIZE)
		name[length++] = *parser->at++;
	name[length] = '\0';
}

static bool accept_pmu(struct parser *parser)
{
	char start[NAME_SIZE];

	snprintf(start, sizeof(start), "%s@", parser->catalog->model->pmu);
	return accept(parser, start);
}

/* The rest of numachip@name@, or of numachip@select\=1\,mask\=2@. */
static bool parse_terms(struct parser *parser, struct event *event)
{
	char terms[2 * NAME_SIZE];
	size_t length = 0;

	for (; *parser->at && *parser->at != '@' && length < sizeof(terms) - 1; parser->at++)
		if (*parser->at != '\\')
			terms[length++] = *parser->at;
	terms[length] = '\0';
	return expect(parser, "@") &&
	       succeeds(parser, event_parse(parser->catalog->model, terms, event));
}

/* The rest of source_count(event). */
static bool parse_source_count(struct parser *parser)
{
	char name[NAME_SIZE + 1];
	struct event event;
	bool has_event;

	if (accept_pmu(parser)) {
		has_event = parse_terms(parser, &event);
	} else {
		take_name(parser, name);
		has_event = succeeds(parser, event_parse(parser->catalog->model, name, &event));
	}
	return has_event && expect(parser, ")") && emit_on(parser, OP_SOURCE_COUNT, &event);
}

static bool copy_steps(struct parser *parser, const struct formula *used)
{
	for (int i = 0; i < used->length; i++) {
		const struct step *step = &used->steps[i];
		bool copied;

		if (step->operation == OP_EVENT || step->operation == OP_SOURCE_COUNT)
			copied = emit_on(parser, step->operation,
					 &used->events.events[(int)step->operand]);
		else
			copied = emit(parser, step->operation, step->operand);
		if (!copied)
			return false;
	}
	return true;
}

static bool use_metric(struct parser *parser, struct numachip_metric *metric)
{
	struct parser inner = {
		.catalog = parser->catalog,
		.outer_depth = parser->outer_depth + parser->depth,
	};

	if (succeeds(parser, compile(metric, &inner)))
		return nest(parser, metric->formula.nesting) &&
		       copy_steps(parser, &metric->formula);

	parser->is_too_deep = inner.is_too_deep;
	if (!inner.is_too_deep)
		parser->faulty = metric->faulty;
	return false;
}

static bool parse_name(struct parser *parser)
{
	char name[NAME_SIZE + 1];
	struct suggestion suggestion = { name };
	struct numachip_metric *metric;
	struct event event;

	take_name(parser, name);
	if (*parser->at == '@')
		return reject(parser, ENOTSUP, "events of the PMU '%s' are not supported", name);
	if (!strcasecmp(name, "source_count") && accept(parser, "("))
		return parse_source_count(parser);

	metric = catalog_find(parser->catalog, name);
	if (metric)
		return use_metric(parser, metric);
	if (!event_parse(parser->catalog->model, name, &event))
		return emit_on(parser, OP_EVENT, &event);

	for (int i = 0; i < MODELS; i++)
		if (event_is_named(&models[i], name))
			return succeeds(parser, -ENOENT);
	if (peek(parser) == '(')
		return unsupported(parser, "function", name, strlen(name));
	if (!strcasecmp(name, "user_time") || !strcasecmp(name, "system_time"))
		return unsupported(parser, "event", name, strlen(name));
	suggest_events(parser->catalog->model, &suggestion);
	suggest(&suggestion, "duration_time");
	/* A file can have many such faults, and to search all metrics for each would be slow. */
	if (parser->is_optional)
		return succeeds(parser, fail_unknown("event or metric", &suggestion));
	return succeeds(parser,
			catalog_fail_unknown(parser->catalog, "event or metric", &suggestion));
}

static bool parse_literal(struct parser *parser)
{
	size_t length = 1;

	if (accept(parser, "#num_chips"))
		return emit(parser, OP_NUM_CHIPS, 0);
	while (is_name_character(parser->at[length]))
		length++;
	return unsupported(parser, "literal", parser->at, length);
}

static bool parse_number(struct parser *parser)
{
	double value;
	size_t length = parse_decimal(parser->at, &value);

	if (!length)
		return unexpected(parser, "a number");
	parser->at += length;
	return emit(parser, OP_NUMBER, value);
}

static bool parse_call(struct parser *parser, enum operation operation)
{
	return expect(parser, "(") && parse_expression(parser) && expect(parser, ",") &&
	       parse_expression(parser) && expect(parser, ")") && emit(parser, operation, 0);
}

static bool parse_operand(struct parser *parser)
{
	char next = peek(parser);
	struct event event;

	if (accept(parser, "("))
		return parse_expression(parser) && expect(parser, ")");
	if (accept(parser, "min"))
		return parse_call(parser, OP_MINIMUM);
	if (accept(parser, "max"))
		return parse_call(parser, OP_MAXIMUM);
	/* Where perf gives 0 for a division by zero, this gives n/a. */
	if (accept(parser, "d_ratio"))
		return parse_call(parser, OP_DIVIDE);
	if (accept(parser, "duration_time"))
		return emit(parser, OP_DURATION, 0);
	if (accept_pmu(parser))
		return parse_terms(parser, &event) && emit_on(parser, OP_EVENT, &event);
	if (next == '#')
		return parse_literal(parser);
	if (isdigit((unsigned char)next) || next == '.')
		return parse_number(parser);
	if (is_name_character(next))
		return parse_name(parser);
	return unexpected(parser, "an event, a metric or a number");
}

static bool parse_signed(struct parser *parser)
{
	bool negate = false;

	while (accept(parser, "-"))
		negate = !negate;
	return parse_operand(parser) && (!negate || emit(parser, OP_NEGATE, 0));
}

static bool parse_binary(struct parser *parser, size_t level)
{
	/* From the loosest to the tightest. */
	static const struct {
		char symbols[3];
		enum operation operations[2];
	} levels[] = {
		{ "<>", { OP_LESS, OP_GREATER } },
		{ "+-", { OP_ADD, OP_SUBTRACT } },
		{ "*/", { OP_MULTIPLY, OP_DIVIDE } },
	};

	if (level == sizeof(levels) / sizeof(*levels))
		return parse_signed(parser);
	if (!parse_binary(parser, level + 1))
		return false;

	while (peek(parser) && strchr(levels[level].symbols, *parser->at)) {
		int which = *parser->at++ == levels[level].symbols[1];

		if (!parse_binary(parser, level + 1) ||
		    !emit(parser, levels[level].operations[which], 0))
			return false;
	}
	return true;
}

static bool parse_expression(struct parser *parser)
{
	bool parsed;

	if (!nest(parser, 1))
		return false;

	parser->depth++;
	parsed = parse_binary(parser, 0);
	if (parsed && accept(parser, "if"))
		parsed = parse_binary(parser, 0) && expect(parser, "else") &&
			 parse_expression(parser) && emit(parser, OP_CHOOSE, 0);
	parser->depth--;
	return parsed;
}

static bool parse_whole(struct parser *parser)
{
	if (!parse_expression(parser))
		return false;
	if (peek(parser))
		return unexpected(parser, "an operator");
	if (!parser->formula.events.size)
		return reject(parser, EINVAL, "the expression counts no event");
	return true;
}

/* Both a formula and a fault are kept in the metric, so that it is parsed only once. */
static int compile(struct numachip_metric *metric, struct parser *parser)
{
	struct step steps[MAX_STEPS];

	if (metric->formula.steps)
		return 0;
	if (metric->error)
		return fail(metric->error, "%s", metric->reason ? metric->reason : "out of memory");

	parser->at = metric->expression;
	parser->is_optional = metric->is_optional;
	parser->formula.steps = steps;
	if (parse_whole(parser)) {
		size_t size = parser->formula.length * sizeof(*steps);

		metric->formula = parser->formula;
		metric->formula.steps = malloc(size);
		if (metric->formula.steps)
			memcpy(metric->formula.steps, steps, size);
		else
			parser->error = out_of_memory();
	}
	parser->formula.steps = NULL;

	/* Too much nesting is the fault of the outermost metric. */
	if (parser->error && !(parser->is_too_deep && parser->outer_depth)) {
		metric->error = -parser->error;
		free(metric->reason);
		metric->reason = strdup(numachip_error());
		metric->faulty = parser->faulty ? parser->faulty : metric;
	}
	return parser->error;
}

int metric_compile(struct numachip_metric *metric, const struct numachip_catalog *catalog)
{
	struct parser parser = { .catalog = catalog };

	return compile(metric, &parser);
}
