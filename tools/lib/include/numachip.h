/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libnumachip: NumaChip counts and metrics, through perf_event_open(). See libnumachip(3).
 *
 * A call that can fail returns a negative errno, and numachip_error() then says why. A call
 * that lists things returns NULL past the last. Each free function accepts NULL.
 */
#ifndef NUMACHIP_H
#define NUMACHIP_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The chips that the driver has found. */
struct numachip_machine;
/* The known metrics. */
struct numachip_catalog;
/* A formula over events, with its name and unit. */
struct numachip_metric;
/* What to count, and on which chips. */
struct numachip_set;
/* What a set counted over some time. */
struct numachip_sample;
/* A set's latest interval and its running total. */
struct numachip_meter;
/* The regions that other processes mark. */
struct numachip_markers;

/* In place of a chip's number: all of a set's chips together. */
#define NUMACHIP_TOTAL (-1)

/* Why a count is not exact. These are bits of a mask. */
enum numachip_cause {
	/* Events shared the counters, and the time that they waited is estimated. */
	NUMACHIP_MULTIPLEXED = 1,
	/* The chip had no online CPU for some of the time, which is left out. */
	NUMACHIP_LOST = 2,
	/* Another tool wrote the chip's registers, so the count is wrong. */
	NUMACHIP_INTERFERENCE = 4,
	/* The program moved to a chip that was not counted for it, so some traffic is left out. */
	NUMACHIP_MOVED = 8,
	NUMACHIP_ANY_CAUSE = 15,
};

/*
 * Mark a region of the program. These do nothing unless it runs under "numachip stat --regions"
 * or "numachip record". Define NUMACHIP_NO_MARKERS to compile them out.
 */
#ifdef NUMACHIP_NO_MARKERS
#define NUMACHIP_BEGIN(name) ((void)sizeof(name))
#define NUMACHIP_END(name) ((void)sizeof(name))
#else
#define NUMACHIP_BEGIN(name) numachip_marker_begin(name)
#define NUMACHIP_END(name) numachip_marker_end(name)
#endif

/* Enter a region on the calling thread's chip. This never fails, and leaves errno alone. */
void numachip_marker_begin(const char *name);
/* Leave it, in the same thread. */
void numachip_marker_end(const char *name);

/* The library's version, such as "1.0". */
const char *numachip_version(void);
/* Why this thread's latest failed call failed, and what to do about it. */
const char *numachip_error(void);
/* "multiplexed", "lost", "interference" or "moved"; NULL for anything but one cause. */
const char *numachip_cause_name(int cause);

/* The machine */

/* The model of this machine's chips, "numachip1" or "numachip2". With none, it is the first. */
const char *numachip_local_model(void);
/* Find the chips, and number them from 0 by ascending fabric id. */
int numachip_machine_open(struct numachip_machine **machine);
/*
 * Make a machine of what numachip_sample_export() wrote, or if *@machine is not NULL, bring that
 * one up to date. Its sets read those totals, and need no privilege. No other thread may read them.
 */
int numachip_machine_import(struct numachip_machine **machine, const char *text);
/* Free the machine, after all of its sets. */
void numachip_machine_close(struct numachip_machine *machine);
/*
 * Look for chips whose first CPU has come online since, and return how many there are. They
 * get the next numbers, and join each set of all chips. Call it from one thread only.
 */
int numachip_machine_refresh(struct numachip_machine *machine);
/* How many chips there are. */
int numachip_machine_chips(const struct numachip_machine *machine);
/* Their model. An imported machine's may differ from ours. */
const char *numachip_machine_model(const struct numachip_machine *machine);
/* How many events a chip counts at once: 8, or 7 beside ECC scrubbing; or 120 on a NumaChip2. */
int numachip_machine_counters(const struct numachip_machine *machine);
/* The chip's fabric id. */
int numachip_chip_id(const struct numachip_machine *machine, int chip);
/* The chip's CPUs, as a list such as "0-3,8"; NULL if there is no such chip. */
const char *numachip_chip_cpus(const struct numachip_machine *machine, int chip);
/* The NUMA nodes of those CPUs, in the same form. */
const char *numachip_chip_nodes(const struct numachip_machine *machine, int chip);
/* The CPU that reads the chip now, or -ENODEV if none of its CPUs is online. */
int numachip_chip_reader(const struct numachip_machine *machine, int chip);
/* How often the driver has caught another tool writing the chip's registers. */
int64_t numachip_chip_interference(const struct numachip_machine *machine, int chip);
/* 1 if the driver has found that the chip scrubs its memory, and otherwise 0. */
int numachip_chip_scrubs(const struct numachip_machine *machine, int chip);

