// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "common/alloc.h"
#include "probe.h"

void probe_start(struct probe *probe, const struct numachip_machine *machine, const char *events,
		 const char *chips)
{
	or_exit(numachip_set_new(machine, &probe->set));
	or_exit(numachip_set_add_events(probe->set, events));
	or_exit(numachip_set_select_chips(probe->set, chips));
	or_exit(numachip_set_start(probe->set));
	or_exit(numachip_meter_new(probe->set, &probe->meter));
}

void probe_begin(struct probe *probe)
{
	or_exit(numachip_meter_reset(probe->meter));
}

void probe_end(struct probe *probe)
{
	or_exit(numachip_meter_read(probe->meter));
}

double probe_count(const struct probe *probe, int chip, int event)
{
	uint64_t count;

	if (numachip_sample_count(numachip_meter_interval(probe->meter), chip, event, &count))
		return NAN;
	return (double)count;
}

double probe_seconds(const struct probe *probe, int chip)
{
	return numachip_sample_chip_seconds(numachip_meter_interval(probe->meter), chip);
}

void probe_free(struct probe *probe)
{
	numachip_meter_free(probe->meter);
	numachip_set_free(probe->set);
}
