// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "packing.h"

/* A row's first byte has its causes, and these for the parts that do not follow from the rest. */
enum {
	HAS_COVERAGES = NUMACHIP_ANY_CAUSE + 1,
	HAS_METRICS = 2 * HAS_COVERAGES,
	HAS_TOTALS = 4 * HAS_COVERAGES,
};

/* A number is a code of seven bits a byte. Those from CODE_WHOLE on are whole numbers. */
enum {
	CODE_NAN,
	CODE_DOUBLE,
	CODE_AS_BEFORE,
	CODE_WHOLE,
};

#define LONGEST_NUMBER 10
#define MORE 0x80
#define NO_TOTAL UINT64_MAX

static uint8_t *put_code(uint8_t *at, uint64_t code)
{
	for (; code >= MORE; code >>= 7)
		*at++ = (uint8_t)code | MORE;
	*at++ = (uint8_t)code;
	return at;
}

static uint8_t *put_number(uint8_t *at, long double value, long double before)
{
	double real = (double)value;

	if (isnan(real))
		return put_code(at, CODE_NAN);
	if (value == before)
		return put_code(at, CODE_AS_BEFORE);
	if (real >= 0 && real < 0x1p64 && value == (uint64_t)value)
		return put_code(at, CODE_WHOLE + (uint64_t)value);
	return mempcpy(put_code(at, CODE_DOUBLE), &real, sizeof(real));
}

static long double take_number(const uint8_t **at, long double before)
{
	uint64_t code = 0;
	int shift = 0;
	double real;

	do {
		code |= (uint64_t)(**at & ~MORE) << shift;
		shift += 7;
	} while (*(*at)++ & MORE);

	if (code >= CODE_WHOLE)
		return code - CODE_WHOLE;
	if (code != CODE_DOUBLE)
		return code == CODE_NAN ? NAN : before;
	memcpy(&real, *at, sizeof(real));
	*at += sizeof(real);
	return real;
}

size_t packed_size(const struct layout *layout)
{
	return LONGEST_NUMBER * (size_t)(3 + 3 * layout->columns);
}

static bool metrics_follow(const struct layout *layout, const struct row *row)
{
	for (int i = 0; i < layout->metrics; i++) {
		double value = layout_evaluate(layout, i, row->cells, row->seconds, row->chip);

		if (isnan(value) ? !isnan(row->cells[i].value) : value != row->cells[i].value)
			return false;
	}
	return true;
}

static int choose_parts(const struct layout *layout, const struct row *row)
{
	int parts = metrics_follow(layout, row) ? 0 : HAS_METRICS;

	for (int i = 0; i < layout->columns; i++) {
		parts |= row->cells[i].coverage == 1 ? 0 : HAS_COVERAGES;
		parts |= isnan(row->totals[i]) ? 0 : HAS_TOTALS;
	}
	return parts;
}

uint8_t *pack_row(uint8_t *at, const struct layout *layout, const struct row *row)
{
	int parts = choose_parts(layout, row);

	*at++ = (uint8_t)(parts | row->causes);
	at = put_number(at, row->chip, NUMACHIP_TOTAL);
	at = put_number(at, row->seconds, 0);
	for (int i = parts & HAS_METRICS ? 0 : layout->metrics; i < layout->columns; i++)
		at = put_number(at, row->cells[i].value, 0);
	for (int i = 0; parts & HAS_COVERAGES && i < layout->columns; i++)
		at = put_number(at, row->cells[i].coverage, i ? row->cells[i - 1].coverage : 1);

	/* These have one size, so that the daemon does not grow as its totals do. */
	for (int i = layout->metrics; parts & HAS_TOTALS && i < layout->columns; i++) {
		uint64_t total = row->totals[i] < NO_TOTAL ? (uint64_t)row->totals[i] : NO_TOTAL;

		at = mempcpy(at, &total, sizeof(total));
	}
	return at;
}

const uint8_t *unpack_row(const uint8_t *at, const struct layout *layout, struct row *row)
{
	int parts = *at++;
	double coverage = 1;

	row->causes = parts & NUMACHIP_ANY_CAUSE;
	row->chip = (int)take_number(&at, NUMACHIP_TOTAL);
	row->seconds = (double)take_number(&at, 0);
	for (int i = parts & HAS_METRICS ? 0 : layout->metrics; i < layout->columns; i++)
		row->cells[i].value = take_number(&at, 0);
	for (int i = 0; !(parts & HAS_METRICS) && i < layout->metrics; i++)
		row->cells[i].value =
			layout_evaluate(layout, i, row->cells, row->seconds, row->chip);
	for (int i = 0; i < layout->columns; i++) {
		if (parts & HAS_COVERAGES)
			coverage = (double)take_number(&at, coverage);
		row->cells[i].coverage = coverage;
	}

	for (int i = layout->metrics; i < layout->columns; i++) {
		uint64_t total = NO_TOTAL;

		if (parts & HAS_TOTALS) {
			memcpy(&total, at, sizeof(total));
			at += sizeof(total);
		}
		row->totals[i] = total == NO_TOTAL ? NAN : (long double)total;
	}
	return at;
}
