// SPDX-License-Identifier: GPL-2.0

#include <search.h>

#include "stacks.h"

#define MAX_STACK_WEIGHTS 500000

struct builder {
	struct stacks *stacks;
	const struct traffic *traffic;
	const struct run *run;
	const struct breakdown *cpu_time;
	/* The nodes by their parent and name, and by a process's node and a frame. */
	void *by_name;
	struct map by_frame;
	bool *is_listed;
};

struct known_node {
	uint64_t key;
	struct stack_node node;
	int number;
};

/* The reader keeps one copy of each name. */
static int compare_nodes(const void *first, const void *second)
{
	const struct known_node *a = first, *b = second;

	return COMPARE(a->node.parent, b->node.parent) ?: COMPARE(a->node.name, b->node.name);
}

static int child_of(struct builder *builder, int parent, const char *name)
{
	static const char unknown[] = "[unknown]";
	struct stacks *stacks = builder->stacks;
	struct known_node key = { .node = { parent,
					    name && strcmp(name, unknown) != 0 ? name : unknown },
				  (int)stacks->node_count };
	struct known_node **found = tfind(&key, &builder->by_name, compare_nodes), *added;

	if (found)
		return (*found)->number;
	added = alloc_array(1, sizeof(key));
	*added = key;
	check_allocation(tsearch(added, &builder->by_name, compare_nodes));
	APPEND(stacks->nodes, stacks->node_count, stacks->node_room) = key.node;
	return key.number;
}

static int node_of_process(struct builder *builder, int process)
{
	const struct run_process *found = &builder->run->processes[process];
	struct stacks *stacks = builder->stacks;

	if (!builder->is_listed[process])
		APPEND(stacks->processes, stacks->process_count, stacks->process_room) = *found;
	builder->is_listed[process] = true;
	return child_of(builder, -1, found->name ?: "[program]");
}

/* A stack can be deeper than ours would allow, so this does not recurse. */
static int node_of_frame(struct builder *builder, int root, int frame)
{
	const struct run *run = builder->run;
	int *path = NULL, node = root;
	size_t depth = 0, room = 0;

	for (; frame > 0; frame = run->frames[frame].parent) {
		const struct known_node *known =
			map_find(&builder->by_frame, (uint64_t)root << 32 | frame);

		if (known) {
			node = known->number;
			break;
		}
		APPEND(path, depth, room) = frame;
	}
	while (depth--) {
		struct known_node *known = map_get(
			&builder->by_frame, (uint64_t)root << 32 | path[depth], sizeof(*known));

		node = known->number =
			child_of(builder, node, run->sites[run->frames[path[depth]].site].function);
	}
	free(path);
	return node;
}

/* Add a site's function below @node, and before that its caller if @node is not that already. */
static int add_site(struct builder *builder, int node, uint32_t site)
{
	const struct code_site *at = &builder->run->sites[site],
			       *own = own_site_of(builder->run, site);

	if (builder->stacks->nodes[node].parent < 0)
		node = child_of(builder, node, own->function);
	return own == at ? node : child_of(builder, node, at->function);
}

static int node_of_sample(struct builder *builder, const struct weight *sample)
{
	int root = node_of_process(builder, sample->pid);

	return sample->key > 0 ? node_of_frame(builder, root, sample->key) :
				 add_site(builder, root, -1 - sample->key);
}

/* Its borrowed stack, as far as the program's own function. */
static int callers_of(const struct run *run, const struct access *access)
{
	const char *function = own_site_of(run, access->site)->function;
	int frame = (int)access->frame;

	while (frame > 0 && run->sites[run->frames[frame].site].function != function)
		frame = run->frames[frame].parent;
	return frame;
}

static void add_sampled_misses(struct builder *builder)
{
	const struct traffic *traffic = builder->traffic;

	for_each_access(access, &builder->run->accesses) {
		const struct traffic_interval *interval = &traffic->intervals[access->interval];
		int node;

		if (access->misses == 0 || !is_shown(traffic, access->chip, access->process))
			continue;
		node = node_of_frame(builder, node_of_process(builder, (int)access->process),
				     callers_of(builder->run, access));
		breakdown_add(&builder->stacks->misses,
			      (struct weight){ interval->start, interval->end, access->misses,
					       (float)access->samples, (short)access->chip,
					       (short)access->home,
					       builder->run->processes[access->process].pid,
					       add_site(builder, node, access->site) });
	}
}

static int compare_with_interval(const void *time, const void *item)
{
	const struct traffic_interval *interval = item;

	return *(const double *)time < interval->start ? -1 :
							 *(const double *)time >= interval->end;
}

/* For each interval and chip, its misses for each second of all processes' CPU time there. */
static float *find_miss_rates(const struct traffic *traffic)
{
	float *rates = alloc_array((size_t)traffic->count * traffic->chips, sizeof(*rates));

	for (int i = 0; i < traffic->count; i++) {
		for (int chip = 0; chip < traffic->chips; chip++) {
			const struct chip_traffic *counted = traffic_at(traffic, i, chip);
			double seconds = counted->cpu_seconds + counted->others_seconds;

			if (seconds > 0 && !traffic->chip[chip].is_sampled)
				rates[i * traffic->chips + chip] =
					(float)(above_baseline(traffic, i, chip, ROLE_MISSES) /
						seconds);
		}
	}
	return rates;
}

/* On a chip with no samples of ops, the clock's share its misses out too. */
static void add_clock_samples(struct builder *builder)
{
	const struct traffic *traffic = builder->traffic;
	float *rates = find_miss_rates(traffic);

	for_each_weight(sample, builder->cpu_time) {
		double time = (sample->start + sample->end) / 2;
		const struct traffic_interval *interval =
			bsearch(&time, traffic->intervals, traffic->count, sizeof(*interval),
				compare_with_interval);
		struct weight weight = *sample;

		if (!is_shown(traffic, sample->chip, sample->pid) ||
		    (sample->chip != ANY &&
		     !selects_span(&traffic->selection, sample->start, sample->end)))
			continue;
		weight.key = node_of_sample(builder, sample);
		weight.pid = builder->run->processes[sample->pid].pid;
		breakdown_add(&builder->stacks->cpu_time, weight);
		weight.amount *= interval && sample->chip != ANY ?
					 rates[(interval - traffic->intervals) * traffic->chips +
					       sample->chip] :
					 0;
		if (weight.amount > 0)
			breakdown_add(&builder->stacks->misses, weight);
	}
	free(rates);
}

void stacks_build(struct stacks *stacks, const struct traffic *traffic, struct breakdown *cpu_time)
{
	struct builder builder = { stacks, traffic, traffic->run, cpu_time,
				   .is_listed =
					   alloc_array(traffic->run->process_count, sizeof(bool)) };

	stacks->run = traffic->run->index;
	breakdown_thin(cpu_time, max_weights(traffic, MAX_STACK_WEIGHTS));
	stacks->cpu_time.is_thinned = cpu_time->is_thinned;
	add_sampled_misses(&builder);
	add_clock_samples(&builder);
	breakdown_thin(&stacks->misses, max_weights(traffic, MAX_STACK_WEIGHTS));
	tdestroy(builder.by_name, free);
	map_clear(&builder.by_frame, free);
	free(builder.is_listed);
}

void stacks_free(struct stacks *stacks)
{
	free(stacks->nodes);
	free(stacks->misses.items);
	free(stacks->cpu_time.items);
	free(stacks->processes);
}
