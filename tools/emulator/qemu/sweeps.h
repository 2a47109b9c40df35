/* SPDX-License-Identifier: GPL-2.0 */
#ifndef QEMU_NUMACHIP_SWEEPS_H
#define QEMU_NUMACHIP_SWEEPS_H

#include "fabric.h"

void sweeps_watch(struct fabric *fabric);

#endif
