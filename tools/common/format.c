// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>

#include "alloc.h"
#include "format.h"

static struct short_text format_scaled(double value, const char *const *units, int count)
{
	struct short_text result;
	int unit = 0;

	for (; value >= 999.5 && unit + 1 < count; unit++)
		value /= 1000;
	if (value >= 999.5)
		sprintf(result.text, "%.3g%s", value, units[unit]);
	else
		sprintf(result.text, "%.*f%s", unit && value < 99.95, value, units[unit]);
	return result;
}

struct short_text format_bytes(double bytes)
{
	static const char *const units[] = { " B", " kB", " MB", " GB", " TB", " PB" };

	return format_scaled(bytes, units, ARRAY_SIZE(units));
}

struct short_text format_count(double count)
{
	static const char *const units[] = { "", " thousand", " million", " billion", " trillion" };

	return format_scaled(count, units, ARRAY_SIZE(units));
}

char *format_chip_list(struct number_list *list)
{
	char *numbers = check_allocation(number_list_finish(list));
	char *text = xasprintf("%s %s", list->count > 1 ? "chips" : "chip", numbers);

	free(numbers);
	return text;
}

void print_wrapped(FILE *out, int first, int rest, int width, const char *format, ...)
{
	va_list args;
	char *whole;

	va_start(args, format);
	whole = xvasprintf(format, args);
	va_end(args);

	for (const char *text = whole; *text; first = rest) {
		int length = (int)strnlen(text, width - first), cut = length;

		while (text[length] && cut && text[cut] != ' ')
			cut--;
		length = cut ? cut : (int)strcspn(text, " ");
		fprintf(out, "%*s%.*s\n", first, "", length, text);
		text += length + strspn(text + length, " ");
	}
	free(whole);
}

void print_number(FILE *out, long double value, const char *missing)
{
	if (isnan(value))
		fputs(missing, out);
	else if (value >= 0 && value < 0x1p64 && value == (uint64_t)value)
		fprintf(out, "%" PRIu64, (uint64_t)value);
	else
		fprintf(out, "%.15g", (double)value);
}
