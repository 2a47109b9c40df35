/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_METRIC_H
#define LIB_METRIC_H

#include "internal.h"

#define MAX_FILE_SIZE (1 << 20)
#define MAX_METRICS 1000
#define MAX_EXPRESSION 2048
#define MAX_NESTING 32
#define MAX_STEPS 256

/* An expression, in postfix order. */
struct formula {
	struct event_group inputs;
	/* If compiling failed inside a metric that it uses, that metric. */
	const struct numachip_metric *culprit;
	int length;
	struct step {
		/* A character of the syntax, or one of those in expression.c. */
		char operation;
		double operand;
	} * steps;
};

struct numachip_metric {
	char *name, *expression, *summary, *description, *groups, *unit;
	double scale;
	/* Where its name and its expression stand in its file. */
	int line, expression_line;
	struct formula formula;
};

struct numachip_catalog {
	int count, group_count;
	struct numachip_metric *metrics[MAX_METRICS];
	char groups[MAX_METRICS][NAME_SIZE];
};

/* expression.c */
int formula_compile(struct formula *formula, const char *text,
		    const struct numachip_catalog *catalog);
double formula_evaluate(const struct formula *formula, const double *inputs, double seconds);

/* metric_file.c: append the metrics in @text, uncompiled. Errors name @path and a line. */
int metric_file_parse(struct numachip_catalog *catalog, const char *path, const char *text,
		      size_t size);

/* catalog.c */
int catalog_add_text(struct numachip_catalog *catalog, const char *path, const char *text,
		     size_t size);
const struct numachip_metric *catalog_find(const struct numachip_catalog *catalog,
					   const char *name);
void suggest_metrics(struct suggestion *suggestion, const struct numachip_catalog *catalog);

#endif
