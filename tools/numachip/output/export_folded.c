// SPDX-License-Identifier: GPL-2.0
/* "numachip report --folded". */
#include <math.h>

#include "exports.h"

/* The format has no escapes, so a semicolon in a name becomes a colon. */
static void print_stack(FILE *out, const struct stacks *stacks, int node)
{
	int *path = NULL;
	size_t depth = 0, room = 0;

	for (; node >= 0; node = stacks->nodes[node].parent)
		APPEND(path, depth, room) = node;
	while (depth--) {
		for (const char *c = stacks->nodes[path[depth]].name; *c; c++)
			fputc(*c == ';' ? ':' : *c, out);
		fputc(depth ? ';' : ' ', out);
	}
	free(path);
}

/* What rounding takes from one line goes to the next, so that the sum is right. */
static void print_stacks(FILE *out, const struct stacks *stacks, const struct breakdown *weights,
			 double scale)
{
	double *amounts = alloc_array(stacks->node_count, sizeof(*amounts)), owed = 0;

	for_each_weight(each, weights)
		amounts[each->key] += each->amount * scale;
	for (size_t node = 0; node < stacks->node_count; node++) {
		double amount = round(amounts[node] + owed);

		owed += amounts[node];
		if (amounts[node] == 0 || amount < 1)
			continue;
		print_stack(out, stacks, (int)node);
		fprintf(out, "%.0f\n", amount);
		owed -= amount;
	}
	free(amounts);
}

void export_folded(FILE *out, struct analysis *analysis, const char *path, bool by_cpu_time)
{
	const struct stacks *stacks;
	bool is_inferred = false;

	analysis->recording.stacks = by_cpu_time ? STACK_TOTALS : STACKS_OVER_TIME;
	analysis_read_file(analysis, path);
	if (analysis->count > 1)
		fatal(EXIT_FAILURE,
		      "%s has runs of different commands or events; choose one with --run", path);
	if (!analysis->groups->schema->command)
		fatal(EXIT_FAILURE,
		      "%s has counts alone, and no stacks; those come from numachip record", path);
	stacks = &analysis->groups->means.stacks;
	for_each_weight(each, &stacks->misses)
		is_inferred |= each->home == ANY;
	if (analysis->groups->run_count > 1)
		warning("these are the stacks of run %ld; --run chooses another", stacks->run + 1);
	if (!by_cpu_time && !stacks->misses.count)
		warning("the samples have no misses; --weight cpu gives the CPU time");
	if (is_inferred)
		warning("where there are no samples of ops, the misses are shared out by timing, which may be wrong");
	print_stacks(out, stacks, by_cpu_time ? &stacks->cpu_time : &stacks->misses,
		     by_cpu_time ? 1e6 : 1);
}
