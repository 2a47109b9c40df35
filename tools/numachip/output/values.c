// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>

#include "output.h"

int format_value(char text[VALUE_TEXT_SIZE], const struct column *column, long double value,
		 double coverage)
{
	double shown = (double)value * column->scale, size = fabs(shown);
	const char *space = *column->unit && *column->unit != '%' ? " " : "";
	int decimals;

	if (coverage == 0 || isnan(shown))
		return sprintf(text, coverage == 0 ? "not counted" : "n/a");
	if (column->is_event && value < 0x1p64)
		return sprintf(text, "%" PRIu64, (uint64_t)roundl(value));

	/* Three digits at least, and never a 0 for what is only small. */
	if (size >= 1e15 || (size > 0 && size < 0.1))
		return sprintf(text, "%.3g%s%s", shown, space, column->unit);
	decimals = size == 0 ? 0 : (size < 100) + (size < 10) + (size < 1);
	return sprintf(text, "%.*f%s%s", decimals, shown, space, column->unit);
}

void print_causes(FILE *out, int causes, const char *quote)
{
	const char *comma = "";

	for_each_cause(cause) {
		if (!(causes & cause))
			continue;
		fprintf(out, "%s%s%s%s", comma, quote, numachip_cause_name(cause), quote);
		comma = ",";
	}
}

void print_chip(FILE *out, int chip, int width, const char *total)
{
	if (chip == NUMACHIP_TOTAL)
		fputs(total, out);
	else
		fprintf(out, "%*d", width, chip);
}
