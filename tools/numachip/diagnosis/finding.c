// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "common/format.h"
#include "finding.h"
#include "thresholds.h"

/* A finding's span leaves out up to this share of its traffic at each end. */
#define TAIL 0.03

struct finding *finding_new(const struct traffic *traffic, enum kind kind)
{
	struct finding *finding = alloc_array(1, sizeof(*finding));

	*finding = (struct finding){
		.kind = kind,
		.is_affected = alloc_array(traffic->chips, sizeof(bool)),
		.is_home = alloc_array(traffic->chips, sizeof(bool)),
		.chip_numbers = alloc_array(traffic->chips, sizeof(int)),
		.chip_count = traffic->chips,
	};
	for (int chip = 0; chip < traffic->chips; chip++)
		finding->chip_numbers[chip] = traffic->chip[chip].number;
	return finding;
}

void trim_tails(const double *amounts, int count, int *first, int *last)
{
	double all = 0, sum = 0;

	for (int i = 0; i < count; i++)
		all += amounts[i];
	*first = *last = 0;
	for (int i = 0; i < count && sum < (1 - TAIL) * all; *last = i++) {
		if (sum <= TAIL * all)
			*first = i;
		sum += amounts[i];
	}
}

/* The finding's span, less the time for which its chips' counts are not usable. */
void finding_count_seconds(struct finding *finding, const struct traffic *traffic)
{
	double seconds = 0;
	int chips = 0;

	for (int chip = 0; chip < finding->chip_count; chip++) {
		chips += finding->is_affected[chip];
		for (int i = 0; finding->is_affected[chip] && i < traffic->count; i++) {
			const struct traffic_interval *interval = &traffic->intervals[i];

			if (interval->start >= finding->start && interval->end <= finding->end)
				seconds += (interval->end - interval->start) *
					   usable_share(&interval->chips[chip]);
		}
	}
	finding->seconds = fmax(seconds / chips, 1e-6);
}

struct chip_names name_chips(const struct finding *finding, const bool *is_chosen)
{
	struct number_list list = { 0 };

	for (int chip = 0; chip < finding->chip_count; chip++)
		if (is_chosen[chip])
			number_list_add(&list, finding->chip_numbers[chip]);
	return (struct chip_names){ list.count ? format_chip_list(&list) : xstrdup("other chips"),
				    list.count == 1 ? "es" : "" };
}

double stall_of(const struct finding *finding)
{
	return finding->is_sampled ? finding->measurement.stall :
				     finding->misses * threshold(MISS_SECONDS);
}

const char *finding_label(const struct finding *finding)
{
	static const char *const likely[KINDS] = { "likely placement", "likely sharing",
						   "likely capacity", "likely migration" };

	if (finding->sharing)
		return finding->sharing == SHARING_FALSE ? "false sharing" : "true sharing";
	return finding->is_sampled || !is_own_kind(finding->kind) ? kind_name(finding->kind) :
								    likely[finding->kind];
}

void finding_free(struct finding *finding)
{
	if (!finding)
		return;
	finding_free(finding->next);
	for (int i = 0; i < finding->data_count; i++)
		for (int user = 0; user < finding->data[i].user_count; user++)
			free(finding->data[i].users[user].chips);
	free(finding->data);
	free(finding->details.line_samples.items);
	free(finding->details.users);
	free(finding->details.part_samples.items);
	free(finding->details.stalls.items);
	free(finding->processes);
	free(finding->ranks);
	free(finding->chip_numbers);
	free(finding->is_affected);
	free(finding->is_home);
	free(finding->saturations);
	free(finding->what);
	free(finding->headline);
	free(finding->evidence);
	free(finding->measured);
	free(finding->inferred);
	free(finding->cost_text);
	free(finding->advice);
	free(finding);
}
