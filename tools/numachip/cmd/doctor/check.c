// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "common/alloc.h"
#include "common/text.h"
#include "check.h"

static int problems;

void report_check(enum verdict verdict, const char *format, ...)
{
	static const char *const labels[] = { "ok", "note", "PROBLEM" };
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);

	problems += verdict == PROBLEM;
	printf("%-8s%s\n", labels[verdict], replace_controls(text, '?'));
	fflush(stdout);
	free(text);
}

int problem_count(void)
{
	return problems;
}
