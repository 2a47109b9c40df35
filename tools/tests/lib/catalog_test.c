// SPDX-License-Identifier: GPL-2.0
/* Events, expressions, metric files and the packing of groups. No chip is needed. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../lib/catalog.h"
#include "../../lib/plan.h"

#undef fail
#include <cmocka.h>

static struct numachip_catalog *catalog;

static int setup(void **state)
{
	return numachip_catalog_new(&catalog);
}

static int teardown(void **state)
{
	numachip_catalog_free(catalog);
	return 0;
}

static void assert_error_has(const char *text)
{
	if (!strstr(numachip_error(), text))
		fail_msg("'%s' is not in '%s'", text, numachip_error());
}

static int load(const char *text)
{
	return catalog_add_text(catalog, "my.json", text, strlen(text));
}

static void events_parse(void **state)
{
	static const struct {
		const char *text, *name;
		uint64_t config;
	} cases[] = {
		{ "rem_hreq_ctag_miss", "rem_hreq_ctag_miss", 0x404001 },
		{ " NumaChip/CAVE_OUT_PROBE/ ", "cave_out_probe", 0x808007 },
		{ "numachip/chip_cycles,inv/", "chip_cycles,inv", 0x1000205 },
		{ "select=1, mask=64,compare=0x40", "rem_hreq_ctag_miss", 0x404001 },
		{ "mask=010,select=2", "select=0x2,mask=0x0a,compare=0x00", 0x000a02 },
	};
	struct event event;

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		assert_int_equal(event_parse(models, cases[i].text, &event), 0);
		assert_string_equal(event.name, cases[i].name);
		assert_int_equal(event.config, cases[i].config);
	}
}

static void bad_events_say_why(void **state)
{
	static const char *const cases[][2] = {
		{ "rem_hreq_ctag_mis", "nearest is 'rem_hreq_ctag_miss'" },
		{ "lock_pending", "nearest is 'loc_hprb_lock_pending'" },
		{ "maks=1", "nearest is 'mask'" },
		{ "select=8,mask=1", "from 0 to 7" },
		{ "mask=-1", "from 0 to 255" },
		{ "select=1", "mask of 0" },
		{ "cave_in_probe,compare=0", "add inv" },
		{ "numachip/cave_in_probe", "must end with '/'" },
		{ "", "missing" },
	};
	uint64_t config;

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		assert_true(numachip_event_parse(cases[i][0], &config) < 0);
		assert_error_has(cases[i][1]);
	}
}

static struct numachip_metric *new_metric(const char *expression)
{
	struct numachip_metric *metric = calloc(1, sizeof(*metric));

	metric->expression = strdup(expression);
	return metric;
}

static int compile(const char *text)
{
	struct numachip_metric *metric = new_metric(text);
	int result = metric_compile(metric, catalog);

	numachip_metric_free(metric);
	return result;
}

/* The first event in @text counts 6, the second 2 and the third 0, on 3 of 4 chips in 0.5 s. */
static double evaluate(const char *text)
{
	const struct formula_inputs inputs = { { 6, 2, 0 }, 0.5, 3, 4 };
	struct numachip_metric *metric = new_metric(text);
	double value;

	if (metric_compile(metric, catalog))
		fail_msg("%s", numachip_error());
	value = formula_evaluate(&metric->formula, &inputs);
	numachip_metric_free(metric);
	return value;
}

#define A "cave_in_probe"
#define B "cave_out_probe"
#define ZERO "cave_in_posted"

static void expressions_follow_arithmetic(void **state)
{
	assert_true(evaluate(A " - " B " * 2 - 1") == 1);
	assert_true(evaluate("(" A " + " B ") / 4 / 2") == 1);
	assert_true(evaluate("-" A " - -1.5e1") == 9);
	assert_true(evaluate(A " / duration_time") == 12);
	assert_true(evaluate("min(" A ", " B ") + MAX(" A ", 10)") == 12);
	assert_true(evaluate("d_ratio(numachip@" A "@, numachip@" A "\\,inv@)") == 3);
	assert_true(evaluate("1 + (" A " if " A " > " B " else 100)") == 7);
	assert_true(evaluate(A " if " A " < " B " else 100") == 100);
	assert_true(evaluate("100 * remote_cache_hit_ratio") == 75);
	assert_true(evaluate("rem_hreq_ctag_miss * 0 + 100 * remote_cache_hit_ratio") == 25);
	assert_true(evaluate(A " / source_count(" A ") + #num_chips") == 6);
	assert_true(evaluate("source_count( numachip@" A "@ )") == 3);
}

