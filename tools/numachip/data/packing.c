// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "packing.h"

/* In the list of chips: a mark that can be set without unpacking, and NUMACHIP_TOTAL. */
#define MARKED 0x8000
#define CHIP_BITS 0x7fff

/* A row begins with its causes, and these for the parts that do not follow from the rest. */
enum {
	HAS_TOTALS = NUMACHIP_ANY_CAUSE + 1,
	HAS_COVERAGES = 2 * HAS_TOTALS,
	HAS_METRICS = 4 * HAS_TOTALS,
	HAS_GAINS = 8 * HAS_TOTALS,
	HAS_PROFILE = 16 * HAS_TOTALS,
};

/* A number begins with a code. Those from CODE_WHOLE on are the whole numbers. */
enum {
	CODE_AS_EXPECTED,
	CODE_NAN,
	CODE_DOUBLE,
	CODE_NANOS,
	CODE_WHOLE,
};

#define MORE_BYTES 0x80
#define MAX_NUMBER_SIZE 11

/* The same functions pack and unpack, so that the two cannot disagree. */
struct coder {
	uint8_t *at;
	bool packs, is_lean;
};

static void code_bytes(struct coder *coder, void *bytes, size_t size)
{
	if (size)
		memcpy(coder->packs ? coder->at : bytes, coder->packs ? bytes : coder->at, size);
	coder->at += size;
}

/* Seven bits a byte. This and the next return the value that they were given, or have read. */
static uint64_t code_integer(struct coder *coder, uint64_t value)
{
	int shift = 0;

	if (coder->packs) {
		for (uint64_t rest = value;
		     (*coder->at++ = rest | (rest >= MORE_BYTES ? MORE_BYTES : 0)) & MORE_BYTES;)
			rest >>= 7;
		return value;
	}
	for (value = 0; *coder->at & MORE_BYTES; shift += 7)
		value |= (uint64_t)(*coder->at++ & ~MORE_BYTES) << shift;
	return value | (uint64_t)*coder->at++ << shift;
}

static bool is_same(double a, double b)
{
	return a == b || (isnan(a) && isnan(b));
}

static uint64_t choose_code(double value, double expected)
{
	if (is_same(value, expected))
		return CODE_AS_EXPECTED;
	if (value >= 0 && value < 0x1p62 && value == (double)(int64_t)value)
		return CODE_WHOLE + (uint64_t)value;
	if (value > 0 && value < 1e3 && value == rint(value * 1e9) / 1e9)
		return CODE_NANOS;
	return isnan(value) ? CODE_NAN : CODE_DOUBLE;
}

static double code_number(struct coder *coder, double value, double expected)
{
	uint64_t code = code_integer(coder, coder->packs ? choose_code(value, expected) : 0);

	if (code >= CODE_WHOLE)
		return (double)(code - CODE_WHOLE);
	if (code == CODE_NANOS)
		return (double)code_integer(coder, coder->packs ? llrint(value * 1e9) : 0) / 1e9;
	if (code != CODE_DOUBLE)
		return code == CODE_NAN ? NAN : expected;
	code_bytes(coder, &value, sizeof(value));
	return value;
}

/* A total always takes eight bytes, so that the daemon does not grow as its totals do. */
static long double code_total(struct coder *coder, long double total)
{
	uint64_t whole = coder->packs && total < UINT64_MAX ? (uint64_t)total : UINT64_MAX;

	code_bytes(coder, &whole, sizeof(whole));
	return whole == UINT64_MAX ? NAN : (long double)whole;
}

static bool is_kept(const struct coder *coder, const struct column *column)
{
	return column->is_event || (!coder->is_lean && !column->is_derived);
}

static int choose_parts(const struct coder *coder, const struct row *row,
			const struct schema *schema, int sources)
{
	int parts = row->cpu_seconds > 0 || row->pages > 0 ? HAS_PROFILE : 0;

	for (int i = 0; !row->intervals && i < schema->columns; i++) {
		const struct column *column = &schema->column[i];
		const struct cell *cell = &row->cells[i];

		if (!is_kept(coder, column))
			continue;
		parts |= cell->coverage == 1 ? 0 : HAS_COVERAGES;
		parts |= isnan((double)cell->total) ? 0 : HAS_TOTALS;
		if (column->is_event)
			parts |= is_same(cell->gain, (double)cell->value) ? 0 : HAS_GAINS;
		else if (!(parts & HAS_METRICS) &&
			 !is_same((double)cell->value,
				  row_evaluate(row, &column->formula, sources)))
			parts |= HAS_METRICS;
	}
	return parts;
}

/* The events come first, as the metrics may follow from them. */
static void code_plain_cells(struct coder *coder, struct row *row, const struct schema *schema,
			     int parts, int sources)
{
	double coverage = 1;

	for (int i = schema->columns - 1; i >= 0 && is_kept(coder, &schema->column[i]); i--) {
		struct cell *cell = &row->cells[i];
		bool is_event = i >= schema->metrics;

		if (is_event || parts & HAS_METRICS)
			cell->value = code_number(coder, (double)cell->value, 0);
		else if (!coder->packs)
			cell->value = row_evaluate(row, &schema->column[i].formula, sources);
		if (parts & HAS_COVERAGES)
			coverage = code_number(coder, cell->coverage, coverage);
		cell->coverage = coverage;
		cell->gain = is_event && parts & HAS_GAINS ?
				     code_number(coder, cell->gain, (double)cell->value) :
				     (double)cell->value;
		if (is_event && parts & HAS_TOTALS)
			cell->total = code_total(coder, cell->total);
	}
}

