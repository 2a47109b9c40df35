// SPDX-License-Identifier: GPL-2.0
/* Numbers for a run's data. Each is written to the recording as it gets its number. */
#include "data/reader.h"
#include "heap.h"
#include "names.h"

#define SITE_BITS 20
_Static_assert(MAX_SITES < 1 << SITE_BITS, "three sites have to fit a key");

/* The caller adds its own members, and ends the line. */
static FILE *begin_data(struct names *names, struct line *line, enum data_type type)
{
	fprintf(begin_line(line, "data"), ",\"data\":%d,\"type\":\"%s\"", names->data_count++,
		data_type_names[type]);
	return line->out;
}

/* Returns false if it has a number already, or the run is past its limit. */
static bool is_new(struct names *names, enum data_type type, uint64_t key, int *number)
{
	struct numbered *known;

	key = key * DATA_TYPES + type;
	known = map_find(&names->data, key);
	if (known) {
		*number = known->number;
		return false;
	}
	if (type != DATA_UNKNOWN && names->data_count >= MAX_DATA - 1) {
		*number = name_other_data(names, DATA_UNKNOWN);
		return false;
	}
	known = map_get(&names->data, key, sizeof(*known));
	*number = known->number = names->data_count;
	return true;
}

static int name_plainly(struct names *names, enum data_type type, uint64_t key, const char *name,
			int site)
{
	struct line line;
	int number;

	if (!is_new(names, type, key, &number))
		return number;
	print_string(begin_data(names, &line, type), ",\"name\":", name);
	if (site >= 0)
		fprintf(line.out, ",\"site\":%d", site);
	if (type == DATA_FILE && is_system_path(name))
		fputs(",\"system\":true", line.out);
	end_line(names->writer, &line);
	return number;
}

int name_other_data(struct names *names, enum data_type type)
{
	return name_plainly(names, type, 0, NULL, -1);
}

int name_anonymous(struct names *names, int toucher)
{
	return name_plainly(names, DATA_ANONYMOUS, toucher, NULL, toucher);
}

int name_file(struct names *names, const char *path)
{
	if (strstr(path, HEAP_LOG_NAME))
		return name_other_data(names, DATA_RECORDER);
	return name_plainly(names, DATA_FILE, (uintptr_t)path, path, -1);
}

int name_stack_of(struct names *names, pid_t thread)
{
	struct line line;
	int number;

	if (is_new(names, DATA_STACK, thread, &number)) {
		fprintf(begin_data(names, &line, DATA_STACK), ",\"name\":\"stack of thread %d\"",
			thread);
		end_line(names->writer, &line);
	}
	return number;
}

int name_static(struct names *names, const struct object *object, const struct variable *variable)
{
	struct line line;
	int number;

	if (!is_new(names, DATA_STATIC, (uintptr_t)variable, &number))
		return number;
	print_string(begin_data(names, &line, DATA_STATIC), ",\"name\":", variable->name);
	print_string(line.out, ",\"file\":", variable->file);
	if (variable->file)
		fprintf(line.out, ",\"line\":%d", variable->line);
	if (object->is_system)
		fputs(",\"system\":true", line.out);
	end_line(names->writer, &line);
	return number;
}

/* Move @stack out of the site that it is blamed on. Returns the next of the program's own, or -1.
 */
static int climb(struct names *names, struct stack **stack)
{
	int site = name_own_site(names, *stack);

	while ((*stack)->caller && name_own_site(names, *stack) == site)
		*stack = (*stack)->caller;
	return (*stack)->location ? (*stack)->named.own : -1;
}

/* Many programs allocate everything through a function or two of their own, so callers count too.
 */
int name_allocation(struct names *names, struct stack *stack)
{
	int site = name_own_site(names, stack), caller = climb(names, &stack), number;
	uint64_t callers = (uint64_t)(climb(names, &stack) + 1) << SITE_BITS | (caller + 1);
	struct line line;

	if (!is_new(names, DATA_HEAP, callers << SITE_BITS | site, &number))
		return number;
	fprintf(begin_data(names, &line, DATA_HEAP), ",\"site\":%d", site);
	if (caller >= 0)
		fprintf(line.out, ",\"caller\":%d", caller);
	end_line(names->writer, &line);
	return number;
}