static void dividing_by_nothing_is_not_a_number(void **state)
{
	assert_true(isnan(evaluate(A " + " B " / " ZERO)));
	assert_true(isnan(evaluate("max(0, " A " * " B " / " ZERO ")")));
	assert_true(isnan(evaluate("d_ratio(" A " * " B ", " ZERO ")")));
	assert_true(evaluate(A " * " B " / " ZERO " if " ZERO " > 0 else 5") == 5);
}

static struct plan *new_plan(void)
{
	struct plan *plan = calloc(1, sizeof(*plan));

	plan->counters = 8;
	return plan;
}

static void each_group_fits_eight_counters(void **state)
{
	static const char *const groups[] = { "cache", "traffic", "coherence", "contention",
					      "overview" };

	for (size_t i = 0; i < sizeof(groups) / sizeof(*groups); i++) {
		struct plan *plan = new_plan();

		for (int j = 0; j < catalog->count; j++)
			if (numachip_metric_in_group(catalog->metrics[j], groups[i]))
				assert_int_equal(plan_add_metric(plan, catalog->metrics[j]), 0);
		assert_true(plan->metric_count >= 4);
		assert_int_equal(plan->group_count, 1);
		free(plan);
	}
}

static void a_metric_is_never_split(void **state)
{
	struct plan *plan = new_plan();

	for (int i = 0; i < catalog->count; i++)
		assert_int_equal(plan_add_metric(plan, catalog->metrics[i]), 0);
	assert_true(plan->group_count > 1);

	for (int i = 0; i < catalog->count; i++) {
		const struct event_group *inputs = &catalog->metrics[i]->formula.events;
		const struct event_group *group = &plan->groups[plan->metrics[i].groups[0]];

		assert_non_null(strstr(catalog->metrics[i]->description, "Assumes"));
		for (int j = 0; j < inputs->size; j++)
			assert_int_equal(group->events[plan->metrics[i].members[j]].config,
					 inputs->events[j].config);
	}
	free(plan);
}

static void files_work_as_people_save_them(void **state)
{
	static const char ascii[] = "[{\"MetricName\":\"wide\",\"MetricExpr\":\"" A "\"}]";
	char wide[2 * sizeof(ascii)] = "\xff\xfe";
	const struct numachip_metric *metric;

	assert_int_equal(load("\xef\xbb\xbf[\r\n{\"METRICNAME\": \" Mine \",\r\n"
			      "\"metricexpr\": \"Later * 2\", \"MetricGroup\": \"Own; Cache\",\r\n"
			      "\"ScaleUnit\": \"1e-3 k\"},\r\n"
			      "{\"MetricName\": \"later\", \"MetricExpr\": \"CAVE_IN_PROBE\"},\r\n"
			      "{\"EventName\": \"described\"},]\r\n\x1a"),
			 0);
	metric = catalog_find(catalog, "mine");
	assert_string_equal(metric->unit, "k");
	assert_true(metric->scale == 0.001);
	assert_true(numachip_metric_in_group(metric, "cache"));
	assert_true(evaluate("mine") == 12);

	for (size_t i = 0; ascii[i]; i++)
		wide[2 + 2 * i] = ascii[i];
	assert_int_equal(catalog_add_text(catalog, "my.json", wide, sizeof(wide)), 0);
	assert_true(evaluate("wide") == 6);
}

#define GOOD "[{\"MetricName\": \"good\", \"MetricExpr\": \"" A "\", \"MetricGroup\": \"g\"},\n"
#define EXPR(text) GOOD "{\"MetricName\": \"m\",\r\n\"MetricExpr\": \"" text "\"}]"