static void code_merged_cells(struct coder *coder, struct row *row, const struct schema *schema)
{
	row->intervals = code_number(coder, row->intervals, 1);
	row->unusable_intervals = code_number(coder, row->unusable_intervals, 0);
	row->usable_seconds = code_number(coder, row->usable_seconds, row->seconds);
	for (enum role role = 0; role < DIAGNOSIS_ROLES; role++)
		row->roles[role] = code_number(coder, row->roles[role], 0);

	for (struct cell *cell = row->cells + schema->metrics; cell < row->cells + schema->columns;
	     cell++) {
		cell->sum = code_number(coder, cell->sum, 0);
		cell->value = code_number(coder, (double)cell->value, cell->sum);
		cell->seconds = code_number(coder, cell->seconds, row->seconds);
		cell->coverage = code_number(coder, cell->coverage, 1);
	}
	for (struct cell *cell = row->cells;
	     !coder->is_lean && cell < row->cells + schema->all_columns; cell++) {
		cell->low = code_number(coder, cell->low, 0);
		cell->high = code_number(coder, cell->high, cell->low);
		cell->last = code_number(coder, cell->last, cell->low);
		cell->worst = code_number(coder, cell->worst, cell->low);
	}
}

static void code_row(struct coder *coder, const struct interval *interval, struct row *row,
		     int sources)
{
	const struct schema *schema = interval->run->schema;
	int parts = coder->packs ? choose_parts(coder, row, schema, sources) : 0;

	parts = (int)code_integer(coder, parts | row->causes);
	row->causes = parts & NUMACHIP_ANY_CAUSE;
	row->seconds = code_number(coder, row->seconds, 0);
	if (parts & HAS_PROFILE) {
		row->cpu_seconds = code_number(coder, row->cpu_seconds, 0);
		row->pages = code_number(coder, row->pages, 0);
	}
	if (interval->merged)
		code_merged_cells(coder, row, schema);
	else
		code_plain_cells(coder, row, schema, parts, sources);
}

/* Only a lean store is for a diagnosis, and so needs the profile. */
static void code_interval(struct coder *coder, struct interval *interval)
{
	interval->merged = (long)code_integer(coder, interval->merged);
	for_each_row(row, interval)
		code_row(coder, interval, row,
			 row->chip == NUMACHIP_TOTAL ? interval->row_count - 1 : 1);
	if (!coder->is_lean)
		return;

	interval->dropped_samples = code_number(coder, interval->dropped_samples, 0);
	interval->faulted_bytes = code_number(coder, interval->faulted_bytes, 0);
	for (struct histogram *each = interval->histograms;
	     each < interval->histograms + HISTOGRAMS; each++) {
		each->count = code_integer(coder, each->count);
		each->items =
			grow_array(each->items, each->capacity, each->count, sizeof(*each->items));
		each->capacity = MAX(each->capacity, each->count);
		code_bytes(coder, each->items, each->count * sizeof(*each->items));
	}
}

/* Each of these two gets its own copy of the functions above, without the other's branches. */
__attribute__((flatten)) struct packed *pack_interval(struct interval *interval, bool is_lean)
{
	size_t numbers = (interval->row_count + 1) *
			 (size_t)(8 * interval->array_width + 8 + DIAGNOSIS_ROLES);
	size_t room = sizeof(struct packed) + numbers * MAX_NUMBER_SIZE;
	struct packed *draft, *packed;
	struct coder coder;

	for (int type = 0; type < HISTOGRAMS; type++)
		room += interval->histograms[type].count * sizeof(struct sample_count);
	draft = check_allocation(malloc(room));
	*draft = (struct packed){ interval->run, interval->start, interval->end,
				  interval->timestamp, .row_count = interval->row_count };
	for (int i = 0; i < interval->row_count; i++)
		draft->chips[i] = interval->rows[i].chip & CHIP_BITS;
	coder = (struct coder){ (uint8_t *)(draft->chips + draft->row_count), true, is_lean };
	code_interval(&coder, interval);

	draft->size = MAX((size_t)(coder.at - (uint8_t *)draft), sizeof(*draft));
	packed = memcpy(check_allocation(malloc(draft->size)), draft, draft->size);
	free(draft);
	return packed;
}

__attribute__((flatten)) void unpack_interval(struct packed *packed, struct interval *interval,
					      bool is_lean)
{
	struct coder coder = { (uint8_t *)(packed->chips + packed->row_count), false, is_lean };

	interval_reset(interval, packed->run);
	interval->start = packed->start;
	interval->end = packed->end;
	interval->timestamp = packed->timestamp;
	interval->is_lean = is_lean;
	for (int i = 0; i < packed->row_count; i++) {
		int chip = packed->chips[i] & CHIP_BITS;

		interval_row(interval, chip == CHIP_BITS ? NUMACHIP_TOTAL : chip);
	}
	code_interval(&coder, interval);
	for (int i = 0; i < packed->row_count; i++)
		if (packed->chips[i] & MARKED)
			row_mark_interference(&interval->rows[i], packed->run->schema);
}

static int compare_chips(const void *a, const void *b)
{
	return (*(const uint16_t *)a & CHIP_BITS) - (*(const uint16_t *)b & CHIP_BITS);
}

bool packed_mark(struct packed *packed, int chip)
{
	uint16_t key = chip & CHIP_BITS;
	uint16_t *found =
		bsearch(&key, packed->chips, packed->row_count, sizeof(key), compare_chips);

	if (!found || *found & MARKED)
		return false;
	*found |= MARKED;
	return true;
}

size_t merged_size(const struct packed *packed, bool is_lean)
{
	const struct schema *schema = packed->run->schema;
	size_t row = 4 * DIAGNOSIS_ROLES + 8 * (schema->columns - schema->metrics);

	return sizeof(*packed) +
	       packed->row_count * (row + (is_lean ? 0 : 32 * schema->all_columns));
}
