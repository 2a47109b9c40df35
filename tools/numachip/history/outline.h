/* SPDX-License-Identifier: GPL-2.0 */
/* What the dashboard needs beside the steps, as numachip(1) describes it. */
#ifndef HISTORY_OUTLINE_H
#define HISTORY_OUTLINE_H

#include "history.h"

/* The history's runs, with their columns, chips, regions and totals. */
json_t *outline_tree(const struct history *history);
/* What each known metric and event means. */
json_t *catalog_tree(const struct numachip_catalog *catalog);

#endif
