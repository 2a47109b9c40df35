// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "common/clock.h"
#include "common/list.h"
#include "target/cpus.h"
#include "target/proc.h"
#include "profile.h"

#define PAGE 4096
/* How far apart two faults of one run may be. */
#define MAX_SMALL_STEP (8 * PAGE)
#define MAX_HUGE_STEP (4 << 20)
#define PROBES 1024
#define PROBES_PER_CPU 8
/* Looking at pages takes one part in this many of our time: while they change, and else. */
#define BUSY_LOOK_PARTS 20
#define IDLE_LOOK_PARTS 1000
#define MAX_LOOK_GAP_NS (5 * SECOND)

struct timed_record {
	int64_t time;
	const struct perf_event_header *record;
};

void profile_begin(struct profile *profile, const struct numachip_machine *machine,
		   const struct job *job, struct writer *writer, int op_rate, bool follows_heap)
{
	char *cpus =
		job_is_followed(job) || job->is_whole_machine ? present_cpus() : permitted_cpus();

	*profile = (struct profile){
		.tasks.own_pid = getpid(),
		.names.writer = writer,
		.page_sample = { machine, &profile->tasks, &profile->names,
				 PROBES + PROBES_PER_CPU * list_count(cpus) },
		.accesses = { &profile->names, &profile->threads,
			      .unwinder.objects = &profile->tasks.objects,
			      .origin = &profile->collectors.since },
		.printed_ops =
			alloc_array(numachip_machine_chips(machine), sizeof(*profile->printed_ops)),
		.pages = alloc_array(numachip_machine_chips(machine), sizeof(*profile->pages)),
	};
	collectors_start(&profile->collectors, machine, &profile->tasks, cpus, op_rate);
	if (follows_heap && profile->collectors.plan.op_cpus)
		profile->accesses.heap = heap_start();
	tasks_begin(&profile->tasks, job);
	free(cpus);
}

static int compare_records(const void *first, const void *second)
{
	const struct timed_record *a = first, *b = second;

	return COMPARE(a->time, b->time) ?: COMPARE(a->record, b->record);
}

/* A process can fork on one chip and map its code on another, so all chips' go in order of time. */
static void take_records(struct profile *profile)
{
	struct timed_record *records = NULL;
	size_t count = 0, room = 0;
	bool has_dropped = false;

	collectors_drain(&profile->collectors);
	for_each_collector(each, &profile->collectors) {
		for (size_t at = 0; at < each->records.size;) {
			const struct perf_event_header *record =
				(const void *)(each->records.bytes + at);

			at += record->size;
			APPEND(records, count, room) =
				(struct timed_record){ record_time(record), record };
		}
		has_dropped |= each->has_dropped_records;
		profile->dropped_samples += each->dropped_samples;
		each->dropped_samples = 0;
	}
	if (count)
		qsort(records, count, sizeof(*records), compare_records);
	for (size_t i = 0; i < count; i++)
		tasks_update(&profile->tasks, records[i].record, records[i].time);
	if (has_dropped)
		tasks_read_again(&profile->tasks);
	free(records);
}

static int number_of(struct profile *profile, struct process *process)
{
	process->has_run = true;
	return name_process(&profile->names, process, profile->tasks.job->is_whole_machine);
}

/* Without page sizes, the next fault of a run can be a huge page away. */
static void take_touch(struct profile *profile, int chip, const struct first_touch *touch)
{
	struct thread *thread = map_get(&profile->threads, touch->tid, sizeof(*thread));
	uint64_t size = touch->page_size ?: PAGE, start = touch->address & -size;
	uint64_t max_step = touch->page_size == PAGE ? MAX_SMALL_STEP : MAX_HUGE_STEP;
	struct touched_range range = { start,	    start + size,
				       size,	    MAX(touch->weight, touch->period),
				       touch->time, touch->process->pid,
				       chip,	    name_own_site(&profile->names, touch->stack) };

	touches_add(&touch->process->family->touches, range, max_step, touch->weight,
		    &thread->latest_range);
	if (profile->collectors.plan.op_cpus)
		file_touches_add(&profile->accesses.files, touch->process, range, max_step,
				 touch->weight, &thread->latest_range_of_file);
	profile->faulted_bytes += touch->weight * size;
}

static void note_stack(struct profile *profile, const struct stack_count *count)
{
	struct thread *thread = map_get(&profile->threads, count->tid, sizeof(*thread));

	/* It may have moved to a signal's stack or a coroutine's, or be a later thread with that
	 * id. */
	if (count->stack_end != thread->stack_end || count->stack_start < thread->stack_start)
		thread->stack_start = count->stack_start;
	thread->stack_end = count->stack_end;
	thread->pid = count->pid;
	thread->stack_time = MAX(thread->stack_time, count->last_time);
}

static void take_count(struct profile *profile, int chip, const struct stack_count *count)
{
	struct profile_count added = {
		chip, number_of(profile, count->process ?: tasks_get(&profile->tasks, count->pid)),
		-1, -1, .samples = count->samples
	};

	if (count->stack) {
		struct named_sample named =
			name_sample(&profile->names, count->stack, count->is_in_kernel);

		added = (struct profile_count){ chip,	     added.process,	named.site,
						named.frame, count->tid,	count->samples,
						0,	     count->first_time, count->last_time };
	}
	if (count->stack_end)
		note_stack(profile, count);
	APPEND(profile->counts, profile->count, profile->room) = added;
}

