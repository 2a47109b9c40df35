// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>

#include "cell.h"
#include "format.h"

struct cell cell_of(const struct session *session, const struct numachip_sample *sample, int row,
		    int column)
{
	int chip = session->chips[row], event = column - session->metrics;
	uint64_t count;

	if (event < 0)
		return (struct cell){ numachip_sample_metric(sample, chip, column),
				      numachip_sample_metric_coverage(sample, chip, column) };
	if (numachip_sample_count(sample, chip, event, &count))
		return (struct cell){ NAN, 0 };
	return (struct cell){ count, numachip_sample_coverage(sample, chip, event) };
}

struct row row_new(int columns)
{
	struct row row = { .cells = alloc_array(columns, sizeof(*row.cells)),
			   .totals = alloc_array(columns, sizeof(*row.totals)) };

	for (int i = 0; i < columns; i++)
		row.totals[i] = NAN;
	return row;
}

void row_fill(struct row *row, const struct session *session, int index,
	      const struct numachip_sample *interval, const struct numachip_sample *total)
{
	row->chip = session->chips[index];
	row->causes = numachip_sample_causes(interval, row->chip);
	row->seconds = numachip_sample_chip_seconds(interval, row->chip);
	for (int i = 0; i < session->columns; i++)
		row->cells[i] = cell_of(session, interval, index, i);
	for (int i = session->metrics; i < session->columns; i++)
		row->totals[i] = cell_of(session, total, index, i).value;
}

void row_free(struct row *row)
{
	free(row->cells);
	free(row->totals);
}

int format_cell(char text[CELL_TEXT_SIZE], const struct column *column, struct cell cell)
{
	double shown = (double)cell.value * column->scale, size = fabs(shown);
	const char *space = *column->unit && *column->unit != '%' ? " " : "";
	int decimals;

	if (cell.coverage == 0 || isnan(shown))
		return sprintf(text, cell.coverage == 0 ? "not counted" : "n/a");
	if (column->is_event)
		return sprintf(text, "%" PRIu64, (uint64_t)roundl(cell.value));

	/* Three digits at least, and never a 0 for what is only small. */
	if (size >= 1e15 || (size > 0 && size < 0.1))
		return sprintf(text, "%.3g%s%s", shown, space, column->unit);
	decimals = size == 0 ? 0 : (size < 100) + (size < 10) + (size < 1);
	return sprintf(text, "%.*f%s%s", decimals, shown, space, column->unit);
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

char *format_chips(const struct session *session, const int *row_causes, int cause)
{
	struct number_list list = { 0 };

	for (int row = 0; row < session->rows - 1; row++)
		if (row_causes[row] & cause)
			number_list_add(&list, session->chips[row]);
	return list.count ? format_chip_list(&list) : NULL;
}
