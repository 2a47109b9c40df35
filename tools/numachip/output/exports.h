/* SPDX-License-Identifier: GPL-2.0 */
/* A recording in the formats of other tools. */
#ifndef OUTPUT_EXPORTS_H
#define OUTPUT_EXPORTS_H

#include "diagnosis/analysis.h"

/* Each of these sets @analysis up, reads @path into it, and exits on a bad one. */
void export_folded(FILE *out, struct analysis *analysis, const char *path, bool by_cpu_time);
void export_trace(FILE *out, struct analysis *analysis, const char *path);
void export_csv(FILE *out, struct analysis *analysis, const char *path);

/*
 * Make @into the selected part of an interval of the file's, with the values of its metrics. With a
 * process, that is the chips where it ran. Returns false if there is none.
 */
bool take_selected(struct interval *into, const struct interval *from,
		   const struct selection *selection);

#endif
