// SPDX-License-Identifier: GPL-2.0
#include "common/format.h"
#include "finding.h"
#include "thresholds.h"

static struct short_text bandwidth(const struct finding *finding)
{
	return format_bytes(finding->misses * LINE_BYTES / finding->seconds);
}

static char *describe_fetching(const struct finding *finding, const struct traffic *traffic,
			       const struct chip_names *chips)
{
	struct chip_names homes = name_chips(finding, finding->is_home);
	char *text =
		xasprintf("%s fetch%s %s/s from %s", chips->text,
			  traffic->is_past ? "ed" : chips->es, bandwidth(finding).text, homes.text);

	free(homes.text);
	return text;
}

static char *explain_placement(struct finding *finding, const struct traffic *traffic,
			       const struct evidence *evidence, const struct chip_names *chips)
{
	struct chip_names homes = name_chips(finding, finding->is_home);
	const char *advice =
		"If each thread has a part of the data to itself, initialise that part in that thread.";

	if (!traffic->has_profile) {
		finding->inferred = xstrdup(
			"that data lies away from its users, as few of the fetched lines are then invalidated");
	} else if (evidence->pages_at_homes < threshold(MIN_REMOTE_BYTES)) {
		finding->evidence = xasprintf(
			"%.0f%% of the program's time there is in the kernel; %s of its own pages is on %s",
			100 * evidence->kernel_share, format_bytes(evidence->pages_at_homes).text,
			homes.text);
		advice =
			"The data may be the page cache's: read a file on the server that wrote or first read it.";
	} else {
		finding->evidence = xasprintf(
			"%.0f%% of the program's %s is on %s; %.0f%% of its CPU time is on %s",
			100 * evidence->pages_at_homes / evidence->pages,
			format_bytes(evidence->pages).text, homes.text, 100 * evidence->cpu_share,
			chips->text);
		if (evidence->mismatch < threshold(MIN_MISMATCH))
			advice =
				"Have each thread use the pages that it initialised, or copy read-only data to each server.";
	}
	finding->advice = xstrdup(advice);
	free(homes.text);
	return describe_fetching(finding, traffic, chips);
}

static char *describe_invalidations(const struct finding *finding, const struct traffic *traffic,
				    const struct evidence *evidence, const struct chip_names *chips)
{
	return xasprintf(
		"other servers invalidate%s %s lines a second on %s", traffic->is_past ? "d" : "",
		format_count(evidence->invalidations / finding->seconds).text, chips->text);
}

static char *explain_sharing(struct finding *finding, const struct traffic *traffic,
			     const struct evidence *evidence, const struct chip_names *chips)
{
	if (traffic->has[ROLE_MISSES])
		finding->evidence = xasprintf(
			"%s lines were invalidated by a write or downgraded by a read elsewhere, and fetched again",
			format_count(evidence->invalidations).text);
	if (!traffic->has_profile)
		finding->inferred = xstrdup("that several servers keep using the same lines");
	finding->advice = xstrdup(
		"The counters cannot tell false sharing from a hot lock or atomic. Working on private"
		" copies, and merging them less often, helps with each.");
	return describe_invalidations(finding, traffic, evidence, chips);
}

static void describe_capacity(struct finding *finding, const struct traffic *traffic,
			      const struct chip_names *chips)
{
	double evicted = 0, remote = 0;

	for (int chip = 0; chip < finding->chip_count; chip++) {
		evicted += finding->is_affected[chip] ? traffic->chip[chip].evicted_bytes : 0;
		remote += finding->is_affected[chip] ? traffic->chip[chip].remote_bytes : 0;
	}
	finding->evidence = xasprintf(
		"%s was evicted from the remote cache, %.1f times the %s that there was to fetch",
		format_bytes(evicted).text, evicted / remote, format_bytes(remote).text);
	finding->advice =
		xstrdup("The remote cache is too small for this. Finish with one block of the"
			" data before the next, or keep less of it on other servers.");
	finding->what = xasprintf("%s fetch%s the same lines again, at %s/s", chips->text,
				  chips->es, bandwidth(finding).text);
}

static void describe_migration(struct finding *finding, const struct traffic *traffic)
{
	struct map threads = { 0 };
	struct chip_names chips;
	double migrations = 0;

	for (const struct traffic_interval *each = traffic->intervals;
	     each < traffic->intervals + traffic->count; each++) {
		for_each_count(sample, &each->samples) {
			if (!sample->migrations || !is_selected(traffic, sample) ||
			    !is_migrating(traffic, sample->thread, each))
				continue;
			finding->is_affected[sample->chip] = true;
			migrations += sample->migrations;
			map_get(&threads, sample->thread, sizeof(uint64_t));
		}
	}
	chips = name_chips(finding, finding->is_affected);
	finding->evidence = xasprintf("%zu thread%s changed chips at least %.0f times",
				      threads.count, threads.count == 1 ? "" : "s", migrations);
	finding->advice = xstrdup(
		"Pin each thread to one server: OMP_PROC_BIND=true, taskset or numactl --cpunodebind");
	finding->what =
		xasprintf("threads migrate between %s, and fetch their data after them at %s/s",
			  chips.text, bandwidth(finding).text);
	map_clear(&threads, free);
	free(chips.text);
}

