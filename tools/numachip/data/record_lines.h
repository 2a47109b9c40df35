/* SPDX-License-Identifier: GPL-2.0 */
/* What the parsers of the lines of "numachip record" share. */
#ifndef DATA_RECORD_LINES_H
#define DATA_RECORD_LINES_H

#include "parser.h"

static inline const char *kept_text(struct parser *parser, struct value line, const char *key)
{
	return parser_keep(parser, text_of(member(line, key)));
}

/* Take the next of an array's numbers. */
static inline double next_amount(struct value *item)
{
	double amount = amount_of(*item);

	*item = next_item(*item);
	return amount;
}

static inline int next_index(struct value *item)
{
	int index = index_of(*item);

	*item = next_item(*item);
	return index;
}

/* name_lines.c. For items that begin with their number. */
int compare_numbers(const void *key, const void *item);
/* These give the place of a number: 0 if its line was damaged, and -1 if it cannot have had one. */
int find_site(const struct run *run, int number);
int find_process(const struct run *run, int number);
int find_data(const struct run *run, int number);
int find_frame(const struct run *run, int number);
bool parse_site(struct parser *parser, struct value line);
bool parse_name(struct parser *parser, struct value line);
bool parse_process(struct parser *parser, struct value line);
bool parse_data(struct parser *parser, struct value line);
bool parse_frame(struct parser *parser, struct value line);
bool parse_source(struct parser *parser, struct value line);

/* stack_lines.c. Add the CPU time of a row of samples, whose other fields @count has. */
void parse_stack(struct parser *parser, struct value row, const struct sample_count *count);
/* A sample of an op has too little of the stack, so it borrows a frame from the clock's; or 0. */
int find_latest_stack(const struct parser *parser, const struct access *access);

/* access_lines.c. An interval's samples of ops. Returns false if any is damaged. */
bool parse_accesses(struct parser *parser, struct value line);

#endif
