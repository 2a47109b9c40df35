// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <numaif.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/list.h"
#include "target/cpus.h"
#include "target/signals.h"
#include "collector.h"

/* Samples wait while symbols are read. This holds those of five seconds or more. */
#define QUEUE_BYTES_PER_CPU (16 << 20)
#define RENEWAL_NS (80 * MS)
#define CHECK_NS SECOND
#define CATCH_MS 2
#define MAX_WAKE_UPS 64

/* All that only the chip's thread uses. It lies on that thread's stack. */
struct chip_sampler {
	struct collector *collector;
	const char *cpu_list;
	struct sampled_cpu *cpus;
	int cpu_count, epoll;
	struct arrivals arrivals;
	struct unwinder unwinder;
	size_t count_room, touch_room, access_room;
	int64_t renewed, checked, next_catch;
};

static bool open_cpus(struct chip_sampler *sampler)
{
	struct collector *collector = sampler->collector;
	struct collectors *all = collector->all;
	long cpu, last;

	sampler->cpus = alloc_array(list_count(sampler->cpu_list), sizeof(*sampler->cpus));
	for (const char *rest = sampler->cpu_list; next_range(&rest, &cpu, &last) > 0;) {
		for (; cpu <= last; cpu++) {
			struct sampled_cpu *added = &sampler->cpus[sampler->cpu_count++];

			*added = (struct sampled_cpu){ (int)cpu, &all->plan, &sampler->arrivals };
			collector->failed_cpu = (int)cpu;
			if (list_has(all->online, (int)cpu) &&
			    !sampling_open(added, sampler->epoll) && errno != ENODEV)
				return false;
		}
	}
	sampler->arrivals.max_sample_bytes = (size_t)sampler->cpu_count * QUEUE_BYTES_PER_CPU;
	return true;
}

/* What happened on a CPU between its coming back and this is not known. */
static void reopen_if_stopped(struct chip_sampler *sampler, struct sampled_cpu *cpu)
{
	if (!sampling_has_stopped(cpu))
		return;
	sampling_close(cpu);
	if (cpu_is_online(cpu->number) && sampling_open(cpu, sampler->epoll)) {
		sampler->arrivals.has_dropped_records = true;
		pin_thread(sampler->cpu_list);
	}
}

/* A later record has to wait, as one that came before it may not have been seen on another chip. */
static void hand_over_records(struct queue *from, struct queue *to, int64_t until)
{
	size_t kept = 0, size;

	to->size = 0;
	for (size_t at = 0; at < from->size; at += size) {
		const struct perf_event_header *record = (const void *)(from->bytes + at);

		size = record->size;
		if (record_time(record) < until) {
			memcpy(queue_add(to, size), record, size);
		} else {
			memmove(from->bytes + kept, record, size);
			kept += size;
		}
	}
	from->size = kept;
}

/* Linux wakes a real-time thread where it last ran, even if that stops the program there. */
static void move_to_idlest_cpu(struct chip_sampler *sampler)
{
	struct sampled_cpu *idlest = NULL;
	uint64_t here = 0, least = UINT64_MAX;
	int current = sched_getcpu();
	char number[16];

	for (struct sampled_cpu *cpu = sampler->cpus; cpu < sampler->cpus + sampler->cpu_count;
	     cpu++) {
		here = cpu->number == current ? cpu->busy_samples : here;
		if (cpu->clock.page && cpu->busy_samples < least) {
			least = cpu->busy_samples;
			idlest = cpu;
		}
		cpu->busy_samples = 0;
	}
	if (!idlest || 2 * least + 1 >= here)
		return;
	sprintf(number, "%d", idlest->number);
	pin_thread(number);
	pin_thread(sampler->cpu_list);
}

static void drain(struct chip_sampler *sampler)
{
	struct collector *collector = sampler->collector;
	struct arrivals *arrivals = &sampler->arrivals;
	int64_t now = collector->all->drained;
	bool renews = now >= sampler->renewed + RENEWAL_NS,
	     checks = now >= sampler->checked + CHECK_NS;

	for (struct sampled_cpu *cpu = sampler->cpus; cpu < sampler->cpus + sampler->cpu_count;
	     cpu++) {
		sampling_drain(cpu);
		if (renews)
			sampling_renew_budget(cpu);
		if (renews && (checks || cpu->ops.clock_samples || cpu->ops.samples))
			ops_check_for_rivals(cpu);
		if (checks)
			reopen_if_stopped(sampler, cpu);
	}
	move_to_idlest_cpu(sampler);
	sampler->renewed = renews ? now : sampler->renewed;
	sampler->checked = checks ? now : sampler->checked;

	hand_over_records(&arrivals->records, &collector->records, now);
	collector->has_dropped_records = arrivals->has_dropped_records;
	collector->dropped_samples += arrivals->dropped_samples;
	collector->has_samples = arrivals->samples.size;
	collector->ops = arrivals->ops;
	arrivals->has_dropped_records = false;
	arrivals->dropped_samples = 0;
}

