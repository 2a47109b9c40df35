// SPDX-License-Identifier: GPL-2.0
/* The coherence model over many accesses: sweeps, random traces, blame, and the counters. */
#include <pthread.h>

#include "random.h"
#include "rig.h"

#define LOCAL 0xfff08000U
#define SELECT 0x3f78
#define FILTER(n) (0x3fa0 + 4 * (n))
#define LOWER(n) (0x3fc4 + 8 * (n))

/* A random trace keeps to this many lines of each server, which overfills the remote caches. */
#define USED_LINES 150
#define CPUS (2 * SERVERS)

static void sweep(uint32_t first, uint32_t lines)
{
	for (uint32_t line = first; line < first + lines; line++)
		load(CPU(1), line);
}

static void a_sweep_misses_and_then_hits_if_it_fits(void **state)
{
	sweep(0, CACHE_LINES);
	assert_int_equal(count(1, "rem_hreq_ctag_miss"), CACHE_LINES);
	assert_int_equal(count(0, "loc_sreq_scc_request"), CACHE_LINES);
	/* Eight tags come at a time. */
	assert_int_equal(count(1, "mctag_ctag_cache_miss"), CACHE_LINES / 8);

	start_counting();
	sweep(0, CACHE_LINES);
	assert_int_equal(count(1, "rem_hreq_ctag_hit"), CACHE_LINES);
	assert_int_equal(count(1, "rem_hreq_ctag_miss") + count(0, "loc_sreq_scc_request"), 0);
}

static void a_sweep_that_does_not_fit_never_hits(void **state)
{
	sweep(0, 2 * CACHE_LINES);
	sweep(0, 2 * CACHE_LINES);
	assert_int_equal(count(1, "rem_hreq_ctag_miss"), 4 * CACHE_LINES);
	assert_int_equal(count(1, "rem_sprb_aliased_invalidate"), 3 * CACHE_LINES);
}

static void a_line_that_is_fetched_again_is_not_the_oldest(void **state)
{
	sweep(0, CACHE_LINES);
	store(CPU(0), 0);
	load(CPU(1), 0);
	sweep(CACHE_LINES, CACHE_LINES / 2);
	start_counting();
	load(CPU(1), 0);
	assert_int_equal(count(1, "rem_hreq_ctag_hit"), 1);
}

static void a_bouncing_line_evicts_nothing(void **state)
{
	for (int turn = 0; turn < 10 * CACHE_LINES; turn++) {
		store(CPU(0), 7);
		store(CPU(1), 7);
	}
	/* The home's turns count on the other chip, and nothing is taken from the home's cache. */
	assert_int_equal(count(1, "rem_sprb_read_invalidate"), 10 * CACHE_LINES - 1);
	assert_int_equal(count(0, "rem_sprb_read_invalidate"), 0);
	assert_int_equal(count(1, "rem_sprb_aliased_read_invalidate"), 0);
}

static void check_line(uint32_t line)
{
	const struct directory_entry *entry = &coherence->directory[line];
	unsigned int holders = 0, writers = 0, caches = 0, home = line / MEMORY_LINES;

	for (unsigned int server = 0; server < SERVERS; server++) {
		uint8_t holding = coherence->servers[server].holdings[line];

		holders += !!(holding & (CPU_MAY_READ | IN_REMOTE_CACHE));
		writers += !!(holding & CPU_MAY_WRITE);
		caches += !!(holding & IN_REMOTE_CACHE);
		if (server == home)
			assert_false(holding & IN_REMOTE_CACHE);
		else if (holding & CPU_MAY_READ)
			assert_true(holding & IN_REMOTE_CACHE);
		if (server != home && holding & CPU_MAY_WRITE)
			assert_int_equal(entry->state, LINE_MODIFIED);
	}

	/* One writer, or many readers. */
	if (writers || entry->state == LINE_MODIFIED)
		assert_int_equal(holders, 1);
	assert_int_equal(entry->state == LINE_HOME, !caches);
	if (caches)
		assert_true(coherence->servers[entry->head].holdings[line] & IN_REMOTE_CACHE);
	if (entry->state == LINE_OWNED)
		assert_false(coherence->servers[home].holdings[line] & CPU_MAY_READ);
}