/* Events, of this machine's model */

/* How many named events there are. */
int numachip_event_count(void);
/* The number of the event with this name, in any letter case. */
int numachip_event_find(const char *name);
/* The name of an event, by its number. */
const char *numachip_event_name(int event);
/* One line that says what it counts. */
const char *numachip_event_description(int event);
/* The perf_event_attr.config of "name", "name,inv" or "select=1,mask=0x40,compare=0x40". */
int numachip_event_parse(const char *text, uint64_t *config);
/* The name of one of the kernel's NUMA counters, which a set takes as an event. */
const char *numachip_vmstat_name(int event);
/* One line that says what it counts. */
const char *numachip_vmstat_description(int event);

/* Metrics */

/* Make a catalog of the built-in metrics for this machine's model. */
int numachip_catalog_new(struct numachip_catalog **catalog);
/* The same for a model by its name. */
int numachip_catalog_new_for(const char *model, struct numachip_catalog **catalog);
/* The name of one of the events of the catalog's model. */
const char *numachip_catalog_event_name(const struct numachip_catalog *catalog, int event);
/* One line that says what it counts. */
const char *numachip_catalog_event_description(const struct numachip_catalog *catalog, int event);
/* Add the metrics in a file; see numachip-metrics(5). A file that fails adds nothing. */
int numachip_catalog_load(struct numachip_catalog *catalog, const char *path);
/* Free the catalog, after all sets that use its metrics. */
void numachip_catalog_free(struct numachip_catalog *catalog);
/* How many metrics the catalog has. */
int numachip_catalog_metric_count(const struct numachip_catalog *catalog);
/* The number of the metric with this name, in any letter case. */
int numachip_catalog_find_metric(const struct numachip_catalog *catalog, const char *name);
/* A metric, by its number. */
const struct numachip_metric *numachip_catalog_metric(const struct numachip_catalog *catalog,
						      int metric);
/* The name of a group of metrics, by its number. */
const char *numachip_catalog_group(const struct numachip_catalog *catalog, int group);

/* The metric's MetricName. */
const char *numachip_metric_name(const struct numachip_metric *metric);
/* Its MetricExpr. */
const char *numachip_metric_expression(const struct numachip_metric *metric);
/* Its BriefDescription, which may be empty. */
const char *numachip_metric_summary(const struct numachip_metric *metric);
/* Its PublicDescription, or else the summary. */
const char *numachip_metric_description(const struct numachip_metric *metric);
/* 1 if its MetricGroup names @group, and otherwise 0. */
int numachip_metric_in_group(const struct numachip_metric *metric, const char *group);
/* What to multiply its value by for display. */
double numachip_metric_scale(const struct numachip_metric *metric);
/* 1 if a low value is the bad one, as for a hit ratio, and otherwise 0. */
int numachip_metric_higher_is_better(const struct numachip_metric *metric);
/* The unit of that product, which may be empty. */
const char *numachip_metric_unit(const struct numachip_metric *metric);
/* The name of one of the events that it needs: at most 8, or 12 on a NumaChip2. */
const char *numachip_metric_event(const struct numachip_metric *metric, int event);
/*
 * Its value for counts from elsewhere, such as a recording. @counts has one for each of those
 * events, over @seconds, and summed over @sources of a machine's @chips.
 */
double numachip_metric_evaluate(const struct numachip_metric *metric, const double *counts,
				double seconds, int sources, int chips);
/*
 * Compile an @expression of events and the catalog's metrics, for a machine of @chips, into text
 * that can be stored with the counts; see numachip-metrics(5). Free @postfix with free().
 */
int numachip_catalog_compile(const struct numachip_catalog *catalog, const char *expression,
			     int chips, char **postfix);
/* Make a metric of such text. Only numachip_metric_event() and _evaluate() can be used on it. */
int numachip_metric_import(const char *postfix, struct numachip_metric **metric);
/* Free a metric from numachip_metric_import(). */
void numachip_metric_free(struct numachip_metric *metric);

/* Choosing what to count. A call that fails changes nothing, and none works after the start. */

