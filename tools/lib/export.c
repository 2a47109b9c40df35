// SPDX-License-Identifier: GPL-2.0
/* Running totals as text, for import.c in another process. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "import.h"
#include "sample.h"

static void print_groups(FILE *out, const struct plan *plan)
{
	for (int i = 0; i < plan->group_count; i++) {
		fputs(i ? ",[" : "[", out);
		for (int member = 0; member < plan->groups[i].size; member++)
			fprintf(out, "%s\"%s\"", member ? "," : "",
				plan->groups[i].events[member].name);
		fputc(']', out);
	}
}

static void print_tally(FILE *out, const struct tally *tally, const struct plan *plan)
{
	fprintf(out, "[%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%d,%d", tally->online_ns,
		tally->lost_ns, tally->reads, tally->interference, tally->error,
		tally->is_newcomer);
	for (int i = 0; i < plan->group_count; i++) {
		const struct group_tally *group = &tally->groups[i];

		fprintf(out, ",%" PRIu64 ",%" PRIu64, group->running_ns, group->waiting_ns);
		for (int member = 0; member < plan->groups[i].size; member++)
			fprintf(out, ",%" PRIu64 ",%" PRIu64, group->counted[member],
				group->totals[member]);
	}
	fputc(']', out);
}

static void print_sample(FILE *out, const struct numachip_sample *sample)
{
	const struct numachip_set *set = sample->set;
	const struct numachip_machine *machine = set->setup.machine;

	fprintf(out,
		"{\"format\":%d,\"ns\":%" PRId64 ",\"counters\":%d,\"model\":\"%s\",\"groups\":[",
		EXPORT_FORMAT, sample->ns, numachip_machine_counters(machine),
		numachip_machine_model(machine));
	print_groups(out, &set->setup.plan);
	fputs("],\"chips\":[", out);
	for (int chip = 0; chip < sample->chips; chip++)
		fprintf(out, "%s{\"id\":%d,\"cpus\":\"%s\",\"nodes\":\"%s\"}", chip ? "," : "",
			numachip_chip_id(machine, chip), numachip_chip_cpus(machine, chip),
			numachip_chip_nodes(machine, chip));

	/* There are more of these than chips, if some may yet appear. */
	fputs("],\"tallies\":[", out);
	for (int chip = 0; chip < set->capacity; chip++) {
		fputs(chip ? "," : "", out);
		if (set->is_chosen[chip])
			print_tally(out, sample_tally(sample, chip), &set->setup.plan);
		else
			fputs("null", out);
	}
	fputs("]}\n", out);
}

int numachip_sample_export(const struct numachip_sample *sample, char **text)
{
	size_t size;
	FILE *out;

	for (int chip = 0; chip < sample->set->capacity; chip++)
		if (sample_tally(sample, chip)->is_interval)
			return fail(EINVAL, "only running totals can be exported, not an interval");
	out = open_memstream(text, &size);
	if (!out)
		return out_of_memory();
	print_sample(out, sample);
	if (!fclose(out))
		return 0;
	free(*text);
	return out_of_memory();
}
