// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "ibs.h"
#include "random.h"

#define CONTROL_LIMIT 0xffffULL
#define CONTROL_ENABLE (1ULL << 17)
#define CONTROL_VALID (1ULL << 18)
#define CONTROL_COUNT_OPS (1ULL << 19)
#define COUNT_SHIFT 32
#define CONTROL_COUNT (0xfffffULL << COUNT_SHIFT)
#define CONTROL_RANDOM_COUNT (0x7fULL << COUNT_SHIFT)
#define CONTROL_BITS \
	(CONTROL_LIMIT | CONTROL_ENABLE | CONTROL_VALID | CONTROL_COUNT_OPS | CONTROL_COUNT)
#define LIMIT_UNIT 16

#define TAG_TO_RETIRE_SHIFT 16
#define DATA2_OTHER_NODE (1ULL << 4)

#define DATA3_LOAD (1ULL << 0)
#define DATA3_STORE (1ULL << 1)
#define DATA3_MISS (1ULL << 7)
#define DATA3_MISALIGNED (1ULL << 8)
#define DATA3_UNCACHED (1ULL << 14)
#define DATA3_LOCKED (1ULL << 15)
#define DATA3_JOINED_MISS (1ULL << 16)
#define DATA3_LINEAR_VALID (1ULL << 17)
#define DATA3_PHYSICAL_VALID (1ULL << 18)
#define DATA3_ERRATUM_718 (1ULL << 3 | 1ULL << 6 | 1ULL << 19)
#define LATENCY_SHIFT 32

#define MOST_CYCLES 0xffffULL
#define ADDRESS_BITS ((1ULL << 48) - 1)
/* The data cache serves this many aligned bytes at once. */
#define BANK_BYTES 16

/* These take no time in the model, so they are only plausible. */
#define LOCAL_MISS_CYCLES 80
#define PIPELINE_CYCLES 12
#define RETIRE_CYCLES 3
/* Family 10h dispatches this many ops past one that stalls. */
#define OPS_IN_FLIGHT 72

#define NEVER (INT64_MAX / 2)

static bool counts_ops(const struct ibs_unit *unit)
{
	return unit->registers[IBS_CONTROL] & CONTROL_COUNT_OPS;
}

static int64_t count_per_op(const struct ibs_unit *unit)
{
	return counts_ops(unit) ? 1 : EMU_INSTRUCTION_NS;
}

static int64_t limit_of(const struct ibs_unit *unit)
{
	return (int64_t)(unit->registers[IBS_CONTROL] & CONTROL_LIMIT) * LIMIT_UNIT;
}

bool ibs_is_counting(const struct ibs_unit *unit)
{
	return (unit->registers[IBS_CONTROL] & (CONTROL_ENABLE | CONTROL_VALID)) ==
		       CONTROL_ENABLE &&
	       limit_of(unit);
}

void ibs_init(struct ibs_unit *unit, const struct ibs_quirks *quirks, int64_t *ops_before_tag,
	      uint64_t seed)
{
	*unit = (struct ibs_unit){ .quirks = quirks, .seed = seed };
	unit->ops_before_tag = ops_before_tag;
	*ops_before_tag = NEVER;
}

uint64_t ibs_read(const struct ibs_unit *unit, enum ibs_register reg)
{
	uint64_t value = unit->registers[reg], count;
	int64_t left;

	if (reg != IBS_CONTROL || !ibs_is_counting(unit))
		return value;

	left = MAX(*unit->ops_before_tag - unit->slip, 0) * count_per_op(unit);
	count = MAX(limit_of(unit) - left, 0);
	return (value & ~CONTROL_COUNT) | count << COUNT_SHIFT;
}

static void start_counting(struct ibs_unit *unit)
{
	int64_t count = (int64_t)((unit->registers[IBS_CONTROL] & CONTROL_COUNT) >> COUNT_SHIFT);
	int64_t ops = MAX(limit_of(unit) - count, 0) / count_per_op(unit);

	/*
	 * An emulated CPU takes interrupts only between blocks of code. To count from there would
	 * favour the ops that lie one period after the start of a block.
	 */
	if (ops > unit->overrun)
		ops -= unit->overrun;
	unit->slip = counts_ops(unit) ? 0 : (int64_t)(random_next(&unit->seed) % OPS_IN_FLIGHT);
	*unit->ops_before_tag = ops + unit->slip;
}

void ibs_write(struct ibs_unit *unit, enum ibs_register reg, uint64_t value)
{
	unit->registers[reg] = reg == IBS_CONTROL ? value & CONTROL_BITS : value;
	if (reg != IBS_CONTROL)
		return;

	unit->is_tagging = false;
	*unit->ops_before_tag = NEVER;
	if (ibs_is_counting(unit))
		start_counting(unit);
	unit->overrun = 0;
}

void ibs_tag(struct ibs_unit *unit, uint64_t address)
{
	unit->is_tagging = true;
	unit->tagged_address = address;
	unit->access = (struct ibs_access){ 0 };
	unit->accesses = 0;
}

/*
 * To load and store one place is one op. An instruction that uses several places is an op for
 * each on a real CPU, so any of them may be the tagged one.
 */
