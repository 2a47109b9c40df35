// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sys/param.h>

#include "doubt.h"
#include "thresholds.h"

static double busy_count(const struct run *run, int slice, int chip)
{
	return threshold(BUSY_RATE) * run->slices.items[slice].chips[chip].seconds;
}

/* 0 if it is no more than an idle chip's. */
static double count_if_busy(const struct run *run, int slice, int chip, enum traffic_type type)
{
	double count = excess(run, slice, chip, type);

	return count > busy_count(run, slice, chip) ? count : 0;
}

static enum traffic_type request_type(const struct run *run)
{
	return run->has_traffic[MISSES] ? MISSES : LOOK_UPS;
}

/* Whether the chip loses lines in step with its requests, in the slices from @first on. */
static bool is_steady(const struct run *run, int first, int count, int chip)
{
	double least = INFINITY, most = 0;

	if (first < 0 || first + count > run->slices.count)
		return false;
	for (int i = first; i < first + count; i++) {
		double lost = count_if_busy(run, i, chip, TAKEN);
		double requests = run->has_traffic[request_type(run)] ?
					  count_if_busy(run, i, chip, request_type(run)) :
					  run->slices.items[i].chips[chip].seconds;

		if (lost == 0 || requests == 0)
			return false;
		least = fmin(least, lost / requests);
		most = fmax(most, lost / requests);
	}
	return most <= threshold(STEADY_FACTOR) * least;
}

/* Clearing is over before the pages are used, so there the two take turns. */
static bool is_lasting(const struct run *run, int slice, int chip)
{
	int count = (int)threshold(LASTING_INTERVALS);

	for (int first = slice - count + 1; first <= slice; first++)
		if (is_steady(run, first, count, chip))
			return true;
	return false;
}

struct doubts doubts_new(const struct run *run)
{
	struct doubts doubts = { run };
	int chips = 0;

	for (int chip = 0; chip < run->chip_count; chip++)
		chips += run->chips[chip].totals != NULL;
	if (run->subject.command || !run->has_traffic[TAKEN] || !run->has_traffic[PROBED] ||
	    chips < 2)
		return doubts;

	doubts.probes = alloc_array(run->slices.count, sizeof(*doubts.probes));
	doubts.requests = alloc_array(run->slices.count, sizeof(*doubts.requests));
	for (int slice = 0; slice < run->slices.count; slice++) {
		for (int chip = 0; chip < run->chip_count; chip++) {
			doubts.probes[slice] += count_if_busy(run, slice, chip, PROBED);
			doubts.requests[slice] +=
				count_if_busy(run, slice, chip, request_type(run));
		}
	}
	return doubts;
}

void doubts_free(struct doubts *doubts)
{
	free(doubts->probes);
	free(doubts->requests);
}

/* Those of other chips than @chip, beyond @each for a request. Uncounted, they may be any number.
 */
static double spare_probes(const struct doubts *doubts, int slice, int chip, double each)
{
	if (!doubts->probes)
		return INFINITY;
	return fmax(doubts->probes[slice] - count_if_busy(doubts->run, slice, chip, PROBED) -
			    each * doubts->requests[slice],
		    0);
}

double reused_lines(const struct doubts *doubts, int slice, int chip)
{
	const struct run *run = doubts->run;
	double lost = excess(run, slice, chip, TAKEN);

	if (run->subject.command || lost == 0 || is_lasting(run, slice, chip))
		return 0;
	return fmin(lost, spare_probes(doubts, slice, chip, threshold(PROBES_PER_MISS)));
}

/* Each takes a probe at the home and one at this chip, beyond the one of each for its miss. */
static double uncounted_downgrades(const struct doubts *doubts, int slice, int chip)
{
	const struct run *run = doubts->run;
	double recalls = excess(run, slice, chip, RECALLED) - excess(run, slice, chip, MISSES) -
			 excess(run, slice, chip, TAKEN);

	if (run->has_traffic[DOWNGRADED])
		return 0;
	return fmin(spare_probes(doubts, slice, chip, 1),
		    run->has_traffic[RECALLED] ? fmax(recalls, 0) : INFINITY);
}

/* Whether most of its misses are for lines that it cannot have lost again. */
static bool keeps_its_lines(const struct doubts *doubts, int slice, int chip)
{
	const struct run *run = doubts->run;
	double shared = threshold(MISSES_PER_LOSS) * excess(run, slice, chip, TAKEN) +
			uncounted_downgrades(doubts, slice, chip);

	return excess(run, slice, chip, MISSES) - shared >
	       fmax(shared, busy_count(run, slice, chip));
}

double doubtful_misses(const struct doubts *doubts, int slice, int chip, double fetched)
{
	double doubtful = threshold(MISSES_PER_LOSS) * reused_lines(doubts, slice, chip) +
			  uncounted_downgrades(doubts, slice, chip);

	/* The same fetching goes on next to it, with no such doubt. */
	for (int i = MAX(slice - 1, 0); i <= slice + 1 && i < doubts->run->slices.count; i++)
		if (keeps_its_lines(doubts, i, chip))
			return 0;
	return fmin(fetched, doubtful);
}
