// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "process.h"
#include "session.h"

bool session_option(struct session *session, int option, const char *value)
{
	if (option == 'c') {
		if (session->chip_list)
			errx(EXIT_USAGE, "give -c once, with a list such as 0,2-3");
		session->chip_list = value;
		return true;
	}
	if (option != 'e' && option != 'M' && option != OPTION_METRIC_FILE)
		return false;

	session->requests = reallocarray(session->requests, session->request_count + 1,
					 sizeof(*session->requests));
	if (!session->requests)
		errx(EXIT_FAILURE, "out of memory");
	session->requests[session->request_count++] = (struct request){ option, value };
	return true;
}

void session_load_catalog(struct session *session)
{
	check(numachip_catalog_new(&session->catalog));
	for (int i = 0; i < session->request_count; i++)
		if (session->requests[i].option == OPTION_METRIC_FILE)
			check(numachip_catalog_load(session->catalog, session->requests[i].value));
}

static void add_events(struct session *session, const char *list)
{
	const struct numachip_metric *metric;

	if (!numachip_set_add_events(session->set, list))
		return;
	for (int i = 0; (metric = numachip_catalog_metric(session->catalog, i)); i++)
		if (strcasestr(list, numachip_metric_name(metric)))
			errx(EXIT_FAILURE, "'%s' is a metric, not an event: give it to -M",
			     numachip_metric_name(metric));
	errx(EXIT_FAILURE, "%s", numachip_error());
}

static void add_requests(struct session *session, int option)
{
	for (int i = 0; i < session->request_count; i++) {
		const char *list = session->requests[i].value;

		if (session->requests[i].option != option)
			continue;
		if (option == 'e')
			add_events(session, list);
		else
			check(numachip_set_add_metrics(session->set, session->catalog, list));
	}
}

static const char *describe_event(const char *name)
{
	for (int i = 0; numachip_event_name(i); i++)
		if (!strcmp(name, numachip_event_name(i)))
			return numachip_event_description(i);
	return name;
}

static void make_columns(struct session *session)
{
	int events = 0;

	while (numachip_set_metric(session->set, session->metrics))
		session->metrics++;
	while (numachip_set_event(session->set, events))
		events++;
	session->columns = session->metrics + events;
	session->column = allocate(session->columns, sizeof(*session->column));

	for (int i = 0; i < session->metrics; i++) {
		const struct numachip_metric *metric = numachip_set_metric(session->set, i);

		session->column[i] = (struct column){
			.name = numachip_metric_name(metric),
			.unit = numachip_metric_unit(metric),
			.summary = numachip_metric_summary(metric),
			.scale = numachip_metric_scale(metric),
		};
	}
	for (int i = 0; i < events; i++) {
		const char *name = numachip_set_event(session->set, i);

		session->column[session->metrics + i] =
			(struct column){ name, "", describe_event(name), 1, true };
	}
}

static void make_rows(struct session *session)
{
	int chips = numachip_machine_chips(session->machine);

	session->chips = allocate(chips + 1, sizeof(*session->chips));
	session->interference = allocate(chips, sizeof(*session->interference));
	for (int chip = 0; chip < chips; chip++) {
		if (!numachip_set_has_chip(session->set, chip))
			continue;
		session->chips[session->rows++] = chip;
		session->interference[chip] =
			check(numachip_chip_interference(session->machine, chip));
	}
	session->chips[session->rows++] = NUMACHIP_TOTAL;
}

void session_start(struct session *session)
{
	session_load_catalog(session);
	check(numachip_machine_open(&session->machine));
	check(numachip_set_new(session->machine, &session->set));

	/* Metrics first: they have to stay whole, and events can fill the gaps. */
	add_requests(session, 'M');
	add_requests(session, 'e');
	if (!numachip_set_event(session->set, 0))
		check(numachip_set_add_metrics(session->set, session->catalog, "overview"));
	if (session->required_events)
		check(numachip_set_add_events(session->set, session->required_events));
	check(numachip_set_select_chips(session->set, session->chip_list ?: "all"));

	make_columns(session);
	make_rows(session);
	/* Each event on each chip takes a file descriptor. */
	raise_file_limit();
	check(numachip_set_start(session->set));

	for (int row = 0; row < session->rows - 1; row++)
		if (numachip_chip_reader(session->machine, session->chips[row]) < 0)
			warnx("%s", numachip_error());
}

int64_t session_interference(const struct session *session, int chip)
{
	int64_t count = numachip_chip_interference(session->machine, chip);

	return count < 0 ? 0 : count - session->interference[chip];
}

void session_end(struct session *session)
{
	/* The driver checks each counter as it is released. */
	if (session->set)
		numachip_set_stop(session->set);
	for (int row = 0; row < session->rows - 1; row++)
		if (session_interference(session, session->chips[row]))
			warnx("another tool wrote to chip %d's registers, so its counts are wrong;"
			      " run: numachip doctor",
			      session->chips[row]);

	numachip_set_free(session->set);
	numachip_catalog_free(session->catalog);
	numachip_machine_close(session->machine);
	free(session->requests);
	free(session->interference);
	free(session->chips);
	free(session->column);
}

struct numachip_sample *session_sample(const struct session *session)
{
	struct numachip_sample *sample = NULL;

	check(numachip_sample_new(session->set, &sample));
	return sample;
}

struct cell *session_cells(const struct session *session)
{
	return allocate(session->rows * session->columns, sizeof(struct cell));
}

void session_evaluate(const struct session *session, const struct numachip_sample *sample,
		      struct cell *cells)
{
	for (int row = 0; row < session->rows; row++) {
		int chip = session->chips[row];

		for (int i = 0; i < session->metrics; i++)
			*cells++ =
				(struct cell){ numachip_sample_metric(sample, chip, i),
					       numachip_sample_metric_coverage(sample, chip, i) };

		for (int i = 0; i < session->columns - session->metrics; i++) {
			uint64_t count;

			if (numachip_sample_count(sample, chip, i, &count))
				*cells++ = (struct cell){ NAN, 0 };
			else
				*cells++ =
					(struct cell){ count,
						       numachip_sample_coverage(sample, chip, i) };
		}
	}
}

int format_cell(char text[CELL_TEXT_SIZE], const struct column *column, struct cell cell)
{
	double shown = (double)cell.value * column->scale, size = fabs(shown);
	const char *space = *column->unit && *column->unit != '%' ? " " : "";
	int decimals;

	if (cell.coverage == 0 || isnan(shown))
		return sprintf(text, cell.coverage == 0 ? "not counted" : "n/a");
	if (column->is_event)
		return sprintf(text, "%" PRIu64, (uint64_t)roundl(cell.value));

	/* Three digits at least, and never a 0 for what is only small. */
	if (size >= 1e15 || (size > 0 && size < 0.1))
		return sprintf(text, "%.3g%s%s", shown, space, column->unit);
	decimals = size == 0 ? 0 : (size < 100) + (size < 10) + (size < 1);
	return sprintf(text, "%.*f%s%s", decimals, shown, space, column->unit);
}