static void errors_name_the_line_and_add_nothing(void **state)
{
	static const char *const cases[][2] = {
		{ "", "my.json:1: expected '['" },
		{ GOOD "{\"MetricName\": \"m\"\n\"x\": 1}]", "my.json:3: '}' expected" },
		{ GOOD "{\"MetricName\": \"m\"}]", "my.json:2: this entry has no MetricExpr" },
		{ GOOD "\r{\"MetricName\": 5}]", "my.json:3: MetricName must be one string" },
		{ GOOD "{\"MetricName\": \"GOOD\", \"MetricExpr\": \"1\"}]",
		  "2: the name 'GOOD' is" },
		{ GOOD "{\"MetricName\": \"a b\", \"MetricExpr\": \"1\"}]", "2: a name is" },
		{ GOOD "{\"MetricName\": \"caf\xe9\"}]", "save the file as UTF-8" },
		{ GOOD "]\n[]", "my.json:3: there is more" },
		{ GOOD, "my.json:2: expected '{'" },
		{ EXPR("cave_in_prob"), "my.json:3: m: no event or metric 'cave_in_prob'; the"
					" nearest is 'cave_in_probe'" },
		{ EXPR("(" A), "3: m: expected ')' at the end" },
		{ EXPR(A " * 0,5"), "expected an operator at ',5'" },
		{ GOOD "{\"MetricName\": \"a\", \"MetricExpr\": \"b\"},\n"
		       "{\"MetricName\": \"b\", \"MetricExpr\": \"typo\"}]",
		  "my.json:3: b: no event" },
		{ GOOD "{\"MetricName\": \"cache\", \"MetricExpr\": \"1\"}]", "is taken" },
		{ EXPR("m + 1"), "refers to itself" },
		{ EXPR(A " / #num_packages"), "perf's literal '#num_packages' is not supported" },
		{ EXPR("has_event(" A ")"), "perf's function 'has_event' is not supported" },
		{ EXPR(A " % 2"), "perf's operator '%' is not supported" },
		{ EXPR(A ":u"), "perf's event modifier ':u' is not supported" },
		{ EXPR(A " / user_time"), "perf's event 'user_time' is not supported" },
		{ EXPR("cpu@cycles@"), "events of the PMU 'cpu' are not supported" },
		{ EXPR("1 + 2"), "counts no event" },
		{ EXPR("retry_ratio + lock_pending_ratio + tag_cache_hit_ratio + shared_probe_ratio"
		       " + writeback_rate + probes_out_rate"),
		  "more than eight events" },
	};
	int count = catalog->count, groups = catalog->group_count;

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		assert_true(load(cases[i][0]) < 0);
		assert_error_has(cases[i][1]);
		assert_int_equal(catalog->count, count);
		assert_int_equal(catalog->group_count, groups);
	}
}

static void a_file_may_use_a_name_that_was_once_free(void **state)
{
	const char *text =
		"[{\"MetricName\": \"downgrade_rate\", \"MetricExpr\": \"chip_cycles\"}]";

	assert_int_equal(load(text), 0);
	assert_string_equal(catalog_find(catalog, "downgrade_rate")->expression, "chip_cycles");
	assert_true(load(text) < 0);
	assert_error_has("is taken");
	assert_int_equal(
		load("[{\"MetricName\": \"eviction_rate\", \"MetricExpr\": \"chip_cycles\"}]"), 0);
}

static void a_unit_may_be_a_phrase(void **state)
{
	assert_int_equal(load("[{\"MetricName\": \"m\", \"MetricExpr\": \"" A "\","
			      " \"ScaleUnit\": \"100percent of cycles\"}]"),
			 0);
	assert_string_equal(catalog_find(catalog, "m")->unit, "percent of cycles");
	assert_true(catalog_find(catalog, "m")->scale == 100);
}

#define EVENT(name, text) \
	"{\"EventName\": \"e\", \"MetricName\": \"" name "\", \"MetricExpr\": \"" text "\"},\n"

static void an_events_metric_is_kept_and_cannot_spoil_its_file(void **state)
{
	assert_int_equal(
		load("[" EVENT("kept", "2 * " A) EVENT("foreign", "cycles") EVENT(
			"plain", B) "{\"MetricName\": \"plain\", \"MetricExpr\": \"kept\"}]"),
		0);
	assert_true(evaluate("plain") == 12);
	assert_int_equal(numachip_catalog_find_metric(catalog, "foreign"), -EINVAL);
	assert_error_has("my.json:2: foreign: no event or metric 'cycles'");

	assert_int_equal(load("[{\"MetricName\": \"kept\", \"MetricExpr\": \"5 * " A "\"},"
			      " {\"EventName\": \"nameless\", \"MetricExpr\": \"kept\"}]"),
			 0);
	assert_true(evaluate("nameless") == 30);
}

