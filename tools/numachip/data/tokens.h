/* SPDX-License-Identifier: GPL-2.0 */
/* Looking into one line of JSON, in place. Building a tree of it would take most of the time. */
#ifndef DATA_TOKENS_H
#define DATA_TOKENS_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_VALUES 3000000

struct document {
	/* The object that was parsed last. */
	const char *text;
	size_t length;
	/* Of jsmn's type, which has no name outside its header. */
	void *tokens;
	/* For each token, the first that is not inside it. */
	int *next;
	int capacity;
	/* The latest text had more than MAX_VALUES. */
	bool is_too_large;
};

/* Each function accepts a value that is missing, or of another type than it expects. */
struct value {
	const struct document *document;
	/* Its token, and the first after its array or object. It is missing if those meet. */
	int at, limit;
};

/* The result is missing unless @text, which a zero follows, begins with a whole object. */
struct value document_parse(struct document *document, const char *text, size_t length);
void document_free(struct document *document);

static inline bool is_present(struct value value)
{
	return value.at < value.limit;
}

/* The items of an object are its keys, and the only item of a key is its value. */
static inline struct value first_item(struct value parent)
{
	if (!is_present(parent))
		return parent;
	return (struct value){ parent.document, parent.at + 1, parent.document->next[parent.at] };
}

static inline struct value next_item(struct value item)
{
	if (is_present(item))
		item.at = item.document->next[item.at];
	return item;
}

struct value member(struct value object, const char *key);
int count_items(struct value parent);
#define for_each_item(item, parent) \
	for (struct value item = first_item(parent); is_present(item); (item) = next_item(item))

/* NaN for anything but a number from 0 to 2^64. Negative ones are allowed in the second. */
double amount_of(struct value value);
double number_of(struct value value);
/* -1 for anything but a whole number from 0 to INT_MAX. */
int index_of(struct value value);
bool is_true(struct value value);
bool is_text(struct value value, const char *text);
/* A copy of a string, cut to a sane length and with no control codes, or NULL. */
char *text_of(struct value value);
/* The same, never cut short. */
char *whole_text_of(struct value value);

#endif
