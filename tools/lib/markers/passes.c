// SPDX-License-Identifier: GPL-2.0
/*
 * A region counts on a chip while any thread there is inside it, of whichever process, as the
 * counters cannot tell them apart. The first to enter reads the chip. Each that leaves reads it
 * again and adds the difference, so a program that is killed keeps its finished passes.
 */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../../common/clock.h"
#include "passes.h"

/* No chip loses all of its CPUs and gets one back in less. */
#define SHORTEST_LOSS_NS (10 * MS)

struct chip_events {
	/* For each group: its leader, with its id, and its latest reading. */
	int fds[MAX_SET_GROUPS];
	uint64_t ids[MAX_SET_GROUPS];
	struct group_reading readings[MAX_SET_GROUPS];
	int64_t read_ns;
	bool has_events;
	_Alignas(struct tally) char gain[];
};

int marker_client_open(struct marker_client *client, const char *address)
{
	int result, fd;

	if (strlen(address) != SERVER_ADDRESS_LENGTH)
		return -EINVAL;
	memcpy(client->address, address, sizeof(client->address));
	result = request_table(address, &fd);
	if (result)
		return result;
	result = table_open(&client->table, fd);
	close(fd);
	if (result)
		return result;
	client->chips = calloc(client->table.chips, sizeof(void *));
	return client->chips ? 0 : -ENOMEM;
}

static uint64_t id_of(int fd)
{
	uint64_t id = 0;

	ioctl(fd, PERF_EVENT_IOC_ID, &id);
	return id;
}

/* The program may have closed our descriptor, and opened a file of its own in its place. */
static bool is_still_ours(const struct chip_events *own, int group)
{
	return id_of(own->fds[group]) == own->ids[group];
}

static void drop_events(struct chip_events *own, int groups)
{
	for (int i = 0; own->has_events && i < groups; i++)
		if (is_still_ours(own, i))
			close(own->fds[i]);
	own->has_events = false;
}

void marker_client_return(struct marker_client *client)
{
	for (int chip = 0; chip < client->table.chips; chip++) {
		pthread_mutex_t *lock = &table_chip(&client->table, chip)->lock;

		if (!client->chips[chip])
			continue;
		table_lock(lock);
		drop_events(client->chips[chip], client->table.groups);
		pthread_mutex_unlock(lock);
	}
}

static bool renew_events(struct marker_client *client, int chip)
{
	struct chip_events *own = client->chips[chip];
	int groups = client->table.groups, result;

	drop_events(own, groups);
	if (client->is_out_of_reach)
		return false;
	result = request_events(client->address, chip, own->fds, groups);
	if (result == -EPIPE) {
		client->is_out_of_reach = true;
		table_chip(&client->table, chip)->mistakes[MISTAKE_OUT_OF_REACH]++;
	}
	if (result)
		return false;

	for (int i = 0; i < groups; i++)
		own->ids[i] = id_of(own->fds[i]);
	table_chip(&client->table, chip)->event_id = own->ids[0];
	own->has_events = true;
	return true;
}

static bool read_groups(const struct region_table *table, struct chip_events *own)
{
	for (int i = 0; i < table->groups; i++) {
		struct group_reading *reading = &own->readings[i];

		if (!is_still_ours(own, i) || read(own->fds[i], reading, sizeof(*reading)) <= 0 ||
		    reading->members != table->header->group_sizes[i])
			return false;
	}
	own->read_ns = now_ns();
	return true;
}

/* Events end for good with their chip's last CPU: a group breaks up, and its time stands still. */
static bool read_if_alive(const struct region_table *table, struct chip_events *own,
			  int64_t start_ns)
{
	int64_t expected_ns = (int64_t)own->readings[0].enabled_ns + start_ns - own->read_ns;

	return read_groups(table, own) &&
	       (int64_t)own->readings[0].enabled_ns > expected_ns - SHORTEST_LOSS_NS;
}

/* Returns the process's own part of the chip, with readings from after @start_ns; or NULL. */
static struct chip_events *read_chip(struct marker_client *client, int chip, int64_t start_ns)
{
	const struct region_table *table = &client->table;
	struct chip_events *own = client->chips[chip];

	if (!table->groups)
		return NULL;
	if (!own)
		own = client->chips[chip] = calloc(1, sizeof(*own) + tally_size(table->groups));
	if (!own)
		return NULL;
	if (own->has_events && own->ids[0] == table_chip(table, chip)->event_id &&
	    read_if_alive(table, own, start_ns))
		return own;
	return renew_events(client, chip) && read_groups(table, own) ? own : NULL;
}

static void keep_readings(const struct region_table *table, struct slot *slot,
			  const struct chip_events *own, int64_t time_ns)
{
	if (own)
		memcpy(slot_readings(slot), own->readings, table->groups * sizeof(*own->readings));
	slot->event_id = own ? own->ids[0] : 0;
	slot->read_ns = own ? own->read_ns : time_ns;
}

static void add_gain(const struct region_table *table, struct slot *slot, struct chip_events *own)
{
	const struct group_reading *starts = slot_readings(slot);
	struct tally *gain = memset(own->gain, 0, tally_size(table->groups));
	uint64_t enabled_ns = own->readings[0].enabled_ns - starts[0].enabled_ns;

	gain->reads = 1;
	/* Without a stable TSC, the events' time may not have moved in a short pass. */
	gain->online_ns = enabled_ns ? enabled_ns : 1;
	for (int i = 0; i < table->groups; i++) {
		group_gain(&gain->groups[i], &own->readings[i], &starts[i], gain->online_ns);
		if (!gain->groups[i].waiting_ns)
			gain->groups[i].running_ns = gain->online_ns;
	}
	tally_add(slot_total(table, slot), slot_estimators(table, slot), gain, table->groups);
}

void pass_begin(struct marker_client *client, int chip, int region)
{
	const struct region_table *table = &client->table;
	pthread_mutex_t *lock = &table_chip(table, chip)->lock;
	struct slot *slot = table_slot(table, chip, region);

	table_lock(lock);
	if (!slot->depth++) {
		int64_t start_ns = now_ns();

		keep_readings(table, slot, read_chip(client, chip, start_ns), start_ns);
		slot->balance -= 2 * slot->read_ns - 1;
	}
	pthread_mutex_unlock(lock);
}

void pass_end(struct marker_client *client, int chip, int region, bool has_moved)
{
	const struct region_table *table = &client->table;
	pthread_mutex_t *lock = &table_chip(table, chip)->lock;
	struct slot *slot = table_slot(table, chip, region);
	struct chip_events *own;
	int64_t end_ns;

	table_lock(lock);
	end_ns = now_ns();
	own = read_chip(client, chip, end_ns);
	if (own && own->ids[0] == slot->event_id)
		add_gain(table, slot, own);
	else
		slot_total(table, slot)->lost_ns += end_ns - slot->read_ns + 1;

	if (has_moved)
		slot_total(table, slot)->moves++;
	slot->passes++;
	if (--slot->depth)
		keep_readings(table, slot, own, end_ns);
	else
		slot->balance += 2 * end_ns - 1;
	pthread_mutex_unlock(lock);
}