static void add_access(struct chip_sampler *sampler, const struct sample *sample)
{
	struct collector *collector = sampler->collector;
	bool is_nobodys = sample->pid <= 0 || sample->pid == collector->all->plan.own_pid;
	struct process *process =
		is_nobodys ? NULL : tasks_find(collector->all->tasks, sample->pid, sample->time);
	struct stack *stack = process && process->is_followed ?
				      unwind_op(&sampler->unwinder, process, sample) :
				      NULL;

	if (stack && stack->location && stack->location->object->is_preloaded_by_us) {
		is_nobodys = true;
		stack = NULL;
	}
	if (!stack && (!sample->op.has_missed || sample->home == collector->chip))
		return;
	APPEND(collector->accesses, collector->access_count, sampler->access_room) =
		(struct sampled_access){
			.process = is_nobodys ? NULL : process,
			.stack = stack,
			.pid = is_nobodys ? -1 : sample->pid,
			.tid = sample->tid,
			.home = sample->home,
			.is_in_kernel = sample->is_in_kernel,
			.is_hot = sample->is_hot,
			.time = sample->time,
			.ops = sample->weight,
			.futex = sample->address,
			.op = sample->op,
		};
}

static void add_sample(struct chip_sampler *sampler, const struct sample *sample)
{
	struct collector *collector = sampler->collector;
	struct process *process = tasks_find(collector->all->tasks, sample->pid, sample->time);
	struct stack *stack = process && process->is_followed ?
				      unwind(&sampler->unwinder, process, sample) :
				      NULL;

	if (!sample->is_fault)
		APPEND(collector->counts, collector->count_count, sampler->count_room) =
			(struct stack_count){ process,
					      stack,
					      sample->pid,
					      sample->tid,
					      sample->is_in_kernel,
					      1,
					      sample->time,
					      sample->time,
					      sample->sp,
					      stack && sample->has_user_state ?
						      sampler->unwinder.top :
						      0 };
	else if (stack)
		APPEND(collector->touches, collector->touch_count, sampler->touch_room) =
			(struct first_touch){ process,	      stack,	       sample->tid,
					      sample->time,   sample->address, sample->page_size,
					      sample->weight, sample->period };
}

static int compare_counts(const void *first, const void *second)
{
	const struct stack_count *a = first, *b = second;

	return COMPARE(a->tid, b->tid)		       ?:
		       COMPARE(a->process, b->process) ?:
		       COMPARE(a->stack, b->stack)     ?:
							 COMPARE(a->is_in_kernel, b->is_in_kernel);
}

static void merge_counts(struct collector *collector)
{
	struct stack_count *counts = collector->counts, *last = counts;

	if (!collector->count_count)
		return;
	qsort(counts, collector->count_count, sizeof(*counts), compare_counts);
	for (struct stack_count *each = counts + 1; each < counts + collector->count_count;
	     each++) {
		if (compare_counts(last, each)) {
			*++last = *each;
			continue;
		}
		last->samples++;
		last->first_time = MIN(last->first_time, each->first_time);
		last->last_time = MAX(last->last_time, each->last_time);
	}
	collector->count_count = last + 1 - counts;
}

static void add_up(struct chip_sampler *sampler)
{
	const struct collectors *all = sampler->collector->all;
	struct queue *queue = &sampler->arrivals.samples;
	size_t kept = 0, size;

	unwinder_limit_memory(&sampler->unwinder);
	for (size_t at = 0; at < queue->size; at += size) {
		const struct sample *sample = (const void *)(queue->bytes + at);

		size = sample_size(sample);
		if (sample->time >= (sample->is_fault ? all->drained : all->until)) {
			memmove(queue->bytes + kept, sample, size);
			kept += size;
		} else if (sample->time >= all->since && sample->is_op) {
			add_access(sampler, sample);
		} else if (sample->time >= all->since && sample->pid >= 0 &&
			   sample->pid != all->plan.own_pid) {
			add_sample(sampler, sample);
		}
	}
	queue->size = kept;
	merge_counts(sampler->collector);
}

/* Returns false once it is asked to stop. */
static bool serve_request(struct chip_sampler *sampler)
{
	struct collectors *all = sampler->collector->all;
	eventfd_t count;

	eventfd_read(sampler->collector->wake_fd, &count);
	if (all->request == STOP)
		return false;
	if (all->request == DRAIN)
		drain(sampler);
	else
		add_up(sampler);
	sem_post(&all->done);
	return true;
}

/* Returns how many milliseconds the thread may sleep for, or -1. */
static int catch_slow_faults(struct chip_sampler *sampler)
{
	int64_t left = sampler->next_catch - now_ns();
	bool is_needed = false;

	if (left > 0)
		return (int)((left + MS - 1) / MS);
	for (int i = 0; i < sampler->cpu_count; i++)
		is_needed |= sampling_catch_slow_faults(&sampler->cpus[i]);
	sampler->next_catch = is_needed ? now_ns() + CATCH_MS * MS : 0;
	return is_needed ? CATCH_MS : -1;
}

