// SPDX-License-Identifier: GPL-2.0
/*
 * One test for each scenario in Documentation/traffic.rst, which checks every signal of every
 * chip. The line's home is chip 0, and the requester is chip 1 unless it is the home.
 */
#include "rig.h"

#define X LINE(0, 100)

#define CDATA(use) "cdata_" use "_request cdata_" use "_accepted "
#define RECALL "cave_out_probe cave_in_response "
#define ASK_ALONE "cave_in_nonposted rem_hreq_started mctag_hreq_request cave_out_response "
#define ASK ASK_ALONE RECALL
#define SNOOP                                                                 \
	"cave_in_probe ftag_hprb_request ftag_mctag_request ftag_mctag_read " \
	"ftag_mctag_response cave_out_response "
#define DIR "loc_sreq_scc_request ftag_mctag_update "
#define MEM                                                                             \
	"cave_out_nonposted cave_in_response cave_in_probe loc_hprb_probe_own_request " \
	"cave_out_response "
#define YIELD RECALL "rem_sprb_cache_access " CDATA("sprb_read")
#define NEWER_DATA CDATA("sprb_write")

#define HIT ASK "rem_hreq_ctag_hit " CDATA("hreq_read")
#define MISS ASK "rem_hreq_ctag_miss " CDATA("hreq_write")
#define LOCAL_READ SNOOP "loc_hprb_probe_to_shared "
#define LOCAL_WRITE SNOOP "loc_hprb_probe_to_invalid "
#define HOME_ASKS "loc_hprb_scc_request ftag_mctag_update "
#define INVALIDATED RECALL "rem_sprb_invalidate "
#define WRITE_BACK ASK_ALONE "rem_hreq_ctag_hit " CDATA("hreq_write")

/* Read @lines new lines of @home's, from @server's first CPU. */
static void fill(unsigned int server, unsigned int home, unsigned int lines)
{
	for (unsigned int i = 0; i < lines; i++)
		load(CPU(server), LINE(home, 1000 + i));
}

/* Leave @server's remote cache as it is, and its first CPU with none of those lines. */
static void flush_cpu(unsigned int server)
{
	fill(server, server, CPU_LINES);
}

static void a_hit_in_the_cpus_raises_nothing(void **state)
{
	store(CPU(1), X);
	store(CPU(1), LINE(1, 0));
	start_counting();
	assert_int_equal(load(CPU(1), X) + store(CPU(1), X) + load(SIBLING(1), X), 0);
	assert_int_equal(load(CPU(1), LINE(1, 0)) + store(SIBLING(1), LINE(1, 0)), 0);
	expect("", "", "", "");
}

static void local_access_to_an_unshared_line(void **state)
{
	assert_int_equal(load(CPU(0), X), 0);
	expect(LOCAL_READ, "", "", "");
	assert_int_equal(store(CPU(0), X), 0);
	expect(LOCAL_WRITE, "", "", "");
}

static void unshared_can_mean_that_nobody_else_holds_the_line(void **state)
{
	control_write(fabric, EMU_UNSHARED, EMU_UNSHARED_LINE);
	load(CPU(0), X + 1);
	expect(LOCAL_READ "loc_hprb_probe_unshared", "", "", "");
	load(CPU(1), X);
	start_counting();
	load(CPU(0), X);
	expect(LOCAL_READ, "", "", "");
}

static void remote_read_hits(void **state)
{
	load(CPU(1), X);
	flush_cpu(1);
	start_counting();
	assert_int_equal(load(CPU(1), X), 300);
	expect("", HIT, "", "");
}

static void remote_read_misses_a_home_or_fresh_line(void **state)
{
	assert_int_equal(load(CPU(1), X), 1000);
	expect(DIR MEM, MISS, "", "");
	assert_int_equal(load(CPU(2), X), 1000);
	expect(DIR MEM, "", MISS, "");
}

static void remote_read_misses_a_gone_line(void **state)
{
	store(CPU(2), X);
	start_counting();
	assert_int_equal(load(CPU(1), X), 1000);
	expect(DIR, MISS, YIELD NEWER_DATA "rem_sprb_read_share", "");
	/* The new head supplies the line, which is no longer modified. */
	load(CPU(3), X);
	expect(DIR, YIELD, "", MISS);
}

static void remote_write_to_a_line_held_alone(void **state)
{
	store(CPU(1), X);
	flush_cpu(1);
	start_counting();
	assert_int_equal(store(CPU(1), X), 300);
	expect("", HIT, "", "");
}

