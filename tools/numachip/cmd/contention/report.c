// SPDX-License-Identifier: GPL-2.0
/* The output of "numachip contention". */
#include <math.h>
#include <stdlib.h>

#include "common/text.h"
#include "output/json_value.h"
#include "contention.h"

/* An effect below this share of the run could be the method's own error. */
#define FLOOR 0.02
#define BAR_WIDTH 24

static const char *const names[QUANTITIES] = { "slowdown", "misses", "conflicts", "retries",
					       "probes" };
static const char caveat[] =
	"These counters see chips, not tasks. An extra is what a run together counted beyond\n"
	"the same programs run alone. It may fall on the program or on the co-runner.";

static double mean(const struct statistic *statistic)
{
	return (double)statistic_mean(statistic);
}

static bool is_clear(const struct effect *effect, enum quantity q)
{
	double size = fabs(mean(&effect->extra[q]));

	return size > statistic_margin(&effect->extra[q]) && size > FLOOR * mean(&effect->gross[q]);
}

static void print_layer(FILE *out, const struct effect *effect, enum quantity q, const char *label,
			double longest)
{
	double extra = mean(&effect->extra[q]), margin = statistic_margin(&effect->extra[q]);
	char text[1024];
	int bar = extra > 0 ? (int)ceil(BAR_WIDTH * extra / longest) : 0;

	if (q == TIME)
		fprintf(out, "  %+13.1f%% +- %-10.1f", 100 * extra, 100 * margin);
	else
		fprintf(out, "  %+14.0f +- %-10.0f", extra, margin);

	if (is_clear(effect, q))
		fprintf(out, "  %-*.*s", BAR_WIDTH, bar, "########################");
	else
		fprintf(out, "  %-*s", BAR_WIDTH,
			fabs(extra) > margin ? "no clear effect (<2%)" : "no clear effect");
	snprintf(text, sizeof(text), "%s", label);
	fprintf(out, "  %s\n", replace_controls(text, '?'));
}

static void print_stack(FILE *out, const struct results *results, enum quantity q)
{
	double longest = fmax(mean(&results->all.extra[q]), mean(&results->combined.extra[q]));

	for (int i = 0; i < results->count; i++)
		longest = fmax(longest, mean(&results->each[i].extra[q]));

	if (q == TIME)
		fprintf(out, "Slowdown, from %.3f s +- %.3f alone:\n", mean(&results->alone[q]),
			statistic_margin(&results->alone[q]));
	else
		fprintf(out, "\nExtra %s, on top of %.0f +- %.0f alone:\n", names[q],
			mean(&results->alone[q]), statistic_margin(&results->alone[q]));

	for (int i = 0; i < results->count; i++)
		print_layer(out, &results->each[i], q, results->co_runners[i], longest);
	if (results->count > 1) {
		print_layer(out, &results->combined, q, "(only in combination)", longest);
		print_layer(out, &results->all, q, "= all together", longest);
	}
}

void print_results(FILE *out, const struct results *results)
{
	for (enum quantity q = TIME; q < QUANTITIES; q++)
		if (!results->is_absent[q])
			print_stack(out, results, q);

	fprintf(out, "\nMeans of %d rounds, +- their 95%% confidence interval.\n%s\n",
		results->rounds, caveat);
	fputs("(<2%) marks what is under 2% of all that was counted; -c with the program's chips sees more.\n",
	      out);
	if (results->least_coverage < 1)
		fprintf(out,
			"Events were multiplexed, so counts are estimates: one run was counted for"
			" only %.0f%% of its time.\n%s\n",
			floor(100 * results->least_coverage), results->why_multiplexed);
}

static json_t *statistic_to_json(const struct statistic *statistic)
{
	return json_pack("{sfsf}", "mean", mean(statistic), "margin", statistic_margin(statistic));
}

static json_t *effect_to_json(const struct results *results, const struct effect *effect)
{
	json_t *object = json_object();

	for (enum quantity q = TIME; q < QUANTITIES; q++) {
		json_t *entry;

		if (results->is_absent[q])
			continue;
		entry = statistic_to_json(&effect->extra[q]);

		json_object_set_new(entry, "clear", json_boolean(is_clear(effect, q)));
		json_object_set_new(object, names[q], entry);
	}
	return object;
}

void print_results_json(FILE *out, const struct results *results)
{
	json_t *alone = json_object(), *each = json_array();
	json_t *root = json_pack("{sisisfsososs}", "version", 1, "rounds", results->rounds,
				 "least_coverage", results->least_coverage, "alone", alone,
				 "co_runners", each, "note", caveat);

	for (enum quantity q = TIME; q < QUANTITIES; q++)
		if (!results->is_absent[q])
			json_object_set_new(alone, q == TIME ? "seconds" : names[q],
					    statistic_to_json(&results->alone[q]));
	for (int i = 0; i < results->count; i++) {
		json_t *effect = effect_to_json(results, &results->each[i]);

		json_object_set_new(effect, "command", json_text_or_null(results->co_runners[i]));
		json_array_append_new(each, effect);
	}
	if (results->count > 1) {
		json_object_set_new(root, "combined", effect_to_json(results, &results->combined));
		json_object_set_new(root, "all", effect_to_json(results, &results->all));
	}

	print_json(out, root);
}
