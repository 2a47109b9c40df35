/* SPDX-License-Identifier: GPL-2.0 */
/* IBS samples of the CPU that we run on, taken between a begin and an end. */
#ifndef DOCTOR_SAMPLER_H
#define DOCTOR_SAMPLER_H

#include "profiler/ibs.h"
#include "profiler/ring.h"

struct op_sample {
	struct ibs_op op;
	/* The registers, with the quirks that decoding hides. */
	uint64_t data2, data3, linear_address;
};

struct sampler {
	struct ring ring;
	/* Those since the latest begin. */
	struct op_sample *samples;
	size_t count, capacity;
};

bool has_ibs(void);
/* Move to @cpu and get ready to sample it. Returns false, with errno set. */
bool sampler_open(struct sampler *sampler, int cpu);
void sampler_begin(struct sampler *sampler);
/* Returns false if another program's event kept ours off the CPU. */
bool sampler_end(struct sampler *sampler);
void sampler_close(struct sampler *sampler);

#endif
