// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <math.h>

#include "common/clock.h"
#include "target/cpus.h"
#include "target/signals.h"
#include "session.h"

#define LONG_WAIT_NS (5 * SECOND)
/* How often to look for new CPUs, as long as that takes no more than 1% of our time. */
#define LOOK_NS (100 * MS)
#define LOOK_FACTOR 100

void session_request(struct session *session, int option, const char *value)
{
	session->requests = grow_array(session->requests, session->request_count,
				       session->request_count + 1, sizeof(*session->requests));
	session->requests[session->request_count++] = (struct request){ option, value };
}

void session_load_catalog(struct session *session, const char *model)
{
	or_exit(numachip_catalog_new_for(model, &session->catalog));
	for (int i = 0; i < session->request_count; i++)
		if (!session->requests[i].option)
			or_exit(numachip_catalog_load(session->catalog,
						      session->requests[i].value));
}

/* Only a daemon's counts can lack what is known. */
static int check_counted(int result, int option, const char *list)
{
	if (result == -ENODATA)
		fatal(EXIT_FAILURE,
		      "at the daemon, %s; ask its administrator to add -%c %s to OPTIONS in"
		      " /etc/default/numachip",
		      numachip_error(), option, list);
	return result;
}

static void add_metrics(struct session *session, const char *list)
{
	or_exit(check_counted(numachip_set_add_metrics(session->set, session->catalog, list), 'M',
			      list));
}

static void add_events(struct session *session, const char *list)
{
	const struct numachip_metric *metric;

	if (!check_counted(numachip_set_add_events(session->set, list), 'e', list))
		return;
	for (int i = 0; (metric = numachip_catalog_metric(session->catalog, i)); i++)
		if (strcasestr(list, numachip_metric_name(metric)))
			fatal(EXIT_FAILURE, "'%s' is a metric, not an event: give it to -M",
			      numachip_metric_name(metric));
	fatal(EXIT_FAILURE, "%s", numachip_error());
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
			add_metrics(session, list);
	}
}

static void make_schema(struct session *session)
{
	struct schema *schema = &session->schema;
	const struct numachip_metric *metric;
	const char *name;

	schema->model = find_model(numachip_machine_model(session->machine));
	for (int i = 0; (metric = numachip_set_metric(session->set, i)); i++)
		schema_add_metric(schema, metric);
	for (int i = 0; !session->hides_events && (name = numachip_set_event(session->set, i)); i++)
		schema_add(schema, name, true)->summary = describe_event(session->catalog, name);
	if (!schema->columns)
		fatal(EXIT_USAGE, "--no-counts leaves nothing to show; add metrics with -M");
	schema_finish(schema, session->catalog, numachip_machine_chips(session->machine));
	session->run = (struct run){ schema, .clock = NAN, .has_ended = true };
}

static void add_chips(struct session *session)
{
	session->known_chips = numachip_machine_chips(session->machine);
	session->has_added_chips = false;
	for (int chip = 0; chip < session->known_chips; chip++)
		if (numachip_set_has_chip(session->set, chip))
			run_chip(&session->run, chip)->cpus =
				numachip_chip_cpus(session->machine, chip);
}

static long double count_of(const struct numachip_sample *sample, int chip, int event)
{
	uint64_t count;

	return numachip_sample_count(sample, chip, event, &count) ? NAN : (long double)count;
}

void session_fill_row(const struct session *session, struct interval *interval,
		      const struct numachip_sample *sample, int chip)
{
	const struct numachip_sample *totals = numachip_meter_total(session->meter);
	struct row *row;

	if (!interval->run)
		interval_reset(interval, &session->run);
	row = interval_row(interval, chip);
	row->causes = numachip_sample_causes(sample, chip);
	row->seconds = numachip_sample_chip_seconds(sample, chip);
	for (int i = 0; i < session->schema.metrics; i++) {
		row->cells[i].value = numachip_sample_metric(sample, chip, i);
		row->cells[i].coverage = numachip_sample_metric_coverage(sample, chip, i);
	}
	for (int event = 0; session->schema.metrics + event < session->schema.columns; event++) {
		struct cell *cell = &row->cells[session->schema.metrics + event];
		long double total = count_of(totals, chip, event);

		cell->value = count_of(sample, chip, event);
		cell->coverage = numachip_sample_coverage(sample, chip, event);
		cell->gain = (double)(total - (cell->total > 0 ? cell->total : 0));
		cell->total = total;
	}
}