static void check_all_lines(void)
{
	unsigned int in_cpus[SERVERS] = { 0 }, in_cache[SERVERS] = { 0 };

	for (uint32_t i = 0; i < SERVERS * USED_LINES; i++) {
		uint32_t line = LINE(i / USED_LINES, i % USED_LINES);

		check_line(line);
		for (unsigned int server = 0; server < SERVERS; server++) {
			uint8_t holding = coherence->servers[server].holdings[line];

			in_cpus[server] += !!(holding & CPU_MAY_READ);
			in_cache[server] += !!(holding & IN_REMOTE_CACHE);
		}
	}
	for (unsigned int server = 0; server < SERVERS; server++) {
		assert_in_range(in_cpus[server], 0, 2 * CPU_LINES);
		assert_in_range(in_cache[server], 0, CACHE_LINES);
	}
}

static uint64_t total(const char *event)
{
	uint64_t sum = 0;

	for (unsigned int chip = 0; chip < SERVERS; chip++)
		sum += count(chip, event);
	return sum;
}

struct row {
	uint64_t address, misses, invalidations;
};

/* The blame of the instruction at @address, or of all if that is UINT64_MAX. */
static struct row blame_of(uint64_t address)
{
	struct row sum = { address };

	for (uint64_t row = 0;; row++) {
		control_write(fabric, EMU_BLAME_ROW, row);
		row = control_read(fabric, 0, EMU_BLAME_ROW);
		if (row == EMU_BLAME_ROWS)
			return sum;
		if (address != UINT64_MAX && address != control_read(fabric, 0, EMU_BLAME_ADDRESS))
			continue;
		sum.misses += control_read(fabric, 0, EMU_BLAME_MISSES);
		sum.invalidations += control_read(fabric, 0, EMU_BLAME_INVALIDATIONS);
	}
}

static void check_sums(void)
{
	for (unsigned int chip = 0; chip < SERVERS; chip++) {
		assert_int_equal(count(chip, "rem_hreq_ctag_hit") +
					 count(chip, "rem_hreq_ctag_miss"),
				 count(chip, "rem_hreq_started"));
		assert_int_equal(count(chip, "cave_in_nonposted") + count(chip, "cave_in_probe"),
				 count(chip, "cave_out_response"));
		assert_int_equal(count(chip, "cave_out_nonposted") + count(chip, "cave_out_probe"),
				 count(chip, "cave_in_response"));
		assert_true(count(chip, "rem_hreq_ctag_hit") &&
			    count(chip, "rem_sprb_read_share") &&
			    count(chip, "rem_sprb_aliased_read_invalidate"));
	}
	assert_int_equal(total("loc_sreq_victim_request"),
			 total("rem_sprb_aliased_read_invalidate"));
	assert_int_equal(blame_of(UINT64_MAX).misses, total("rem_hreq_ctag_miss"));
	assert_int_equal(blame_of(UINT64_MAX).invalidations,
			 total("rem_sprb_invalidate") + total("rem_sprb_read_invalidate"));
}

/* Half of the accesses go to a few hot lines. */
static uint32_t random_access(unsigned int cpu, uint64_t *seed, bool *write)
{
	uint32_t home = random_next(seed) % SERVERS;
	uint32_t line = LINE(home, random_next(seed) % (random_next(seed) % 2 ? 3 : USED_LINES));

	*write = random_next(seed) % 4 == 0;
	coherence_access(coherence, &(struct cpu_access){ cpu, *write, 1 + *seed % 1000 }, line);
	return line;
}

