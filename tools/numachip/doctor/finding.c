// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "../util/util.h"
#include "finding.h"

static int problems;

void report_finding(enum verdict verdict, const char *format, ...)
{
	static const char *const labels[] = { "ok", "note", "PROBLEM" };
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	problems += verdict == PROBLEM;
	printf("%-8s%s\n", labels[verdict], replace_controls(text, '?'));
	fflush(stdout);
}

int problem_count(void)
{
	return problems;
}
