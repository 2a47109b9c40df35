// SPDX-License-Identifier: GPL-2.0
/* /profile: the weights from which the page adds its pictures up. See numachip-history(5). */
#include <math.h>

#include "report.h"

#define MAX_PAGE_WEIGHTS 120000
#define MIN_PAGE_WEIGHTS 100
#define MAX_PROFILE_BYTES 8000000

static int by_time(const void *first, const void *second)
{
	const struct weight *a = first, *b = second;

	return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

/* These are too many for a tree of JSON. With @keys, each key is written as what that has for it.
 */
static void print_weights(FILE *out, const char *name, struct breakdown *breakdown, const int *keys)
{
	const struct weight *before = NULL;

	if (breakdown->count)
		qsort(breakdown->items, breakdown->count, sizeof(*before), by_time);
	fprintf(out, ",\"%s\":[", name);
	for_each_weight(each, breakdown) {
		if (!before || by_time(before, each))
			fprintf(out, "%s[%.15g,%.15g", before ? "]," : "", each->start, each->end);
		fprintf(out, ",%d,%d,%d,%d,%.7g,%.0f", each->chip, each->home, each->pid,
			keys ? keys[each->key] : each->key,
			isfinite(each->amount) ? each->amount : 0,
			isfinite(each->samples) ? each->samples : 0);
		before = each;
	}
	fputs(before ? "]]" : "]", out);
}

/* Returns each node's number among those that a weight leads to, or -1. */
static int *print_nodes(FILE *out, const struct stacks *stacks)
{
	int *numbers = alloc_array(stacks->node_count, sizeof(*numbers)), count = 0;
	json_t *names = json_array(), *places = json_object();

	for_each_weight(each, &stacks->misses)
		numbers[each->key] = 1;
	for_each_weight(each, &stacks->cpu_time)
		numbers[each->key] = 1;
	for (size_t i = stacks->node_count; i--;)
		if (numbers[i] && stacks->nodes[i].parent >= 0)
			numbers[stacks->nodes[i].parent] = 1;
	fputs(",\"nodes\":[", out);
	for (size_t i = 0; i < stacks->node_count; i++) {
		const struct stack_node *node = &stacks->nodes[i];

		if (!numbers[i])
			continue;
		if (!json_object_get(places, node->name)) {
			json_object_set_new_nocheck(
				places, node->name,
				json_integer((json_int_t)json_array_size(names)));
			json_array_append_new(names, json_text_or_null(node->name));
		}
		fprintf(out, "%s%d,%d", count ? "," : "",
			node->parent < 0 ? -1 : numbers[node->parent],
			(int)json_integer_value(json_object_get(places, node->name)));
		numbers[i] = count++;
	}
	print_members(out, "],", json_pack("{so}", "names", names), "");
	json_decref(places);
	return numbers;
}

static void print_stacks(FILE *out, struct stacks *stacks, size_t max_weights)
{
	json_t *processes = json_array();
	int *numbers;

	for (size_t i = 0; i < stacks->process_count; i++) {
		const struct run_process *process = &stacks->processes[i];

		json_array_append_new(
			processes,
			json_pack("{si so so}", "pid", process->pid, "command",
				  json_text_or_null(process->name), "rank",
				  json_number_or_null(process->rank < 0 ? NAN : process->rank)));
	}
	print_members(out, "{",
		      json_pack("{sI so}", "run", (json_int_t)stacks->run, "processes", processes),
		      "");
	breakdown_thin(&stacks->misses, max_weights);
	breakdown_thin(&stacks->cpu_time, max_weights);
	numbers = print_nodes(out, stacks);
	print_weights(out, "misses", &stacks->misses, numbers);
	print_weights(out, "cpu_time", &stacks->cpu_time, numbers);
	print_members(out, ",",
		      json_pack("{sb}", "thinned",
				stacks->misses.is_thinned || stacks->cpu_time.is_thinned),
		      "}");
	free(numbers);
}

static void print_details(FILE *out, struct finding *finding, const struct recording *recording,
			  size_t max_weights)
{
	struct details *details = &finding->details;
	json_t *users = json_array(), *lines = json_array();
	int *numbers = alloc_array(details->user_count, sizeof(*numbers));

	breakdown_thin(&details->line_samples, max_weights);
	breakdown_thin(&details->part_samples, max_weights);
	breakdown_thin(&details->stalls, max_weights);
	for_each_weight(each, &details->line_samples)
		numbers[each->key] = 1;
	for (size_t i = 0; i < details->user_count; i++) {
		if (!numbers[i])
			continue;
		numbers[i] = (int)json_array_size(users);
		json_array_append_new(users, line_user_to_json(&details->users[i]));
	}
	for (int i = 0; i < details->line_count; i++)
		json_array_append_new(lines, blamed_line_to_json(&details->lines[i]));
	print_members(
		out, "{",
		json_pack("{so so so so si so}", "users", users, "lines", lines, "source",
			  source_to_json(finding, recording), "part_bytes",
			  json_number_or_null(details->part_bytes), "part_count",
			  details->part_count, "data",
			  json_text_or_null(finding->leader ? name_of_data(&finding->leader->data) :
							      NULL)),
		"");
	print_weights(out, "line_samples", &details->line_samples, numbers);
	print_weights(out, "part_samples", &details->part_samples, NULL);
	print_weights(out, "stalls", &details->stalls, NULL);
	print_members(out, ",",
		      json_pack("{sb}", "thinned",
				details->line_samples.is_thinned ||
					details->part_samples.is_thinned ||
					details->stalls.is_thinned),
		      "}");
	free(numbers);
}

static void print_profile(FILE *out, struct analysis *analysis, size_t max_weights)
{
	struct ranked_finding *ranked = rank_findings(analysis->groups, analysis->count);

	fputs("{\"series\":[", out);
	for (int i = 0; i < analysis->count; i++) {
		fputs(i ? "," : "", out);
		print_stacks(out, &analysis->groups[i].means.stacks, max_weights);
	}
	fputs("],\"findings\":[", out);
	for (size_t i = 0; ranked[i].finding; i++) {
		fputs(i ? "," : "", out);
		print_details(out, (struct finding *)ranked[i].finding, &analysis->recording,
			      max_weights / 8);
	}
	fputs("]}\n", out);
	free(ranked);
}

char *format_profile(struct analysis *analysis)
{
	for (size_t max_weights = MAX_PAGE_WEIGHTS; max_weights >= MIN_PAGE_WEIGHTS;
	     max_weights /= 2) {
		char *text = NULL;
		size_t size;
		FILE *out = check_allocation(open_memstream(&text, &size));

		print_profile(out, analysis, max_weights);
		if (check_allocation(fclose(out) ? NULL : text) && size <= MAX_PROFILE_BYTES)
			return text;
		free(text);
	}
	return xstrdup("{\"series\":[],\"findings\":[]}\n");
}
