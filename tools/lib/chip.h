/* SPDX-License-Identifier: GPL-2.0 */
/* Counting a set's groups on one chip, through its loss and its return. */
#ifndef LIB_CHIP_H
#define LIB_CHIP_H

#include <pthread.h>

#include "group.h"
#include "plan.h"
#include "tally.h"

/* What the chips of one set have in common. */
struct chip_setup {
	const struct numachip_machine *machine;
	struct plan plan;
	bool is_pinned;
	/* It shows the kernel's counters of the whole machine. */
	int first_chip;
	/* NULL for numachip_group_open(). */
	numachip_opener *opener;
	void *opener_data;
};

struct chip {
	const struct chip_setup *setup;
	int number;

	/* This guards all that follows, and the chip's part of each region. */
	pthread_mutex_t lock;
	enum {
		CHIP_PAUSED,
		CHIP_COUNTING,
		CHIP_LOST,
	} state;
	/* No earlier than the moment up to which @total reaches. */
	int64_t read_ns;
	/* The driver's count of interference at that moment. */
	int64_t interference;
	struct open_group *groups;
	struct tally *total, *gain;
	struct estimator *estimators;
};

/* NULL if there is no memory. */
struct chip *chip_new(const struct chip_setup *setup, int number);
void chip_free(struct chip *chip);

/* Call the rest with the chip locked. */

/* Open its groups, disabled. A chip with no online CPU fails with -ENODEV. */
int chip_open(struct chip *chip);
/* Start the groups, or if they are not open, go on as a lost chip. */
int chip_enable(struct chip *chip);
/* Bring @total up to date. A lost chip that has returned is opened again. */
int chip_update(struct chip *chip);
/* Close its groups, and add any interference that the driver finds as it releases them. */
void chip_close(struct chip *chip);

#endif
