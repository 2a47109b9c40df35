/* SPDX-License-Identifier: GPL-2.0 */
#ifndef REPORT_H
#define REPORT_H

#include <jansson.h>

#include "diagnosis/study.h"

#define REPORT_WIDTH 100
/* It changes only if a field's meaning does. */
#define REPORT_VERSION 1

/* Print the recording in @path. */
void report(FILE *out, const char *path, bool as_json);
/* Write it as the dashboard, in one file. "-" is standard output. */
void report_html(const char *page_path, const char *path);
/* Compare the two recordings in @paths. */
void report_difference(char *const *paths, bool as_json);

void print_verdict(FILE *out, const struct series *series);
void print_tables(FILE *out, const struct series *series);
json_t *report_tree(const struct study *study);

/* What a reader should know of how the series was recorded. Returns how many notes there are. */
#define MAX_NOTES 12
int make_notes(const struct series *series, char *notes[MAX_NOTES]);
const char *why_not_judged(const struct series *series, enum kind kind);

#endif