static void remote_write_to_an_unshared_line(void **state)
{
	assert_int_equal(store(CPU(1), X), 1000);
	expect(DIR MEM, MISS, "", "");
}

static void remote_write_to_a_fresh_shared_line(void **state)
{
	load(CPU(2), X);
	load(CPU(3), X);
	start_counting();
	assert_int_equal(store(CPU(1), X), 2 * 1000);
	expect(DIR MEM, MISS, INVALIDATED, INVALIDATED);
}

static void remote_write_to_a_gone_shared_line(void **state)
{
	store(CPU(2), X);
	load(CPU(3), X);
	start_counting();
	store(CPU(1), X);
	expect(DIR, MISS, INVALIDATED, INVALIDATED);
}

static void a_sharers_write_misses_or_hits(void **state)
{
	for (int line = X; line <= X + 1; line++) {
		load(CPU(1), line);
		load(CPU(2), line);
	}
	start_counting();
	assert_int_equal(store(CPU(1), X), 1000);
	expect(DIR MEM, MISS, INVALIDATED, "");

	control_write(fabric, EMU_SHARED_WRITE, EMU_SHARED_WRITE_HITS);
	assert_int_equal(store(CPU(1), X + 1), 1000);
	expect(DIR MEM, HIT, INVALIDATED, "");
	store(CPU(1), X + 2);
	expect(DIR MEM, MISS, "", "");
}

static void remote_write_to_a_line_dirty_elsewhere(void **state)
{
	store(CPU(2), X);
	start_counting();
	assert_int_equal(store(CPU(1), X), 1000);
	expect(DIR, MISS, YIELD NEWER_DATA "rem_sprb_read_invalidate", "");

	flush_cpu(1);
	start_counting();
	store(CPU(2), X);
	expect(DIR, YIELD "rem_sprb_read_invalidate", MISS, "");
}

static void home_reads_a_shared_line(void **state)
{
	load(CPU(1), X);
	start_counting();
	assert_int_equal(load(CPU(0), X), 0);
	expect(LOCAL_READ, "", "", "");
}

static void home_reads_a_line_dirty_elsewhere(void **state)
{
	store(CPU(1), X);
	start_counting();
	assert_int_equal(load(CPU(0), X), 1000);
	expect(LOCAL_READ HOME_ASKS, YIELD NEWER_DATA "rem_sprb_read_share", "", "");
	/* Memory is current again. */
	load(CPU(2), X);
	expect(DIR MEM, "", MISS, "");
}

static void home_writes_a_shared_line(void **state)
{
	for (int server = 1; server < SERVERS; server++)
		load(CPU(server), X);
	start_counting();
	assert_int_equal(store(CPU(0), X), 3 * 1000);
	expect(LOCAL_WRITE HOME_ASKS, INVALIDATED, INVALIDATED, INVALIDATED);
}

static void home_writes_a_line_dirty_elsewhere(void **state)
{
	store(CPU(1), X);
	start_counting();
	assert_int_equal(store(CPU(0), X), 1000);
	expect(LOCAL_WRITE HOME_ASKS, YIELD NEWER_DATA "rem_sprb_read_invalidate", "", "");
}

static void home_writes_a_line_that_is_shared_and_stale(void **state)
{
	store(CPU(2), X);
	load(CPU(3), X);
	start_counting();
	store(CPU(0), X);
	expect(LOCAL_WRITE HOME_ASKS, "", INVALIDATED, YIELD "rem_sprb_read_invalidate");
}

static void the_homes_cpus_lose_what_others_take(void **state)
{
	store(CPU(0), X);
	load(CPU(1), X);
	start_counting();
	load(CPU(0), X);
	expect("", "", "", "");
	store(CPU(0), X);
	expect(LOCAL_WRITE HOME_ASKS, INVALIDATED, "", "");

	store(CPU(1), X);
	start_counting();
	load(CPU(0), X);
	expect(LOCAL_READ HOME_ASKS, YIELD NEWER_DATA "rem_sprb_read_share", "", "");
}

/* Fill chip 1's first CPU so that one more line evicts its oldest, and read that line. */
static void evict_oldest_from_cpu(void)
{
	fill(1, 1, CPU_LINES - 1);
	start_counting();
	assert_int_equal(load(CPU(1), LINE(1, 5000)), 0);
}

static void a_cpu_evicts_a_clean_line(void **state)
{
	load(CPU(1), X);
	evict_oldest_from_cpu();
	expect("", LOCAL_READ, "", "");
	load(CPU(1), X);
	expect("", HIT, "", "");
}

