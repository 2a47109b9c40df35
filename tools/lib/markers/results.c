// SPDX-License-Identifier: GPL-2.0
/* The tool's side of the markers. It takes no lock that the program could be holding. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "../../common/clock.h"
#include "../../common/list.h"
#include "../../common/text.h"
#include "../sample.h"
#include "descriptor_server.h"
#include "region_table.h"

struct numachip_markers {
	struct numachip_set *set;
	struct region_table table;
	int table_fd;
	struct descriptor_server server;
	char names[MAX_MARKED][MARK_NAME_SIZE];
	/* The mistakes come first, and then each region. */
	int next_notice;
	char notice[512];
};

static struct table_shape shape_for(const struct numachip_set *set, bool counts)
{
	struct table_shape shape = { numachip_machine_chips(set->setup.machine),
				     counts ? set->setup.plan.group_count : 0 };
	long first, last;

	for (int chip = 0; chip < shape.chips; chip++)
		for (const char *cpus = numachip_chip_cpus(set->setup.machine, chip);
		     next_range(&cpus, &first, &last) > 0;)
			shape.cpus = MAX(shape.cpus, (int)last + 1);
	return shape;
}

static void describe_set(struct region_table *table, const struct numachip_set *set)
{
	for (int i = 0; i < table->groups; i++)
		table->header->group_sizes[i] = set->setup.plan.groups[i].size;

	for (int chip = 0; chip < table->chips; chip++) {
		const char *cpus = numachip_chip_cpus(set->setup.machine, chip);
		long cpu, last;

		while (set->is_chosen[chip] && next_range(&cpus, &cpu, &last) > 0)
			for (; cpu <= last; cpu++)
				table->header->chip_of_cpu[cpu] = chip + 1;
	}
}

int numachip_markers_new(struct numachip_set *set, int counts, struct numachip_markers **created)
{
	struct numachip_markers *markers;
	int result = set_check_readable(set);

	if (result)
		return result;
	for (int i = 0; counts && i < set->setup.plan.group_count; i++)
		if (is_vmstat(set->setup.plan.groups[i].events))
			return fail(ENOTSUP,
				    "marked regions cannot count %s, as it is the kernel's",
				    set->setup.plan.groups[i].events->name);
	markers = calloc(1, sizeof(*markers));
	if (!markers)
		return out_of_memory();

	markers->set = set;
	result = table_create(&markers->table, shape_for(set, counts), &markers->table_fd);
	if (!result) {
		describe_set(&markers->table, set);
		result = descriptor_server_start(&markers->server, set, markers->table_fd);
	}
	if (result) {
		numachip_markers_free(markers);
		return fail(-result, "cannot set up the markers: %s", strerror(-result));
	}
	*created = markers;
	return 0;
}

void numachip_markers_free(struct numachip_markers *markers)
{
	if (!markers)
		return;
	if (markers->table.header)
		markers->table.header->is_over = true;
	descriptor_server_stop(&markers->server);
	table_close(&markers->table);
	if (markers->table_fd >= 0)
		close(markers->table_fd);
	free(markers);
}

const char *numachip_markers_address(const struct numachip_markers *markers)
{
	return markers->server.address;
}

static bool has_region(const struct numachip_markers *markers, int region)
{
	return region >= 0 && region < MAX_MARKED && region < markers->table.header->regions;
}

const char *numachip_markers_name(struct numachip_markers *markers, int region)
{
	if (!has_region(markers, region))
		return NULL;
	memcpy(markers->names[region], markers->table.header->names[region], MARK_NAME_SIZE - 1);
	return replace_controls(markers->names[region], '?');
}

static struct slot *find_slot(const struct numachip_markers *markers, int region, int chip)
{
	if (!has_region(markers, region) || chip < 0 || chip >= markers->table.chips)
		return NULL;
	return table_slot(&markers->table, chip, region);
}

