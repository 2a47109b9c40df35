// SPDX-License-Identifier: GPL-2.0
#include <limits.h>

#include "common/clock.h"
#include "common/text.h"
#include "output/report.h"
#include "commands.h"

#define MAX_DURATION_SECONDS 1e9

void take_request(const struct option_spec *option, const char *value)
{
	session_request(option->target, option->letter, value);
}

void take_chips(const struct option_spec *option, const char *value)
{
	struct session *session = option->target;

	if (session->chip_list)
		fatal(EXIT_USAGE, "give -c once, with a list such as 0,2-3");
	session->chip_list = value;
}

void take_followed(const struct option_spec *option, const char *value)
{
	struct job *job = option->target;

	if (job_is_followed(job))
		fatal(EXIT_USAGE, "give one -p or one --cgroup");
	if (option->letter)
		job->pid = (pid_t)parse_number(value, "-p", 1, INT_MAX);
	else
		job->cgroup_name = value;
}

void take_duration(const struct option_spec *option, const char *text)
{
	double seconds;

	if (strspn(text, "0123456789.") != strlen(text) ||
	    parse_decimal(text, &seconds) != strlen(text) || seconds < 0.001 ||
	    seconds > MAX_DURATION_SECONDS)
		fatal(EXIT_USAGE, "--duration must be seconds, such as 30 or 0.5, not '%s'", text);
	((struct job *)option->target)->duration_ns = (int64_t)(seconds * SECOND);
}

void take_destination(const struct option_spec *option, const char *value)
{
	enum destination_form form = strcmp(option->name, "pattern") ? BY_DESCRIPTOR : BY_PATTERN;

	destination_choose(option->target, option->letter ? BY_PATH : form, value);
}

void take_gates(const struct option_spec *option, const char *value)
{
	char *copy = xstrdup(value), *rest = copy;

	for (const char *word; (word = strsep(&rest, ","));) {
		if (strcmp(word, "regression") != 0 && strcmp(word, "finding") != 0)
			fatal(EXIT_USAGE, "--fail-on knows regression and finding, but not '%s'",
			      word);
		*(int *)option->target |= strcmp(word, "finding") ? GATE_REGRESSION : GATE_FINDING;
	}
	free(copy);
}