static void *collect(void *data)
{
	struct collector *collector = data;
	struct chip_sampler sampler = {
		.collector = collector,
		.cpu_list = numachip_chip_cpus(collector->all->machine, collector->chip),
		.epoll = epoll_create1(EPOLL_CLOEXEC),
		.unwinder.objects = &collector->all->tasks->objects,
		.checked = now_ns(),
	};
	struct epoll_event ready[MAX_WAKE_UPS];

	pin_thread(sampler.cpu_list);
	set_mempolicy(MPOL_DEFAULT, NULL, 0);
	/* If we may, come before a program that keeps all of the chip's CPUs busy. */
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	if (sampler.epoll < 0 ||
	    epoll_ctl(sampler.epoll, EPOLL_CTL_ADD, collector->wake_fd,
		      &(struct epoll_event){ EPOLLIN }) ||
	    !open_cpus(&sampler))
		collector->error = errno;
	sem_post(&collector->all->done);

	for (bool goes_on = !collector->error; goes_on;) {
		for (int i = epoll_wait(sampler.epoll, ready, MAX_WAKE_UPS,
					catch_slow_faults(&sampler));
		     i > 0; i--) {
			if (ready[i - 1].data.ptr)
				sampling_drain(ready[i - 1].data.ptr);
			else
				goes_on = serve_request(&sampler);
		}
	}

	for (int i = 0; i < sampler.cpu_count; i++)
		sampling_close(&sampler.cpus[i]);
	close(sampler.epoll);
	unwinder_free(&sampler.unwinder);
	free(sampler.arrivals.samples.bytes);
	free(sampler.arrivals.records.bytes);
	free(sampler.cpus);
	return NULL;
}

static void wait_for_answers(struct collectors *all, int count)
{
	while (count)
		count -= !sem_wait(&all->done);
}

static bool has_any_of(const char *list, const char *cpus)
{
	long cpu, last;

	while (next_range(&list, &cpu, &last) > 0)
		for (; cpu <= last; cpu++)
			if (list_has(cpus, (int)cpu))
				return true;
	return false;
}

static void exit_if_failed(const struct collector *collector)
{
	errno = collector->error;
	if (errno == ENOMEM)
		fatal(EXIT_FAILURE,
		      "cannot lock memory for CPU %d's samples; raise ulimit -l or kernel.perf_event_mlock_kb",
		      collector->failed_cpu);
	if (errno == EMFILE)
		fatal(EXIT_FAILURE,
		      "each CPU takes five file descriptors, and there are too few; raise ulimit -n");
	if (errno)
		fatal(EXIT_FAILURE, "cannot sample CPU %d: %m", collector->failed_cpu);
}

void collectors_start(struct collectors *all, const struct numachip_machine *machine,
		      struct tasks *tasks, const char *cpus, int op_rate)
{
	int chips = numachip_machine_chips(machine), cpu_count = 0;

	*all = (struct collectors){ alloc_array(chips, sizeof(*all->items)),
				    .machine = machine,
				    .tasks = tasks,
				    .online = online_cpus(),
				    .since = NO_DEADLINE,
				    .shared = now_ns() };
	for (int chip = 0; chip < chips; chip++) {
		if (!has_any_of(numachip_chip_cpus(machine, chip), cpus))
			continue;
		cpu_count += list_count(numachip_chip_cpus(machine, chip));
		all->items[all->count++] = (struct collector){ all, chip };
	}
	sampling_plan(&all->plan, cpu_count);
	ops_plan(&all->plan, machine, op_rate);
	sem_init(&all->done, 0, 0);
	for_each_collector(each, all) {
		each->wake_fd = eventfd(0, EFD_CLOEXEC);
		each->thread = signals_start_thread(collect, each);
	}
	wait_for_answers(all, all->count);
	for_each_collector(each, all)
		exit_if_failed(each);
}

static int ask(struct collectors *all, enum collector_request request)
{
	int asked = 0;

	all->request = request;
	for_each_collector(each, all)
		if (request != ADD_UP || each->has_samples)
			asked += !eventfd_write(each->wake_fd, 1);
	return asked;
}

static void share_budget(struct collectors *all)
{
	uint64_t before = all->clock_samples;

	all->clock_samples = 0;
	for_each_collector(each, all)
		all->clock_samples += each->ops.clock_samples;
	ops_share_budget(&all->plan, (double)(all->clock_samples - before) *
					     (double)all->plan.period_ns /
					     (double)(all->drained - all->shared));
	all->shared = all->drained;
}

void collectors_drain(struct collectors *all)
{
	all->drained = now_ns();
	wait_for_answers(all, ask(all, DRAIN));
	if (all->drained >= all->shared + RENEWAL_NS)
		share_budget(all);
}

void collectors_add_up(struct collectors *all, int64_t until)
{
	all->until = until;
	wait_for_answers(all, ask(all, ADD_UP));
}

void collectors_stop(struct collectors *all)
{
	ask(all, STOP);
	for_each_collector(each, all) {
		pthread_join(each->thread, NULL);
		close(each->wake_fd);
		free(each->records.bytes);
		free(each->counts);
		free(each->touches);
		free(each->accesses);
	}
	sem_destroy(&all->done);
	free(all->plan.op_cpus);
	free(all->plan.homes.ranges);
	free(all->online);
	free(all->items);
}
