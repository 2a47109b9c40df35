// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "doubt.h"
#include "thresholds.h"

static double busy_count(const struct traffic *traffic, int interval, int chip)
{
	return threshold(BUSY_RATE) * traffic_at(traffic, interval, chip)->seconds;
}

/* 0 if it is no more than an idle chip's. */
static double count_if_busy(const struct traffic *traffic, int interval, int chip, enum role role)
{
	double count = above_baseline(traffic, interval, chip, role);

	return count > busy_count(traffic, interval, chip) ? count : 0;
}

static enum role request_role(const struct traffic *traffic)
{
	return traffic->has[ROLE_MISSES] ? ROLE_MISSES : ROLE_LOOKUPS;
}

/* Whether its invalidations keep step with its requests, in the intervals from @first on. */
static bool is_steady(const struct traffic *traffic, int first, int count, int chip)
{
	double least = INFINITY, most = 0;

	if (first < 0 || first + count > traffic->count)
		return false;
	for (int i = first; i < first + count; i++) {
		double invalidated = count_if_busy(traffic, i, chip, ROLE_INVALIDATIONS);
		double requests = traffic->has[request_role(traffic)] ?
					  count_if_busy(traffic, i, chip, request_role(traffic)) :
					  traffic_at(traffic, i, chip)->seconds;

		if (invalidated == 0 || requests == 0)
			return false;
		least = fmin(least, invalidated / requests);
		most = fmax(most, invalidated / requests);
	}
	return most <= threshold(STEADY_FACTOR) * least;
}

/* Clearing is over before the pages are used, so there the two take turns. */
static bool is_lasting(const struct traffic *traffic, int interval, int chip)
{
	int count = (int)threshold(LASTING_INTERVALS);

	for (int first = interval - count + 1; first <= interval; first++)
		if (is_steady(traffic, first, count, chip))
			return true;
	return false;
}

struct doubts doubts_new(const struct traffic *traffic)
{
	struct doubts doubts = { traffic };

	if (traffic->has_profile || !traffic->has[ROLE_INVALIDATIONS] ||
	    !traffic->has[ROLE_PROBES_IN] || traffic->whole.row_count < 2)
		return doubts;

	doubts.probes = alloc_array(traffic->count, sizeof(*doubts.probes));
	doubts.requests = alloc_array(traffic->count, sizeof(*doubts.requests));
	for (int interval = 0; interval < traffic->count; interval++) {
		for (int chip = 0; chip < traffic->chips; chip++) {
			doubts.probes[interval] +=
				count_if_busy(traffic, interval, chip, ROLE_PROBES_IN);
			doubts.requests[interval] +=
				count_if_busy(traffic, interval, chip, request_role(traffic));
		}
	}
	return doubts;
}

void doubts_free(struct doubts *doubts)
{
	free(doubts->probes);
	free(doubts->requests);
}

/* The other chips' probes beyond @each for a request. If not counted, they may be any number. */
static double spare_probes(const struct doubts *doubts, int interval, int chip, double each)
{
	if (!doubts->probes)
		return INFINITY;
	return fmax(doubts->probes[interval] -
			    count_if_busy(doubts->traffic, interval, chip, ROLE_PROBES_IN) -
			    each * doubts->requests[interval],
		    0);
}

double reused_lines(const struct doubts *doubts, int interval, int chip)
{
	const struct traffic *traffic = doubts->traffic;
	double invalidated = above_baseline(traffic, interval, chip, ROLE_INVALIDATIONS);

	if (traffic->has_profile || invalidated == 0 || is_lasting(traffic, interval, chip))
		return 0;
	return fmin(invalidated, spare_probes(doubts, interval, chip, threshold(PROBES_PER_MISS)));
}

/* Each takes a probe at the home and one at this chip, beyond the one of each for its miss. */
static double uncounted_downgrades(const struct doubts *doubts, int interval, int chip)
{
	const struct traffic *traffic = doubts->traffic;
	double recalls = above_baseline(traffic, interval, chip, ROLE_PROBES_OUT) -
			 above_baseline(traffic, interval, chip, ROLE_MISSES) -
			 above_baseline(traffic, interval, chip, ROLE_INVALIDATIONS);

	if (traffic->has[ROLE_DOWNGRADES])
		return 0;
	return fmin(spare_probes(doubts, interval, chip, 1),
		    traffic->has[ROLE_PROBES_OUT] ? fmax(recalls, 0) : INFINITY);
}

/* Whether most of its misses are for lines that cannot have been invalidated since their last. */
static bool keeps_its_lines(const struct doubts *doubts, int interval, int chip)
{
	const struct traffic *traffic = doubts->traffic;
	double shared = threshold(MISSES_PER_INVALIDATION) *
				above_baseline(traffic, interval, chip, ROLE_INVALIDATIONS) +
			uncounted_downgrades(doubts, interval, chip);

	return above_baseline(traffic, interval, chip, ROLE_MISSES) - shared >
	       fmax(shared, busy_count(traffic, interval, chip));
}

double doubtful_misses(const struct doubts *doubts, int interval, int chip, double fetched)
{
	double doubtful =
		threshold(MISSES_PER_INVALIDATION) * reused_lines(doubts, interval, chip) +
		uncounted_downgrades(doubts, interval, chip);

	/* The same fetching goes on next to it, with no such doubt. */
	for (int i = MAX(interval - 1, 0); i <= interval + 1 && i < doubts->traffic->count; i++)
		if (keeps_its_lines(doubts, i, chip))
			return 0;
	return fmin(fetched, doubtful);
}
