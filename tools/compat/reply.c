// SPDX-License-Identifier: GPL-2.0
/* What the holder's replies say to the user. */
#include <inttypes.h>
#include <numachip.h>
#include <stdarg.h>

#include "../common/message.h"
#include "holder.h"

void reply_fail(struct reply *reply, nc_error_t error, const char *format, ...)
{
	va_list args;

	reply->error = error;
	reply->count = 0;
	va_start(args, format);
	vsnprintf(reply->message, sizeof(reply->message), format, args);
	va_end(args);
}

void warn_unless_exact(const struct reading *reading, int chip, uint32_t counter)
{
	if (reading->has_no_history)
		warning("counter %u of node %d has not been started, or its count was lost",
			counter, chip);
	if (reading->causes & NUMACHIP_MULTIPLEXED)
		warning("counter %u of node %d was multiplexed with other events, and is an estimate"
			" from %d%% of the time",
			counter, chip, (int)(100 * reading->coverage));
	if (reading->is_lost)
		warning("chip %d has no online CPU, so its counter %u stands still", chip, counter);
	else if (reading->causes & NUMACHIP_LOST)
		warning("chip %d is back, but its counter %u lacks the time in which it had no online"
			" CPU",
			chip, counter);
	if (reading->causes & NUMACHIP_INTERFERENCE)
		warning("another tool wrote to chip %d's registers, so its counter %u is wrong; run:"
			" numachip doctor",
			chip, counter);
}

void print_count(int chip, uint32_t counter, uint64_t count)
{
	/* Scripts depend on this line as it is, down to the last space. */
	printf("Reading counter node %d counterno %u = %" PRIu64 " \n", chip, counter, count);
}
