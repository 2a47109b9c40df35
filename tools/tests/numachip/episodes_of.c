// SPDX-License-Identifier: GPL-2.0
/* episodes_of FILE: what the daemon would list after each interval of a recording, a line for each.
 */
#include "output/report.h"

/* What numachip_findings_total has for each chip, over all kinds. */
static json_t *count_episodes(const struct episodes *episodes)
{
	json_t *counts = json_array();

	for (int chip = 0; chip < episodes->chip_count; chip++) {
		long count = 0;

		for (enum kind kind = 0; kind < KINDS; kind++)
			count += episodes->chips[chip].episodes[kind];
		json_array_append_new(counts, json_integer(count));
	}
	return counts;
}

static void take_interval(void *episodes, const struct interval *interval)
{
	char *line;

	episodes_add(episodes, interval);
	line = episodes_describe(episodes);
	print_json(stdout, json_pack("{ss so so}", "line", line, "episodes",
				     episodes_to_json(episodes, false, 0), "counted",
				     count_episodes(episodes)));
	free(line);
}

int main(int argc, char **argv)
{
	struct episodes episodes = { 0 };
	struct analysis analysis = { .recording = { .on_interval = take_interval,
						    .listener = &episodes } };

	if (argc != 2)
		fatal(EXIT_USAGE, "usage: episodes_of FILE");
	analysis_read_file(&analysis, argv[1]);
	episodes_free(&episodes);
	analysis_free(&analysis);
	return 0;
}
