/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of the doctor's report. */
#ifndef DOCTOR_CHECK_H
#define DOCTOR_CHECK_H

enum verdict {
	FINE,
	NOTE,
	PROBLEM,
};

void report_check(enum verdict verdict, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
int problem_count(void);

#endif
