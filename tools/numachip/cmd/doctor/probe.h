/* SPDX-License-Identifier: GPL-2.0 */
/* A few events, counted between a begin and an end. */
#ifndef DOCTOR_PROBE_H
#define DOCTOR_PROBE_H

#include <numachip.h>

struct probe {
	struct numachip_set *set;
	struct numachip_meter *meter;
};

void probe_start(struct probe *probe, const struct numachip_machine *machine, const char *events,
		 const char *chips);
void probe_begin(struct probe *probe);
void probe_end(struct probe *probe);
/* NaN if it was not counted. */
double probe_count(const struct probe *probe, int chip, int event);
double probe_seconds(const struct probe *probe, int chip);
void probe_free(struct probe *probe);

#endif
