// SPDX-License-Identifier: GPL-2.0
/* numachip doctor --hardware: whether CPUs and memory belong to the chips that the driver says. */
#include <math.h>
#include <numa.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/list.h"
#include "target/cpus.h"
#include "doctor.h"

/* More than an Opteron's caches hold. */
#define SWEEP_BYTES (64L << 20)
#define LINE 64
/* A sweep has shown if this share of its lines has, over and above the other traffic. */
#define SHOWN 0.25
#define ATTEMPTS 3
/* A sweep may take a second, so a large machine has only this many chips tried. */
#define MAX_CHIPS 16

bool run_on_reader(const struct numachip_machine *machine, int chip)
{
	struct bitmask *cpus = numa_allocate_cpumask();
	int cpu = (int)or_exit(numachip_chip_reader(machine, chip));
	bool moved = !numa_sched_setaffinity(0, numa_bitmask_setbit(cpus, cpu));

	numa_bitmask_free(cpus);
	if (!moved)
		report_check(NOTE, "chip %d is not fully checked: we may not run on CPU %d", chip,
			     cpu);
	return moved;
}

static bool chip_has_node(const struct numachip_machine *machine, int chip, int node)
{
	return list_has(numachip_chip_nodes(machine, chip), node);
}

static bool has_numa_nodes(void)
{
	return numa_available() >= 0 && numa_max_node() > 0;
}

bool check_mapping(const struct numachip_machine *machine)
{
	int chips = numachip_machine_chips(machine), faults = 0;
	char *online = online_cpus();
	long cpu, last;

	for (const char *rest = online; next_range(&rest, &cpu, &last) > 0;) {
		for (; cpu <= last; cpu++) {
			int owners = 0;

			for (int chip = 0; chip < chips; chip++)
				owners += list_has(numachip_chip_cpus(machine, chip), (int)cpu);
			if (owners != 1 && ++faults)
				report_check(PROBLEM, "CPU %ld maps to %d chips, not to one", cpu,
					     owners);
		}
	}
	free(online);

	for (int node = 0; has_numa_nodes() && node <= numa_max_node(); node++) {
		int owners = 0;

		for (int chip = 0; chip < chips; chip++)
			owners += chip_has_node(machine, chip, node);
		if (owners > 1 && ++faults)
			report_check(
				PROBLEM,
				"the CPUs of NUMA node %d map to %d chips, though a node lies in one"
				" server: the local alias does not reach a CPU's own chip",
				node, owners);
	}

	if (!faults)
		report_check(FINE, "each CPU maps to one chip");
	return !faults;
}

static long sweep_size(int node)
{
	long long free_bytes = 0;

	if (numa_node_size64(node, &free_bytes) <= 0 || free_bytes < SWEEP_BYTES / 2)
		return 0;
	return free_bytes / 4 < SWEEP_BYTES ? free_bytes / 4 : SWEEP_BYTES;
}

/*
 * Read @node's memory from @chip. For each chip, @shown gets the remote requests beyond
 * its usual rate, as a share of the lines read. False if that could not be done.
 */
static bool sweep(const struct numachip_machine *machine, struct probe *probe, int chip, int node,
		  double *shown)
{
	long size = sweep_size(node);
	char *memory = size && !numa_run_on_node(node) ? numa_alloc_onnode(size, node) : NULL;
	int chips = numachip_machine_chips(machine);
	bool moved;

	if (!memory)
		return false;
	memset(memory, 1, size);
	moved = run_on_reader(machine, chip);

	probe_begin(probe);
	usleep(100000);
	probe_end(probe);
	for (int i = 0; i < chips; i++)
		shown[i] = probe_count(probe, i, 1) / probe_count(probe, i, 0);

	probe_begin(probe);
	for (long offset = 0; offset < size; offset += LINE)
		(void)*(volatile char *)(memory + offset);
	probe_end(probe);
	for (int i = 0; i < chips; i++)
		shown[i] = (probe_count(probe, i, 1) - shown[i] * probe_count(probe, i, 0)) * LINE /
			   (double)size;

	numa_free(memory, size);
	return moved;
}

