// SPDX-License-Identifier: GPL-2.0
#include <numa.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/alloc.h"
#include "sampler.h"

#define RING_SIZE (256 << 10)
/* Short, so that a few milliseconds give enough samples. */
#define PERIOD (64UL * IBS_PERIOD_STEP)

struct raw_record {
	struct perf_event_header header;
	uint32_t size, capabilities;
	uint64_t control, ip, data, data2, data3, linear_address;
};

bool has_ibs(void)
{
	return ibs_describe_event(&(struct perf_event_attr){ 0 });
}

static bool run_on_cpu(int cpu)
{
	struct bitmask *cpus = numa_allocate_cpumask();
	bool moved = !numa_sched_setaffinity(0, numa_bitmask_setbit(cpus, cpu));

	numa_bitmask_free(cpus);
	return moved;
}

bool sampler_open(struct sampler *sampler, int cpu)
{
	struct perf_event_attr attr = {
		.sample_period = PERIOD,
		.disabled = 1,
		.pinned = 1,
	};

	*sampler = (struct sampler){ 0 };
	return ibs_describe_event(&attr) && run_on_cpu(cpu) &&
	       ring_open(&sampler->ring, &attr, cpu, RING_SIZE);
}

void sampler_begin(struct sampler *sampler)
{
	sampler->count = 0;
	ioctl(sampler->ring.fd, PERF_EVENT_IOC_ENABLE, 0);
}

static void keep_sample(void *data, const struct perf_event_header *header)
{
	const struct raw_record *record = (const void *)header;
	struct sampler *sampler = data;
	struct ibs_op op;

	if (header->type == PERF_RECORD_SAMPLE && ibs_decode(&record->size, &op))
		APPEND(sampler->samples, sampler->count, sampler->capacity) =
			(struct op_sample){ op, record->data2, record->data3,
					    record->linear_address };
}

bool sampler_end(struct sampler *sampler)
{
	uint64_t ops;
	/* A pinned event that found the unit taken has nothing to read. */
	bool has_run = read(sampler->ring.fd, &ops, sizeof(ops)) > 0;

	ioctl(sampler->ring.fd, PERF_EVENT_IOC_DISABLE, 0);
	ring_drain(&sampler->ring, keep_sample, sampler);
	return has_run;
}

void sampler_close(struct sampler *sampler)
{
	ring_close(&sampler->ring);
	free(sampler->samples);
}
