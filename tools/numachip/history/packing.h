/* SPDX-License-Identifier: GPL-2.0 */
/* A row in about a tenth of the bytes of its JSON line, with nothing lost. */
#ifndef HISTORY_PACKING_H
#define HISTORY_PACKING_H

#include "layout.h"

/* The most bytes that a row can take. */
size_t packed_size(const struct layout *layout);
/* Both return where the next row begins. */
uint8_t *pack_row(uint8_t *at, const struct layout *layout, const struct row *row);
const uint8_t *unpack_row(const uint8_t *at, const struct layout *layout, struct row *row);

#endif