static void a_random_trace_keeps_the_invariants(void **state)
{
	uint64_t seed = 9;

	for (int i = 0; i < 200000; i++) {
		unsigned int cpu = random_next(&seed) % CPUS;
		uint32_t line;
		bool write;

		clock_ns += random_next(&seed) % 300;
		line = random_access(cpu, &seed, &write);
		assert_true(coherence->servers[cpu / 2].holdings[line] &
			    (write ? CPU_MAY_WRITE : CPU_MAY_READ));
		check_line(line);
		if (i % 100 == 0)
			check_all_lines();
	}
	check_sums();
}

static void *run_cpu(void *number)
{
	unsigned int cpu = *(unsigned int *)number;
	uint64_t seed = cpu;
	bool write;

	for (int i = 0; i < 300000; i++)
		random_access(cpu, &seed, &write);
	return NULL;
}

static void parallel_traces_keep_the_invariants(void **state)
{
	unsigned int numbers[CPUS];
	pthread_t threads[CPUS];

	for (unsigned int cpu = 0; cpu < CPUS; cpu++) {
		numbers[cpu] = cpu;
		assert_false(pthread_create(&threads[cpu], NULL, run_cpu, &numbers[cpu]));
	}
	for (unsigned int cpu = 0; cpu < CPUS; cpu++)
		pthread_join(threads[cpu], NULL);
	check_all_lines();
	check_sums();
}

static void blame_goes_to_the_instruction(void **state)
{
	instruction = 0x401000;
	sweep(0, 10);
	instruction = 0xffffffff81000000;
	for (uint32_t line = 0; line < 4; line++)
		store(CPU(0), line);

	assert_int_equal(blame_of(0x401000).misses, 10);
	assert_int_equal(blame_of(0x401000).invalidations, 0);
	assert_int_equal(blame_of(instruction).misses, 0);
	assert_int_equal(blame_of(instruction).invalidations, 4);
	control_write(fabric, EMU_BLAME_CLEAR, 1);
	assert_int_equal(blame_of(UINT64_MAX).misses + blame_of(UINT64_MAX).invalidations, 0);
}

/* The blame of the present instruction for a line of memory, or for all if that is UINT32_MAX. */
static struct blame_row data_blame_of(uint32_t line)
{
	struct blame_row sum = { 0 };

	for (uint64_t row = 0;; row++) {
		control_write(fabric, EMU_BLAME_DATA_ROW, row);
		row = control_read(fabric, 0, EMU_BLAME_DATA_ROW);
		if (row == EMU_BLAME_DATA_ROWS)
			return sum;
		if (control_read(fabric, 0, EMU_BLAME_ADDRESS) != instruction ||
		    (line != UINT32_MAX &&
		     control_read(fabric, 0, EMU_BLAME_LINE) != (uint64_t)line * LINE_BYTES))
			continue;
		sum.misses += control_read(fabric, 0, EMU_BLAME_MISSES);
		sum.invalidations += control_read(fabric, 0, EMU_BLAME_INVALIDATIONS);
		sum.stall_ns += control_read(fabric, 0, EMU_BLAME_STALL_NS);
	}
}

static void blame_goes_to_the_line_of_data(void **state)
{
	uint64_t waited = 0;

	instruction = 0x401000;
	control_write(fabric, EMU_MISS_NS, 700);
	control_write(fabric, EMU_BLAME_CLEAR, 1);
	for (int round = 0; round < 3; round++) {
		waited += load(CPU(1), 5);
		waited += store(CPU(0), 5);
	}
	waited += load(CPU(1), 6);

	assert_int_equal(data_blame_of(5).misses, 3);
	assert_int_equal(data_blame_of(5).invalidations, 3);
	assert_int_equal(data_blame_of(5).stall_ns, 6 * 700);
	assert_int_equal(data_blame_of(6).misses, 1);
	assert_int_equal(data_blame_of(UINT32_MAX).stall_ns, waited);
	control_write(fabric, EMU_BLAME_CLEAR, 1);
	assert_int_equal(data_blame_of(UINT32_MAX).stall_ns, 0);
}

