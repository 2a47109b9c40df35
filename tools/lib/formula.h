/* SPDX-License-Identifier: GPL-2.0 */
/* A metric's expression, compiled. */
#ifndef LIB_FORMULA_H
#define LIB_FORMULA_H

#include "events.h"

#define MAX_STEPS 256

enum operation {
	/* These push a value. */
	OP_NUMBER,
	OP_EVENT,
	OP_DURATION,
	OP_SOURCE_COUNT,
	OP_NUM_CHIPS,
	/* This takes one value, the next takes three, and the rest take two. */
	OP_NEGATE,
	OP_CHOOSE,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_LESS,
	OP_GREATER,
	OP_MINIMUM,
	OP_MAXIMUM,
};

struct step {
	enum operation operation;
	/* The number, or the event's index in the formula's group. */
	double operand;
};

struct formula {
	struct event_group events;
	/* In postfix order, with the steps of the metrics that it uses copied in. */
	struct step *steps;
	int length, nesting;
};

struct formula_inputs {
	double counts[MAX_GROUP_EVENTS];
	double seconds;
	/* How many chips the counts are sums of, and how many the machine has. */
	int sources, machine_chips;
};

double formula_evaluate(const struct formula *formula, const struct formula_inputs *inputs);

#endif
