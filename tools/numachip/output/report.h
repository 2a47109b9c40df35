/* SPDX-License-Identifier: GPL-2.0 */
/* What is made of a recording: the report, its JSON, the dashboard in one file, and a diff. */
#ifndef OUTPUT_REPORT_H
#define OUTPUT_REPORT_H

#include "json_value.h"
#include "output.h"
#include "diagnosis/analysis.h"
#include "diagnosis/episodes.h"

#define REPORT_WIDTH 100
#define WIDEST_COLUMN 40

/* The status of a gate that has found what it was to look for. */
#define EXIT_GATE 3

enum gate {
	GATE_REGRESSION = 1,
	GATE_FINDING = 2,
};

/* With @shows_source, each finding has the source around its lines. */
void print_report(FILE *out, const struct analysis *analysis, bool shows_source);
/* html.c. Write the dashboard in one file, which opens on @view. "-" is standard output. */
void report_html(const char *page_path, const char *path, const struct selection *view);
/* diff.c. Compare the two recordings in @paths. Returns the status by @gates. */
int report_difference(char *const *paths, bool as_json, int gates);

/* gate.c. These tell why, unless they return EXIT_SUCCESS. */
int gate_on_findings(const struct analysis *analysis, const char *path);
/* Whether each kind that matters would have shown. @before, or NULL, has the faults that are known.
 */
int check_is_judged(const struct analysis *analysis, const char *path,
		    const struct run_group *before);

/* With @sources, each is followed by the source around its lines. */
void print_findings(FILE *out, const struct run_group *group, const struct recording *sources);
void print_tables(FILE *out, const struct run_group *group);
void print_report_json(FILE *out, const struct analysis *analysis, bool shows_source);
/* The same, with these @findings, at most that many runs of each group, and no last brace. */
void print_analysis(FILE *out, const struct analysis *analysis, json_t *findings, int max_runs);
json_t *findings_to_json(const struct analysis *analysis, bool shows_source);
/* Those that go on, or else all; the latest first, with their times from @origin. */
json_t *episodes_to_json(const struct episodes *episodes, bool only_ongoing, double origin);

/* details_json.c. A finding's cache line, parts and lines: added up, or as the page's weights. */
json_t *details_to_json(const struct finding *finding);
json_t *line_user_to_json(const struct line_user *user);
json_t *blamed_line_to_json(const struct blamed_line *line);
/* profile_json.c. All that the page's pictures draw, to be freed. That may thin the weights out. */
char *format_profile(struct analysis *analysis);

/* report_source.c. The text around a finding's lines, or why it cannot be had, for each file. */
json_t *source_to_json(const struct finding *finding, const struct recording *recording);
void print_source(FILE *out, const struct finding *finding, const struct recording *recording);

/* diff_blame.c. The names whose misses clearly differ, the largest change first. */
json_t *changes_to_json(const struct totals *before, const struct totals *after);
void print_changes(const char *title, json_t *changes);

/* report_data.c */
const char *name_of_data(const struct run_data *data);
/* Such as "from main solver.c:12", to be freed. */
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

#endif
