/* SPDX-License-Identifier: GPL-2.0 */
/* A whole run's counts and metrics, for one chip or for NUMACHIP_TOTAL. */
#ifndef RECORDING_VALUES_H
#define RECORDING_VALUES_H

#include "run.h"

/* As "numachip stat" would have shown it. */
struct cell run_cell(const struct run *run, const struct numachip_catalog *catalog, int chip,
		     int column);
/* The total, with the idle baseline taken off if the run has one. */
double run_net_value(const struct run *run, const struct numachip_catalog *catalog, int column);

#endif