int64_t numachip_markers_passes(const struct numachip_markers *markers, int region, int chip)
{
	uint64_t passes = 0;

	for (int i = MAX(chip, 0); i < (chip == NUMACHIP_TOTAL ? markers->table.chips : chip + 1);
	     i++) {
		const struct slot *slot = find_slot(markers, region, i);

		passes += slot ? slot->passes : 0;
	}
	return (int64_t)(passes & INT64_MAX);
}

double numachip_markers_seconds(const struct numachip_markers *markers, int region, int chip)
{
	const struct slot *slot = find_slot(markers, region, chip);
	uint64_t balance = slot ? slot->balance : 0;

	if (balance & 1)
		balance += 2 * now_ns() - 1;
	return (double)balance / 2e9;
}

/* The driver may find it much later than the pass that it has spoiled. */
static uint64_t interference_of(struct chip *chip)
{
	uint64_t count;

	pthread_mutex_lock(&chip->lock);
	count = chip->total->interference;
	pthread_mutex_unlock(&chip->lock);
	return count;
}

int numachip_markers_read(const struct numachip_markers *markers, int region,
			  struct numachip_sample *sample)
{
	const struct region_table *table = &markers->table;

	if (!has_region(markers, region))
		return fail(ENOENT, "there is no region %d", region);
	if (!table->groups || sample->set != markers->set)
		return fail(EINVAL, "the markers have not counted this sample's events");

	sample->chips = table->chips;
	sample->ns = 0;
	for (int chip = 0; chip < table->chips; chip++) {
		struct tally *tally = sample_tally(sample, chip);
		struct slot *slot = table_slot(table, chip, region);

		if (!markers->set->chips[chip])
			continue;
		memcpy(tally, slot_total(table, slot), tally_size(table->groups));
		tally->error = 0;
		tally->is_interval = false;
		/* This leaves the chip out of the total. */
		tally->is_newcomer = !slot->passes;
		tally->interference = interference_of(markers->set->chips[chip]);
		sample->ns = MAX(sample->ns, (int64_t)(tally->online_ns + tally->lost_ns));
	}
	return 0;
}

static bool tell_mistake(struct numachip_markers *markers, enum mistake mistake)
{
	static const char *const texts[MISTAKES] = {
		[MISTAKE_NAME] = "passes left out, as a region's name must have 1 to 127 bytes",
		[MISTAKE_TOO_MANY] = "passes left out, as there can be at most 256 regions",
		[MISTAKE_UNMATCHED] = "ends ignored, as their thread had not begun that region",
		[MISTAKE_UNCOUNTED_CHIP] =
			"passes left out, as they began on a chip that is not counted",
		[MISTAKE_OUT_OF_REACH] =
			"processes that could not reach us, whose later passes show as lost",
		[MISTAKE_MOVED] =
			"passes that count on the chip where they began, but moved; pin the threads",
	};
	uint64_t count = 0;

	for (int chip = 0; chip < markers->table.chips; chip++)
		count += table_chip(&markers->table, chip)->mistakes[mistake];
	snprintf(markers->notice, sizeof(markers->notice), "%s: %" PRIu64, texts[mistake], count);
	return count;
}

static bool tell_if_open(struct numachip_markers *markers, int region)
{
	for (int chip = 0; chip < markers->table.chips; chip++) {
		if (!table_slot(&markers->table, chip, region)->depth)
			continue;
		snprintf(markers->notice, sizeof(markers->notice),
			 "region '%s' was left open on chip %d, so it counts from that begin to its"
			 " last end, if any",
			 numachip_markers_name(markers, region), chip);
		return true;
	}
	return false;
}

const char *numachip_markers_notice(struct numachip_markers *markers)
{
	while (markers->next_notice < MISTAKES)
		if (tell_mistake(markers, markers->next_notice++))
			return markers->notice;
	while (has_region(markers, markers->next_notice - MISTAKES))
		if (tell_if_open(markers, markers->next_notice++ - MISTAKES))
			return markers->notice;
	return NULL;
}
