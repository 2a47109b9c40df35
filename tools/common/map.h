/* SPDX-License-Identifier: GPL-2.0 */
/* Objects by a 64-bit key, which is their first member. */
#ifndef COMMON_MAP_H
#define COMMON_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map {
	void *root;
	size_t count;
};

void *map_find(const struct map *map, uint64_t key);
/* Adds an object of @size bytes, zero but for its key, if there is none. */
void *map_get(struct map *map, uint64_t key, size_t size);
/* The object becomes the caller's to free. */
void map_remove(struct map *map, uint64_t key);
void map_each(const struct map *map, void (*visit)(void *data, void *object), void *data);
void map_clear(struct map *map, void (*free_object)(void *object));

#endif
