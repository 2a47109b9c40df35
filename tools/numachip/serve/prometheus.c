// SPDX-License-Identifier: GPL-2.0
/* /metrics, in Prometheus's text format. There are no totals: sum() makes those. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/format.h"
#include "serve.h"

#define FAMILY_SIZE 80

/* The first three of enum numachip_cause. The daemon follows no program that could move. */
#define CAUSES 3

struct chip_record {
	/* The driver's count when the daemon first saw the chip. */
	int64_t first_interference;
	/* The number of intervals with each cause. */
	int64_t intervals[CAUSES];
	/* By the calendar, or 0. */
	int64_t last_read_ns;
};

void prometheus_record(struct server *server)
{
	const struct session *session = &server->session;
	const struct numachip_sample *interval = numachip_meter_interval(session->meter);
	int chips = session->run.chip_count;

	server->records =
		grow_array(server->records, server->record_count, chips, sizeof(*server->records));
	for (int row = server->record_count; row < chips; row++)
		server->records[row].first_interference = or_exit(numachip_chip_interference(
			session->machine, session->run.chips[row].number));
	server->record_count = chips;

	for (int row = 0; row < chips; row++) {
		int causes = numachip_sample_causes(interval, session->run.chips[row].number);

		for (int i = 0; i < CAUSES; i++)
			server->records[row].intervals[i] += causes >> i & 1;
		if (!numachip_sample_ends_lost(interval, session->run.chips[row].number))
			server->records[row].last_read_ns = clock_ns(CLOCK_REALTIME);
	}
}

static void name_family(char *family, const char *name)
{
	snprintf(family, FAMILY_SIZE, "numachip_%s", name);
	for (char *c = family; *c; c++)
		*c = *c == '.' ? '_' : (char)tolower((unsigned char)*c);
}

void prometheus_check_names(const struct session *session)
{
	static const char *const own[] = { "events_total",
					   "coverage_ratio",
					   "chip_info",
					   "interference_total",
					   "finding",
					   "findings_total",
					   "interval_spoiled",
					   "spoiled_intervals_total",
					   "last_read_timestamp_seconds" };

	for (int i = 0; i < session->schema.metrics; i++) {
		char family[FAMILY_SIZE], other[FAMILY_SIZE];

		name_family(family, session->schema.column[i].name);
		for (int j = -ARRAY_SIZE(own); j < i; j++) {
			name_family(other, j < 0 ? own[-1 - j] : session->schema.column[j].name);
			if (!strcmp(family, other))
				fatal(EXIT_FAILURE,
				      "rename the metric '%s': for Prometheus, %s is taken",
				      session->schema.column[i].name, family);
		}
	}
}

static void print_header(FILE *out, const char *family, const char *type, const char *help)
{
	fprintf(out, "# HELP %s ", family);
	for (; *help; help++) {
		if (*help == '\\')
			fputc('\\', out);
		fputc(*help, out);
	}
	fprintf(out, "\n# TYPE %s %s\n", family, type);
}

enum series_type {
	LATEST_VALUE,
	LATEST_COVERAGE,
	RUNNING_TOTAL,
};

/* One line for each chip. What was not counted is left out, and n/a is NaN. */
static void print_column(FILE *out, const struct session *session, const char *family,
			 const char *label, int column, enum series_type series)
{
	const struct numachip_sample *total = numachip_meter_total(session->meter);

	for (int i = 0; i < session->run.chip_count; i++) {
		int chip = session->run.chips[i].number;
		const struct cell *cell = &session->latest.rows[i].cells[column];
		long double value = series == RUNNING_TOTAL ? cell->total :
				    series == LATEST_VALUE  ? cell->value :
							      cell->coverage;

		/* To rate(), a total that stands still would say that the chip is idle. */
		if (series == RUNNING_TOTAL ?
			    isnan(value) || numachip_sample_ends_lost(total, chip) :
			    series == LATEST_VALUE && cell->coverage == 0)
			continue;
		fprintf(out, "%s{chip=\"%d\"", family, chip);
		if (label)
			fprintf(out, ",%s=\"%s\"", label, session->schema.column[column].name);
		fputs("} ", out);
		print_number(out, value, "NaN");
		fputc('\n', out);
	}
}

static void print_chips(FILE *out, const struct session *session)
{
	const struct numachip_machine *machine = session->machine;

	print_header(out, "numachip_chip_info", "gauge", "A chip's fabric id, CPUs and NUMA nodes");
	for (int i = 0; i < session->run.chip_count; i++) {
		int chip = session->run.chips[i].number;

		fprintf(out,
			"numachip_chip_info{chip=\"%d\",id=\"0x%03x\",cpus=\"%s\",nodes=\"%s\"} 1\n",
			chip, numachip_chip_id(machine, chip), numachip_chip_cpus(machine, chip),
			numachip_chip_nodes(machine, chip));
	}
}

