// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <search.h>

#include "data/reader.h"
#include "target/identity.h"
#include "names.h"

#define NO_FRAME_YET (-2)
/* Room is left for the sites that stand for what is past the limit. */
#define SPARE_NUMBERS 4

struct numbered_text {
	char *text;
	int number;
};

static int write_site(struct names *names, const struct scope *scope,
		      const struct location *location, int caller)
{
	uint32_t checksum = scope->file && scope->is_own && location ?
				    name_source(names, scope->file, location->object) :
				    0;
	struct line line;
	FILE *out = begin_line(&line, "site");

	fprintf(out, ",\"site\":%d", names->site_count);
	print_string(out, ",\"function\":", scope->function);
	if (location) {
		print_string(out, ",\"object\":", location->object->path);
		fprintf(out, ",\"address\":%" PRIu64, (uint64_t)location->address);
	}
	if (scope->file) {
		print_string(out, ",\"file\":", scope->file);
		fprintf(out, ",\"line\":%d", scope->line);
	}
	if (checksum)
		fprintf(out, ",\"checksum\":%u", checksum);
	if (caller >= 0)
		fprintf(out, ",\"caller\":%d", caller);
	end_line(names->writer, &line);
	return names->site_count++;
}

static int unknown_site(struct names *names);

static int site_number(struct names *names, struct scope *scope, const struct location *location,
		       int caller)
{
	struct numbered *site = map_find(&scope->sites, caller + 1);

	if (site)
		return site->number;
	if (names->site_count >= MAX_SITES - SPARE_NUMBERS && scope != &names->unknown)
		return unknown_site(names);
	site = map_get(&scope->sites, caller + 1, sizeof(*site));
	return site->number = write_site(names, scope, location, caller);
}

static int unknown_site(struct names *names)
{
	names->unknown.function = "[unknown]";
	return site_number(names, &names->unknown, NULL, -1);
}

static int cut_frame(struct names *names);

/* A @parent of -1 makes it an outermost frame. Past the limit, new stacks are cut. */
static int frame_number(struct names *names, int site, int parent)
{
	uint64_t key = (uint64_t)(parent + 1) << 32 | site;
	struct numbered *frame = map_find(&names->frames, key);
	struct line line;

	if (frame)
		return frame->number;
	if (names->frame_count >= MAX_FRAMES && parent >= 0 && parent != cut_frame(names))
		return frame_number(names, site, cut_frame(names));
	fprintf(begin_line(&line, "frame"), ",\"frame\":%d,\"site\":%d", names->frame_count, site);
	if (parent >= 0)
		fprintf(line.out, ",\"parent\":%d", parent);
	end_line(names->writer, &line);
	frame = map_get(&names->frames, key, sizeof(*frame));
	return frame->number = names->frame_count++;
}

static int cut_frame(struct names *names)
{
	names->cut.function = "[cut]";
	return frame_number(names, site_number(names, &names->cut, NULL, -1), -1);
}

/* Of the functions that are inlined at a place, the innermost of the program's own is blamed. */
static const struct named_stack *name_stack(struct names *names, struct stack *stack)
{
	struct named_stack *named = &stack->named;
	struct location *location = stack->location;
	struct scope *own = NULL;

	if (named->is_named)
		return named;
	if (!location) {
		*named = (struct named_stack){ true, -1, NO_FRAME_YET, -1, -1 };
		return named;
	}
	*named = *name_stack(names, stack->caller);
	named->frame = NO_FRAME_YET;
	object_read_names(location->object);
	location_name(location);
	for (int i = 0; i < location->scope_count; i++)
		own = location->scopes[i].is_own ? &location->scopes[i] : own;
	if (own) {
		named->site = named->own = site_number(names, own, location, -1);
	} else if (named->own < 0 && !location->object->is_system) {
		named->site = named->near = site_number(names, location->scopes, location, -1);
	} else {
		named->site = site_number(names, location->scopes, location,
					  named->own >= 0 ? named->own : named->near);
	}
	return named;
}

/* Call name_stack() first. */
static int frame_of(struct names *names, struct stack *stack)
{
	struct location *location = stack->location;
	int frame = stack->named.frame;

	if (frame != NO_FRAME_YET)
		return frame;
	if (!location)
		return stack->named.frame = stack->is_cut ? cut_frame(names) : -1;
	frame = frame_of(names, stack->caller);
	for (int i = 0; i < location->scope_count; i++)
		frame = frame_number(names, site_number(names, &location->scopes[i], location, -1),
				     frame);
	return stack->named.frame = frame;
}

int name_own_site(struct names *names, struct stack *stack)
{
	const struct named_stack *named = name_stack(names, stack);

	if (named->own >= 0 || named->near >= 0)
		return named->own >= 0 ? named->own : named->near;
	return named->site >= 0 ? named->site : unknown_site(names);
}

static int kernel_site(struct names *names, struct stack *stack)
{
	names->kernel.function = "[kernel]";
	return site_number(
		names, &names->kernel, NULL,
		stack && name_stack(names, stack)->site >= 0 ? name_own_site(names, stack) : -1);
}

struct named_sample name_sample(struct names *names, struct stack *stack, bool is_in_kernel)
{
	int site = name_stack(names, stack)->site, frame = frame_of(names, stack);

	if (!is_in_kernel)
		return (struct named_sample){ site >= 0 ? site : unknown_site(names), frame };
	site = kernel_site(names, stack);
	return (struct named_sample){ site, frame_number(names, kernel_site(names, NULL), frame) };
}