static void blame_that_finds_no_room_is_not_lost(void **state)
{
	for (instruction = 1; instruction <= 2 * EMU_BLAME_ROWS; instruction++)
		load(CPU(1), instruction % MEMORY_LINES);
	assert_int_equal(blame_of(UINT64_MAX).misses, 2 * EMU_BLAME_ROWS);
	assert_true(blame_of(0).misses > EMU_BLAME_ROWS);
}

static uint32_t counter(int n)
{
	return fabric_read(fabric, CPU(1), LOCAL + LOWER(n), 4);
}

static void counters_mask_and_compare_the_steps(void **state)
{
	/* Misses; misses or starts, which coincide; clocks with no miss; every clock. */
	static const uint32_t filters[] = { 0x4040, 0xc0c0, 0x0040, 0x0002 };

	control_write(fabric, EMU_RUNNING, 0);
	fabric_write(fabric, CPU(1), LOCAL + SELECT, 4, 0x5111);
	for (int n = 0; n < 4; n++)
		fabric_write(fabric, CPU(1), LOCAL + FILTER(n), 4, filters[n]);
	control_write(fabric, EMU_RUNNING, 1);
	sweep(0, 100);
	control_write(fabric, EMU_RUNNING, 0);

	/* Each access is 10 us after the last, which is 2000 clocks. */
	assert_int_equal(counter(0), 100);
	assert_int_equal(counter(1), 100);
	assert_int_equal(counter(2), 100 * 2000 - 100);
	assert_int_equal(counter(3), 100 * 2000);
}

static void no_signal_gains_more_than_one_a_clock(void **state)
{
	control_write(fabric, EMU_CHIP_REG(1, EMU_QUERY), 0x404001);
	gap_ns = 1;
	sweep(0, 200);
	/* 200 ns are 40 clocks. The other misses wait for clocks of their own. */
	assert_in_range(control_read(fabric, 0, EMU_CHIP_REG(1, EMU_TRUTH)), 1, 40);
	assert_int_equal(count(1, "rem_hreq_ctag_miss"), 200);
}

static void a_stopped_chip_counts_nothing(void **state)
{
	control_write(fabric, EMU_RUNNING, 0);
	sweep(0, 100);
	control_write(fabric, EMU_RUNNING, 1);
	expect("", "", "", "");
}

static void a_profile_adds_to_the_traffic(void **state)
{
	const struct traffic *profile = traffic_get(EMU_STREAMING, 1);
	uint64_t start = fabric->nodes[1].chip.profile_cycle, expected = 100;

	control_write(fabric, EMU_CHIP_REG(1, EMU_PROFILE), EMU_STREAMING);
	sweep(0, 100);
	control_write(fabric, EMU_RUNNING, 0);

	/* Each miss takes a clock from the profile, and so does its tag. */
	for (uint64_t cycle = start; cycle < start + 100 * (2000 - 2); cycle++)
		expected += traffic_signals(profile, 1, cycle) >> 6 & 1;
	assert_int_equal(count(1, "rem_hreq_ctag_miss"), expected);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_sweep_misses_and_then_hits_if_it_fits),
		RIG_TEST(a_sweep_that_does_not_fit_never_hits),
		RIG_TEST(a_line_that_is_fetched_again_is_not_the_oldest),
		RIG_TEST(a_bouncing_line_evicts_nothing),
		RIG_TEST(a_random_trace_keeps_the_invariants),
		RIG_TEST(parallel_traces_keep_the_invariants),
		RIG_TEST(blame_goes_to_the_instruction),
		RIG_TEST(blame_goes_to_the_line_of_data),
		RIG_TEST(blame_that_finds_no_room_is_not_lost),
		RIG_TEST(counters_mask_and_compare_the_steps),
		RIG_TEST(no_signal_gains_more_than_one_a_clock),
		RIG_TEST(a_stopped_chip_counts_nothing),
		RIG_TEST(a_profile_adds_to_the_traffic),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
