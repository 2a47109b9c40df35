/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_SAMPLE_H
#define LIB_SAMPLE_H

#include "set.h"

struct numachip_sample {
	struct numachip_set *set;
	int64_t ns;
	/* How many chips the machine had when it was read. */
	int chips;
	/* One for each chip that the set has room for. Their size depends on its groups. */
	_Alignas(struct tally) char tallies[];
};

static inline int sample_groups(const struct numachip_sample *sample)
{
	return sample->set->setup.plan.group_count;
}

static inline struct tally *sample_tally(const struct numachip_sample *sample, int chip)
{
	return (struct tally *)(sample->tallies + chip * tally_size(sample_groups(sample)));
}

/* A sample to which intervals are added. */
struct running_total {
	struct numachip_sample *sum;
	struct estimator *estimators;
};

/* Call running_total_free() even if this fails. */
int running_total_init(struct running_total *total, struct numachip_set *set);
void running_total_clear(struct running_total *total);
void running_total_add(struct running_total *total, int chip, const struct tally *interval);
void running_total_free(struct running_total *total);

#endif