/* A cpuset gives us other memory than we ask for, and says nothing. */
static bool is_allowed(int node)
{
	return numa_bitmask_isbitset(numa_all_nodes_ptr, node);
}

static void note_forbidden_nodes(void)
{
	struct number_list nodes = { 0 };
	char *list;

	for (int node = 0; node <= numa_max_node(); node++)
		if (!is_allowed(node) && numa_node_size64(node, NULL) > 0)
			number_list_add(&nodes, node);
	list = check_allocation(number_list_finish(&nodes));
	if (nodes.count)
		report_check(
			NOTE,
			"%s %s %s not allowed by our cgroup's cpuset.mems, and not checked; run"
			" this outside the job",
			nodes.count > 1 ? "nodes" : "node", list, nodes.count > 1 ? "are" : "is");
	free(list);
}

/* Returns whether the check could be made. */
static bool check_sweep(const struct numachip_machine *machine, struct probe *probe, int chip,
			int node)
{
	int chips = numachip_machine_chips(machine), busiest = 0;
	bool is_remote = !chip_has_node(machine, chip, node), made = is_allowed(node),
	     right = false;
	double *shown = alloc_array(chips, sizeof(*shown));

	for (int attempt = 0; attempt < ATTEMPTS && made && !right; attempt++) {
		made = sweep(machine, probe, chip, node, shown);
		for (int i = 0; i < chips; i++)
			busiest = shown[i] > shown[busiest] ? i : busiest;
		right = is_remote ? shown[chip] >= SHOWN && busiest == chip : shown[chip] < SHOWN;
	}

	if (made && !right && !is_remote)
		report_check(
			PROBLEM,
			"chip %d counts node %d's memory as remote, though that node's CPUs map to"
			" it: the local alias reaches one chip from several servers",
			chip, node);
	else if (made && !right && shown[busiest] >= SHOWN)
		report_check(PROBLEM, "remote reads by chip %d's CPUs move chip %d's counts", chip,
			     busiest);
	else if (made && !right)
		report_check(PROBLEM,
			     "remote reads by chip %d's CPUs move no chip's %s: it saw"
			     " %.0f%% of the lines read from node %d",
			     chip, model_of(machine)->remote_read_event, 100 * shown[chip], node);
	free(shown);
	return made;
}

void check_memory(const struct numachip_machine *machine)
{
	int chips = numachip_machine_chips(machine), before = problem_count(), checked = 0;
	struct probe probe;
	char *events;

	if (!has_numa_nodes()) {
		report_check(NOTE, "remote memory is not checked: there is only one NUMA node");
		return;
	}

	note_forbidden_nodes();
	events = xasprintf("chip_cycles,%s", model_of(machine)->remote_read_event);
	probe_start(&probe, machine, events, "all");
	free(events);
	for (int chip = 0; chip < chips; chip += (chips + MAX_CHIPS - 1) / MAX_CHIPS) {
		bool has_remote = false, has_local = false;

		/* One node of its own, and one of the next chip's. */
		for (int node = numa_max_node(); node >= 0; node--) {
			if (chip_has_node(machine, chip, node))
				has_local = has_local || check_sweep(machine, &probe, chip, node);
			else if (chip_has_node(machine, (chip + 1) % chips, node))
				has_remote = has_remote || check_sweep(machine, &probe, chip, node);
		}
		checked += has_remote && has_local;
	}
	probe_free(&probe);

	if (problem_count() == before && !checked)
		report_check(
			NOTE,
			"remote memory is not checked: no two chips have CPUs and free memory that we may use");
	else if (problem_count() == before)
		report_check(
			FINE,
			"remote memory moves the right chip's counts, and local memory does not;"
			" chips checked: %d of %d",
			checked, chips);
}
