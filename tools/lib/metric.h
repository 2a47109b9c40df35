/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_METRIC_H
#define LIB_METRIC_H

#include "formula.h"

#define MAX_USER_METRICS 1000
/* With room for the built-in ones. */
#define MAX_METRICS (MAX_USER_METRICS + 100)

struct numachip_metric {
	char *name, *expression, *summary, *description, *groups, *unit;
	double scale;
	bool higher_is_better;
	/* Where its name and its expression stand in its file. */
	int line, expression_line;
	/* It is built in, but was not always, so users' files may have taken its name. */
	bool yields_name;
	/* Its entry describes an event too, so a fault in it spoils no file, and it yields its
	 * name. */
	bool is_optional;
	/* It has no steps until it is compiled. */
	struct formula formula;
	/* If it cannot be compiled: the errno, the message, and the metric that has the fault. */
	int error;
	char *reason;
	const struct numachip_metric *faulty;
};

/* Step through the groups in "a; b", copying each into @name. */
bool next_group(const char **groups, char name[NAME_SIZE]);

#endif
