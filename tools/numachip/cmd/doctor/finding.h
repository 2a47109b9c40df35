/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of the doctor's report. */
#ifndef DOCTOR_FINDING_H
#define DOCTOR_FINDING_H

enum verdict {
	FINE,
	NOTE,
	PROBLEM,
};

void report_finding(enum verdict verdict, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
int problem_count(void);

#endif
