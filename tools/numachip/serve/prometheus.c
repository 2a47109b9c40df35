// SPDX-License-Identifier: GPL-2.0
/* /metrics, in Prometheus's text format. There are no totals: sum() makes those. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../report.h"
#include "serve.h"

#define FAMILY_SIZE 80

static void name_family(char *family, const char *name)
{
	snprintf(family, FAMILY_SIZE, "numachip_%s", name);
	for (char *c = family; *c; c++)
		*c = *c == '.' ? '_' : (char)tolower((unsigned char)*c);
}

void prometheus_check_names(const struct session *session)
{
	static const char *const own[] = { "events_total", "coverage_ratio", "chip_info",
					   "interference_total" };

	for (int i = 0; i < session->metrics; i++) {
		char family[FAMILY_SIZE], other[FAMILY_SIZE];

		name_family(family, session->column[i].name);
		for (int j = -ARRAY_SIZE(own); j < i; j++) {
			name_family(other, j < 0 ? own[-1 - j] : session->column[j].name);
			if (!strcmp(family, other))
				errx(EXIT_FAILURE,
				     "rename the metric '%s': for Prometheus, %s is taken",
				     session->column[i].name, family);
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

/* One sample for each chip. What was not counted is left out, and n/a is NaN. */
static void print_column(FILE *out, const struct session *session, const char *family,
			 const char *label, int column, const struct cell *cells, bool coverage)
{
	for (int row = 0; row < session->rows - 1; row++) {
		struct cell cell = cells[row * session->columns + column];

		if (!coverage && cell.coverage == 0)
			continue;
		fprintf(out, "%s{chip=\"%d\"", family, session->chips[row]);
		if (label)
			fprintf(out, ",%s=\"%s\"", label, session->column[column].name);
		fputs("} ", out);
		print_number(out, coverage ? cell.coverage : cell.value, "NaN");
		fputc('\n', out);
	}
}

static void print_chips(FILE *out, const struct session *session)
{
	const struct numachip_machine *machine = session->machine;

	print_header(out, "numachip_chip_info", "gauge", "A chip's fabric id, CPUs and NUMA nodes");
	for (const int *chip = session->chips; *chip != NUMACHIP_TOTAL; chip++)
		fprintf(out,
			"numachip_chip_info{chip=\"%d\",id=\"0x%03x\",cpus=\"%s\",nodes=\"%s\"} 1\n",
			*chip, numachip_chip_id(machine, *chip), numachip_chip_cpus(machine, *chip),
			numachip_chip_nodes(machine, *chip));

	print_header(out, "numachip_interference_total", "counter",
		     "Times that another tool was caught writing the chip's registers");
	for (const int *chip = session->chips; *chip != NUMACHIP_TOTAL; chip++)
		fprintf(out, "numachip_interference_total{chip=\"%d\"} %" PRId64 "\n", *chip,
			session_interference(session, *chip));
}

void prometheus_print(FILE *out, const struct sampler *sampler)
{
	const struct session *session = &sampler->session;

	print_chips(out, session);

	print_header(out, "numachip_events_total", "counter",
		     "Events since the daemon started, scaled up if they took turns");
	for (int i = session->metrics; i < session->columns; i++)
		print_column(out, session, "numachip_events_total", "event", i, sampler->totals,
			     false);

	print_header(out, "numachip_coverage_ratio", "gauge",
		     "Share of the latest interval for which an event or metric was counted");
	for (int i = 0; i < session->columns; i++)
		print_column(out, session, "numachip_coverage_ratio", "name", i, sampler->latest,
			     true);

	for (int i = 0; i < session->metrics; i++) {
		const struct column *column = &session->column[i];
		char family[FAMILY_SIZE];

		name_family(family, column->name);
		print_header(out, family, "gauge",
			     *column->summary ? column->summary : column->name);
		print_column(out, session, family, NULL, i, sampler->latest, false);
	}
}
