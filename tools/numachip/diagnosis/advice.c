// SPDX-License-Identifier: GPL-2.0
/* The sentences of a finding that samples have measured. */
#include <math.h>

#include "common/format.h"
#include "finding.h"
#include "thresholds.h"

/* Data with another fix gets advice of its own from this share on. */
#define MIN_ADVISED 0.2

char *describe_data(const struct blamed_data *blamed)
{
	const struct code_site *origin = &blamed->origin.at;
	const struct run_data *data = &blamed->data;

	if (data->name && data->type != DATA_ANONYMOUS)
		return xstrdup(data->name);
	if (data->type == DATA_KERNEL)
		return xstrdup("the kernel's memory");
	if (!origin->function)
		return xstrdup("this memory");
	return xasprintf("the memory that %s %s", origin->function,
			 data->type == DATA_HEAP ? "allocates" : "first touches");
}

/* Two members of one line that different chips use, at least one of them to write. */
static bool find_rivals(const struct blamed_data *blamed, const char *members[2])
{
	const struct data_user *end = blamed->users + blamed->user_count;

	for (const struct data_user *a = blamed->users; a < end; a++) {
		for (const struct data_user *b = a + 1; b < end; b++) {
			members[0] = a->member;
			members[1] = b->member;
			if (a->member && b->member && a->member != b->member &&
			    (a->writes || b->writes) && strcmp(a->chips, b->chips) != 0)
				return true;
		}
	}
	return false;
}

static bool advise_on_rivals(FILE *out, const struct blamed_data *blamed)
{
	const char *members[2];

	if (!blamed->data.name || !find_rivals(blamed, members))
		return false;
	if (*members[0] == '[' &&
	    strncmp(members[0], members[1], strcspn(members[0], "]") + 1) != 0)
		fprintf(out, "Pad and align each element of %s to a 64-byte line of its own.",
			blamed->data.name);
	else
		fprintf(out, "Put %s and %s on separate 64-byte lines.", members[0], members[1]);
	return true;
}

/* To part two variables is not enough if the threads also share one of them. */
static void advise_padding(FILE *out, const struct finding *finding,
			   const struct blamed_data *blamed, const char *name)
{
	const struct blamed_data *other = finding->data, *end = other + finding->data_count;
	char *other_name;

	while (other < end && (other == blamed || other->line != blamed->line))
		other++;
	if (other == end) {
		if (!advise_on_rivals(out, blamed))
			fprintf(out,
				"Pad and align each thread's part of %s to a 64-byte line of its own.",
				name);
		return;
	}
	if (advise_on_rivals(out, blamed) || advise_on_rivals(out, other))
		fputc(' ', out);
	other_name = describe_data(other);
	fprintf(out, "Put %s and %s on separate 64-byte lines.", name, other_name);
	free(other_name);
}

static void advise_without_fix(FILE *out, const struct finding *finding,
			       const struct blamed_data *blamed, const char *name)
{
	if (blamed->data.type == DATA_KERNEL && finding->kind == SHARING)
		fputs("The lines are the kernel's: make fewer of these system calls or page faults, or make them on one server.",
		      out);
	else if (blamed->data.type == DATA_KERNEL)
		fputs("The data may be the page cache's: read a file on the server that wrote or first read it.",
		      out);
	else if (finding->kind == SHARING)
		fprintf(out,
			"The samples cannot tell whether the threads use the same bytes of %s. Working on private copies, and merging them less often, helps either way.",
			name);
	else
		fprintf(out,
			"Several servers use %s, and write it. Have each thread keep to whole pages of its own, and initialise those in that thread.",
			name);
}

static void advise_on(FILE *out, const struct finding *finding, const struct blamed_data *blamed)
{
	/* What comes before the data's name, and after it. */
	static const char *const texts[FIXES][2] = {
		[FIX_LOCK] = { "The threads contend for ",
			       ". Take that lock less often, or give each thread or server a lock and data of its own." },
		[FIX_ATOMIC] = { "The threads update ",
				 " with atomic instructions. Count in each thread, and add the counts up at the end, as a reduction does." },
		[FIX_HANDOVER] = { "One thread produces what another consumes in ",
				   ". Run such threads on one server, or hand over fewer lines, in larger batches." },
		[FIX_PRIVATISE] = { "The threads write the same bytes of ",
				    ". Give each a private copy, and merge the copies at the end." },
		[FIX_FIRST_TOUCH] = { "Each page of ",
				      " is used by one server. Initialise each part in the thread that uses it." },
		[FIX_REUSE] = { "Each step has a new block of ",
				". Allocate one block before the first step, and initialise each part in the thread that uses it." },
		[FIX_REPLICATE] = { "Several servers read all of ",
				    ", and none was seen to write it. If it is read-only, replicate it: give each server a copy that one of its own threads fills." },
		[FIX_INTERLEAVE] = { "Several servers use all of ",
				     " alike, and one holds it. Interleave its pages over those servers alone, as with numa_interleave_memory()." },
	};
	char *name = describe_data(blamed);

	if (blamed->fix == FIX_PAD)
		advise_padding(out, finding, blamed, name);
	else if (blamed->fix == FIX_LOCK &&
		 (blamed->data.type != DATA_STATIC || blamed->bytes > LINE_BYTES))
		fprintf(out, "%sa lock in %s%s", texts[FIX_LOCK][0], name, texts[FIX_LOCK][1]);
	else if (blamed->fix)
		fprintf(out, "%s%s%s", texts[blamed->fix][0], name, texts[blamed->fix][1]);
	else
		advise_without_fix(out, finding, blamed, name);
	free(name);
}

