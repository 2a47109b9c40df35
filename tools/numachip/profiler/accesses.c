// SPDX-License-Identifier: GPL-2.0
#include <x86intrin.h>

#include "common/clock.h"
#include "accesses.h"

#define CALIBRATION_NS (MS / 2)
/* Members are named in a variable up to this size, and in any line that is sampled again. */
#define MAX_SPELLED_BYTES 16384
#define MAX_DIGITS 21

static int flags_of(const struct sampled_access *access)
{
	const struct ibs_op *op = &access->op;

	return op->is_load * ACCESS_LOAD | op->is_store * ACCESS_STORE |
	       op->is_locked * ACCESS_LOCKED | op->has_missed * ACCESS_MISSED |
	       op->is_served_by_own_node * ACCESS_OWN_NODE |
	       access->is_in_kernel * ACCESS_IN_KERNEL;
}

void accesses_add(struct accesses *accesses, int chip, int process,
		  const struct sampled_access *access)
{
	struct access_row row = {
		.page = { access->futex ?: access->op.address, .chip = access->home },
		.process = access->process,
		.time = access->time,
		.is_followed = access->stack,
		.is_hot = access->is_hot,
		.fields = { chip, access->home, process, flags_of(access) },
		.samples = 1,
		.ops = access->ops,
		.cycles = access->op.latency_cycles,
	};
	struct location *at =
		access->stack && !access->is_in_kernel ? access->stack->location : NULL;

	if (access->stack) {
		row.fields[FIELD_THREAD] = access->tid;
		row.fields[FIELD_SITE] =
			name_entry(accesses->names, access->stack, access->is_in_kernel);
		row.fields[FIELD_PHYSICAL] = (int64_t)access->op.physical_address;
	}
	if (at) {
		location_decode(at);
		row.fields[FIELD_WIDTH] = at->width;
		row.fields[FIELD_FLAGS] |= at->is_exchange ? ACCESS_EXCHANGE : 0;
	}
	APPEND(accesses->rows, accesses->count, accesses->room) = row;
}

/* A latency is in the core's cycles, which at its full speed are those of the time stamp counter.
 */
static double measure_ns_per_cycle(void)
{
	int64_t start = now_ns(), end;
	uint64_t first = __rdtsc();

	while ((end = now_ns()) < start + CALIBRATION_NS)
		_mm_pause();
	return (double)(end - start) / (double)(__rdtsc() - first);
}

static int compare_rows(const void *first, const void *second)
{
	const struct access_row *a = *(void *const *)first, *b = *(void *const *)second;

	return memcmp(a->fields, b->fields, sizeof(a->fields));
}

/* printf() would take longer than the interrupt that made the sample. */
static char *prepend_number(char *text, int64_t number)
{
	uint64_t rest = number < 0 ? -number : number;

	do
		*--text = (char)('0' + rest % 10);
	while (rest /= 10);
	if (number < 0)
		*--text = '-';
	*--text = ',';
	return text;
}

static void print_row(const struct accesses *accesses, const struct access_row *row, FILE *out)
{
	char text[(ACCESS_FIELDS + 3) * MAX_DIGITS], *end = text + sizeof(text), *start = end;
	const struct variable *variable = row->variable;

	for (int i = (row->is_followed ? ACCESS_FIELDS : FIELD_THREAD) - 1; i >= 0; i--)
		start = prepend_number(start, row->fields[i]);
	start = prepend_number(start, (int64_t)((double)row->cycles * accesses->ns_per_cycle));
	start = prepend_number(start, (int64_t)row->ops);
	start = prepend_number(start, (int64_t)row->samples);
	*start = '[';
	fwrite(start, 1, end - start, out);
	if (variable && (variable->size <= MAX_SPELLED_BYTES || row->is_hot)) {
		char *member = variable_member(variable, row->fields[FIELD_OFFSET]);

		print_string(out, ",", member);
		free(member);
	}
	fputc(']', out);
}

void accesses_print(struct accesses *accesses, FILE *out)
{
	size_t count = accesses->count;
	struct access_row **sorted;

	if (!count)
		return;
	if (accesses->ns_per_cycle == 0)
		accesses->ns_per_cycle = measure_ns_per_cycle();
	sorted = alloc_array(count, sizeof(void *));
	for (size_t i = 0; i < count; i++)
		sorted[i] = &accesses->rows[i];
	qsort(sorted, count, sizeof(void *), compare_rows);
	for (size_t i = 0, end; i < count; i = end) {
		for (end = i + 1; end < count && !compare_rows(&sorted[i], &sorted[end]); end++) {
			sorted[i]->samples++;
			sorted[i]->ops += sorted[end]->ops;
			sorted[i]->cycles += sorted[end]->cycles;
			sorted[i]->is_hot = true;
		}
		fputs(i ? "," : ",\"accesses\":[", out);
		print_row(accesses, sorted[i], out);
	}
	fputc(']', out);
	free(sorted);
	accesses->count = accesses->named = 0;
}

void accesses_free(struct accesses *accesses)
{
	unwinder_free(&accesses->unwinder);
	file_touches_free(&accesses->files);
	free(accesses->rows);
}