static void take_access(struct profile *profile, int chip, const struct sampled_access *access)
{
	int process = access->pid < 0 ?
			      -1 :
			      number_of(profile,
					access->process ?: tasks_get(&profile->tasks, access->pid));

	accesses_add(&profile->accesses, chip, process, access);
}

static void take_samples(struct profile *profile, int64_t until)
{
	collectors_add_up(&profile->collectors, until);
	/* A process may not be there for long, so what /proc knows is read before any symbols. */
	for_each_collector(each, &profile->collectors)
		for (size_t i = 0; i < each->count_count; i++)
			if (each->counts[i].process)
				number_of(profile, each->counts[i].process);
	for (struct object *object = profile->tasks.objects.jits; object; object = object->next)
		perf_map_try_open(object);

	for_each_collector(each, &profile->collectors) {
		for (size_t i = 0; i < each->count_count; i++)
			take_count(profile, each->chip, &each->counts[i]);
		for (size_t i = 0; i < each->touch_count; i++)
			take_touch(profile, each->chip, &each->touches[i]);
		for (size_t i = 0; i < each->access_count; i++)
			take_access(profile, each->chip, &each->accesses[i]);
		each->count_count = each->touch_count = each->access_count = 0;
	}
	if (profile->accesses.heap)
		heap_update(profile->accesses.heap);
	accesses_name_data(&profile->accesses);
}

static void read_usage(void *data, struct process *process)
{
	struct profile *profile = data;
	struct task_stat stat;

	if (!proc_stat(process->pid, 0, &stat))
		return;
	profile->ticks += stat.ticks - MIN(process->ticks, stat.ticks);
	process->ticks = stat.ticks;
	profile->live_processes += stat.state != 'Z' || stat.threads > 1;
	if (!process->has_run && profile->tasks.job->is_whole_machine)
		return;
	profile->resident_pages += stat.pages;
	profile->faults += stat.faults;
}

static void read_all_usage(struct profile *profile)
{
	profile->resident_pages = profile->faults = profile->live_processes = 0;
	tasks_each_followed(&profile->tasks, read_usage, profile);
}

static void count_hidden(void *count, struct process *process)
{
	*(int *)count += process->is_hidden && process->has_run;
}

/* An interval keeps its largest look. If a smaller one came after that, the next must look again.
 */
static void add_up_pages(struct profile *profile)
{
	int chips = numachip_machine_chips(profile->page_sample.machine);
	uint64_t *pages = alloc_array(chips, sizeof(*pages));
	int64_t gain = 0;

	profile->must_look = !pages_add_up(&profile->page_sample, pages, &profile->growth);
	for (int chip = 0; chip < chips; chip++)
		gain += (int64_t)(pages[chip] - profile->pages[chip]);
	if (profile->has_pages && gain < 0)
		profile->must_look = true;
	else
		memcpy(profile->pages, pages, chips * sizeof(*pages));
	profile->has_pages = true;
	free(pages);
}

static void look_at_pages(struct profile *profile, int64_t until)
{
	int64_t cost_ns = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t pages = profile->resident_pages, faults = profile->faults;
	int hidden = 0;
	bool is_due;

	read_all_usage(profile);
	/* NUMA balancing moves pages in faults that leave the size as it is. */
	is_due = profile->must_look || profile->resident_pages != pages ||
		 profile->faults != faults || now_ns() >= profile->latest_look_ns;
	if (is_due)
		pages_probe(&profile->page_sample, profile->resident_pages * PAGE);
	cost_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID);
	profile->soonest_look_ns = now_ns() + BUSY_LOOK_PARTS * cost_ns;
	if (!is_due)
		return;

	profile->latest_look_ns = now_ns() + MIN(IDLE_LOOK_PARTS * cost_ns, MAX_LOOK_GAP_NS);

	take_records(profile);
	take_samples(profile, until);
	add_up_pages(profile);
	tasks_each_followed(&profile->tasks, count_hidden, &hidden);
	profile->hidden_processes = MAX(profile->hidden_processes, hidden);
}

static void finish_compiled_code(struct profile *profile, bool is_last)
{
	struct objects *objects = &profile->tasks.objects;

	for (struct object **link = &objects->jits, *object; (object = *link);) {
		if (!object->is_unmapped && !is_last) {
			link = &object->next;
			continue;
		}
		name_compiled_code(&profile->names, object);
		*link = object->next;
		object->next = objects->others;
		objects->others = object;
	}
}

void profile_update(struct profile *profile, int64_t until)
{
	take_records(profile);
	tasks_follow_cgroup(&profile->tasks);
	take_samples(profile, until);
	if (now_ns() >= profile->soonest_look_ns)
		look_at_pages(profile, until);
	tasks_sweep(&profile->tasks, until);
	if (profile->accesses.heap)
		heap_sweep(profile->accesses.heap, until);
	finish_compiled_code(profile, false);
}

void profile_end(struct profile *profile)
{
	read_all_usage(profile);
	collectors_stop(&profile->collectors);
	finish_compiled_code(profile, true);
	if (profile->accesses.heap)
		heap_end(profile->accesses.heap);
	accesses_free(&profile->accesses);
	pages_free(&profile->page_sample);
	names_free(&profile->names);
	tasks_free(&profile->tasks);
	map_clear(&profile->threads, free);
	free(profile->counts);
	free(profile->growth.items);
	free(profile->pages);
	free(profile->printed_ops);
}