static void a_cpu_evicts_a_dirty_local_line(void **state)
{
	store(CPU(1), LINE(1, 0));
	evict_oldest_from_cpu();
	expect("", LOCAL_READ, "", "");
	load(CPU(1), LINE(1, 0));
	expect("", LOCAL_READ, "", "");
}

static void a_cpu_evicts_a_dirty_remote_line(void **state)
{
	store(CPU(1), X);
	evict_oldest_from_cpu();
	expect("", LOCAL_READ WRITE_BACK, "", "");
}

/* The same for its remote cache, with lines of chip 3's. */
static void evict_oldest_from_remote_cache(void)
{
	fill(1, 3, CACHE_LINES - 1);
	start_counting();
	assert_int_equal(load(CPU(1), LINE(3, 5000)), 1000);
}

static void the_remote_cache_evicts_a_clean_line_as_the_head(void **state)
{
	load(CPU(1), X);
	evict_oldest_from_remote_cache();
	expect(DIR, MISS RECALL "rem_sprb_aliased_invalidate", "", DIR MEM);
	store(CPU(0), X);
	expect(LOCAL_WRITE, "", "", "");
}

static void the_remote_cache_evicts_a_clean_line_behind_the_head(void **state)
{
	load(CPU(1), X);
	load(CPU(2), X);
	evict_oldest_from_remote_cache();
	expect("", MISS RECALL "rem_sprb_aliased_invalidate", "", DIR MEM);
}

#define WRITTEN_BACK DIR "loc_sreq_victim_request cave_out_nonposted cave_in_response"

static void the_remote_cache_evicts_a_dirty_line(void **state)
{
	store(CPU(1), X);
	evict_oldest_from_remote_cache();
	expect(WRITTEN_BACK, MISS YIELD "rem_sprb_aliased_read_invalidate", "", DIR MEM);
	load(CPU(0), X);
	expect(LOCAL_READ, "", "", "");
}

static void the_remote_cache_evicts_a_line_that_a_cpu_has_changed(void **state)
{
	store(SIBLING(1), X);
	evict_oldest_from_remote_cache();
	expect(WRITTEN_BACK, MISS YIELD NEWER_DATA "rem_sprb_aliased_read_invalidate", "", DIR MEM);
}

static void only_the_last_current_copy_is_written_back(void **state)
{
	store(CPU(2), X);
	load(CPU(1), X);
	evict_oldest_from_remote_cache();
	expect(DIR, MISS RECALL "rem_sprb_aliased_invalidate", "", DIR MEM);
	load(CPU(0), X);
	expect(LOCAL_READ HOME_ASKS, "", YIELD, "");
}

#define TWICE(events) events events
#define FIVE(events) TWICE(TWICE(events)) events

static void a_locked_operation_straddles_two_lines(void **state)
{
	const struct cpu_access access = { CPU(1), true };

	/* Three trips of 25 ns are 15 clocks at 200 MHz. */
	control_write(fabric, EMU_MISS_NS, 25);
	assert_int_equal(coherence_split_lock(coherence, &access, X, X + 1), 3 * 25);
	expect(TWICE(DIR MEM),
	       TWICE(MISS) "rem_hreq_started rem_hreq_broadcast " FIVE(
		       "loc_hprb_lock_pending loc_hprb_lock_pending loc_hprb_lock_pending "),
	       "", "");
}

static void a_register_access_shows_on_the_cpus_own_chip(void **state)
{
	/* The id register of chip 0x010, which is the third. */
	fabric_read(fabric, CPU(1), 0x0108008, 4);
	expect("", "cave_in_nonposted cave_out_response", "", "");
}

static void two_cpus_of_a_server_wait_for_one_fetch(void **state)
{
	gap_ns = 999;
	load(CPU(1), X);
	assert_int_equal(load(SIBLING(1), X), 1000);
	expect(DIR MEM, MISS HIT "rem_hreq_hreq_conflict", "", "");

	gap_ns = 1000;
	load(CPU(1), X + 1);
	assert_int_equal(load(SIBLING(1), X + 1), 0);
	expect(DIR MEM, MISS, "", "");
}

static void a_cpu_does_not_collide_with_itself(void **state)
{
	gap_ns = 1;
	load(CPU(1), X);
	store(CPU(1), X);
	expect(TWICE(DIR MEM), TWICE(MISS), "", "");
}

static void different_lines_do_not_collide(void **state)
{
	gap_ns = 100;
	load(CPU(1), X);
	load(SIBLING(1), X + RECENT_LINES);
	expect(TWICE(DIR MEM), TWICE(MISS), "", "");
}

#define TAKEN YIELD NEWER_DATA "rem_sprb_read_invalidate "

