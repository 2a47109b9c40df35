/* SPDX-License-Identifier: GPL-2.0 */
/* From a fault's traffic to the code that is likely to have caused it. */
#ifndef DIAGNOSIS_BLAME_H
#define DIAGNOSIS_BLAME_H

#include "fault.h"

void blame_functions(struct fault *fault, const struct verdicts *verdicts);
/* The lines that put pages on the fault's homes before its end. */
void blame_first_touches(struct fault *fault, const struct run *run);
void culprits_free(struct culprits *culprits);

#endif
