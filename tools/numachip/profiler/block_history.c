// SPDX-License-Identifier: GPL-2.0
#include "common/alloc.h"
#include "block_history.h"

/* The call follows it. */
struct shared_block {
	struct heap_block block;
	int users;
	bool is_routine;
};

/* Of a treap. A function that returns a tree uses up the references that it is given. */
struct node {
	struct node *left, *right;
	struct shared_block *shared;
	int users, priority;
	/* How many routine blocks it and those below it have. */
	int routines;
};

struct block_version {
	int64_t time;
	struct node *root;
};

static void *take_memory(struct block_store *store, size_t size)
{
	store->bytes += size;
	return check_allocation(malloc(size));
}

static struct node *hold(struct node *node)
{
	if (node)
		node->users++;
	return node;
}

static void release(struct block_store *store, struct node *node)
{
	if (!node || --node->users)
		return;
	release(store, node->left);
	release(store, node->right);
	if (!--node->shared->users) {
		store->bytes -= sizeof(*node->shared) + sample_size(node->shared->block.call);
		free(node->shared);
	}
	store->bytes -= sizeof(*node);
	free(node);
}

static struct node *unshare_node(struct block_store *store, struct node *node)
{
	struct node *copy;

	if (node->users == 1)
		return node;
	node->users--;
	node->shared->users++;
	copy = take_memory(store, sizeof(*copy));
	*copy = *node;
	copy->users = 1;
	hold(copy->left);
	hold(copy->right);
	return copy;
}

static int routines_in(const struct node *node)
{
	return node ? node->routines : 0;
}

static struct node *recount(struct node *node)
{
	node->routines =
		routines_in(node->left) + node->shared->is_routine + routines_in(node->right);
	return node;
}

/* Returns the blocks that start below @address. */
static struct node *split(struct block_store *store, struct node *node, uint64_t address,
			  struct node **rest)
{
	struct node *below;

	if (!node)
		return *rest = NULL;
	node = unshare_node(store, node);
	if (node->shared->block.start < address) {
		node->right = split(store, node->right, address, rest);
		return recount(node);
	}
	below = split(store, node->left, address, &node->left);
	*rest = recount(node);
	return below;
}

static struct node *join(struct block_store *store, struct node *low, struct node *high)
{
	if (!low || !high)
		return low ?: high;
	if (low->priority > high->priority) {
		low = unshare_node(store, low);
		low->right = join(store, low->right, high);
		return recount(low);
	}
	high = unshare_node(store, high);
	high->left = join(store, low, high->left);
	return recount(high);
}

static size_t versions_until(const struct block_history *history, int64_t time)
{
	size_t low = 0, high = history->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (history->versions[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct node *root_at(const struct block_history *history, int64_t time)
{
	size_t count = versions_until(history, time);

	return count ? history->versions[count - 1].root : NULL;
}

static void add_version(struct block_history *history, struct node *root, int64_t time)
{
	if (history->count)
		time = MAX(time, history->versions[history->count - 1].time);
	APPEND(history->versions, history->count, history->room) =
		(struct block_version){ time, root };
	history->store->bytes += sizeof(*history->versions);
}

static void drop_versions(struct block_history *history, size_t first, size_t end)
{
	if (first == end)
		return;
	for (size_t i = first; i < end; i++)
		release(history->store, history->versions[i].root);
	memmove(history->versions + first, history->versions + end,
		(history->count - end) * sizeof(*history->versions));
	history->count -= end - first;
	history->store->bytes -= (end - first) * sizeof(*history->versions);
}

/* Put @node, if any, in the place of the blocks that start in that range. */
static void replace(struct block_history *history, uint64_t start, uint64_t size, struct node *node,
		    int64_t time)
{
	struct block_store *store = history->store;
	struct node *high, *low = split(store, hold(root_at(history, INT64_MAX)), start, &high);

	release(store, split(store, high, start + size, &high));
	add_version(history, join(store, join(store, low, node), high), time);
}

void history_add(struct block_history *history, uint64_t start, uint64_t size, bool is_routine,
		 const struct sample *call, const void *stack)
{
	struct block_store *store = history->store;
	struct shared_block *shared = take_memory(store, sizeof(*shared) + sample_size(call));
	struct node *node = take_memory(store, sizeof(*node));
	struct sample *copy = (struct sample *)(shared + 1);

	*copy = *call;
	memcpy(copy->stack, stack, call->stack_size);
	*shared = (struct shared_block){ { start, size, ++store->serial, copy }, 1, is_routine };
	*node = (struct node){ NULL, NULL, shared, 1, (int)nrand48(store->random) };
	replace(history, start, size, recount(node), call->time);
}

void history_remove(struct block_history *history, uint64_t start, int64_t time)
{
	if (history_find(history, start, INT64_MAX))
		replace(history, start, 1, NULL, time);
}

void history_remove_routine(struct block_history *history, int64_t time)
{
	const struct node *node = root_at(history, INT64_MAX);

	while (routines_in(node)) {
		int chosen = (int)nrand48(history->store->random) % node->routines;

		if (chosen < node->shared->is_routine) {
			replace(history, node->shared->block.start, 1, NULL, time);
			return;
		}
		node = chosen < node->routines - routines_in(node->right) ? node->left :
									    node->right;
	}
}

void history_inherit(struct block_history *history, const struct block_history *parent,
		     int64_t fork_time, int64_t time)
{
	add_version(history, hold(root_at(parent, fork_time)), time);
}

void history_forget(struct block_history *history, int64_t time)
{
	drop_versions(history, versions_until(history, time), history->count);
	add_version(history, NULL, time);
}

struct heap_block *history_find(const struct block_history *history, uint64_t address, int64_t time)
{
	struct heap_block *below = NULL;

	for (const struct node *node = root_at(history, time); node;) {
		if (node->shared->block.start <= address) {
			below = &node->shared->block;
			node = node->right;
		} else {
			node = node->left;
		}
	}
	return below && address - below->start < below->size ? below : NULL;
}

void history_sweep(struct block_history *history, int64_t time)
{
	drop_versions(history, 0, MAX(versions_until(history, time), 1) - 1);
	if (history->room > 4 * history->count) {
		history->room = MAX(2 * history->count, 1);
		history->versions = check_allocation(
			reallocarray(history->versions, history->room, sizeof(*history->versions)));
	}
}

void history_free(struct block_history *history)
{
	drop_versions(history, 0, history->count);
	free(history->versions);
}