static void print_interference(FILE *out, const struct server *server)
{
	const struct session *session = &server->session;

	print_header(out, "numachip_interference_total", "counter",
		     "Times that another tool was caught writing the chip's registers");
	for (int row = 0; row < session->run.chip_count; row++) {
		int64_t count = numachip_chip_interference(session->machine,
							   session->run.chips[row].number);

		fprintf(out, "numachip_interference_total{chip=\"%d\"} %" PRId64 "\n",
			session->run.chips[row].number,
			MAX(count - server->records[row].first_interference, 0));
	}
}

/* Either whether the latest interval has each cause, or how many intervals have had it. */
static void print_causes_of_chips(FILE *out, const struct server *server, const char *family,
				  const char *help, bool is_total)
{
	const struct session *session = &server->session;
	const struct numachip_sample *interval = numachip_meter_interval(session->meter);

	print_header(out, family, is_total ? "counter" : "gauge", help);
	for (int row = 0; row < session->run.chip_count; row++) {
		int causes = numachip_sample_causes(interval, session->run.chips[row].number);

		for (int i = 0; i < CAUSES; i++)
			fprintf(out, "%s{chip=\"%d\",cause=\"%s\"} %" PRId64 "\n", family,
				session->run.chips[row].number, numachip_cause_name(1 << i),
				is_total ? server->records[row].intervals[i] : causes >> i & 1);
	}
}

static void print_last_reads(FILE *out, const struct server *server)
{
	static const char family[] = "numachip_last_read_timestamp_seconds";
	const struct session *session = &server->session;

	print_header(out, family, "gauge", "When the chip's counters were last read");
	for (int row = 0; row < session->run.chip_count; row++)
		if (server->records[row].last_read_ns)
			fprintf(out, "%s{chip=\"%d\"} %.3f\n", family,
				session->run.chips[row].number,
				(double)server->records[row].last_read_ns / SECOND);
}

/* A kind that these events cannot show is left out, as 0 would say that it is not there. */
static void print_findings_of_chips(FILE *out, const struct server *server, const char *family,
				    const char *help, bool is_total)
{
	const struct episodes *episodes = &server->episodes;

	print_header(out, family, is_total ? "counter" : "gauge", help);
	for (int row = 0; row < episodes->window.chips; row++) {
		int chip = episodes->window.chip[row].number;

		for (enum kind kind = 0; kind < KINDS; kind++)
			if (episodes_can_show(episodes, kind))
				fprintf(out, "%s{chip=\"%d\",kind=\"%s\"} %ld\n", family, chip,
					kind_name(kind),
					is_total ? episodes->chips[chip].episodes[kind] :
						   episodes->chips[chip].has_now[kind]);
	}
}

void prometheus_print(FILE *out, const struct server *server)
{
	const struct session *session = &server->session;

	print_chips(out, session);
	print_last_reads(out, server);
	print_interference(out, server);
	print_causes_of_chips(out, server, "numachip_interval_spoiled",
			      "Whether this cause kept the latest interval from being exact",
			      false);
	print_causes_of_chips(out, server, "numachip_spoiled_intervals_total",
			      "Intervals that this cause kept from being exact", true);

	print_findings_of_chips(out, server, "numachip_finding",
				"Whether the chip has a finding of this kind now", false);
	print_findings_of_chips(out, server, "numachip_findings_total",
				"Findings of this kind that the chip has had", true);

	print_header(out, "numachip_events_total", "counter",
		     "Events since the daemon started, scaled up where they were multiplexed");
	for (int i = session->schema.metrics; i < session->schema.columns; i++)
		print_column(out, session, "numachip_events_total", "event", i, RUNNING_TOTAL);

	print_header(out, "numachip_coverage_ratio", "gauge",
		     "Share of the latest interval for which an event or metric was counted");
	for (int i = 0; i < session->schema.columns; i++)
		print_column(out, session, "numachip_coverage_ratio", "name", i, LATEST_COVERAGE);

	for (int i = 0; i < session->schema.metrics; i++) {
		const struct column *column = &session->schema.column[i];
		char family[FAMILY_SIZE];

		name_family(family, column->name);
		print_header(out, family, "gauge",
			     *column->summary ? column->summary : column->name);
		print_column(out, session, family, NULL, i, LATEST_VALUE);
	}
}
