// SPDX-License-Identifier: GPL-2.0
#include "regions.h"

void write_regions(const struct output *output, region_format *format,
		   struct numachip_markers *markers)
{
	const struct session *all = output->session;
	struct session visited = *all;
	struct numachip_sample *sample;
	struct region_result region = {
		.session = &visited,
		.passes = alloc_array(all->rows, sizeof(*region.passes)),
	};

	or_exit(numachip_sample_new(all->set, &sample));
	visited.chips = alloc_array(all->rows, sizeof(*visited.chips));
	region.sample = sample;
	if (!numachip_markers_name(markers, 0))
		warning("the command has marked no region; see NUMACHIP_BEGIN in libnumachip(3)");

	for (int i = 0; (region.name = numachip_markers_name(markers, i)); i++) {
		or_exit(numachip_markers_read(markers, i, sample));
		visited.rows = 0;
		for (int row = 0; row < all->rows; row++) {
			int64_t passes = numachip_markers_passes(markers, i, all->chips[row]);

			if (!passes && all->chips[row] != NUMACHIP_TOTAL)
				continue;
			region.passes[visited.rows] = passes;
			visited.chips[visited.rows++] = all->chips[row];
		}
		format(output, &region);
		check_output(output->out, output->name);
	}
	numachip_sample_free(sample);
	free(visited.chips);
	free(region.passes);
}
