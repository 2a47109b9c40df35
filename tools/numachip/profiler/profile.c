// SPDX-License-Identifier: GPL-2.0
#include <numaif.h>

#include "common/list.h"
#include "target/cgroup.h"
#include "profile.h"

#define TOUCH_BATCH 256

struct touch {
	pid_t pid;
	uint64_t address;
	/* Until its page has been found, the chip is that of the CPU which touched it. */
	struct sample_count count;
};

struct numbered {
	uint64_t key;
	int number;
};

/* The sites at one location, by their caller's number plus one. */
struct location_sites {
	uint64_t location;
	struct map by_caller;
};

static struct location in_kernel = { .function = "[kernel]" };

static void map_list(struct map *map, const char *list, int chip)
{
	long first, last;

	while (next_range(&list, &first, &last) > 0)
		for (; first <= last; first++)
			((struct numbered *)map_get(map, first, sizeof(struct numbered)))->number =
				chip;
}

static int chip_of(const struct map *map, long cpu_or_node)
{
	const struct numbered *entry = map_find(map, cpu_or_node);

	return entry ? entry->number : -1;
}

int profile_chip_of_cpu(const struct profile *profile, int cpu)
{
	return chip_of(&profile->chips_of_cpus, cpu);
}

int profile_chip_of_node(const struct profile *profile, int node)
{
	return chip_of(&profile->chips_of_nodes, node);
}

void profile_begin(struct profile *profile, const struct numachip_machine *machine,
		   const struct job *job)
{
	profile->machine = machine;
	profile->chips = numachip_machine_chips(machine);
	for (int chip = 0; chip < profile->chips; chip++) {
		map_list(&profile->chips_of_cpus, numachip_chip_cpus(machine, chip), chip);
		map_list(&profile->chips_of_nodes, numachip_chip_nodes(machine, chip), chip);
	}
	profile->touched_bytes = alloc_array(profile->chips, sizeof(*profile->touched_bytes));
	profile->new_touches = alloc_array(TOUCH_BATCH, sizeof(*profile->new_touches));

	sampling_open(&profile->sampling);
	if (job->pid)
		tasks_attach(&profile->tasks, &profile->sampling, job->pid);
	else if (job->cgroup)
		profile_attach_cgroup(profile, job->cgroup);
	else
		sampling_follow(&profile->sampling, 0);
}

static int site_number(struct profile *profile, struct location *location, int caller)
{
	struct location_sites *sites =
		map_get(&profile->site_numbers, (uintptr_t)location, sizeof(*sites));
	struct numbered *site = map_find(&sites->by_caller, caller + 1);

	if (site)
		return site->number;
	location_name(location);
	site = map_get(&sites->by_caller, caller + 1, sizeof(*site));
	site->number = profile->site_count++;
	profile->sites =
		grow_array(profile->sites, site->number, profile->site_count, sizeof(struct site));
	profile->sites[site->number] = (struct site){ location, caller };
	return site->number;
}

static struct frames frames_of(struct profile *profile, const struct sample *sample)
{
	return unwind(map_find(&profile->tasks.processes, sample->pid), &sample->user);
}

static void on_clock(struct profile *profile, const struct sample *sample, int chip)
{
	struct thread *thread = tasks_thread(&profile->tasks, (pid_t)sample->tid);
	struct frames frames = frames_of(profile, sample);
	struct location *leaf = sample->is_in_kernel ? &in_kernel : frames.leaf;
	int site = site_number(profile, frames.own, -1);

	if (leaf != frames.own)
		site = site_number(profile, leaf, site);
	histogram_add(&profile->samples,
		      (struct sample_count){ chip, sample->tid, site,
					     thread->has_run && thread->chip != chip, 1 });
	thread->has_run = true;
	thread->chip = chip;
}