static void describe_neighbour(struct finding *finding, const struct chip_names *chips)
{
	const struct blamed_process *first = finding->processes;

	finding->advice =
		xstrdup("It may or may not slow this program: numachip contention measures that.");
	if (finding->process_count && !finding->are_candidates &&
	    first->share > 1 - threshold(MIN_PRESENCE))
		finding->what = xasprintf("%s (pid %d) fetches %s/s on %s", first->process.name,
					  first->process.pid, bandwidth(finding).text, chips->text);
	else
		finding->what = xasprintf("other programs fetch %s/s on %s",
					  bandwidth(finding).text, chips->text);
}

void describe_plainly(struct finding *finding, const struct traffic *traffic,
		      const struct chip_names *chips)
{
	if (finding->kind == CAPACITY)
		describe_capacity(finding, traffic, chips);
	else if (finding->kind == MIGRATION)
		describe_migration(finding, traffic);
	else
		describe_neighbour(finding, chips);
}

static char *explain_plainly(struct finding *finding, const struct traffic *traffic,
			     const struct evidence *evidence, const struct chip_names *chips)
{
	describe_plainly(finding, traffic, chips);
	return finding->what;
}

static char *explain_neighbour(struct finding *finding, const struct traffic *traffic,
			       const struct evidence *evidence, const struct chip_names *chips)
{
	double share = evidence->in_baseline / finding->misses;

	if (traffic->run->is_whole_machine) {
		finding->inferred =
			xstrdup("that the traffic is that of interrupts or of very short tasks");
		finding->advice = xstrdup(
			"See /proc/interrupts for the devices that those chips' CPUs serve.");
		return xasprintf("%s fetch%s %s/s while no process is seen there", chips->text,
				 chips->es, bandwidth(finding).text);
	}
	finding->evidence = xasprintf(
		"%.0f%% of it was there before the program started; %.0f%% came where the program was"
		" absent, or had nothing to fetch or share",
		100 * share, 100 * (1 - share));
	finding->inferred = xstrdup(
		finding->process_count ? "that the traffic belongs to the others that ran there" :
					 "that the traffic is another program's, or the kernel's");
	return explain_plainly(finding, traffic, evidence, chips);
}

static char *explain_remote(struct finding *finding, const struct traffic *traffic,
			    const struct evidence *evidence, const struct chip_names *chips)
{
	char *seen = traffic->has[ROLE_MISSES] ?
			     describe_fetching(finding, traffic, chips) :
			     describe_invalidations(finding, traffic, evidence, chips);
	char *what = xasprintf("traffic of an unknown %s; %s",
			       finding->are_candidates ? "owner" : "kind", seen);

	if (finding->are_candidates) {
		finding->inferred = xstrdup(
			"nothing, as these processes ran on one chip together, and it does not count by process");
		finding->advice = xstrdup(
			"To find out, give each a server of its own: numactl --cpunodebind, or taskset");
	} else if (finding->process_count) {
		finding->inferred =
			xstrdup("nothing, as timing alone cannot tell whether this is a fault");
		finding->advice = xstrdup(
			"It may be one pass over data that lies well, threads that wait for each other, memory that another program shares, or pages that are mapped only briefly.");
	} else {
		finding->inferred =
			xstrdup("nothing, as these counts do not show whether lines are shared");
		finding->advice = xstrdup(
			"To find out, run: numachip analyze -a, or numachip analyze -- COMMAND");
	}
	free(seen);
	return what;
}

void explain(struct finding *finding, const struct traffic *traffic,
	     const struct evidence *evidence)
{
	static char *(*const explainers[KINDS])(struct finding *, const struct traffic *,
						const struct evidence *,
						const struct chip_names *) = {
		explain_placement, explain_sharing,   explain_plainly,
		explain_plainly,   explain_neighbour, explain_remote,
	};
	struct chip_names chips = name_chips(finding, finding->is_affected);

	finding->what = explainers[finding->kind](finding, traffic, evidence, &chips);
	free(chips.text);
	finding->headline =
		xasprintf("%s, from %.1f s to %.1f s", finding->what, finding->start, finding->end);

	if (!traffic->has[ROLE_MISSES])
		finding->measured =
			xasprintf("%s invalidations", format_count(evidence->invalidations).text);
	else
		finding->measured = xasprintf(
			"%s misses%s", format_count(finding->misses).text,
			traffic->has_profile ? ", and where the threads and pages were" : "");
	if (!finding->inferred)
		finding->inferred = xasprintf(
			"from timing, that any of the code above may have caused them%s; at %g us each, they are %.0f%% of the program's CPU time",
			finding->are_candidates ? ", in one or more of these processes" : "",
			1e6 * threshold(MISS_SECONDS), 100 * finding->cost);
}