/* What a metric's user gets cannot depend on its text, unless that is parsed again. */
static void an_expression_is_parsed_once(void **state)
{
	assert_int_equal(load("[{\"MetricName\": \"m\", \"MetricExpr\": \"" A " * 3\"}]"), 0);
	catalog_find(catalog, "m")->expression[0] = '!';
	assert_true(evaluate("m + m") == 36);
}

/* Each metric is the one before it, or the one after. */
static int load_aliases(char prefix, int count, bool forward)
{
	char text[4096] = "[";

	for (int i = 0; i < count; i++) {
		int own = forward ? count - 1 - i : i;
		char used[32] = A;

		if (own)
			sprintf(used, "%c%d", prefix, own - 1);
		sprintf(text + strlen(text), "{\"MetricName\": \"%c%d\", \"MetricExpr\": \"%s\"}%s",
			prefix, own, used, i < count - 1 ? "," : "]");
	}
	return load(text);
}

static void aliases_nest_32_deep_in_either_order(void **state)
{
	assert_int_equal(load_aliases('a', 32, false), 0);
	assert_int_equal(load_aliases('b', 32, true), 0);
	assert_int_equal(load_aliases('c', 33, false), -E2BIG);
	assert_error_has("c32: it nests");
	assert_int_equal(load_aliases('c', 33, true), -E2BIG);
	assert_error_has("c32: it nests");
}

static void size_and_nesting_are_limited(void **state)
{
	char *text = calloc(1, MAX_FILE_SIZE + 2);

	memset(text, '(', 2000);
	assert_int_equal(compile(text), -E2BIG);
	assert_error_has("nests more than 32");

	for (int i = 0; i < 2000; i++)
		text[i] = i % 2 ? '+' : '1';
	assert_int_equal(compile(text), -E2BIG);
	assert_error_has("more than 256 parts");

	memset(text, '[', MAX_FILE_SIZE);
	memcpy(text, "[{\"x\":", sizeof("[{\"x\":") - 1);
	assert_true(load(text) < 0);
	assert_error_has("maximum parsing depth");

	text[MAX_FILE_SIZE] = ' ';
	assert_int_equal(load(text), -EFBIG);
	free(text);
}

static void a_formula_can_be_stored_and_needs_no_catalog_then(void **state)
{
	static const char *const damaged[] = { "", "1 +", "1 2", "1  2 +", "banana", "1 2 if" };
	struct numachip_metric *metric;
	char *text;

	assert_int_equal(
		numachip_catalog_compile(
			catalog,
			"-remote_bandwidth / #num_chips if 0.5 < numachip@mask\\=3@ else 7", 4,
			&text),
		0);
	assert_string_equal(text, "64.0 rem_hreq_ctag_miss * duration_time / neg 4.0 /"
				  " 0.5 select=0x0,mask=0x03,compare=0x00 < 7.0 if");
	assert_int_equal(numachip_metric_import(text, &metric), 0);
	assert_true(numachip_metric_evaluate(metric, (double[]){ 10, 1 }, 2, 1, 1) == -80);
	assert_true(numachip_metric_evaluate(metric, (double[]){ 10, 0 }, 2, 1, 1) == 7);
	numachip_metric_free(metric);
	free(text);

	for (size_t i = 0; i < sizeof(damaged) / sizeof(*damaged); i++)
		assert_int_equal(numachip_metric_import(damaged[i], &metric), -EINVAL);
	assert_int_equal(numachip_catalog_compile(catalog, "1 +", 1, &text), -EINVAL);
}

#define CATALOG_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CATALOG_TEST(events_parse),
		CATALOG_TEST(bad_events_say_why),
		CATALOG_TEST(expressions_follow_arithmetic),
		CATALOG_TEST(dividing_by_nothing_is_not_a_number),
		CATALOG_TEST(each_group_fits_eight_counters),
		CATALOG_TEST(a_metric_is_never_split),
		CATALOG_TEST(files_work_as_people_save_them),
		CATALOG_TEST(errors_name_the_line_and_add_nothing),
		CATALOG_TEST(a_file_may_use_a_name_that_was_once_free),
		CATALOG_TEST(a_unit_may_be_a_phrase),
		CATALOG_TEST(an_events_metric_is_kept_and_cannot_spoil_its_file),
		CATALOG_TEST(an_expression_is_parsed_once),
		CATALOG_TEST(aliases_nest_32_deep_in_either_order),
		CATALOG_TEST(size_and_nesting_are_limited),
		CATALOG_TEST(a_formula_can_be_stored_and_needs_no_catalog_then),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