static void two_servers_fight_over_a_line(void **state)
{
	store(CPU(1), X);
	start_counting();
	gap_ns = 600;
	store(CPU(2), X);
	store(CPU(1), X);
	expect(DIR DIR "loc_sreq_scc_conflict", TAKEN MISS "rem_hreq_sprb_conflict",
	       MISS TAKEN "rem_sprb_hreq_conflict", "");
}

static void the_home_fights_a_visitor(void **state)
{
	gap_ns = 600;
	store(CPU(1), X);
	store(CPU(0), X);
	store(CPU(2), X);
	expect(TWICE(DIR MEM) LOCAL_WRITE HOME_ASKS "loc_hprb_scc_retry loc_sreq_scc_discard",
	       MISS TAKEN "rem_sprb_hreq_conflict", MISS, "");
}

static void two_probes_meet(void **state)
{
	store(CPU(1), X);
	start_counting();
	gap_ns = 600;
	load(CPU(2), X);
	store(CPU(3), X);
	assert_int_equal(count(1, "rem_sprb_sprb_conflict"), 1);
	assert_int_equal(count(2, "rem_sprb_sprb_conflict"), 0);
}

static void accesses_meet_a_write_back(void **state)
{
	store(CPU(1), X);
	evict_oldest_from_remote_cache();
	gap_ns = 400;
	load(CPU(0), X);
	load(CPU(2), X);
	assert_int_equal(count(0, "loc_hprb_victim_conflict"), 1);
	assert_int_equal(count(0, "loc_sreq_victim_conflict"), 1);
}

static void a_request_waits_for_the_data_port(void **state)
{
	load(CPU(1), X);
	flush_cpu(1);
	start_counting();

	/* The port is kept for 20 ns, so each of the last two waits 10 ns, or two clocks. */
	gap_ns = 10;
	load(SIBLING(1), X + 1);
	load(CPU(1), X);
	load(SIBLING(1), X + 2);
	expect(TWICE(DIR MEM),
	       MISS HIT MISS TWICE("cdata_hreq_read_request cdata_hreq_write_request "), "", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_hit_in_the_cpus_raises_nothing),
		RIG_TEST(local_access_to_an_unshared_line),
		RIG_TEST(unshared_can_mean_that_nobody_else_holds_the_line),
		RIG_TEST(remote_read_hits),
		RIG_TEST(remote_read_misses_a_home_or_fresh_line),
		RIG_TEST(remote_read_misses_a_gone_line),
		RIG_TEST(remote_write_to_a_line_held_alone),
		RIG_TEST(remote_write_to_an_unshared_line),
		RIG_TEST(remote_write_to_a_fresh_shared_line),
		RIG_TEST(remote_write_to_a_gone_shared_line),
		RIG_TEST(a_sharers_write_misses_or_hits),
		RIG_TEST(remote_write_to_a_line_dirty_elsewhere),
		RIG_TEST(home_reads_a_shared_line),
		RIG_TEST(home_reads_a_line_dirty_elsewhere),
		RIG_TEST(home_writes_a_shared_line),
		RIG_TEST(home_writes_a_line_dirty_elsewhere),
		RIG_TEST(home_writes_a_line_that_is_shared_and_stale),
		RIG_TEST(the_homes_cpus_lose_what_others_take),
		RIG_TEST(a_cpu_evicts_a_clean_line),
		RIG_TEST(a_cpu_evicts_a_dirty_local_line),
		RIG_TEST(a_cpu_evicts_a_dirty_remote_line),
		RIG_TEST(the_remote_cache_evicts_a_clean_line_as_the_head),
		RIG_TEST(the_remote_cache_evicts_a_clean_line_behind_the_head),
		RIG_TEST(the_remote_cache_evicts_a_dirty_line),
		RIG_TEST(the_remote_cache_evicts_a_line_that_a_cpu_has_changed),
		RIG_TEST(only_the_last_current_copy_is_written_back),
		RIG_TEST(a_locked_operation_straddles_two_lines),
		RIG_TEST(a_register_access_shows_on_the_cpus_own_chip),
		RIG_TEST(two_cpus_of_a_server_wait_for_one_fetch),
		RIG_TEST(a_cpu_does_not_collide_with_itself),
		RIG_TEST(different_lines_do_not_collide),
		RIG_TEST(two_servers_fight_over_a_line),
		RIG_TEST(the_home_fights_a_visitor),
		RIG_TEST(two_probes_meet),
		RIG_TEST(accesses_meet_a_write_back),
		RIG_TEST(a_request_waits_for_the_data_port),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
