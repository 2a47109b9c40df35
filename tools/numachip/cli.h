/* SPDX-License-Identifier: GPL-2.0 */
/* What the subcommands share. These functions exit, with a message, when they fail. */
#ifndef CLI_H
#define CLI_H

#include <err.h>
#include <getopt.h>
#include <numachip.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define EXIT_USAGE 2
#define MS 1000000LL
#define SECOND (1000 * MS)
#define MAX_INTERVAL_MS 86400000

#define ARRAY_SIZE(array) ((int)(sizeof(array) / sizeof(*(array))))

int list_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int top_main(int argc, char **argv);
int contention_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int serve_main(int argc, char **argv);
int nc_stat_d_main(int argc, char **argv);

/* Pass on what libnumachip returned, unless it is an error. */
int64_t check(int64_t result);
void *allocate(size_t count, size_t size);
long parse_number(const char *text, const char *what, long min, long max);
int64_t now_ns(void);
/* The width to fill on @stream. */
int line_width(FILE *stream);
/* Report a failed write, such as to a full disk. */
void check_output(FILE *stream, const char *name);

/* getopt_long() that deals with --help and with mistakes itself. */
int next_option(int argc, char **argv, const char *letters, const struct option *options,
		const char *help);
void expect_no_arguments(int argc, char **argv);

#endif