/* Make an empty set of all chips. The machine must outlive it. */
int numachip_set_new(const struct numachip_machine *machine, struct numachip_set **set);
/* Add events, separated by commas: names, globs, or "numachip/TERMS/" as for perf. */
int numachip_set_add_events(struct numachip_set *set, const char *events);
/* Add metrics, groups, globs or "all", separated by commas. The catalog must outlive the set. */
int numachip_set_add_metrics(struct numachip_set *set, const struct numachip_catalog *catalog,
			     const char *metrics_and_groups);
/* Count only on the chips of a list such as "0,2-3", or on "all". */
int numachip_set_select_chips(struct numachip_set *set, const char *chips);
/* Count only on these @count chips. */
int numachip_set_select_chip_numbers(struct numachip_set *set, const int *chips, int count);
/* Count only on the chips that have any of a list of CPUs, such as "0,8-15". */
int numachip_set_select_cpus(struct numachip_set *set, const char *cpus);
/* Keep the events on the counters, ahead of others. The start fails unless they all fit. */
int numachip_set_pin(struct numachip_set *set);

/* 1 if the set counts on this chip, and otherwise 0. */
int numachip_set_has_chip(const struct numachip_set *set, int chip);
/* How many events the set has, with those that its metrics need. */
int numachip_set_event_count(const struct numachip_set *set);
/* How many groups of them take turns. More than one are multiplexed, even with no other user. */
int numachip_set_group_count(const struct numachip_set *set);
/* How many metrics it has. */
int numachip_set_metric_count(const struct numachip_set *set);
/* The name of one of its events. They are numbered in the order added, here and in samples. */
const char *numachip_set_event(const struct numachip_set *set, int event);
/* One of its metrics, numbered likewise. */
const struct numachip_metric *numachip_set_metric(const struct numachip_set *set, int metric);
/* The number in the set of an event, however it is spelt. */
int numachip_set_find_event(const struct numachip_set *set, const char *event);
/* The number in the set of the metric with this name. */
int numachip_set_find_metric(const struct numachip_set *set, const char *name);

/*
 * Counting. Any thread may read a started set and use its regions, and so may a child after
 * fork(), which has a copy of its own. One thread at a time may pause, resume or stop it.
 */

/* Begin to count. This fails with -ENODEV if none of the set's chips has an online CPU. */
int numachip_set_start(struct numachip_set *set);
/* Release the counters for a while. That time is in no count and in no sample's seconds. */
int numachip_set_pause(struct numachip_set *set);
/* Count on after a pause. */
int numachip_set_resume(struct numachip_set *set);
/* Read the counters a last time, and release them for good. Samples and regions stay readable. */
void numachip_set_stop(struct numachip_set *set);
/* Free the set, after its samples and meters. */
void numachip_set_free(struct numachip_set *set);

/* Open @count configs as one disabled group on a chip's reader, and put descriptors in @fds. */
int numachip_group_open(int cpu, const uint64_t *configs, int count, int *fds);
/* A function that does the same by other means, and returns 0 or a negative errno. */
typedef int numachip_opener(void *data, int cpu, const uint64_t *configs, int count, int *fds);
/*
 * From now on, open events through @opener. A set opens them again when a chip returns, so a
 * program that gives up its privilege needs another process to do that.
 */
void numachip_set_open_with(struct numachip_set *set, numachip_opener *opener, void *data);

/* Samples. Each belongs to one set, and to one thread at a time. */

/* Make a sample of no time at all, for a set that has started. */
int numachip_sample_new(struct numachip_set *set, struct numachip_sample **sample);
/* Free a sample from numachip_sample_new(). */
void numachip_sample_free(struct numachip_sample *sample);
/* Read the running totals since the start, which never fall. Fails once the set has stopped. */
int numachip_sample_read(struct numachip_sample *sample);
/* Get the totals of the set's latest read, pause or stop, with no access to the chips. */
void numachip_sample_read_last(struct numachip_sample *sample);
/* The interval between two samples. @result may be either of them. */
void numachip_sample_subtract(struct numachip_sample *result, const struct numachip_sample *later,
			      const struct numachip_sample *earlier);
/* Write running totals as a line of text for numachip_machine_import(). Free @text with free(). */
int numachip_sample_export(const struct numachip_sample *sample, char **text);

/* The sample's length by the clock. */
double numachip_sample_seconds(const struct numachip_sample *sample);
/*
 * What to divide a chip's counts by for a rate. Chips are read at different moments, and one
 * may be lost for a part of the time. For NUMACHIP_TOTAL it is the mean length, lost time included.
 */