void session_fill(const struct session *session, struct interval *interval,
		  const struct numachip_sample *sample)
{
	for (int i = 0; i < session->run.chip_count; i++)
		session_fill_row(session, interval, sample, session->run.chips[i].number);
	session_fill_row(session, interval, sample, NUMACHIP_TOTAL);
	interval->start = interval->end;
	interval->end =
		session->run.origin + numachip_sample_seconds(numachip_meter_total(session->meter));
	interval->timestamp = session->latest.timestamp;
}

static void take_latest(struct session *session)
{
	double timestamp = (double)clock_ns(CLOCK_REALTIME) / SECOND;

	session_fill(session, &session->latest, numachip_meter_interval(session->meter));
	session->latest.timestamp = timestamp;
	run_note_time(&session->run, session->latest.end, timestamp);
}

/* The CPUs that choose the chips, to be freed; or NULL if none do. */
static char *find_cpus(const struct session *session)
{
	if (session->chip_list)
		return strcasecmp(session->chip_list, "own") ? NULL : own_cpus();
	return session->job && job_is_followed(session->job) ? job_cpus(session->job) : NULL;
}

static void choose_chips(struct session *session)
{
	const char *list = session->chip_list, *cpus = session->cpus = find_cpus(session);

	if (cpus && session->daemon.address && !session->daemon.is_local)
		fatal(EXIT_USAGE, "the daemon is on another machine, whose CPUs are not ours; give"
				  " its chips with -c LIST");
	if (cpus && *cpus)
		or_exit(check_counted(numachip_set_select_cpus(session->set, cpus), 'c', "all"));
	else if (!cpus && list)
		or_exit(check_counted(numachip_set_select_chips(session->set, list), 'c', list));
	session->next_look_ns = cpus ? 0 : NO_DEADLINE;
}

void session_follow_cpus(struct session *session)
{
	int64_t start_ns;
	char *cpus;

	if (!session->cpus || now_ns() < session->next_look_ns)
		return;
	start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	cpus = find_cpus(session);
	session->next_look_ns =
		now_ns() +
		MAX(LOOK_NS, LOOK_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns));

	if (strcmp(cpus, session->cpus) != 0) {
		/* A CPU that has just come online may be the first of its chip. */
		numachip_machine_refresh(session->machine);
		if (numachip_meter_add_cpus(session->meter, cpus) < 0)
			warning("the program may now run where its traffic is left out: %s",
				numachip_error());
		session->has_added_chips = true;
	}
	free(session->cpus);
	session->cpus = cpus;
}

static void open_machine(struct session *session)
{
	if (!session->daemon.address) {
		session_load_catalog(session, numachip_local_model());
		or_exit(numachip_machine_open(&session->machine));
		return;
	}
	if (session->is_pinned)
		fatal(EXIT_USAGE, "--pinned cannot go with --connect: the events are the daemon's");
	daemon_open(&session->daemon);
	session->machine = session->daemon.machine;
	session_load_catalog(session, numachip_machine_model(session->machine));
}

/* A daemon that was told what to count may lack some of them. */
static void add_defaults(struct session *session)
{
	const char *const *events =
		find_model(numachip_machine_model(session->machine))->recorded_events;
	int count = 0;

	add_metrics(session, "overview");
	while (events[count])
		count++;
	if (count + numachip_set_event_count(session->set) >
	    numachip_machine_counters(session->machine))
		return;
	for (int i = 0; session->wants_findings && i < count; i++)
		numachip_set_add_events(session->set, events[i]);
}

