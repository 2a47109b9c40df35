// SPDX-License-Identifier: GPL-2.0
/* A program on the rest of the vendor's calls: runs COMMAND twice, and counts the second. */
#include <assert.h>
#include <math.h>
#include <pcounter_test.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHIPS 3

static void expect(uint64_t got, uint64_t wanted)
{
	assert(got == wanted);
}

static void try_single_calls(struct numachip_context **all)
{
	nc_error_t error;

	expect(counter_clear_all(all, CHIPS, 4), NUMACHIP_ERR_OK);
	expect(counter_select_all(all, CHIPS, 4, 7), NUMACHIP_ERR_OK);
	expect(counter_select_all(all, CHIPS, 4, 7), NUMACHIP_ERR_BUSY);
	expect(counter_mask_all(all, CHIPS, 4, 3), NUMACHIP_ERR_OK);
	expect(numachip_get_pcounter_mask(all[2], 4, &error), 0x0808);
	expect(counter_stop_all(all, CHIPS, 4), NUMACHIP_ERR_OK);
	expect(numachip_get_pcounter_mask(all[2], 4, &error), 0);

	numachip_all_start_pcounter(all, CHIPS, 5, 2, 0, &error);
	expect(error, NUMACHIP_ERR_OK);
	expect(counter_start(all[1], 5, 3, 1), NUMACHIP_ERR_OK);
	expect(numachip_get_pcounter_select(all[1], 0, &error), 0x376611);
	expect(counter_clear(all[1], 5), NUMACHIP_ERR_OK);
	expect(counter_select(all[1], 5, 4), NUMACHIP_ERR_OK);
	expect(counter_mask(all[1], 5, 7), NUMACHIP_ERR_OK);
	expect(numachip_get_pcounter_mask(all[1], 5, &error), 0x8080);
	expect(counter_stop(all[1], 5), NUMACHIP_ERR_OK);
	expect(numachip_get_pcounter_select(all[2], 0, &error), 0x276611);
	expect(counter_start_all(all, CHIPS, 8, 0, 0), NUMACHIP_ERR_INVALID_PARAMETER);

	expect(strcmp(numachip_strerror(NUMACHIP_ERR_BUSY), "NUMACHIP_ERR_BUSY"), 0);
	expect(strcmp(numachip_strerror(99), "NUMACHIP_UNKNOWN_ERROR"), 0);
}

int main(int argc, char **argv)
{
	struct numachip_device **devices = numachip_get_device_list(NULL);
	struct numachip_context *all[CHIPS];
	uint64_t total, misses, hits;
	double miss_rate, hit_rate;
	nc_error_t error;

	assert(argc == 2 && devices);
	for (int i = 0; i < CHIPS; i++)
		all[i] = numachip_open_device(devices[i]);
	numachip_free_device_list(devices);

	expect(count_api_start(all, CHIPS), NUMACHIP_ERR_OK);
	try_single_calls(all);
	count_api_read_rcache(all[0], 0, 1, &miss_rate, &hit_rate, &total, &error);
	assert(!error && !total && isnan(hit_rate));

	expect(system(argv[1]), 0);
	for (int i = 0; i < CHIPS; i++) {
		numachip_restart_pcounter(all[i], 0, &error);
		expect(counter_restart(all[i], 1), NUMACHIP_ERR_OK);
	}
	for (int counter = 2; counter < 4; counter++)
		expect(counter_restart_all(all, CHIPS, counter), NUMACHIP_ERR_OK);
	expect(system(argv[1]), 0);
	expect(count_api_stop(all, CHIPS), NUMACHIP_ERR_OK);

	for (int counter = 0; counter < 4; counter++)
		counter_print_all(all, CHIPS, counter);
	count_api_read_rcache2(all[1], 0, 1, &miss_rate, &hit_rate, &total, &misses, &hits, &error);
	expect(counter_read(all[1], 1), hits);
	printf("%f %f %lu %lu %lu\n", miss_rate, hit_rate, total, misses, hits);
	for (int i = 0; i < CHIPS; i++)
		numachip_close_device(all[i]);
	return 0;
}
