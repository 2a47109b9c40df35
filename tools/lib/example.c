// SPDX-License-Identifier: GPL-2.0
/*
 * Count the remote cache's work during two regions of a program.
 *
 *	cc example.c $(pkg-config --cflags --libs numachip)
 */
#include <err.h>
#include <numachip.h>
#include <stdio.h>
#include <unistd.h>

static void check(int64_t result)
{
	if (result < 0)
		errx(1, "%s", numachip_error());
}

int main(void)
{
	struct numachip_machine *machine;
	struct numachip_catalog *catalog;
	struct numachip_set *set;
	struct numachip_sample *sample;
	const char *name;

	check(numachip_machine_open(&machine));
	check(numachip_catalog_new(&catalog));
	check(numachip_set_new(machine, &set));
	check(numachip_set_add_metrics(set, catalog, "remote_cache_hit_ratio"));
	check(numachip_set_start(set));

	for (int step = 0; step < 4; step++) {
		name = step ? "solve" : "set-up";
		check(numachip_region_begin(set, name));
		usleep(100000); /* Your work goes here. */
		check(numachip_region_end(set, name));
	}

	check(numachip_sample_new(set, &sample));
	for (int i = 0; (name = numachip_region_name(set, i)); i++) {
		check(numachip_region_read(sample, name));
		printf("%s: %.2f s, hit ratio %.3f\n", name, numachip_sample_seconds(sample),
		       numachip_sample_metric(sample, NUMACHIP_TOTAL, 0));
	}

	numachip_sample_free(sample);
	numachip_set_free(set);
	numachip_catalog_free(catalog);
	numachip_machine_close(machine);
	return 0;
}
