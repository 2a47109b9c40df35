// SPDX-License-Identifier: GPL-2.0
/* The lines of "numachip record" that give a number to a site, a frame, a process or data. */
#include "record_lines.h"

#define NAMESAKES_SEARCHED 64
/* A deeper stack loses its outer frames. No sample has room for as many. */
#define MAX_STACK_DEPTH 2048

int compare_numbers(const void *key, const void *item)
{
	return (*(const int *)key > *(const int *)item) - (*(const int *)key < *(const int *)item);
}

static int find_numbered(const void *items, int count, size_t size, int number)
{
	const char *first = items, *found;

	if (number < 0 || number > *(const int *)(first + (count - 1) * size))
		return -1;
	if (number + 1 < count && *(const int *)(first + (number + 1) * size) == number)
		return number + 1;
	found = bsearch(&number, items, count, size, compare_numbers);
	return found ? (int)((found - first) / size) : 0;
}

int find_site(const struct run *run, int number)
{
	return find_numbered(run->sites, run->site_count, sizeof(*run->sites), number);
}

int find_process(const struct run *run, int number)
{
	return find_numbered(run->processes, run->process_count, sizeof(*run->processes), number);
}

static uint32_t checksum_of(struct value line)
{
	double checksum = amount_of(member(line, "checksum"));

	return checksum <= UINT32_MAX ? (uint32_t)checksum : 0;
}

bool parse_site(struct parser *parser, struct value line)
{
	struct run *run = parser->run;
	struct code_site site = {
		.number = index_of(member(line, "site")),
		.line = index_of(member(line, "line")),
		.caller = find_site(run, index_of(member(line, "caller"))),
		.function = kept_text(parser, line, "function"),
		.object = kept_text(parser, line, "object"),
		.file = kept_text(parser, line, "file"),
		.mapping = kept_text(parser, line, "mapping"),
		.checksum = checksum_of(line),
	};

	if (site.number <= run->sites[run->site_count - 1].number ||
	    !parser_check(parser, site.number < MAX_SITES, STRINGIFY(MAX_SITES) " sites in a run"))
		return false;
	run->sites = grow_array(run->sites, run->site_count, run->site_count + 1, sizeof(site));
	run->sites[run->site_count++] = site;
	return true;
}

bool parse_name(struct parser *parser, struct value line)
{
	int site = find_site(parser->run, index_of(member(line, "site")));
	const char *function = kept_text(parser, line, "function");

	if (site <= 0 || !function)
		return false;
	parser->run->sites[site].function = function;
	return true;
}

bool parse_process(struct parser *parser, struct value line)
{
	struct run *run = parser->run;
	int count = run->process_count, program = index_of(member(line, "program"));
	struct run_process process = {
		.number = index_of(member(line, "process")),
		.pid = index_of(member(line, "pid")),
		.rank = index_of(member(line, "rank")),
		.name = kept_text(parser, line, "name"),
		.arguments = kept_text(parser, line, "arguments"),
		.user = kept_text(parser, line, "user"),
		.cgroup = kept_text(parser, line, "cgroup"),
		.job = kept_text(parser, line, "job"),
	};

	if (process.number <= run->processes[count - 1].number || process.pid < 0 ||
	    !process.name ||
	    !parser_check(parser, process.number < MAX_PROCESSES,
			  STRINGIFY(MAX_PROCESSES) " processes in a run"))
		return false;
	if (is_true(member(line, "outside")))
		process.program = OUTSIDE;
	else if (run->is_whole_machine)
		process.program =
			find_process(run, program) > 0 ? find_process(run, program) : count;
	process.namesake = count;
	for (int i = MAX(count - NAMESAKES_SEARCHED, 1); i < count; i++)
		if (run->processes[i].name == process.name && run->processes[i].program != OUTSIDE)
			process.namesake = run->processes[i].namesake;
	run->processes = grow_array(run->processes, count, count + 1, sizeof(process));
	run->processes[run->process_count++] = process;
	return true;
}

int find_data(const struct run *run, int number)
{
	return find_numbered(run->data, run->data_count, sizeof(*run->data), number);
}

bool parse_data(struct parser *parser, struct value line)
{
	struct run *run = parser->run;
	struct run_data data = {
		.number = index_of(member(line, "data")),
		.name = kept_text(parser, line, "name"),
		.file = kept_text(parser, line, "file"),
		.line = index_of(member(line, "line")),
		.site = find_site(run, index_of(member(line, "site"))),
		.caller = find_site(run, index_of(member(line, "caller"))),
		.is_system = is_true(member(line, "system")),
	};

	for (enum data_type type = 0; type < DATA_TYPES; type++)
		if (is_text(member(line, "type"), data_type_names[type]))
			data.type = type;
	if (data.number <= run->data[run->data_count - 1].number ||
	    !parser_check(parser, data.number < MAX_DATA, STRINGIFY(MAX_DATA) " data in a run"))
		return false;
	run->data = grow_array(run->data, run->data_count, run->data_count + 1, sizeof(data));
	run->data[run->data_count++] = data;
	return true;
}

int find_frame(const struct run *run, int number)
{
	return find_numbered(run->frames, run->frame_count, sizeof(*run->frames), number);
}

/* Past its limit, the recorder still gives a frame to each site under a cut stack. */
bool parse_frame(struct parser *parser, struct value line)
{
	struct run *run = parser->run;
	struct call_frame frame = {
		.number = index_of(member(line, "frame")),
		.site = find_site(run, index_of(member(line, "site"))),
		.parent = find_frame(run, index_of(member(line, "parent"))),
	};

	if (frame.number <= run->frames[run->frame_count - 1].number || frame.site < 0 ||
	    frame.number >= MAX_FRAMES + 2 * MAX_SITES)
		return false;
	frame.depth =
		frame.parent > 0 ? (run->frames[frame.parent].depth + 1) % MAX_STACK_DEPTH : 0;
	frame.parent = frame.depth ? frame.parent : -1;
	run->frames =
		grow_array(run->frames, run->frame_count, run->frame_count + 1, sizeof(frame));
	run->frames[run->frame_count++] = frame;
	return true;
}

bool parse_source(struct parser *parser, struct value line)
{
	struct source_text source = { kept_text(parser, line, "file"), checksum_of(line) };
	struct recording *recording = parser->recording;
	char *text = NULL;
	size_t size;
	FILE *out = check_allocation(open_memstream(&text, &size));

	for_each_item(item, member(line, "lines")) {
		char *each = text_of(item);

		fprintf(out, "%s\n", each ?: "");
		free(each);
	}
	source.text = parser_keep(parser, check_allocation(fclose(out) ? NULL : text));
	if (source.file && recording->source_count < MAX_SITES)
		APPEND(recording->sources, recording->source_count, recording->source_room) =
			source;
	return source.file;
}
