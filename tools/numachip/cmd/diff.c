// SPDX-License-Identifier: GPL-2.0
/* numachip diff: whether a fix has worked, or a fault has come back. */
#include "output/report.h"
#include "commands.h"

static const struct usage usage = {
	"numachip diff",
	"BEFORE AFTER",
	"Compare two recordings: elapsed time, each metric less the idle baseline, the findings, and the functions and data that have gained or lost misses. A verdict needs several runs in each, from numachip record -r.",
	"  numachip record -r 5 -o before.data -- ./solver\n"
	"  numachip record -r 5 -o after.data -- ./solver-fixed\n"
	"  numachip diff before.data after.data\n"
	"  numachip diff --fail-on regression,finding main.data branch.data",
};

int diff_main(int argc, char **argv)
{
	bool as_json = false;
	int gates = 0;
	const struct option_spec options[] = {
		OPT_FLAG(0, "json", &as_json, "write one JSON object"),
		OPT_CALL(
			0, "fail-on", "WHAT", take_gates, &gates,
			"exit with 3 on a regression, on a finding that came, or with both words on either"),
		{ 0 },
	};
	char **files = parse_options(argc, argv, &usage, options);

	if (!files[0] || !files[1] || files[2])
		fatal(EXIT_USAGE, "give two recordings: the one before, and the one after");
	return report_difference(files, as_json, gates);
}
