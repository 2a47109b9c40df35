/* SPDX-License-Identifier: GPL-2.0 */
/* What the driver costs in register accesses, for the test and for the benchmark. */
#ifndef SELFTESTS_COST_H
#define SELFTESTS_COST_H

/* Each measures chip 0, in virtual time, and leaves no event open. */
double cost_of_read(void);
double cost_of_group_read(void);
/* Ten seconds after the last. */
double cost_of_late_read(void);
double cost_of_open_read_close(void);
double cost_of_rotation(void);
double cost_of_worst_rotation(void);
double cost_of_busy_minute(void);
/* Accesses in ten minutes after the last event was closed, plus timers left. */
double cost_of_idling(void);
/* Accesses that crossed the fabric while one CPU counted on all chips. */
double cost_in_fabric_crossings(void);

#endif
