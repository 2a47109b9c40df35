// SPDX-License-Identifier: GPL-2.0
#include "thresholds.h"

const struct threshold thresholds[THRESHOLDS] = {
	[MIN_COVERAGE] = { 0.25, 100, "% coverage makes an interval evidence",
			   "With less, one burst is scaled up into a trend. An interval with a lost chip or"
			   " with interference is never evidence." },
	[SOUND_SHARE] = { 0.9, 100,
			  "% of the CPU time must be in such intervals for \"nothing found\"",
			  "A fault could hide in more than the rest. For counts alone, this goes for each chip's time." },
	[BUSY_RATE] = { 20000, 1, " misses a second above the baseline make a chip busy",
			"That stalls one CPU for a fiftieth of its time. An idle kernel stays far below."
			" A baseline that is itself busy is a neighbour's." },
	[BASELINE_NOISE] = { 0.5, 100, "% of the baseline is added to that",
			     "The baseline is short, and other programs do not keep a steady rate." },
	[MIN_MISSES] = { 150000, 1, " misses are the fewest for a finding",
			 "Starting and ending a healthy program can cause 100,000." },
	[MISS_SECONDS] = { 1e-6, 1e6, " microsecond is the cost assumed for a miss",
			   "No figure is published. Misses may overlap, and a line's home has waits of its own,"
			   " so the true cost can be lower or higher." },
	[MIN_COST] = { 0.02, 100, "% of the program's CPU time is the least cost for a finding",
		       "A smaller gain is lost in the spread between runs. For a neighbour, and for counts"
		       " alone, the elapsed time stands in if it is longer." },
	[MIN_PRESENCE] = { 0.1, 100, "% of one CPU's time counts as running on a chip",
			   "That is two samples in an interval. Traffic where the program is absent, also just"
			   " before and after, is a neighbour's." },
	[MISSES_PER_LOSS] = { 2, 1,
			      " misses are put down to sharing for a modified line that is lost",
			      "It takes one to read it again and one to write it. Other losses cost one. Losses that"
			      " outnumber the misses as much, during first touches, are only pages being reused." },
	[PROBES_PER_MISS] = { 3, 1, " probes are the most that a miss causes at the line's home",
			      "In counts alone, any more show a server going through its own memory. It may be"
			      " clearing reused pages, so as many lost lines prove no sharing." },
	[LASTING_INTERVALS] = { 3, 1,
				" intervals in a row of lost lines in step with misses do prove it",
				"Pages are cleared before they are used, so there the two take turns." },
	[STEADY_FACTOR] = { 2, 1, " times is the most that their ratio may vary meanwhile",
			    "A shared line is missed about as often for each time that it is lost." },
	[RECENT_SECONDS] = { 1, 1, " second is how long a lost line or a thread is remembered",
			     "Threads that work in turns lose lines in one interval and miss them in the next." },
	[MIN_REMOTE_BYTES] = { 4e6, 1e-6, " MB on other chips give a program something to fetch",
			       "Stacks and small heaps are below this, and cannot keep a chip busy." },
	[KERNEL_SHARE] = { 0.5, 100, "% of its time in the kernel does so too",
			   "The page cache is not among a program's pages. With under half of this share, and"
			   " nothing to fetch, the traffic is a neighbour's." },
	[REFETCH_FACTOR] = { 1.3, 1,
			     " times the program's remote bytes must be evicted for capacity",
			     "A full cache evicts a line for each new one, so reading everything once gives 1." },
	[MIN_MISMATCH] = { 0.25, 100,
			   "% of the pages must be misplaced for placement beside capacity",
			   "If the pages are spread as the CPU time is, moving them will not help." },
	[MIN_HOPS] = { 4, 1, " changes of chip make a thread a migrant",
		       "Starting, and then being pinned, takes up to three." },
	[HOP_SECONDS] = { 3, 1, " seconds is the longest time between those",
			  "A thread that stays longer has time to settle, and its traffic is placement's." },
	[SETTLED_SHARE] = { 0.5, 100,
			    "% of the lost lines' rate after hops, seen between them too, is sharing",
			    "What a hop costs is over soon, so pinning would not stop the rest." },
	[HOME_SHARE] = { 0.25, 100, "% of the busiest chip's traffic gets another chip named",
			 "The chips that are left out would not change the advice." },
	[MIN_CHANGE] = { 0.05, 100, "% is the least change that diff calls clear",
			 "Two recordings are made at different times, and a machine drifts. The two 95%"
			 " confidence intervals must also be apart." },
};
