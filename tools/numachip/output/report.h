/* SPDX-License-Identifier: GPL-2.0 */
/* What is made of a recording: the report, its JSON, the dashboard in one file, and a diff. */
#ifndef OUTPUT_REPORT_H
#define OUTPUT_REPORT_H

#include "json_value.h"
#include "output.h"
#include "diagnosis/analysis.h"

#define REPORT_WIDTH 100
#define WIDEST_COLUMN 40

/* Print the recording in @path. */
void report(FILE *out, const char *path, bool as_json);
/* Write it as the dashboard, in one file. "-" is standard output. */
void report_html(const char *page_path, const char *path);
/* Compare the two recordings in @paths. */
void report_difference(char *const *paths, bool as_json);

void print_findings(FILE *out, const struct run_group *group);
void print_tables(FILE *out, const struct run_group *group);
void print_report_json(FILE *out, const struct analysis *analysis);
/* The same, with at most that many runs of each group, and without the last brace. */
void print_analysis(FILE *out, const struct analysis *analysis, int max_runs);

/* report_data.c. Such as "from main solver.c:12", to be freed. */
char *describe_where(const struct blamed_site *site);
void print_data(FILE *out, const struct finding *finding);
json_t *data_to_json(const struct finding *finding);
/* The function's name goes under @key. */
json_t *site_to_json(const struct code_site *place, const char *key);
json_t *sharing_to_json(enum sharing sharing);
json_t *fix_to_json(enum fix fix);

struct ranked_finding {
	const struct finding *finding;
	const struct run_group *group;
};

/* The findings of @count groups, worst first, in a list to free that ends with none. */
struct ranked_finding *rank_findings(const struct run_group *groups, int count);
/* What a reader should know of how the runs were recorded, as an array of sentences. */
json_t *notes_to_json(const struct run_group *group);
const char *why_not_judged(const struct run_group *group, enum kind kind);

#endif
