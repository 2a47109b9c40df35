// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "ibs.h"

#define BIT(n) (1ULL << (n))
#define COUNT_OPS BIT(19)
#define CAPABILITY_INVALID_IP BIT(7)
#define DATA_INVALID_IP BIT(38)
#define DATA2_SOURCE 7
#define DATA2_OTHER_NODE BIT(4)
#define DATA3_LOAD BIT(0)
#define DATA3_STORE BIT(1)
#define DATA3_MISSED BIT(7)
#define DATA3_LOCKED BIT(15)
#define DATA3_HAS_ADDRESS BIT(17)
#define DATA3_HAS_PHYSICAL_ADDRESS BIT(18)
#define ADDRESS_BITS 48

struct raw_sample {
	uint32_t size, capabilities;
	uint64_t control, ip, data, data2, data3, address, physical_address;
};

bool ibs_describe_event(struct perf_event_attr *attr)
{
	char type[16];

	if (read_text(type, sizeof(type), "/sys/bus/event_source/devices/ibs_op/type"))
		return false;
	attr->type = strtoul(type, NULL, 10);
	attr->config = COUNT_OPS;
	attr->sample_type |= PERF_SAMPLE_RAW;
	return true;
}

/* Some models leave the upper bits of a kernel address clear. */
static uint64_t sign_extend(uint64_t address)
{
	return (int64_t)(address << (64 - ADDRESS_BITS)) >> (64 - ADDRESS_BITS);
}

bool ibs_decode(const void *raw, struct ibs_op *op)
{
	const struct raw_sample *sample = raw;
	uint64_t data3;

	if (sample->size < sizeof(*sample) - sizeof(sample->size) ||
	    (sample->capabilities & CAPABILITY_INVALID_IP && sample->data & DATA_INVALID_IP))
		return false;
	data3 = sample->data3;
	*op = (struct ibs_op){ sign_extend(sample->ip), data3 & DATA3_LOAD, data3 & DATA3_STORE };
	if (!op->is_load && !op->is_store)
		return true;

	op->is_locked = data3 & DATA3_LOCKED;
	op->has_missed = data3 & DATA3_MISSED;
	if (data3 & DATA3_HAS_ADDRESS)
		op->address = sign_extend(sample->address);
	if (data3 & DATA3_HAS_PHYSICAL_ADDRESS)
		op->physical_address = sample->physical_address % BIT(ADDRESS_BITS);
	if (op->is_load && op->has_missed) {
		op->latency_cycles = (uint16_t)(data3 >> 32);
		op->is_served_by_own_node =
			sample->data2 & DATA2_SOURCE && !(sample->data2 & DATA2_OTHER_NODE);
	}
	return true;
}
