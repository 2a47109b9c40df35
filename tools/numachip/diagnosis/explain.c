// SPDX-License-Identifier: GPL-2.0
#include "output/format.h"
#include "explain.h"
#include "thresholds.h"

struct chip_words {
	/* To be freed. */
	char *text;
	/* The ending of a verb that has these chips as its subject. */
	const char *s, *es;
};

static struct chip_words name_chips(const bool *is_chosen, int count)
{
	struct number_list list = { 0 };

	for (int chip = 0; chip < count; chip++)
		if (is_chosen[chip])
			number_list_add(&list, chip);
	return (struct chip_words){ list.count ? format_chip_list(&list) : xstrdup("other chips"),
				    list.count == 1 ? "s" : "", list.count == 1 ? "es" : "" };
}

static struct short_text bandwidth(const struct fault *fault)
{
	return format_bytes(fault->misses * LINE_BYTES / fault->seconds);
}

static char *describe_fetching(const struct fault *fault, const struct chip_words *chips)
{
	struct chip_words homes = name_chips(fault->is_home, fault->chip_count);
	char *text = xasprintf("%s fetch%s %s/s from %s", chips->text, chips->es,
			       bandwidth(fault).text, homes.text);

	free(homes.text);
	return text;
}

static char *explain_placement(struct fault *fault, const struct run *run,
			       const struct evidence *evidence, const struct chip_words *chips)
{
	struct chip_words homes = name_chips(fault->is_home, fault->chip_count);
	const char *advice =
		"Initialise the data in the threads that use it, or try: numactl --interleave=all";

	if (!run->subject.command) {
		fault->inferred = xstrdup(
			"that data lies away from its users, as few of the fetched lines are lost again");
	} else if (evidence->pages_at_homes < threshold(MIN_REMOTE_BYTES)) {
		fault->evidence = xasprintf(
			"%.0f%% of the program's time there is in the kernel; %s of its own pages is on %s",
			100 * evidence->kernel_share, format_bytes(evidence->pages_at_homes).text,
			homes.text);
		advice =
			"The data may be the page cache's: read a file on the server that wrote or first read it.";
	} else {
		fault->evidence = xasprintf(
			"%.0f%% of the program's %s is on %s; %.0f%% of its CPU time is on %s",
			100 * evidence->pages_at_homes / evidence->pages,
			format_bytes(evidence->pages).text, homes.text, 100 * evidence->cpu_share,
			chips->text);
		if (evidence->mismatch < threshold(MIN_MISMATCH))
			advice =
				"Have each thread use the pages that it initialised, or copy read-only data to each server.";
	}
	fault->advice = xstrdup(advice);
	free(homes.text);
	return describe_fetching(fault, chips);
}

static char *describe_losing(const struct fault *fault, const struct evidence *evidence,
			     const struct chip_words *chips)
{
	return xasprintf("%s lose%s %s lines a second to other servers", chips->text, chips->s,
			 format_count(evidence->lost_lines / fault->seconds).text);
}

static char *explain_sharing(struct fault *fault, const struct run *run,
			     const struct evidence *evidence, const struct chip_words *chips)
{
	if (run->has_traffic[MISSES])
		fault->evidence = xasprintf(
			"%s lines were lost to a write or a read elsewhere, and fetched again",
			format_count(evidence->lost_lines).text);
	if (!run->subject.command)
		fault->inferred = xstrdup("that several servers keep using the same lines");
	fault->advice = xstrdup(
		"The counters cannot tell false sharing from a hot lock or atomic. Give each thread's data"
		" a 64-byte line of its own, or work in private and merge less often.");
	return describe_losing(fault, evidence, chips);
}

static char *explain_capacity(struct fault *fault, const struct run *run,
			      const struct evidence *evidence, const struct chip_words *chips)
{
	fault->evidence = xasprintf(
		"%s was evicted from the remote cache, %.1f times the %s that there was to fetch",
		format_bytes(evidence->evicted_bytes).text,
		evidence->evicted_bytes / evidence->remote_bytes,
		format_bytes(evidence->remote_bytes).text);
	fault->advice =
		xstrdup("The remote cache is too small for this. Finish with one block of the"
			" data before the next, or keep less of it on other servers.");
	return xasprintf("%s fetch%s the same lines again, at %s/s", chips->text, chips->es,
			 bandwidth(fault).text);
}

static char *explain_migration(struct fault *fault, const struct run *run,
			       const struct evidence *evidence, const struct chip_words *chips)
{
	fault->evidence =
		xasprintf("%.0f thread%s changed chips at least %.0f times", evidence->migrants,
			  evidence->migrants == 1 ? "" : "s", evidence->hops);
	fault->advice = xstrdup(
		"Pin each thread to one server: OMP_PROC_BIND=true, taskset or numactl --cpunodebind");
	return xasprintf("threads hop between %s, and fetch %s/s after them", chips->text,
			 bandwidth(fault).text);
}

static char *explain_neighbour(struct fault *fault, const struct run *run,
			       const struct evidence *evidence, const struct chip_words *chips)
{
	double share = evidence->foretold / fault->misses;

	fault->evidence = xasprintf(
		"%.0f%% of it was there before the program started; %.0f%% came where the program was"
		" absent, or had nothing to fetch or share",
		100 * share, 100 * (1 - share));
	fault->inferred = xstrdup("that the traffic is another program's, or the kernel's");
	fault->advice =
		xstrdup("It may or may not slow this program: numachip contention measures that.");
	return xasprintf("other programs fetch %s/s on %s", bandwidth(fault).text, chips->text);
}

static char *explain_remote(struct fault *fault, const struct run *run,
			    const struct evidence *evidence, const struct chip_words *chips)
{
	char *traffic = run->has_traffic[MISSES] ? describe_fetching(fault, chips) :
						   describe_losing(fault, evidence, chips);
	char *what = xasprintf("traffic of an unknown kind; %s", traffic);

	fault->inferred = xstrdup("nothing, as these counts do not show whether lines are shared");
	fault->advice = xstrdup(
		"To find out, run: numachip analyze -p PID, or numachip analyze -- COMMAND");
	free(traffic);
	return what;
}

void explain(struct fault *fault, const struct run *run, const struct evidence *evidence)
{
	static char *(*const explainers[KINDS])(struct fault *, const struct run *,
						const struct evidence *,
						const struct chip_words *) = {
		explain_placement, explain_sharing,   explain_capacity,
		explain_migration, explain_neighbour, explain_remote,
	};
	struct chip_words chips = name_chips(fault->is_affected, fault->chip_count);

	fault->what = explainers[fault->kind](fault, run, evidence, &chips);
	free(chips.text);
	fault->headline =
		xasprintf("%s, from %.1f s to %.1f s", fault->what, fault->start, fault->end);

	if (!run->has_traffic[MISSES])
		fault->measured =
			xasprintf("%s lost lines", format_count(evidence->lost_lines).text);
	else
		fault->measured = xasprintf(
			"%s misses%s", format_count(fault->misses).text,
			run->subject.command ? ", and where the threads and pages were" : "");
	if (!fault->inferred)
		fault->inferred = xasprintf(
			"that this code caused them; at %g us each, they are %.0f%% of the program's CPU time",
			1e6 * threshold(MISS_SECONDS), 100 * fault->cost);
}
