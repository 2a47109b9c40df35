/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_MACHINE_H
#define LIB_MACHINE_H

#include <numachip.h>

#include "model.h"

struct import;

/* The most chips that numachip_machine_refresh() could ever find. */
int machine_capacity(const struct numachip_machine *machine);

/* The latest totals of an imported machine, and NULL for the one that we run on. */
const struct import *machine_import(const struct numachip_machine *machine);

const struct model *machine_model(const struct numachip_machine *machine);

#endif