void ibs_note_access(struct ibs_unit *unit, const struct ibs_access *access)
{
	struct ibs_access *chosen = &unit->access;

	if (chosen->load && access->store && chosen->linear == access->linear) {
		chosen->store = true;
		chosen->supplier = MAX(chosen->supplier, access->supplier);
		chosen->stall_cycles += access->stall_cycles;
	} else if (random_next(&unit->seed) % ++unit->accesses == 0) {
		*chosen = *access;
	}
}

static bool is_load_miss(const struct ibs_access *access)
{
	return access->load && access->supplier != FROM_CPU_CACHE;
}

static uint64_t latency_of(const struct ibs_unit *unit)
{
	return is_load_miss(&unit->access) ? LOCAL_MISS_CYCLES + unit->access.stall_cycles : 0;
}

static uint64_t in_16_bits(const struct ibs_unit *unit, uint64_t cycles)
{
	if (relaxed_read(&unit->quirks->latency) == EMU_IBS_LATENCY_STICKS)
		return MIN(cycles, MOST_CYCLES);
	return cycles & MOST_CYCLES;
}

static uint64_t data2_of(const struct ibs_unit *unit)
{
	static const uint8_t codes[EMU_IBS_SOURCES] = {
		[EMU_IBS_DRAM] = 3 | DATA2_OTHER_NODE,
		[EMU_IBS_CACHE] = 2 | DATA2_OTHER_NODE,
		[EMU_IBS_IO] = 7 | DATA2_OTHER_NODE,
		[EMU_IBS_OWN_NODE] = 3,
	};

	if (!is_load_miss(&unit->access))
		return 0;
	if (unit->access.supplier == FROM_LOCAL_MEMORY)
		return codes[EMU_IBS_OWN_NODE];
	if (unit->access.supplier == FROM_REMOTE_CACHE)
		return codes[relaxed_read(&unit->quirks->hit_source)];
	return codes[relaxed_read(&unit->quirks->miss_source)];
}

static uint64_t data3_of(const struct ibs_unit *unit)
{
	const struct ibs_access *access = &unit->access;
	bool is_misaligned = access->linear % BANK_BYTES + access->bytes > BANK_BYTES;

	if (!unit->accesses)
		return 0;
	return access->load * DATA3_LOAD | access->store * DATA3_STORE |
	       (access->supplier != FROM_CPU_CACHE) * DATA3_MISS |
	       is_misaligned * DATA3_MISALIGNED | access->uncached * DATA3_UNCACHED |
	       access->locked * DATA3_LOCKED | DATA3_LINEAR_VALID |
	       access->has_physical * DATA3_PHYSICAL_VALID |
	       in_16_bits(unit, latency_of(unit)) << LATENCY_SHIFT;
}

/* 717: an access that hit may seem to have joined a miss. 718: some TLB bits stay set. */
static uint64_t errata_of(struct ibs_unit *unit)
{
	if (!relaxed_read(&unit->quirks->has_errata))
		return 0;
	if (unit->accesses && random_next(&unit->seed) % 2)
		return DATA3_ERRATUM_718 | DATA3_JOINED_MISS;
	return DATA3_ERRATUM_718;
}

void ibs_retire(struct ibs_unit *unit)
{
	uint64_t *registers = unit->registers;
	uint64_t tag_to_retire = in_16_bits(unit, PIPELINE_CYCLES + latency_of(unit));

	registers[IBS_OP_ADDRESS] = unit->tagged_address;
	registers[IBS_DATA] = tag_to_retire << TAG_TO_RETIRE_SHIFT | RETIRE_CYCLES;
	registers[IBS_DATA2] = data2_of(unit);
	registers[IBS_DATA3] = data3_of(unit) | errata_of(unit);
	/* An address that is not valid is left over from an earlier sample. */
	if (unit->accesses)
		registers[IBS_LINEAR] = unit->access.linear;
	if (relaxed_read(&unit->quirks->cuts_addresses))
		registers[IBS_LINEAR] &= ADDRESS_BITS;
	if (unit->access.has_physical)
		registers[IBS_PHYSICAL] = unit->access.physical;

	/* Linux writes the random bits back when it counts ops, which shortens the next period. */
	registers[IBS_CONTROL] &= ~CONTROL_COUNT;
	registers[IBS_CONTROL] |= CONTROL_VALID | (random_next(&unit->seed) & CONTROL_RANDOM_COUNT);
	unit->is_tagging = false;
	unit->overrun = -*unit->ops_before_tag - 1;
	*unit->ops_before_tag = NEVER;
}

void ibs_take_back(struct ibs_unit *unit, unsigned int ops)
{
	*unit->ops_before_tag += ops;
	if (*unit->ops_before_tag >= 0)
		unit->is_tagging = false;
}

/* If the limit passes meanwhile, the op that waits was dispatched long before. */
void ibs_stall(struct ibs_unit *unit, uint64_t ops)
{
	int64_t *left = unit->ops_before_tag;

	if (!counts_ops(unit) && ibs_is_counting(unit) && *left > unit->slip)
		*left = MAX(*left - (int64_t)ops, unit->slip);
}