static bool is_in_library(const struct stack *stack)
{
	return stack->location && stack->location->object->is_system;
}

static bool is_in_libc(const struct stack *stack)
{
	return !strncmp(basename(stack->location->object->path), "libc.", 5);
}

/*
 * A library's inner functions have no names, and say little. Every thread begins in libc, so for
 * one that a runtime has started, the climb ends there.
 */
int name_entry(struct names *names, struct stack *stack, bool is_in_kernel)
{
	int site;

	if (is_in_kernel && !is_in_library(stack))
		return kernel_site(names, stack);
	while (is_in_library(stack) && is_in_library(stack->caller) &&
	       !stack->caller->location->object->is_preloaded_by_us &&
	       (is_in_libc(stack) || !is_in_libc(stack->caller)))
		stack = stack->caller;
	site = name_stack(names, stack)->site;
	return site >= 0 ? site : unknown_site(names);
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(((const struct numbered_text *)a)->text,
		      ((const struct numbered_text *)b)->text);
}

/* The number that @text has in @tree, which is @next if it is new. */
static int number_of_text(void **tree, const char *text, int next)
{
	struct numbered_text key = { (char *)text }, **found = tfind(&key, tree, compare_texts),
			     *added;

	if (found)
		return (*found)->number;
	added = alloc_array(1, sizeof(*added));
	*added = (struct numbered_text){ xstrdup(text), next };
	check_allocation(tsearch(added, tree, compare_texts));
	return next;
}

int name_mapping(struct names *names, const char *path)
{
	struct line line;
	char *function;
	int site;

	if (names->site_count >= MAX_SITES - SPARE_NUMBERS)
		return unknown_site(names);
	site = number_of_text(&names->mappings, path, names->site_count);
	if (site < names->site_count)
		return site;

	if (*path == '/')
		function = xasprintf("[mapping of %s]", basename(path));
	else
		function = xstrdup(*path ? path : "[anonymous mapping]");
	fprintf(begin_line(&line, "site"), ",\"site\":%d", site);
	print_string(line.out, ",\"function\":", function);
	print_string(line.out, ",\"mapping\":", *path ? path : "//anon");
	end_line(names->writer, &line);
	free(function);
	return names->site_count++;
}

/* A family is one program. So are those with one command line, user and job, as MPI's ranks are. */
static int program_of(struct names *names, const struct process *process,
		      const struct identity *identity)
{
	char *key = xasprintf("%s\n%s\n%s\n%s", process->name, identity->arguments ?: "",
			      identity->user ?: "",
			      identity->job	       ?:
				      identity->cgroup ?:
							 "");
	struct family *family = process->family;

	if (!family->has_program)
		family->program = number_of_text(&names->programs, key, names->process_count);
	family->has_program = true;
	free(key);
	return family->program;
}

/* Of one that is not followed, only the id and the name are kept. */
static void write_process(struct names *names, struct process *process, bool is_whole_machine)
{
	struct identity identity = { .rank = -1 };
	struct line line;
	FILE *out = begin_line(&line, "process");

	fprintf(out, ",\"process\":%d,\"pid\":%d", names->process_count, process->pid);
	print_string(out, ",\"name\":", process->name);
	if (!process->is_followed)
		fputs(",\"outside\":true", out);
	else if (!process->is_replaced)
		identity = identity_read(process->pid);
	print_string(out, ",\"user\":", identity.user);
	print_string(out, ",\"cgroup\":", identity.cgroup);
	print_string(out, ",\"job\":", identity.job);
	if (identity.rank >= 0)
		fprintf(out, ",\"rank\":%d", identity.rank);
	if (is_whole_machine && process->is_followed) {
		fprintf(out, ",\"program\":%d", program_of(names, process, &identity));
		print_string(out, ",\"arguments\":", identity.arguments);
	}
	end_line(names->writer, &line);
	identity_free(&identity);
	process->number = ++names->process_count;
}

int name_process(struct names *names, struct process *process, bool is_whole_machine)
{
	struct process *rest = &names->rest[process->is_followed];

	if (!process->number && names->process_count < MAX_PROCESSES - SPARE_NUMBERS)
		write_process(names, process, is_whole_machine);
	if (process->number)
		return process->number - 1;

	if (!rest->number) {
		*rest = (struct process){ .name = "[the rest]",
					  .is_followed = process->is_followed,
					  .is_replaced = true,
					  .family = &names->rest_family };
		write_process(names, rest, is_whole_machine);
	}
	if (process->family && !process->family->has_program)
		process->family->program = names->rest_family.program;
	return rest->number - 1;
}

static void rename_site(void *data, struct location *location, const char *name)
{
	const struct numbered *site = map_find(&location->scopes->sites, 0);
	struct names *names = data;
	struct line line;

	if (!site)
		return;
	fprintf(begin_line(&line, "name"), ",\"site\":%d", site->number);
	print_string(line.out, ",\"function\":", name);
	end_line(names->writer, &line);
}

void name_compiled_code(struct names *names, struct object *object)
{
	perf_map_try_open(object);
	perf_map_read(object, rename_site, names);
}

static void free_text(void *entry)
{
	free(((struct numbered_text *)entry)->text);
	free(entry);
}

void names_free(struct names *names)
{
	map_clear(&names->kernel.sites, free);
	map_clear(&names->unknown.sites, free);
	map_clear(&names->cut.sites, free);
	map_clear(&names->frames, free);
	map_clear(&names->data, free);
	tdestroy(names->mappings, free_text);
	tdestroy(names->programs, free_text);
	source_files_free(names);
}
