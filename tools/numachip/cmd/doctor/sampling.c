// SPDX-License-Identifier: GPL-2.0
/* numachip doctor --hardware: whether every CPU gives IBS samples, and which quirks they have. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/list.h"
#include "target/cpus.h"
#include "doctor.h"
#include "sampler.h"

/* These take some dozens of samples, mostly of the kernel. */
#define SYSTEM_CALLS 500

#define DATA3_JOINED_MISS (1 << 16)
/* No access both misses the level-2 TLB and hits a large page in it. */
#define DATA3_TLB_MISS_AND_HIT (1 << 3 | 1 << 6)

struct survey {
	int sampled_cpus, silent_cpus;
	/* Why a CPU could not be tried. */
	const char *obstacle;
	bool cuts_addresses, has_erratum_717, has_erratum_718;
};

static void look_for_quirks(struct survey *survey, const struct op_sample *sample)
{
	const struct ibs_op *op = &sample->op;

	if (!op->is_load && !op->is_store)
		return;
	survey->cuts_addresses |= op->address && op->address != sample->linear_address;
	survey->has_erratum_717 |= sample->data3 & DATA3_JOINED_MISS && !op->has_missed;
	survey->has_erratum_718 |=
		(sample->data3 & DATA3_TLB_MISS_AND_HIT) == DATA3_TLB_MISS_AND_HIT;
}

/* Returns whether it could be tried, and gave no samples. */
static bool is_silent(struct survey *survey, int cpu)
{
	struct sampler sampler;
	bool has_run, has_samples;

	if (!sampler_open(&sampler, cpu)) {
		survey->obstacle = strerror(errno);
		return false;
	}
	sampler_begin(&sampler);
	for (int i = 0; i < SYSTEM_CALLS; i++)
		getppid();
	has_run = sampler_end(&sampler);
	has_samples = sampler.count;
	for (size_t i = 0; i < sampler.count; i++)
		look_for_quirks(survey, &sampler.samples[i]);
	sampler_close(&sampler);

	if (!has_run)
		survey->obstacle = "another program holds the unit";
	survey->sampled_cpus += has_samples;
	return has_run && !has_samples;
}

static void survey_chip(struct survey *survey, const struct numachip_machine *machine, int chip,
			const char *permitted)
{
	struct number_list silent = { 0 };
	long cpu, last;
	char *list;

	for (const char *rest = numachip_chip_cpus(machine, chip);
	     next_range(&rest, &cpu, &last) > 0;)
		for (; cpu <= last; cpu++)
			if (list_has(permitted, (int)cpu) && is_silent(survey, (int)cpu))
				number_list_add(&silent, (int)cpu);

	list = check_allocation(number_list_finish(&silent));
	if (silent.count)
		report_check(
			PROBLEM,
			"chip %d gives no IBS samples on %s %s; see whether dmesg has \"IBS APIC"
			" setup failed\", which is a fault of that server's firmware",
			chip, silent.count > 1 ? "CPUs" : "CPU", list);
	survey->silent_cpus += silent.count;
	free(list);
}

static void report_quirks(const struct survey *survey)
{
	if (survey->cuts_addresses)
		report_check(NOTE,
			     "IBS leaves out the upper 16 bits of the kernel's data addresses;"
			     " numachip restores them, and perf does not");
	if (survey->has_erratum_717)
		report_check(NOTE, "IBS has erratum 717, in a bit that numachip does not use");
	if (survey->has_erratum_718)
		report_check(NOTE, "IBS has erratum 718, in TLB bits that numachip does not use");
}

bool check_sampling(const struct numachip_machine *machine)
{
	struct survey survey = { 0 };
	char *permitted;

	if (!has_ibs()) {
		report_check(NOTE,
			     "Linux offers no IBS here, so no access can be sampled; to see why,"
			     " run: dmesg | grep IBS");
		return false;
	}

	permitted = permitted_cpus();
	for (int chip = 0; chip < numachip_machine_chips(machine); chip++)
		survey_chip(&survey, machine, chip, permitted);
	free(permitted);

	if (survey.obstacle)
		report_check(NOTE, "IBS is not checked on %s CPU: %s",
			     survey.sampled_cpus + survey.silent_cpus ? "every" : "any",
			     survey.obstacle);
	if (survey.sampled_cpus && !survey.silent_cpus)
		report_check(FINE, "IBS gives samples; CPUs checked: %d", survey.sampled_cpus);
	report_quirks(&survey);
	return survey.sampled_cpus;
}
