// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <sys/utsname.h>

#include "common/clock.h"
#include "common/format.h"
#include "common/text.h"
#include "count_lines.h"

static void print_machine(FILE *out, const struct numachip_machine *machine)
{
	struct utsname system = { 0 };
	char balancing[16];

	uname(&system);
	print_string(out, ",\"host\":", system.nodename);
	print_string(out, ",\"kernel\":", system.release);
	read_text(balancing, sizeof(balancing), "/proc/sys/kernel/numa_balancing");
	fprintf(out, ",\"numa_balancing\":%s,\"chips\":[", boolean_text(atoi(balancing)));
	for (int chip = 0; chip < numachip_machine_chips(machine); chip++)
		fprintf(out, "%s{\"id\":%d,\"cpus\":\"%s\",\"nodes\":\"%s\"}", chip ? "," : "",
			numachip_chip_id(machine, chip), numachip_chip_cpus(machine, chip),
			numachip_chip_nodes(machine, chip));
	fputc(']', out);
}

static void print_command(FILE *out, const struct job *job)
{
	char name[32] = "all processes";

	if (job->pid)
		read_text(name, sizeof(name), "/proc/%d/comm", job->pid);
	if (job_is_followed(job) || !job->command)
		print_string(out, "", job->cgroup ?: name);
	else
		for (int i = 0; job->command[i]; i++)
			print_string(out, i ? "," : "", job->command[i]);
}

void write_run(struct writer *writer, int number, const struct job *job, int64_t interval_ns,
	       const struct session *session, const struct sampling_plan *plan)
{
	struct line line;
	FILE *out = begin_line(&line, "run");
	time_t now = time(NULL);
	char start[32];

	strftime(start, sizeof(start), "%FT%TZ", gmtime(&now));
	fprintf(out,
		",\"version\":%d,\"run\":%d,\"start\":\"%s\",\"attached\":%s,\"all\":%s,\"interval\":%g,"
		"\"sample_period\":%g,\"page_sizes\":%s,\"command\":[",
		RECORD_VERSION, number, start, boolean_text(job_is_followed(job)),
		boolean_text(job->is_whole_machine), (double)interval_ns / SECOND,
		(double)plan->period_ns / SECOND, boolean_text(plan->has_page_sizes));
	print_command(out, job);
	fputs("],\"events\":[", out);
	for (int i = 0; i < session->schema.columns; i++)
		print_string(out, i ? "," : "", session->schema.column[i].name);
	print_string(out, "],\"model\":", session->schema.model->name);
	fprintf(out, ",\"op_rate\":%d", plan->max_op_rate);
	print_machine(out, session->machine);
	end_line(writer, &line);
}

static void print_counts(FILE *out, const struct session *session)
{
	const struct numachip_sample *interval = numachip_meter_interval(session->meter);

	fprintf(out, ",\"seconds\":%.6f,\"chips\":[", numachip_sample_seconds(interval));
	for (int chip = 0; chip < numachip_machine_chips(session->machine); chip++) {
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

void write_baseline(struct writer *writer, const struct session *session)
{
	struct line line;

	print_counts(begin_line(&line, "baseline"), session);
	end_line(writer, &line);
}

static void print_region_times(FILE *out, struct region_progress *progress, int chips)
{
	size_t known = (size_t)progress->regions * chips;
	bool is_first = true;

	while (numachip_markers_name(progress->markers, progress->regions))
		progress->regions++;
	progress->printed = grow_array(progress->printed, known, (size_t)progress->regions * chips,
				       sizeof(*progress->printed));
	for (int i = 0; i < progress->regions * chips; i++) {
		int region = i / chips, chip = i % chips;
		struct printed_region *printed = &progress->printed[i];
		double seconds = numachip_markers_seconds(progress->markers, region, chip);
		int64_t microseconds = MAX((int64_t)ceil(1e6 * seconds) - printed->microseconds, 0);
		int64_t passes =
			numachip_markers_passes(progress->markers, region, chip) - printed->passes;

		if (!microseconds && passes <= 0)
			continue;
		fprintf(out, "%s[%d,%d,%" PRId64 ",%" PRId64 "]", is_first ? ",\"regions\":[" : ",",
			chip, region, microseconds, passes);
		printed->microseconds += microseconds;
		printed->passes += passes;
		is_first = false;
	}
	if (!is_first)
		fputc(']', out);
}

void begin_interval(struct line *line, const struct session *session,
		    struct region_progress *progress)
{
	FILE *out = begin_line(line, "interval");

	fprintf(out, ",\"time\":%.6f",
		numachip_sample_seconds(numachip_meter_total(session->meter)));
	print_counts(out, session);
	if (progress->markers)
		print_region_times(out, progress, numachip_machine_chips(session->machine));
}

void write_regions(struct writer *writer, struct numachip_markers *markers, int first, int end)
{
	for (int region = first; region < end; region++) {
		struct line line;

		fprintf(begin_line(&line, "region"), ",\"region\":%d", region);
		print_string(line.out, ",\"name\":", numachip_markers_name(markers, region));
		end_line(writer, &line);
	}
}