/* The bytes that have left the finding's homes for its chips since it began. */
static double moved_bytes(const struct finding *finding, const struct traffic *traffic)
{
	double most_at_homes = 0, least_at_chips = INFINITY, moved = 0;

	for (const struct traffic_interval *each = traffic->intervals;
	     each < traffic->intervals + traffic->count; each++) {
		double at_homes = 0, at_chips = 0;

		for (int chip = 0; each->end > finding->start && chip < traffic->chips; chip++) {
			at_homes += finding->is_home[chip] ? each->chips[chip].pages : 0;
			at_chips += finding->is_affected[chip] ? each->chips[chip].pages : 0;
		}
		if (each->end <= finding->start)
			continue;
		most_at_homes = fmax(most_at_homes, at_homes);
		least_at_chips = fmin(least_at_chips, at_chips);
		moved = fmax(moved, fmin(most_at_homes - at_homes, at_chips - least_at_chips));
	}
	return moved;
}

static char *write_advice(const struct finding *finding, const struct traffic *traffic)
{
	bool is_advised[FIXES] = { [NO_FIX] = true };
	char *text = NULL;
	size_t size;
	FILE *out = check_allocation(open_memstream(&text, &size));

	advise_on(out, finding, finding->leader);
	is_advised[finding->fix] = true;
	for (const struct blamed_data *each = finding->data;
	     finding->kind == PLACEMENT && each < finding->data + finding->data_count; each++) {
		if (is_advised[each->fix] || each->share < MIN_ADVISED)
			continue;
		fputc(' ', out);
		advise_on(out, finding, each);
		is_advised[each->fix] = true;
	}
	if (finding->kind == PLACEMENT && traffic->run->has_numa_balancing &&
	    moved_bytes(finding, traffic) >= threshold(MIN_REMOTE_BYTES))
		fprintf(out,
			" NUMA balancing is already mending this, and has moved %s, so a longer run loses less.",
			format_bytes(moved_bytes(finding, traffic)).text);
	return check_allocation(fclose(out) ? NULL : text);
}

static char *describe_placement(const struct finding *finding, const struct chip_names *chips)
{
	const struct measurement *measured = &finding->measurement;
	struct chip_names homes = name_chips(finding, finding->is_home);
	char *what;

	if (measured->misses * threshold(MISS_SECONDS) >=
	    (measured->trips - measured->misses) * threshold(HIT_SECONDS))
		what = xasprintf(
			"%s fetch%s %s/s from %s", chips->text, chips->es,
			format_bytes(measured->misses * LINE_BYTES / finding->seconds).text,
			homes.text);
	else
		what = xasprintf("%s take%s %s/s of the data on %s from the remote cache",
				 chips->text, *chips->es ? "s" : "",
				 format_bytes(measured->trips * LINE_BYTES / finding->seconds).text,
				 homes.text);
	free(homes.text);
	return what;
}

static char *describe_sharing(const struct finding *finding, const struct chip_names *chips)
{
	bool is_one_line = finding->data->line_share > 1 - threshold(MIN_PRESENCE) &&
			   finding->data->data.type != DATA_KERNEL;

	for (int i = 1;
	     i < finding->data_count && finding->data[i].share >= threshold(MIN_PRESENCE); i++)
		is_one_line &= finding->data[i].line == finding->data->line;
	return xasprintf("%s take%s %s from %s %s times a second", chips->text,
			 *chips->es ? "s" : "", is_one_line ? "one line" : "lines",
			 *chips->es ? "other servers" : "each other",
			 format_count(finding->measurement.trips / finding->seconds).text);
}

static void write_measured(struct finding *finding)
{
	const struct measurement *measured = &finding->measurement;
	struct short_text misses = format_count(measured->misses),
			  trips = format_count(measured->trips);
	char *counted = measured->trips > 1.1 * measured->misses ?
				xasprintf("%s misses, of %s accesses that went through a chip",
					  misses.text, trips.text) :
				xasprintf("%s misses", misses.text);

	if (measured->loads > 0)
		finding->measured = xasprintf(
			"%s; %.0f samples, whose %.0f loads took %.0f ns on average", counted,
			measured->samples, measured->loads, 1e9 * measured->latency);
	else
		finding->measured = xasprintf("%s; %.0f samples, with no loads to time", counted,
					      measured->samples);
	if (measured->loads == 0)
		finding->inferred = xasprintf("the cost, by an assumed %.0f ns for each store",
					      1e9 * measured->latency);
	else
		finding->inferred = xstrdup(measured->loads < measured->samples ?
						    "that a store waits as long as a load" :
						    "that the loads' waits do not overlap");
	free(counted);
}

void explain_measured(struct finding *finding, const struct traffic *traffic)
{
	struct chip_names chips = name_chips(finding, finding->is_affected);

	if (finding->kind == PLACEMENT || finding->kind == SHARING) {
		finding->what = finding->kind == SHARING ? describe_sharing(finding, &chips) :
							   describe_placement(finding, &chips);
		finding->advice = write_advice(finding, traffic);
	} else {
		describe_plainly(finding, traffic, &chips);
	}
	finding->headline =
		xasprintf("%s, from %.1f s to %.1f s", finding->what, finding->start, finding->end);
	write_measured(finding);
	if (is_own_kind(finding->kind) && finding->measurement.loads == 0)
		finding->cost_text =
			xasprintf("Costs an assumed %.0f%% of the CPU time.", 100 * finding->cost);
	else if (is_own_kind(finding->kind))
		finding->cost_text = xasprintf(
			"Costs about %.0f%% of the CPU time (+-%.0f).", 100 * finding->cost,
			ceil(100 * finding->cost * finding->measurement.uncertainty));
	free(chips.text);
}