/* A memory policy, or a node that is full, puts a page elsewhere than where it was touched. */
static void locate_touches(struct profile *profile)
{
	struct touch *touches = profile->new_touches;
	int count = profile->new_touch_count, nodes[TOUCH_BATCH];
	uint64_t addresses[TOUCH_BATCH];

	for (int i = 0; i < count; i++) {
		addresses[i] = touches[i].address;
		nodes[i] = -1;
	}
	if (count)
		move_pages(touches->pid, count, (void **)addresses, NULL, nodes, 0);

	for (int i = 0; i < count; i++) {
		int chip = profile_chip_of_node(profile, nodes[i]);

		if (chip >= 0)
			touches[i].count.chip = chip;
		histogram_add(&profile->touches, touches[i].count);
		profile->touched_bytes[touches[i].count.chip] += touches[i].count.amount;
	}
	profile->new_touch_count = 0;
}

static void on_fault(struct profile *profile, const struct sample *sample, int chip)
{
	struct thread *thread = tasks_thread(&profile->tasks, (pid_t)sample->tid);
	struct location *location = thread->fault_location;
	struct process *process;
	uint64_t bytes = sample->page_size;

	thread->fault_location = NULL;
	if (sample->kind == SAMPLE_BEFORE_FAULT) {
		thread->fault_address = sample->address;
		if (!sample->page_size)
			thread->fault_location = frames_of(profile, sample).own;
		return;
	}
	if (!location || sample->address != thread->fault_address)
		return;
	process = map_find(&profile->tasks.processes, sample->pid);
	if (process)
		bytes = views_touch(&process->views, sample->tid, sample->address, bytes);
	if (!bytes)
		return;

	if (profile->new_touch_count == TOUCH_BATCH ||
	    profile->new_touches->pid != (pid_t)sample->pid)
		locate_touches(profile);
	profile->new_touches[profile->new_touch_count++] = (struct touch){
		.pid = (pid_t)sample->pid,
		.address = sample->address,
		.count = { .chip = chip,
			   .site = site_number(profile, location, -1),
			   .amount = bytes },
	};
}

static void on_sample(void *data, const struct sample *sample)
{
	struct profile *profile = data;
	int chip = profile_chip_of_cpu(profile, (int)sample->cpu);

	if (chip < 0)
		profile->lost++;
	else if (sample->kind == SAMPLE_CLOCK)
		on_clock(profile, sample, chip);
	else
		on_fault(profile, sample, chip);
}

static void on_record(void *data, const struct perf_event_header *record)
{
	struct profile *profile = data;

	/* It has an event's id, and then the count. */
	if (record->type == PERF_RECORD_LOST)
		profile->lost += ((const uint64_t *)(record + 1))[1];
	else
		tasks_update(&profile->tasks, record);
}

void profile_update(struct profile *profile)
{
	sampling_drain(&profile->sampling,
		       &(struct sampling_handler){ on_sample, on_record, profile });
	locate_touches(profile);
}

static void attach_if_new(void *data, pid_t pid, pid_t tid)
{
	struct profile *profile = data;

	if (map_find(&profile->tasks.processes, pid))
		return;
	/* If a process that we follow has just forked it, it has inherited the events. */
	profile_update(profile);
	tasks_attach(&profile->tasks, &profile->sampling, pid);
}

void profile_attach_cgroup(struct profile *profile, const char *directory)
{
	cgroup_each_process(directory, attach_if_new, profile);
}

static void free_location_sites(void *data)
{
	struct location_sites *sites = data;

	map_clear(&sites->by_caller, free);
	free(sites);
}

void profile_end(struct profile *profile)
{
	struct object *objects = profile->tasks.objects;

	sampling_close(&profile->sampling);
	tasks_clear(&profile->tasks);
	map_clear(&profile->chips_of_cpus, free);
	map_clear(&profile->chips_of_nodes, free);
	map_clear(&profile->site_numbers, free_location_sites);
	free(profile->sites);
	free(profile->samples.items);
	free(profile->touches.items);
	free(profile->touched_bytes);
	free(profile->new_touches);
	*profile = (struct profile){ .tasks.objects = objects };
}

void profile_free(struct profile *profile)
{
	objects_free(profile->tasks.objects);
}
