// SPDX-License-Identifier: GPL-2.0
/*
 * /tmp/perf-PID.map, in which a program names the code that it has compiled at run time. It is
 * read when the process or the run is over, as Java writes it only then. Anyone may have written
 * it.
 */
#include <fcntl.h>
#include <unistd.h>

#include "common/text.h"
#include "target/identity.h"
#include "target/proc.h"
#include "object.h"

#define MAX_MAP_BYTES (256 << 20)
#define MAX_LINE 1024

struct named_location {
	struct location *location;
	char *name;
};

struct named_locations {
	struct named_location *items;
	size_t count;
};

/* Find out where the map will be, and whose, while the process is there to ask. */
static void find_place(struct object *object)
{
	pid_t thread = proc_live_thread(object->jit_pid);
	long inner_pid = status_number(thread, "NStgid", true);

	object->root_fd = open_root(thread);
	object->status.st_uid = status_number(thread, "Uid", false);
	free(object->path);
	object->path = xasprintf("/tmp/perf-%ld.map", inner_pid > 0 ? inner_pid : object->jit_pid);
}

/* A map that is older than its process was left by another with the same id. */
void perf_map_try_open(struct object *object)
{
	struct stat status;
	int fd;

	if (object->perf_map_fd >= 0)
		return;
	if (object->root_fd < 0)
		find_place(object);
	fd = open_regular(object->root_fd, object->path, O_NOFOLLOW);
	if (fd < 0)
		return;
	if (!fstat(fd, &status) && status.st_mtime >= object->jit_start &&
	    (status.st_uid == object->status.st_uid || !status.st_uid))
		object->perf_map_fd = fd;
	else
		close(fd);
}

static void list_location(void *data, void *location)
{
	struct named_locations *list = data;

	if (((struct location *)location)->scopes)
		list->items[list->count++].location = location;
}

/* A line is "START SIZE NAME", in hexadecimal. A later one replaces an earlier one. */
static void take_line(struct named_locations *list, char *line)
{
	uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);
	size_t low = 0;

	if (*line != ' ' || !*trim(line))
		return;
	for (size_t high = list->count; low < high;) {
		size_t middle = (low + high) / 2;

		if (list->items[middle].location->address < start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < list->count && list->items[low].location->address - start < size; low++) {
		free(list->items[low].name);
		list->items[low].name = xstrdup(trim(line));
	}
}

void perf_map_read(struct object *object,
		   void (*visit)(void *data, struct location *location, const char *name),
		   void *data)
{
	FILE *map = object->perf_map_fd < 0 ? NULL : fdopen(object->perf_map_fd, "r");
	struct named_locations list = { alloc_array(object->locations.count, sizeof(*list.items)) };
	bool is_at_start = true;
	char line[MAX_LINE];

	map_each(&object->locations, list_location, &list);
	while (map && ftell(map) < MAX_MAP_BYTES && fgets(line, sizeof(line), map)) {
		bool is_whole = strchr(line, '\n');

		if (is_at_start)
			take_line(&list, line);
		is_at_start = is_whole;
	}
	for (size_t i = 0; i < list.count; i++) {
		if (list.items[i].name)
			visit(data, list.items[i].location,
			      replace_controls(list.items[i].name, '?'));
		free(list.items[i].name);
	}
	free(list.items);
	if (map)
		fclose(map);
	object->perf_map_fd = -1;
	object_close_root(object);
}
