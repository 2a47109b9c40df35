/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DOCTOR_H
#define DOCTOR_H

#include "cli.h"

enum verdict {
	FINE,
	NOTE,
	PROBLEM,
};

void report_finding(enum verdict verdict, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Without its newline; empty, and false, if the file cannot be read. */
bool read_first_line(const char *path, char *line, int size);

#endif