double numachip_sample_chip_seconds(const struct numachip_sample *sample, int chip);
/* An event's count, scaled up if it was multiplexed; -ENODATA if it was not counted at all. */
int numachip_sample_count(const struct numachip_sample *sample, int chip, int event,
			  uint64_t *count);
/* A metric's value; NaN if it was not counted, or divides by zero. */
double numachip_sample_metric(const struct numachip_sample *sample, int chip, int metric);
/* The share of the time for which an event was counted, from 0 to 1. */
double numachip_sample_coverage(const struct numachip_sample *sample, int chip, int event);
/* The same for a metric. */
double numachip_sample_metric_coverage(const struct numachip_sample *sample, int chip, int metric);
/* A mask of enum numachip_cause, which is 0 if the chip's counts are exact. */
int numachip_sample_causes(const struct numachip_sample *sample, int chip);
/* 1 if the chip was still lost when the sample ended, and otherwise 0. */
int numachip_sample_ends_lost(const struct numachip_sample *sample, int chip);

/* Meters. Each belongs to one set, and to one thread at a time. */

/* Make a meter on a set that has started. Its first interval begins now. */
int numachip_meter_new(struct numachip_set *set, struct numachip_meter **meter);
/* Free the meter and its two samples. */
void numachip_meter_free(struct numachip_meter *meter);
/* End an interval, add it to the total and begin the next. After a stop, this gives the last. */
int numachip_meter_read(struct numachip_meter *meter);
/* Set the total to zero, and begin an interval now. */
int numachip_meter_reset(struct numachip_meter *meter);
/*
 * Count from now on also on the chips that have any of a list of CPUs, and return how many are new.
 * They are in the samples from the next read on, marked NUMACHIP_MOVED. No other thread may use the
 * set meanwhile, and it must have no regions.
 */
int numachip_meter_add_cpus(struct numachip_meter *meter, const char *cpus);
/* The latest interval. The meter owns it, and changes it with each read. */
const struct numachip_sample *numachip_meter_interval(const struct numachip_meter *meter);
/* The running total, likewise. It never falls, and what was counted exactly is not rescaled. */
const struct numachip_sample *numachip_meter_total(const struct numachip_meter *meter);
/*
 * The next sentence for the user about any of @causes, such as a chip's loss or its return.
 * Each is given once, and is valid until the next call.
 */
const char *numachip_meter_notice(struct numachip_meter *meter, int causes);

/* Regions. One counts while any thread is inside it. They may nest and overlap. */

/* Enter a region, which its first use creates. */
int numachip_region_begin(struct numachip_set *set, const char *name);
/* Leave it. A pass is finished when every begin has had its end. */
int numachip_region_end(struct numachip_set *set, const char *name);
/* The name of a region. They are numbered in order of first use. */
const char *numachip_region_name(struct numachip_set *set, int region);
/* How many of the region's begins have not been ended. */
int64_t numachip_region_depth(struct numachip_set *set, const char *name);
/*
 * Fill @sample with the region's finished passes, and return how many ends those had. A region
 * that was left open is reported on standard error, here or when the set stops.
 */
int64_t numachip_region_read(struct numachip_sample *sample, const char *name);

/* For a tool that runs a program with markers. Each belongs to one thread at a time. */

/* The variable in whose value that program gets the address. */
#define NUMACHIP_MARKERS "NUMACHIP_MARKERS"

/* Start a thread that serves the markers, for a started set. With @counts they read its events. */
int numachip_markers_new(struct numachip_set *set, int counts, struct numachip_markers **markers);
/* Switch the program's markers off, and free these, before their set. */
void numachip_markers_free(struct numachip_markers *markers);
/* The address. Whoever has it can read the set's events. */
const char *numachip_markers_address(const struct numachip_markers *markers);
/* The name of a region, without control codes. They are numbered in order of first use. */
const char *numachip_markers_name(struct numachip_markers *markers, int region);
/* How many passes threads have finished on a chip, or on all for NUMACHIP_TOTAL. */
int64_t numachip_markers_passes(const struct numachip_markers *markers, int region, int chip);
/* How long any thread has been inside the region on that chip, up to now. */
double numachip_markers_seconds(const struct numachip_markers *markers, int region, int chip);
/* Fill @sample with the region's counts, once the program has ended. */
int numachip_markers_read(const struct numachip_markers *markers, int region,
			  struct numachip_sample *sample);
/* The next sentence about a mistake in the markers, then. It is valid until the next call. */
const char *numachip_markers_notice(struct numachip_markers *markers);

#ifdef __cplusplus
}
#endif

#endif
