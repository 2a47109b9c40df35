// SPDX-License-Identifier: GPL-2.0
/*
 * An ordinary PAPI program: papi_reader COMMAND EVENT... prints what COMMAND counted. With "-"
 * for the command, it prints the counts so far for each line of its input.
 */
#include <err.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, PAPI_strerror(result));
}

static void print_counts(const long long *counts, int count)
{
	for (int i = 0; i < count; i++)
		printf("%lld%c", counts[i], i < count - 1 ? ' ' : '\n');
	fflush(stdout);
}

int main(int argc, char **argv)
{
	int events = PAPI_NULL;
	long long counts[16];

	if (argc < 3 || argc > 18)
		errx(2, "usage: papi_reader COMMAND EVENT...");
	check(PAPI_library_init(PAPI_VER_CURRENT), "PAPI_library_init");
	check(PAPI_create_eventset(&events), "PAPI_create_eventset");
	for (int i = 2; i < argc; i++)
		check(PAPI_add_named_event(events, argv[i]), argv[i]);

	check(PAPI_start(events), "PAPI_start");
	while (!strcmp(argv[1], "-") && getchar() == '\n') {
		check(PAPI_read(events, counts), "PAPI_read");
		print_counts(counts, argc - 2);
	}
	if (strcmp(argv[1], "-") != 0 && system(argv[1]))
		errx(1, "'%s' failed", argv[1]);
	check(PAPI_stop(events, counts), "PAPI_stop");

	print_counts(counts, argc - 2);
	return 0;
}
