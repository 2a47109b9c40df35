// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "report.h"

/* Less CPU time has too few samples for a share. */
#define MIN_CPU_SECONDS 0.2

#define add_note(notes, ...) json_array_append_new(notes, json_sprintf(__VA_ARGS__))

static void add_sampling_notes(json_t *notes, const struct run_group *group)
{
	const struct sampling_notes *sampling = &group->means.sampling;

	if (sampling->waiting_seconds >= MIN_CPU_SECONDS || sampling->waiting_stall > 0)
		add_note(
			notes,
			"Waiting: %.1f s of the CPU time is in MPI or a runtime, at barriers, in spin loops or handing out work. Fewer barriers, an even load or larger chunks in dynamic loops would shorten it.",
			fmax(sampling->waiting_seconds, sampling->waiting_stall));
	if (sampling->communication_stall > 0)
		add_note(
			notes,
			"Communication: MPI stalled for %.1f s as it passed messages between servers.",
			sampling->communication_stall);
	if (sampling->read_once_stall > 0)
		add_note(
			notes,
			"One pass over data that lies with its other users stalled for %.1f s. Moving the data would not help.",
			sampling->read_once_stall);
	if (group->has_too_few_samples)
		add_note(
			notes,
			"Some of the traffic has too few samples of ops to be explained. Raise -F, or record for longer.");
	if (group->is_ibs_held)
		add_note(
			notes,
			"Another recorder or user held the IBS unit of some CPUs, for some or all of the time.");
	if (group->means.silent_chips)
		add_note(
			notes,
			"CPUs of %s gave no samples of ops, so what is said of the traffic there is at most inferred.",
			group->means.silent_chips);
	if (group->lacks_op_samples)
		add_note(
			notes,
			"There are no samples of ops (IBS), so findings are inferred from timing, and name no variable.");
}

static void add_selection_notes(json_t *notes, const struct selection *selection)
{
	if (isinf(selection->to))
		add_note(notes, "Only the intervals from %g s on are used.", selection->from);
	else if (selection->to > 0)
		add_note(notes, "Only the intervals from %g s to %g s are used.", selection->from,
			 selection->to);
	if (selection->chips)
		add_note(
			notes,
			"Only chips %s and the findings that involve them are shown. A finding's figures are of all its chips.",
			selection->chips);
	if (selection->pid)
		add_note(
			notes,
			"Only the findings and fetches of process %ld are shown. The chips do not count by process, so their table is of all.",
			selection->pid);
}

json_t *notes_to_json(const struct run_group *group)
{
	int left_out = group->run_count - group->whole_runs;
	json_t *notes = json_array();

	add_selection_notes(notes, &group->selection);
	if (left_out && group->whole_runs)
		add_note(
			notes,
			"Runs that failed, were interrupted or are cut off, and so are left out: %d.",
			left_out);
	else if (left_out && group->runs->status > 0)
		add_note(notes, "The command ended with status %d.", group->runs->status);
	else if (left_out)
		add_note(notes, "The recording stops before the end of the run.");
	if (group->unusable_intervals)
		add_note(
			notes,
			"%.0f of the chips' %.0f intervals are not used for findings, because of interference, an offline chip or low coverage.",
			group->unusable_intervals, group->intervals);
	if (group->dropped_samples)
		add_note(notes, "The kernel dropped %.0f samples, so CPU time may be too low.",
			 group->dropped_samples);
	if (group->running_processes)
		add_note(
			notes,
			"Descendants of the command that were still running when it ended: %d. What they did later is not recorded; --cgroup waits for all.",
			group->running_processes);
	if (group->hidden_processes)
		add_note(
			notes,
			"Processes whose pages are left out, and the names of code that they had mapped before: %d. To look at those takes root or CAP_SYS_PTRACE.",
			group->hidden_processes);
	if (group->is_whole_machine)
		add_note(
			notes,
			"All processes were recorded, so there is no baseline, and first touches from before the start are unknown.");
	else if (group->is_attached)
		add_note(
			notes,
			"The program was running already, so the baseline and its earlier first touches are unknown.");
	else if (group->schema->command && group->lacks_baseline)
		add_note(
			notes,
			"A chip's baseline is not usable, so a neighbour's traffic there may be taken for the program's.");
	if (group->has_numa_balancing)
		add_note(
			notes,
			"NUMA balancing was on. It moves pages, which can hide traffic or add some in [kernel].");
	if (group->lacks_page_sizes)
		add_note(
			notes,
			"The kernel gave no page sizes, so any page fault is taken for a first touch.");
	if (group->cpu_seconds >= MIN_CPU_SECONDS || group->is_poorly_sampled)
		add_note(notes,
			 "The samples cover %.0f%% of the %.1f s of CPU time that was followed.",
			 100 * sample_coverage(group), group->cpu_seconds);
	if (group->schema->roles[ROLE_MISSES].is_estimate)
		add_note(
			notes,
			"These chips count only some of their misses, so the rest are worked out from the requests and the hits.");
	add_sampling_notes(notes, group);
	if (!group->schema->command)
		add_note(
			notes,
			"These are counts alone, of all programs together. numachip record can judge every kind, and names the code.");
	return notes;
}
