// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "alloc.h"
#include "map.h"

static int compare_keys(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

void *map_find(const struct map *map, uint64_t key)
{
	void **node = tfind(&key, &map->root, compare_keys);

	return node ? *node : NULL;
}

void *map_get(struct map *map, uint64_t key, size_t size)
{
	uint64_t *object = map_find(map, key);

	if (object)
		return object;
	object = alloc_array(1, size);
	*object = key;
	if (!tsearch(object, &map->root, compare_keys))
		fatal(EXIT_FAILURE, "out of memory");
	map->count++;
	return object;
}

void map_remove(struct map *map, uint64_t key)
{
	if (tdelete(&key, &map->root, compare_keys))
		map->count--;
}

struct visitor {
	void (*visit)(void *data, void *object);
	void *data;
};

static void visit_node(const void *node, VISIT order, void *data)
{
	const struct visitor *visitor = data;

	if (order == postorder || order == leaf)
		visitor->visit(visitor->data, *(void *const *)node);
}

void map_each(const struct map *map, void (*visit)(void *data, void *object), void *data)
{
	twalk_r(map->root, visit_node, &(struct visitor){ visit, data });
}

void map_clear(struct map *map, void (*free_object)(void *object))
{
	tdestroy(map->root, free_object);
	*map = (struct map){ 0 };
}
