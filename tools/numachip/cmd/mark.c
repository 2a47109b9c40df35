// SPDX-License-Identifier: GPL-2.0
/* numachip mark: a label on the time line of what is being recorded. */
#include "live/marks.h"
#include "commands.h"

static const struct usage usage = {
	"numachip mark",
	"TEXT",
	"Put TEXT on the time line of each recording that you are making now, with numachip record, analyze or stat --json. The status is 1 if there is none.",
	"  numachip record -- sh -c './load; numachip mark loaded; ./solve'",
};

int mark_main(int argc, char **argv)
{
	const struct option_spec options[] = { { 0 } };
	char **words = parse_options(argc, argv, &usage, options);

	if (!words[0] || !*words[0] || words[1])
		fatal(EXIT_USAGE, "give one TEXT, in quotes if it has spaces");
	if (strlen(words[0]) > MAX_MARK_BYTES)
		fatal(EXIT_USAGE, "a mark has at most %d bytes, not %zu", MAX_MARK_BYTES,
		      strlen(words[0]));
	return marks_send(words[0]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
