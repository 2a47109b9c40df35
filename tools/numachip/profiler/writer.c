// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/format.h"
#include "common/text.h"
#include "writer.h"

/* A line that is being put together. */
struct line {
	FILE *out;
	char *text;
	size_t size;
};

static void fail_to_write(const struct writer *writer)
{
	fatal(EXIT_FAILURE, "cannot write to %s: %m", writer->destination->path);
}

static int open_draft(struct writer *writer)
{
	int fd;

	writer->draft_path = xasprintf("%s.%d", writer->real_path, getpid());
	fd = open(writer->draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		  destination_mode(writer->destination));
	if (fd < 0)
		fatal(EXIT_FAILURE, "cannot write to %s: %m", writer->draft_path);
	destination_lock(writer->destination, fd);
	return fd;
}

void writer_open(struct writer *writer, struct destination *destination)
{
	int fd = destination_open(destination);
	struct stat file;

	*writer = (struct writer){ .destination = destination };
	if (!destination->is_inherited && !fstat(fd, &file) && S_ISREG(file.st_mode) &&
	    file.st_size) {
		writer->real_path = realpath(destination->path, NULL);
		if (!writer->real_path)
			fail_to_write(writer);
		writer->old_fd = fd;
		fd = open_draft(writer);
	}
	writer->file = gzdopen(fd, "w");
	if (!writer->file)
		fail_to_write(writer);
}

/* As perf does, keep the last recording as FILE.old. With a link, the name is never free. */
void writer_commit(struct writer *writer)
{
	char *old_path;

	if (!writer->draft_path)
		return;
	old_path = xasprintf("%s.old", writer->real_path);
	unlink(old_path);
	if ((link(writer->real_path, old_path) && rename(writer->real_path, old_path)) ||
	    rename(writer->draft_path, writer->real_path))
		fatal(EXIT_FAILURE, "cannot move %s to %s: %m", writer->real_path, old_path);
	free(old_path);
}

void writer_abandon(struct writer *writer)
{
	if (writer->draft_path || writer->destination->is_new)
		unlink(writer->draft_path ? writer->draft_path : writer->destination->path);
}

void writer_close(struct writer *writer)
{
	if (gzclose(writer->file) != Z_OK)
		fail_to_write(writer);
	if (writer->draft_path)
		close(writer->old_fd);
	free(writer->real_path);
	free(writer->draft_path);
	free(writer->marks);
}

static FILE *begin_line(struct line *line, const char *type)
{
	line->out = open_memstream(&line->text, &line->size);
	if (!line->out)
		fatal(EXIT_FAILURE, "out of memory");
	fprintf(line->out, "{\"record\":\"%s\"", type);
	return line->out;
}

static void end_line(struct writer *writer, struct line *line, bool flush)
{
	fputs("}\n", line->out);
	if (fclose(line->out) || !gzfwrite(line->text, line->size, 1, writer->file) ||
	    (flush && gzflush(writer->file, Z_SYNC_FLUSH) != Z_OK))
		fail_to_write(writer);
	free(line->text);
}

