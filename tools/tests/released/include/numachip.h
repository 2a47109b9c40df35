/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libnumachip: NumaChip counts and metrics, through perf_event_open(). See libnumachip(3).
 *
 * A function that can fail returns a negative errno, and numachip_error() then says why.
 */
#ifndef NUMACHIP_H
#define NUMACHIP_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct numachip_machine;
struct numachip_catalog;
struct numachip_metric;
struct numachip_set;
struct numachip_sample;

/* In place of a chip's number: all of a set's chips together. */
#define NUMACHIP_TOTAL (-1)

const char *numachip_version(void);
/* Why this thread's latest failed call failed, and what to do about it. */
const char *numachip_error(void);

/* The chips, numbered from 0 by ascending fabric id. */
int numachip_machine_open(struct numachip_machine **machine);
void numachip_machine_close(struct numachip_machine *machine);
int numachip_machine_chips(const struct numachip_machine *machine);
int numachip_chip_id(const struct numachip_machine *machine, int chip);
/* Lists such as "0-3,8". */
const char *numachip_chip_cpus(const struct numachip_machine *machine, int chip);
const char *numachip_chip_nodes(const struct numachip_machine *machine, int chip);
/* These two ask the driver afresh. With no CPU online, the reader is -ENODEV. */
int numachip_chip_reader(const struct numachip_machine *machine, int chip);
int64_t numachip_chip_interference(const struct numachip_machine *machine, int chip);

/* The named events. Past the last, these return NULL. */
const char *numachip_event_name(int event);
const char *numachip_event_description(int event);
/* The perf_event_attr.config of "name", "name,inv" or "select=1,mask=0x40,compare=0x40". */
int numachip_event_parse(const char *text, uint64_t *config);

/* The built-in metrics, and those of any files loaded. A file that fails adds nothing. */
int numachip_catalog_new(struct numachip_catalog **catalog);
int numachip_catalog_load(struct numachip_catalog *catalog, const char *path);
void numachip_catalog_free(struct numachip_catalog *catalog);
/* Past the last, these return NULL. */
const struct numachip_metric *numachip_catalog_metric(const struct numachip_catalog *catalog,
						      int metric);
const char *numachip_catalog_group(const struct numachip_catalog *catalog, int group);

const char *numachip_metric_name(const struct numachip_metric *metric);
const char *numachip_metric_expression(const struct numachip_metric *metric);
const char *numachip_metric_summary(const struct numachip_metric *metric);
const char *numachip_metric_description(const struct numachip_metric *metric);
int numachip_metric_in_group(const struct numachip_metric *metric, const char *group);
/* For display: multiply the value by the scale, and follow it with the unit. */
double numachip_metric_scale(const struct numachip_metric *metric);
const char *numachip_metric_unit(const struct numachip_metric *metric);

/*
 * What to count, and on which chips: by default all. The lists are separated by commas.
 * The machine and the catalog must outlive the set, and the set its samples.
 */
int numachip_set_new(const struct numachip_machine *machine, struct numachip_set **set);
int numachip_set_add_events(struct numachip_set *set, const char *events);
int numachip_set_add_metrics(struct numachip_set *set, const struct numachip_catalog *catalog,
			     const char *metrics_and_groups);
int numachip_set_select_chips(struct numachip_set *set, const char *chips);
/* After this, any thread may read the set, and none may change it. */
int numachip_set_start(struct numachip_set *set);
/* Release the counters. The set's samples and regions stay readable. */
void numachip_set_stop(struct numachip_set *set);
void numachip_set_free(struct numachip_set *set);

int numachip_set_has_chip(const struct numachip_set *set, int chip);
/* In the order added, with the events that metrics need. Past the last, NULL. */
const char *numachip_set_event(const struct numachip_set *set, int event);
const struct numachip_metric *numachip_set_metric(const struct numachip_set *set, int metric);

/* What a started set counted over some time. A new sample covers none. */
int numachip_sample_new(struct numachip_set *set, struct numachip_sample **sample);
void numachip_sample_free(struct numachip_sample *sample);
/* Everything since the set started. */
int numachip_sample_read(struct numachip_sample *sample);
/* @result may be either of the others. All three are of one set. */
void numachip_sample_subtract(struct numachip_sample *result, const struct numachip_sample *later,
			      const struct numachip_sample *earlier);

double numachip_sample_seconds(const struct numachip_sample *sample);
/* Scaled up if the event took turns; -ENODATA if it was not counted at all. */
int numachip_sample_count(const struct numachip_sample *sample, int chip, int event,
			  uint64_t *count);
/* NaN if it was not counted, or divides by zero. */
double numachip_sample_metric(const struct numachip_sample *sample, int chip, int metric);
/* The share of the time for which it was counted, from 0 to 1. */
double numachip_sample_coverage(const struct numachip_sample *sample, int chip, int event);
double numachip_sample_metric_coverage(const struct numachip_sample *sample, int chip, int metric);

/* A region counts while any thread is inside it. Regions may nest and overlap. */
int numachip_region_begin(struct numachip_set *set, const char *name);
int numachip_region_end(struct numachip_set *set, const char *name);
/* In order of first use. Past the last, NULL. */
const char *numachip_region_name(struct numachip_set *set, int region);
/* Fill @sample with the region's finished stretches, and return how often it was ended. */
int64_t numachip_region_read(struct numachip_sample *sample, const char *name);

#ifdef __cplusplus
}
#endif

#endif
