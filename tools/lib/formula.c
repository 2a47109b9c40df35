// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "formula.h"

static double value_of(const struct step *step, const struct formula_inputs *inputs)
{
	switch (step->operation) {
	case OP_EVENT:
		return inputs->counts[(int)step->operand];
	case OP_DURATION:
		return inputs->seconds;
	case OP_SOURCE_COUNT:
		return inputs->sources;
	case OP_NUM_CHIPS:
		return inputs->machine_chips;
	default:
		return step->operand;
	}
}

static double combine(enum operation operation, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;

	switch (operation) {
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return b == 0 ? NAN : a / b;
	case OP_LESS:
		return a < b;
	case OP_GREATER:
		return a > b;
	case OP_MINIMUM:
		return a < b ? a : b;
	default:
		return a > b ? a : b;
	}
}

static double choose(double if_true, double condition, double if_false)
{
	if (isnan(condition))
		return NAN;
	return condition != 0 ? if_true : if_false;
}

double formula_evaluate(const struct formula *formula, const struct formula_inputs *inputs)
{
	/* The top of the stack is kept apart, in @top. */
	double below[MAX_STEPS], top = NAN;
	int depth = 0;

	for (int i = 0; i < formula->length; i++) {
		const struct step *step = &formula->steps[i];

		if (step->operation < OP_NEGATE) {
			below[depth++] = top;
			top = value_of(step, inputs);
		} else if (step->operation == OP_NEGATE) {
			top = -top;
		} else if (step->operation == OP_CHOOSE && depth > 2) {
			depth -= 2;
			top = choose(below[depth], below[depth + 1], top);
		} else if (depth > 1) {
			top = combine(step->operation, below[--depth], top);
		}
	}
	return isfinite(top) ? top : NAN;
}