void session_start(struct session *session)
{
	open_machine(session);
	or_exit(numachip_set_new(session->machine, &session->set));

	/* Metrics first: they have to stay whole, and events can fill the gaps. */
	add_requests(session, 'M');
	add_requests(session, 'e');
	if (!numachip_set_event_count(session->set))
		add_defaults(session);
	if (session->required_events)
		or_exit(numachip_set_add_events(session->set, session->required_events));
	if (session->is_pinned)
		or_exit(numachip_set_pin(session->set));
	choose_chips(session);

	make_schema(session);
	add_chips(session);
	/* Each event on each chip takes a file descriptor. */
	raise_file_limit();
	signals_begin_counting();
	or_exit(numachip_set_start(session->set));
	or_exit(numachip_meter_new(session->set, &session->meter));
	take_latest(session);
	session_tell(session, NUMACHIP_LOST);
	if (session->daemon.address)
		warning("counting through the daemon at %s, so times are rounded outwards to its"
			" intervals of %g s",
			session->daemon.authority, (double)session->daemon.interval_ns / SECOND);
}

static void fetch(struct session *session, int64_t reads)
{
	daemon_ask(&session->daemon, reads);
	daemon_take(&session->daemon);
}

/* After a stall, intervals go on from now, and not with a burst of them. */
static void plan_interval(struct session *session)
{
	struct daemon_client *daemon = &session->daemon;
	int64_t now = now_ns();

	session->deadline_ns += session->period_ns;
	if (session->deadline_ns < now)
		session->deadline_ns = now + session->period_ns;
	if (daemon->address) {
		daemon_ask(daemon, session->period_ns / daemon->interval_ns);
		session->deadline_ns = daemon->problem ? now : daemon->deadline_ns;
	}
}

void session_begin(struct session *session, int64_t period_ns)
{
	if (session->is_paused)
		or_exit(numachip_set_resume(session->set));
	session->is_paused = false;
	if (session->daemon.address) {
		fetch(session, 0);
		period_ns = roundup(period_ns, session->daemon.interval_ns);
	}
	session->period_ns = period_ns;
	session->deadline_ns = now_ns();
	or_exit(numachip_meter_reset(session->meter));
	plan_interval(session);
}

bool session_is_due(const struct session *session)
{
	return session->daemon.address ? daemon_is_ready(&session->daemon) :
					 now_ns() >= session->deadline_ns;
}

static void read_meter(struct session *session)
{
	int chips = numachip_machine_chips(session->machine);

	/* A chip that cannot be looked at now is tried again with the next interval. */
	if (numachip_machine_refresh(session->machine) > 0 || chips > session->known_chips ||
	    session->has_added_chips)
		add_chips(session);
	or_exit(numachip_meter_read(session->meter));
	take_latest(session);
}

void session_read(struct session *session)
{
	if (session->daemon.address)
		daemon_take(&session->daemon);
	read_meter(session);
	if (session->period_ns)
		plan_interval(session);
}

bool session_follow(struct session *session, struct job *job)
{
	while (!job_is_over(job) && !session->daemon.problem) {
		session_follow_cpus(session);
		if (session_is_due(session)) {
			session_read(session);
			return true;
		}
		job_sleep(job, session->daemon.address ? session->daemon.fd : -1,
			  MIN(session->deadline_ns, session->next_look_ns));
	}
	return false;
}

void session_read_last(struct session *session)
{
	/* Only the read after the daemon's latest is sure to begin later than now. */
	if (session->daemon.address) {
		fetch(session, 0);
		if (session->daemon.interval_ns > LONG_WAIT_NS && !session->daemon.problem)
			warning("waiting for the daemon's next read");
		fetch(session, 1);
	}
	/* The driver checks each counter as it is released, so this comes before the read. */
	or_exit(numachip_set_pause(session->set));
	session->is_paused = true;
	read_meter(session);
}

void session_tell(struct session *session, int causes)
{
	const char *notice;

	while ((notice = numachip_meter_notice(session->meter, causes)))
		warning("%s", notice);
}

void session_end(struct session *session)
{
	/* The driver checks each counter as it is released. */
	if (session->meter) {
		numachip_set_stop(session->set);
		read_meter(session);
		session_tell(session, NUMACHIP_INTERFERENCE);
	}
	if (session->daemon.problem)
		warning("the counts end early, with the last read from the daemon at %s: %s",
			session->daemon.authority, session->daemon.problem);
	daemon_close(&session->daemon);

	numachip_meter_free(session->meter);
	numachip_set_free(session->set);
	numachip_catalog_free(session->catalog);
	numachip_machine_close(session->machine);
	free(session->requests);
	free(session->cpus);
	free(session->run.chips);
	interval_free(&session->latest);
	schema_free(&session->schema);
}
