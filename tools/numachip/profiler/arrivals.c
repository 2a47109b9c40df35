// SPDX-License-Identifier: GPL-2.0
/* The queue in which a chip's samples wait. */
#include "common/alloc.h"
#include "sampling.h"

void *queue_add(struct queue *queue, size_t size)
{
	if (queue->size + size > queue->capacity) {
		queue->capacity = 2 * (queue->size + size);
		queue->bytes = check_allocation(realloc(queue->bytes, queue->capacity));
	}
	queue->size += size;
	return queue->bytes + queue->size - size;
}

/* The sample's first two words are its ids and its time. */
void keep_sample(struct arrivals *arrivals, const struct perf_event_header *record,
		 const uint64_t *word, int registers, struct sample sample)
{
	const uint64_t *first = (const uint64_t *)(record + 1);
	uint64_t abi = *word++;
	struct sample *kept;

	sample.pid = (int32_t)first[0];
	/* A thread that has been reaped has no id any more. */
	sample.tid = (int32_t)(first[0] >> 32) > 0 ? (int32_t)(first[0] >> 32) : sample.pid;
	sample.time = (int64_t)first[1];
	sample.has_user_state = abi != PERF_SAMPLE_REGS_ABI_NONE;
	if (sample.has_user_state) {
		word += registers;
		sample.bp = word[-3];
		sample.sp = word[-2];
		sample.ip = sample.ip ?: word[-1];
	}
	/* The room for the stack comes before it, and the size that is filled after it. */
	if (abi == PERF_SAMPLE_REGS_ABI_64 && *word)
		sample.stack_size = word[1 + *word / sizeof(*word)] & -sizeof(*word);
	if (arrivals->samples.size > arrivals->max_sample_bytes) {
		arrivals->dropped_samples += !sample.is_fault && !sample.is_op;
		return;
	}
	kept = queue_add(&arrivals->samples, sample_size(&sample));
	*kept = sample;
	memcpy(kept->stack, word + 1, sample.stack_size);
}
