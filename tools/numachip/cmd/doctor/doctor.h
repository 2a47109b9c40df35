/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DOCTOR_DOCTOR_H
#define DOCTOR_DOCTOR_H

#include "common/alloc.h"
#include "data/model.h"
#include "check.h"
#include "probe.h"

static inline const struct chip_model *model_of(const struct numachip_machine *machine)
{
	return find_model(numachip_machine_model(machine));
}

/* counters.c */
void describe_system(void);
void check_hardware(const struct numachip_machine *machine);

/* memory.c */
bool check_mapping(const struct numachip_machine *machine);
void check_memory(const struct numachip_machine *machine);
bool run_on_reader(const struct numachip_machine *machine, int chip);

/* sampling.c: returns whether any CPU gives samples. */
bool check_sampling(const struct numachip_machine *machine);

/* loads.c */
void check_sampled_loads(const struct numachip_machine *machine);

#endif
