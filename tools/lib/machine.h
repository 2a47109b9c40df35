/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_MACHINE_H
#define LIB_MACHINE_H

#include <numachip.h>

#define PMU_DIR "/sys/bus/event_source/devices/numachip"

struct import;

/* The most chips that numachip_machine_refresh() could ever find. */
int machine_capacity(const struct numachip_machine *machine);

/* The latest totals of an imported machine, and NULL for the one that we run on. */
const struct import *machine_import(const struct numachip_machine *machine);

/* absent.c: fail, with the reason why there is no PMU. */
int fail_without_pmu(void);

#endif
