/* SPDX-License-Identifier: GPL-2.0 */
/* The first NumaChip: eight counters, each of which can count any of 61 signals. */
#ifndef NUMACHIP1_H
#define NUMACHIP1_H

#include "numachip.h"
#include "numachip1_slot.h"

/**
 * struct numachip1_chip - a chip of this model. Its lock guards all of this.
 * @chip: what all models have
 * @scrubbing: it has been seen to scrub its memory, for which it needs counter 7
 * @select: what the select register should hold
 * @saved_timer: what the timer register held before counter 7 was borrowed
 */
struct numachip1_chip {
	struct numachip_chip chip;
	bool scrubbing;
	u32 select;
	u32 saved_timer;
};

#define to_numachip1(c)	container_of(c, struct numachip1_chip, chip)

/* numachip1.c: how many counters every chip has free. This can fall from 8 to 7 at any time. */
extern int numachip_num_counters;
bool numachip1_has_room(struct numachip_chip *chip, struct perf_event *leader);

/* numachip1_counters.c: see struct numachip_model. */
int numachip1_read_id(void);
bool numachip1_probe(struct numachip_chip *chip);
int numachip1_get(struct numachip_chip *chip, struct perf_event *event);
void numachip1_update(struct numachip_chip *chip, int n);
void numachip1_stop(struct numachip_chip *chip, int n);
void numachip1_audit(struct numachip_chip *chip);
void numachip1_poll(struct numachip_chip *chip);
void numachip1_resume(struct numachip_chip *chip);

#endif /* NUMACHIP1_H */
