// SPDX-License-Identifier: GPL-2.0
#include "report.h"

static char *note_runs(const struct series *series)
{
	if (series->whole_runs)
		return xasprintf(
			"Runs that failed, were interrupted or are cut off, and so are left out: %d.",
			series->run_count - series->whole_runs);
	if (series->runs->status > 0)
		return xasprintf("The command ended with status %d.", series->runs->status);
	return xstrdup("The recording stops before the end of the run.");
}

int make_notes(const struct series *series, char *notes[MAX_NOTES])
{
	int count = 0;

	if (series->whole_runs < series->run_count)
		notes[count++] = note_runs(series);
	if (series->spoiled_intervals)
		notes[count++] = xasprintf(
			"%.0f of the chips' %.0f intervals are spoiled or thinly covered, and are no evidence.",
			series->spoiled_intervals, series->intervals);
	if (series->lost_samples)
		notes[count++] =
			xasprintf("Samples lost: %.0f. CPU time and first touches may be too low.",
				  series->lost_samples);
	if (series->is_attached)
		notes[count++] = xstrdup("The program was running already, so the baseline and its"
					 " earlier first touches are unknown.");
	else if (series->subject.command && series->lacks_baseline)
		notes[count++] = xstrdup(
			"A chip's baseline is spoiled or thinly covered, so a neighbour's traffic"
			" there may be taken for the program's.");
	if (series->has_numa_balancing)
		notes[count++] = xstrdup(
			"NUMA balancing was on. It moves pages, which can hide traffic or add some in [kernel].");
	if (series->lacks_page_sizes)
		notes[count++] =
			xstrdup("The kernel gave no page sizes, so each page fault is taken for"
				" a first touch of 4 KiB.");
	if (!series->subject.command)
		notes[count++] =
			xstrdup("These are counts alone, of all programs together. numachip"
				" record can judge every kind, and names the code.");
	return count;
}

const char *why_not_judged(const struct series *series, enum kind kind)
{
	if (series->is_patchy)
		return "cannot be judged, as too many intervals are spoiled";
	if (series->means.found[REMOTE] && (kind == PLACEMENT || kind == SHARING))
		return "these counts cannot tell which it is";
	if (series->subject.command)
		return "cannot be judged from these events";
	if (kind == PLACEMENT)
		return "cannot be judged without -M remote_bandwidth";
	if (kind == SHARING)
		return "cannot be judged without -M coherence";
	return "cannot be judged from counts alone";
}