/* A path or an argument need not be UTF-8, but JSON must. */
static void print_string(FILE *out, const char *before, const char *text)
{
	json_t *string = json_string(text);

	if (!string) {
		char *copy = xstrdup(text);

		string = json_string(replace_controls(copy, '?'));
		free(copy);
	}
	fputs(before, out);
	json_dumpf(string, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	json_decref(string);
}

static const char *json_boolean_text(bool value)
{
	return value ? "true" : "false";
}

static void print_machine(FILE *out, const struct profile *profile)
{
	const struct numachip_machine *machine = profile->machine;
	struct utsname system = { 0 };
	char balancing[16];

	uname(&system);
	print_string(out, ",\"host\":", system.nodename);
	print_string(out, ",\"kernel\":", system.release);
	read_text(balancing, sizeof(balancing), "/proc/sys/kernel/numa_balancing");
	fprintf(out, ",\"numa_balancing\":%s,\"page_sizes\":%s,\"chips\":[",
		json_boolean_text(atoi(balancing)),
		json_boolean_text(profile->sampling.has_page_sizes));
	for (int chip = 0; chip < profile->chips; chip++)
		fprintf(out, "%s{\"id\":%d,\"cpus\":\"%s\",\"nodes\":\"%s\"}", chip ? "," : "",
			numachip_chip_id(machine, chip), numachip_chip_cpus(machine, chip),
			numachip_chip_nodes(machine, chip));
	fputc(']', out);
}

void write_run(struct writer *writer, const struct run_header *run, const struct session *session,
	       const struct profile *profile)
{
	struct line line;
	FILE *out = begin_line(&line, "run");
	time_t now = time(NULL);
	char start[32];

	strftime(start, sizeof(start), "%FT%TZ", gmtime(&now));
	fprintf(out,
		",\"version\":%d,\"run\":%d,\"start\":\"%s\",\"attached\":%s,\"interval\":%g,"
		"\"sample_period\":%g,\"command\":[",
		RECORD_VERSION, run->number, start, json_boolean_text(run->is_attached),
		(double)run->interval_ns / SECOND, (double)SAMPLE_PERIOD_NS / SECOND);
	for (int i = 0; run->command[i]; i++)
		print_string(out, i ? "," : "", run->command[i]);
	fputs("],\"events\":[", out);
	for (int i = 0; i < session->schema.columns; i++)
		print_string(out, i ? "," : "", session->schema.column[i].name);
	print_string(out, "],\"model\":", session->schema.model->name);
	print_machine(out, profile);
	end_line(writer, &line, true);
	writer->sites_written = writer->regions_written = 0;
}

static void print_counts(FILE *out, const struct session *session, int chips)
{
	const struct numachip_sample *interval = numachip_meter_interval(session->meter);

	fprintf(out, ",\"seconds\":%.6f,\"chips\":[", numachip_sample_seconds(interval));
	for (int chip = 0; chip < chips; chip++) {
		fprintf(out, "%s[%.0f,%d,%.0f", chip ? "," : "",
			1e6 * numachip_sample_chip_seconds(interval, chip),
			numachip_sample_causes(interval, chip),
			100 * numachip_sample_coverage(interval, chip, 0));
		for (int i = 0; i < session->schema.columns; i++) {
			fputc(',', out);
			print_number(out, session->latest.rows[chip].cells[i].value, "null");
		}
		fputc(']', out);
	}
	fputc(']', out);
}

void write_baseline(struct writer *writer, const struct session *session, int chips)
{
	struct line line;

	print_counts(begin_line(&line, "baseline"), session, chips);
	end_line(writer, &line, true);
}

static void write_new_sites(struct writer *writer, const struct profile *profile)
{
	for (; writer->sites_written < profile->site_count; writer->sites_written++) {
		const struct site *site = &profile->sites[writer->sites_written];
		const struct location *location = site->location;
		struct line line;
		FILE *out = begin_line(&line, "site");

		fprintf(out, ",\"site\":%d", writer->sites_written);
		print_string(out, ",\"function\":", location->function);
		if (location->object) {
			print_string(out, ",\"object\":", location->object->path);
			fprintf(out, ",\"address\":%" PRIu64, (uint64_t)location->address);
		}
		if (location->file) {
			print_string(out, ",\"file\":", location->file);
			fprintf(out, ",\"line\":%d", location->line);
		}
		if (site->caller >= 0)
			fprintf(out, ",\"caller\":%d", site->caller);
		end_line(writer, &line, false);
	}
}

static void print_histogram(FILE *out, const char *key, struct histogram *histogram,
			    bool has_threads)
{
	if (!histogram->count)
		return;
	histogram_compact(histogram);
	fprintf(out, ",\"%s\":[", key);
	for (size_t i = 0; i < histogram->count; i++) {
		const struct sample_count *count = &histogram->items[i];

		fprintf(out, "%s[%u,%u,%" PRIu64, i ? "," : "", count->chip, count->site,
			count->amount);
		if (has_threads)
			fprintf(out, ",%u,%u", count->thread, count->migrations);
		fputc(']', out);
	}
	fputc(']', out);
	histogram->count = 0;
}

static void write_new_regions(struct writer *writer, const struct profile *profile)
{
	const char *name;

	while ((name = numachip_markers_name(profile->markers, writer->regions_written))) {
		size_t count = (size_t)writer->regions_written * profile->chips;
		struct line line;

		fprintf(begin_line(&line, "region"), ",\"region\":%d", writer->regions_written++);
		print_string(line.out, ",\"name\":", name);
		end_line(writer, &line, false);
		writer->marks = grow_array(writer->marks, count, count + profile->chips,
					   sizeof(*writer->marks));
	}
}

void writer_read_marks(struct writer *writer, const struct profile *profile)
{
	if (!profile->markers)
		return;
	write_new_regions(writer, profile);
	for (int i = 0; i < writer->regions_written * profile->chips; i++) {
		int region = i / profile->chips, chip = i % profile->chips;
		double seconds = numachip_markers_seconds(profile->markers, region, chip);
		struct mark *latest = &writer->marks[i].latest;

		latest->microseconds = MAX(latest->microseconds, (int64_t)ceil(1e6 * seconds));
		latest->passes = numachip_markers_passes(profile->markers, region, chip);
	}
}

static void print_marks(FILE *out, struct writer *writer, int chips)
{
	bool is_first = true;

	for (int i = 0; i < writer->regions_written * chips; i++) {
		struct marks_so_far *marks = &writer->marks[i];
		int64_t microseconds = marks->latest.microseconds - marks->written.microseconds;
		int64_t passes = marks->latest.passes - marks->written.passes;

		if (!microseconds && passes <= 0)
			continue;
		fprintf(out, "%s[%d,%d,%" PRId64 ",%" PRId64 "]", is_first ? ",\"regions\":[" : ",",
			i % chips, i / chips, microseconds, passes);
		marks->written = marks->latest;
		is_first = false;
	}
	if (!is_first)
		fputc(']', out);
}

void write_interval(struct writer *writer, const struct session *session, struct profile *profile,
		    const uint64_t *pages)
{
	struct line line;
	FILE *out;

	write_new_sites(writer, profile);
	out = begin_line(&line, "interval");
	fprintf(out, ",\"time\":%.6f",
		numachip_sample_seconds(numachip_meter_total(session->meter)));
	print_counts(out, session, profile->chips);
	print_histogram(out, "samples", &profile->samples, true);
	print_histogram(out, "touches", &profile->touches, false);
	print_marks(out, writer, profile->chips);
	if (pages) {
		fputs(",\"pages\":[", out);
		for (int chip = 0; chip < profile->chips; chip++)
			fprintf(out, "%s%" PRIu64, chip ? "," : "", pages[chip]);
		fputc(']', out);
	}
	if (profile->lost)
		fprintf(out, ",\"lost\":%" PRIu64, profile->lost);
	profile->lost = 0;
	end_line(writer, &line, true);
}

void write_end(struct writer *writer, int status, bool is_interrupted)
{
	struct line line;

	fprintf(begin_line(&line, "end"), ",\"status\":%d,\"interrupted\":%s", status,
		json_boolean_text(is_interrupted));
	end_line(writer, &line, true);
}
