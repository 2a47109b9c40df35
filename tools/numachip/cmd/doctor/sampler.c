// SPDX-License-Identifier: GPL-2.0
#include <numa.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/alloc.h"
#include "sampler.h"

#define PAGE 4096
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
		.size = sizeof(attr),
		.sample_period = PERIOD,
		.disabled = 1,
		.pinned = 1,
	};
	void *page;
	int fd;

	if (!ibs_describe_event(&attr) || !run_on_cpu(cpu))
		return false;
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return false;
	page = mmap(NULL, PAGE + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		close(fd);
		return false;
	}
	*sampler = (struct sampler){ .ring = { .fd = fd, .page = page, .size = RING_SIZE } };
	return true;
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
