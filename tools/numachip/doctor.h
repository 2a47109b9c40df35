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
/* Whether a list such as "0-3,8" has @number. */
bool list_has(const char *list, int number);
int problem_count(void);

/* A set that is counted between a begin and an end. */
struct probe {
	struct numachip_set *set;
	struct numachip_sample *before, *sample;
};

/* doctor_counters.c */
void describe_system(void);
void check_hardware(const struct numachip_machine *machine);
void probe_start(struct probe *probe, const struct numachip_machine *machine, const char *events,
		 const char *chips);
void probe_begin(struct probe *probe);
void probe_end(struct probe *probe);
/* NaN if it was not counted. */
double probe_count(const struct probe *probe, int chip, int event);
void probe_free(struct probe *probe);

/* doctor_memory.c */
bool check_mapping(const struct numachip_machine *machine);
void check_memory(const struct numachip_machine *machine);
bool run_on_reader(const struct numachip_machine *machine, int chip);

#endif
