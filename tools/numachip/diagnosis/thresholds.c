// SPDX-License-Identifier: GPL-2.0
#include "data/interval.h"
#include "thresholds.h"

const struct threshold thresholds[THRESHOLDS] = {
	[MIN_COVERAGE] = { MIN_USABLE_COVERAGE, 100, "% coverage makes an interval usable",
			   "With less, one burst is scaled up into a trend. An interval with an offline chip or"
			   " with interference is never usable, and nor is the minute before interference." },
	[USABLE_SHARE] = { 0.9, 100,
			   "% of the CPU time must be in usable intervals for \"nothing found\"",
			   "A problem could hide in more than the rest. For counts alone, this goes for each chip's time." },
	[MIN_SAMPLED] = { 0.8, 100,
			  "% of the program's CPU time must be in its samples for any finding",
			  "Traffic where it ran unseen would be taken for a neighbour's. A gap that is too short for the"
			  " fewest misses of a finding does not count." },
	[BUSY_RATE] = { 20000, 1, " misses a second above the baseline make a chip busy",
			"That stalls one CPU for a fiftieth of its time. An idle kernel stays far below."
			" A baseline that is itself busy is a neighbour's." },
	[BASELINE_NOISE] = { 0.5, 100,
			     "% of the baseline is added to the rate that makes a chip busy",
			     "The baseline is short, and other programs do not keep a steady rate." },
	[MIN_MISSES] = { 150000, 1, " misses are the fewest for a finding",
			 "Starting and ending a healthy program can cause 100,000." },
	[MISS_SECONDS] = { 1e-6, 1e6, " microsecond is the cost assumed for a miss",
			   "No figure is published. Misses may overlap, and a line's home has waits of its own,"
			   " so the true cost can be lower or higher." },
	[MIN_COST] = { 0.02, 100, "% of the program's CPU time is the least cost for a finding",
		       "A smaller gain would not show beside the spread between runs. For a neighbour, and for counts"
		       " alone, the elapsed time stands in if it is longer." },
	[MIN_PRESENCE] = { 0.1, 100, "% of one CPU's time counts as running on a chip",
			   "That is two samples in an interval. Traffic where the program is absent, also just"
			   " before and after, is a neighbour's. Where others ran too, all are only candidates. On a"
			   " chip that is mostly idle, this is a share of what did run." },
	[MISSES_PER_INVALIDATION] = { 2, 1,
				      " misses are put down to sharing each time that a modified line is invalidated",
				      "It takes one to read it again and one to write it. Other invalidations cost one. Those that"
				      " outnumber the misses as much, during first touches, are only pages being reused." },
	[MAX_REUSED] = { 0.8, 100, "% of the sharing may come with as many lines of new pages",
			 "Clearing a page invalidates the lines that its last owner left elsewhere. If nearly all"
			 " of them could be such, the traffic is of an unknown kind." },
	[PROBES_PER_MISS] = { 3, 1, " probes are the most that a miss causes at the line's home",
			      "In counts alone, any more show a server going through its own memory. It may be"
			      " clearing reused pages, so as many invalidations prove no sharing." },
	[LASTING_INTERVALS] = { 3, 1,
				" intervals in a row with invalidations in step with misses do prove sharing",
				"Pages are cleared before they are used, so there the two take turns." },
	[STEADY_FACTOR] = { 2, 1,
			    " times is the most that the ratio of the two may vary in those intervals",
			    "A shared line is missed about as often for each time that it is invalidated." },
	[RECENT_SECONDS] = { 1, 1,
			     " second is how long an invalidation, or a thread on a chip, is remembered",
			     "Threads that work in turns invalidate lines in one interval and miss them in the next." },
	[MIN_REMOTE_BYTES] = { 4e6, 1e-6, " MB on other chips give a program something to fetch",
			       "Stacks and small heaps are below this, and cannot keep a chip busy." },
	[KERNEL_SHARE] = { 0.5, 100,
			   "% of a program's time in the kernel also gives it something to fetch",
			   "The page cache is not among a program's pages. With under half of this share, and"
			   " nothing to fetch, the traffic is that of the others who ran there." },
	[REFETCH_FACTOR] = { 1.3, 1,
			     " times the program's remote bytes must be evicted for capacity",
			     "A full cache evicts a line for each new one, so reading everything once gives 1." },
	[MIN_MISMATCH] = { 0.25, 100,
			   "% of the pages must be misplaced for placement beside capacity",
			   "If the pages are spread as the CPU time is, moving them will not help." },
	[MIN_MIGRATIONS] = { 4, 1,
			     " changes of chip are the fewest for a thread to count as migrating",
			     "Starting, and then being pinned, takes up to three." },
	[MIGRATION_SECONDS] = { 3, 1, " seconds is the longest time between two of those changes",
				"A thread that stays longer has time to settle, and its traffic is placement's." },
	[SETTLED_SHARE] = { 0.5, 100,
			    "% of the invalidation rate seen just after a thread migrates must last until its next migration to count as sharing",
			    "What a migration costs is over soon, so pinning the threads would not stop the rest." },
	[HOME_SHARE] = { 0.25, 100, "% of the busiest chip's traffic gets another chip named",
			 "The chips that are left out would not change the advice." },
	[MIN_CHANGE] = { 0.05, 100, "% is the least change that diff calls clear",
			 "Two recordings are made at different times, and a machine drifts. The two 95%"
			 " confidence intervals must also be apart." },
};
