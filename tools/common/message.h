/* SPDX-License-Identifier: GPL-2.0 */
/* Messages on standard error, after the program's name. They never hold a control code. */
#ifndef COMMON_MESSAGE_H
#define COMMON_MESSAGE_H

#include <numachip.h>
#include <stdio.h>
#include <stdlib.h>

#define EXIT_USAGE 2

void warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
void fatal(int status, const char *format, ...) __attribute__((format(printf, 2, 3), noreturn));
/* Exit after a failed write, such as to a full disk. */
void check_output(FILE *stream, const char *name);

/* Returns what a call of libnumachip has returned, unless that is an error. */
static inline int64_t or_exit(int64_t result)
{
	if (result < 0)
		fatal(EXIT_FAILURE, "%s", numachip_error());
	return result;
}

#endif
