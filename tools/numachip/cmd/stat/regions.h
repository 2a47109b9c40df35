/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STAT_REGIONS_H
#define STAT_REGIONS_H

#include "output/output.h"

/* Write each region that the command has marked, with a row for each chip that it ran on. */
void write_regions(const struct output *output, region_format *format,
		   struct numachip_markers *markers);

#endif
