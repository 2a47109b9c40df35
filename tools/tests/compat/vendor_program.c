// SPDX-License-Identifier: GPL-2.0
/* A program on the vendor's counter calls: prints each chip's misses and hits over COMMAND. */
#include <assert.h>
#include <numachip_user.h>
#include <stdio.h>
#include <stdlib.h>

static void start(struct numachip_context *context)
{
	nc_error_t error;

	numachip_clear_pcounter(context, 0, &error);
	assert(error == NUMACHIP_ERR_OK);
	numachip_select_pcounter(context, 0, 1, &error);
	assert(error == NUMACHIP_ERR_OK);
	numachip_mask_pcounter(context, 0, 6, &error);
	assert(error == NUMACHIP_ERR_OK);
	numachip_start_pcounter(context, 7, 1, 5, &error);
	assert(error == NUMACHIP_ERR_OK);

	numachip_mask_pcounter(context, 0, 5, &error);
	assert(error == NUMACHIP_ERR_BUSY);
	numachip_fullstart_pcounter(context, 8, 1, 5, &error);
	assert(error == NUMACHIP_ERR_INVALID_PARAMETER);
}

int main(int argc, char **argv)
{
	struct numachip_context *contexts[16];
	int count, status;
	struct numachip_device **devices = numachip_get_device_list(&count);
	nc_error_t error;

	assert(argc == 2 && devices && count <= 16 && !devices[count]);
	for (int i = 0; i < count; i++)
		contexts[i] = numachip_open_device(devices[i]);
	numachip_free_device_list(devices);

	for (int i = 0; i < count; i++)
		start(contexts[i]);
	status = system(argv[1]);

	for (int i = 0; i < count; i++) {
		numachip_stop_pcounter(contexts[i], 0, &error);
		for (int counter = 0; counter <= 7; counter += 7) {
			printf("%lu\n", numachip_get_pcounter(contexts[i], counter, &error));
			assert(error == NUMACHIP_ERR_OK);
		}
		numachip_close_device(contexts[i]);
	}
	return status != 0;
}
