// SPDX-License-Identifier: GPL-2.0
/* The profile's part of an interval's line. */
#include <inttypes.h>

#include "common/clock.h"
#include "profile.h"

#define FORGET_THREADS_NS (10 * SECOND)

static int by_thread_and_time(const void *first, const void *second)
{
	const struct profile_count *a = first, *b = second;

	return COMPARE(a->tid, b->tid) ?: COMPARE(a->first_time, b->first_time);
}

struct survivors {
	struct map threads;
	int64_t since;
};

static void keep_if_recent(void *data, void *object)
{
	const struct thread *thread = object;
	struct survivors *survivors = data;

	if (thread->time >= survivors->since)
		*(struct thread *)map_get(&survivors->threads, thread->tid, sizeof(*thread)) =
			*thread;
}

static void forget_old_threads(struct profile *profile)
{
	struct survivors survivors = { .since = profile->forgot_threads_ns };

	if (now_ns() < profile->forgot_threads_ns + FORGET_THREADS_NS)
		return;
	map_each(&profile->threads, keep_if_recent, &survivors);
	map_clear(&profile->threads, free);
	profile->threads = survivors.threads;
	profile->forgot_threads_ns = now_ns();
}

static void find_migrations(struct profile *profile)
{
	qsort(profile->counts, profile->count, sizeof(*profile->counts), by_thread_and_time);
	for (struct profile_count *count = profile->counts;
	     count < profile->counts + profile->count; count++) {
		struct thread *thread =
			count->tid ? map_get(&profile->threads, count->tid, sizeof(*thread)) : NULL;

		if (!thread)
			continue;
		count->migrations = thread->time && thread->chip != count->chip;
		if (count->last_time > thread->time) {
			thread->chip = count->chip;
			thread->time = count->last_time;
		}
	}
	forget_old_threads(profile);
}

static int compare_counts(const void *first, const void *second)
{
	const struct profile_count *a = first, *b = second;

	return COMPARE(a->site < 0, b->site < 0)       ?:
		       COMPARE(a->chip, b->chip)       ?:
		       COMPARE(a->process, b->process) ?:
		       COMPARE(a->tid, b->tid)	       ?:
		       COMPARE(a->site, b->site)       ?:
							 COMPARE(a->frame, b->frame);
}

static void print_counts(struct profile *profile, FILE *out)
{
	struct profile_count *counts = profile->counts;

	find_migrations(profile);
	qsort(counts, profile->count, sizeof(*counts), compare_counts);
	for (size_t i = 0, end; i < profile->count; i = end) {
		struct profile_count sum = counts[i];

		for (end = i + 1; end < profile->count && !compare_counts(&sum, &counts[end]);
		     end++) {
			sum.samples += counts[end].samples;
			sum.migrations += counts[end].migrations;
		}
		if (!i || (sum.site < 0) != (counts[i - 1].site < 0))
			fprintf(out, "%s,\"%s\":[", i ? "]" : "",
				sum.site < 0 ? "others" : "samples");
		else
			fputc(',', out);
		if (sum.site < 0)
			fprintf(out, "[%d,%d,%u]", sum.chip, sum.process, sum.samples);
		else
			fprintf(out, "[%d,%d,%u,%d,%u,%d,%d]", sum.chip, sum.site, sum.samples,
				sum.tid, sum.migrations, sum.process, sum.frame);
	}
	fputc(']', out);
}

static void print_ops(struct profile *profile, FILE *out)
{
	struct collectors *all = &profile->collectors;
	bool is_first = true;

	for_each_collector(each, all) {
		struct op_totals *now = &each->ops, *before = &profile->printed_ops[each->chip];

		if (now->samples != before->samples || now->unsampled != before->unsampled) {
			fprintf(out, "%s[%d,%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]",
				is_first ? ",\"ops\":[" : ",", each->chip,
				now->samples - before->samples, now->ops - before->ops,
				now->unsampled - before->unsampled);
			is_first = false;
		}

		profile->is_ibs_held |= now->is_held;
		*before = *now;
	}
	fputs(is_first ? "" : "]", out);
	accesses_print(&profile->accesses, out);
}

void profile_print(struct profile *profile, FILE *out)
{
	int chips = numachip_machine_chips(profile->page_sample.machine);

	if (profile->count)
		print_counts(profile, out);
	if (profile->collectors.plan.op_cpus)
		print_ops(profile, out);
	for_each_count(count, &profile->growth)
		fprintf(out, "%s[%u,%u,%" PRIu64 ",%u]",
			count == profile->growth.items ? ",\"touches\":[" : ",", count->chip,
			count->site, count->amount, count->process);
	fputs(profile->growth.count ? "]" : "", out);
	for (int chip = 0; profile->has_pages && chip < chips; chip++)
		fprintf(out, "%s%" PRIu64, chip ? "," : ",\"pages\":[", profile->pages[chip]);
	fputs(profile->has_pages ? "]" : "", out);
	if (profile->faulted_bytes)
		fprintf(out, ",\"faulted\":%" PRIu64, profile->faulted_bytes);
	if (profile->dropped_samples)
		fprintf(out, ",\"lost\":%" PRIu64, profile->dropped_samples);

	profile->all_dropped_samples += profile->dropped_samples;
	profile->count = profile->growth.count = 0;
	profile->faulted_bytes = profile->dropped_samples = 0;
	profile->has_pages = false;
}
