// SPDX-License-Identifier: GPL-2.0
/* episodes_of FILE: what the daemon would list after each interval of a recording, a line for each.
 */
#include "output/report.h"

static void take_interval(void *episodes, const struct interval *interval)
{
	char *line;

	episodes_add(episodes, interval);
	line = episodes_describe(episodes);
	print_json(stdout, json_pack("{ss so}", "line", line, "episodes",
				     episodes_to_json(episodes, false, 0)));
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
