/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every NumaChip2 event. There is no include guard: define
 *
 *	NUMACHIP2_EVENT(name, code, description)
 *
 * and include this file wherever the list is needed.
 *
 * The code is the counter's number. As in numachip_events.h, keep it in hex,
 * and let no name be the start of another.
 */

NUMACHIP2_EVENT(chip_cycles, 0x00, "The chip's clock, at 200 MHz")

/* The engine for other servers' memory, which has the remote cache */
NUMACHIP2_EVENT(rmpe_half_full_cycles, 0x01,
		"Clocks with the remote-memory engine at least half full")
NUMACHIP2_EVENT(rmpe_siu_room_cycles, 0x02,
		"Clocks with room in the remote-memory engine for the fabric")
NUMACHIP2_EVENT(rmpe_piu_room_cycles, 0x06,
		"Clocks with room in the remote-memory engine for the CPUs")
NUMACHIP2_EVENT(rmpe_piu_request_count, 0x0a, "Requests from the CPUs to the remote-memory engine")
NUMACHIP2_EVENT(rmpe_piu_request_busy_cycles, 0x0b,
		"Clocks on which the remote-memory engine took in a request from the CPUs")
NUMACHIP2_EVENT(rmpe_piu_request_wait_cycles, 0x0c,
		"Clocks on which a request from the CPUs waited for the remote-memory engine")
NUMACHIP2_EVENT(rmpe_piu_response_count, 0x0d,
		"Responses from the CPUs to the remote-memory engine")
NUMACHIP2_EVENT(rmpe_piu_response_busy_cycles, 0x0e,
		"Clocks on which the remote-memory engine took in a response from the CPUs")
NUMACHIP2_EVENT(rmpe_piu_response_wait_cycles, 0x0f,
		"Clocks on which a response from the CPUs waited for the remote-memory engine")
NUMACHIP2_EVENT(rmpe_siu_request_count, 0x10,
		"Requests from the fabric to the remote-memory engine")
NUMACHIP2_EVENT(rmpe_siu_request_busy_cycles, 0x11,
		"Clocks on which the remote-memory engine took in a request from the fabric")
NUMACHIP2_EVENT(rmpe_siu_request_wait_cycles, 0x12,
		"Clocks on which a request from the fabric waited for the remote-memory engine")
NUMACHIP2_EVENT(rmpe_siu_response_count, 0x13,
		"Responses from the fabric to the remote-memory engine")
NUMACHIP2_EVENT(rmpe_siu_response_busy_cycles, 0x14,
		"Clocks on which the remote-memory engine took in a response from the fabric")
NUMACHIP2_EVENT(rmpe_siu_response_wait_cycles, 0x15,
		"Clocks on which a response from the fabric waited for the remote-memory engine")

/* The engine for this server's memory */
NUMACHIP2_EVENT(lmpe_half_full_cycles, 0x16,
		"Clocks with the local-memory engine at least half full")
NUMACHIP2_EVENT(lmpe_siu_room_cycles, 0x17,
		"Clocks with room in the local-memory engine for the fabric")
NUMACHIP2_EVENT(lmpe_piu_room_cycles, 0x1b,
		"Clocks with room in the local-memory engine for the CPUs")
NUMACHIP2_EVENT(lmpe_piu_request_count, 0x1f, "Requests from the CPUs to the local-memory engine")
NUMACHIP2_EVENT(lmpe_piu_request_wait_cycles, 0x20,
		"Clocks on which a request from the CPUs waited for the local-memory engine")
NUMACHIP2_EVENT(lmpe_piu_response_count, 0x21, "Responses from the CPUs to the local-memory engine")
NUMACHIP2_EVENT(lmpe_piu_response_busy_cycles, 0x22,
		"Clocks on which the local-memory engine took in a response from the CPUs")
NUMACHIP2_EVENT(lmpe_piu_response_wait_cycles, 0x23,
		"Clocks on which a response from the CPUs waited for the local-memory engine")
NUMACHIP2_EVENT(lmpe_siu_request_count, 0x24, "Requests from the fabric to the local-memory engine")
NUMACHIP2_EVENT(lmpe_siu_request_busy_cycles, 0x25,
		"Clocks on which the local-memory engine took in a request from the fabric")
NUMACHIP2_EVENT(lmpe_siu_request_wait_cycles, 0x26,
		"Clocks on which a request from the fabric waited for the local-memory engine")
NUMACHIP2_EVENT(lmpe_siu_response_count, 0x27,
		"Responses from the fabric to the local-memory engine")
NUMACHIP2_EVENT(lmpe_siu_response_busy_cycles, 0x28,
		"Clocks on which the local-memory engine took in a response from the fabric")
NUMACHIP2_EVENT(lmpe_siu_response_wait_cycles, 0x29,
		"Clocks on which a response from the fabric waited for the local-memory engine")

/* HyperTransport, from the CPUs */
NUMACHIP2_EVENT(ht_in_victim, 0x42, "Clean and modified lines that the CPUs gave up")
NUMACHIP2_EVENT(ht_in_read_block, 0x43, "Remote lines that the CPUs asked to read")
NUMACHIP2_EVENT(ht_in_read_modify, 0x44, "Remote lines that the CPUs fetched for a write")
NUMACHIP2_EVENT(ht_in_change_to_dirty, 0x45, "Remote lines that the CPUs held, and asked to write")
NUMACHIP2_EVENT(ht_in_read_sized, 0x46, "Uncached reads by the CPUs or devices")
NUMACHIP2_EVENT(ht_in_write_sized, 0x47, "Uncached and streaming writes by the CPUs or devices")
NUMACHIP2_EVENT(ht_in_probe_directed, 0x48, "Probes that only the chip received")
NUMACHIP2_EVENT(ht_in_probe_broadcast, 0x49, "Probes that the whole server received")
NUMACHIP2_EVENT(ht_in_broadcast, 0x4a, "Other messages that the whole server received")
NUMACHIP2_EVENT(ht_in_read_response, 0x4b, "The server's replies to the chip's reads")
NUMACHIP2_EVENT(ht_in_probe_response, 0x4c, "The server's replies to the chip's probes")
NUMACHIP2_EVENT(ht_in_data_full, 0x4d, "Whole lines of data into the chip")
NUMACHIP2_EVENT(ht_in_data_partial, 0x4e, "Parts of lines into the chip")

/* HyperTransport, to the CPUs */
NUMACHIP2_EVENT(ht_out_victim, 0x4f, "Lines that the chip returned to this server's memory")
NUMACHIP2_EVENT(ht_out_read_block, 0x50, "Local lines that other servers asked to read")
NUMACHIP2_EVENT(ht_out_read_modify, 0x51, "Local lines that other servers fetched for a write")
NUMACHIP2_EVENT(ht_out_change_to_dirty, 0x52,
		"Local lines that other servers held, and asked to write")
NUMACHIP2_EVENT(ht_out_read_sized, 0x53, "Other servers' uncached reads in this one")
NUMACHIP2_EVENT(ht_out_write_sized, 0x54, "Other servers' uncached writes in this one")
NUMACHIP2_EVENT(ht_out_probe_broadcast, 0x55, "The chip's probes of this server's CPUs")
NUMACHIP2_EVENT(ht_out_broadcast, 0x56, "The chip's other messages to the whole server")
NUMACHIP2_EVENT(ht_out_read_response, 0x57, "The chip's replies to reads")
NUMACHIP2_EVENT(ht_out_probe_response, 0x58, "The chip's replies to probes")
NUMACHIP2_EVENT(ht_out_data_full, 0x59, "Whole lines of data out of the chip")
NUMACHIP2_EVENT(ht_out_data_partial, 0x5a, "Parts of lines out of the chip")

/* The remote cache */
NUMACHIP2_EVENT(ncache_read_hit, 0x5b, "Reads that hit the remote cache")
NUMACHIP2_EVENT(ncache_store_hit, 0x5c, "Stores that hit the remote cache")
NUMACHIP2_EVENT(ncache_store_miss, 0x5d, "Stores that missed the remote cache")
NUMACHIP2_EVENT(ncache_rollout, 0x5e, "Lines evicted from the remote cache")
NUMACHIP2_EVENT(ncache_invalidate, 0x5f, "Lines that other servers took from the remote cache")

/* The link to the CPUs */
NUMACHIP2_EVENT(piu_hreq_room_cycles, 0x6f,
		"Clocks with room at the link for a request from the CPUs")
NUMACHIP2_EVENT(piu_pprb_room_cycles, 0x70,
		"Clocks with room at the link for a probe from the engines")
NUMACHIP2_EVENT(piu_hprb_room_cycles, 0x71,
		"Clocks with room at the link for a probe from the CPUs")
NUMACHIP2_EVENT(piu_preq_room_cycles, 0x72,
		"Clocks with room at the link for a request from the engines")

/* The caches of the remote cache's tags. A hit here is no hit of data. */
NUMACHIP2_EVENT(ctag0_access, 0x73, "Look-ups in remote-cache tag cache 0")
NUMACHIP2_EVENT(ctag0_write_hit, 0x74, "Writes that hit remote-cache tag cache 0")
NUMACHIP2_EVENT(ctag0_read_hit, 0x75, "Reads that hit remote-cache tag cache 0")
NUMACHIP2_EVENT(ctag0_write_writeback, 0x76,
		"Writes that caused a write-back from remote-cache tag cache 0")
NUMACHIP2_EVENT(ctag0_read_writeback, 0x77,
		"Reads that caused a write-back from remote-cache tag cache 0")
NUMACHIP2_EVENT(ctag0_write_miss, 0x78, "Writes that missed remote-cache tag cache 0")
NUMACHIP2_EVENT(ctag0_read_miss, 0x79, "Reads that missed remote-cache tag cache 0")
NUMACHIP2_EVENT(ctag1_access, 0x7a, "Look-ups in remote-cache tag cache 1")
NUMACHIP2_EVENT(ctag1_write_hit, 0x7b, "Writes that hit remote-cache tag cache 1")
NUMACHIP2_EVENT(ctag1_read_hit, 0x7c, "Reads that hit remote-cache tag cache 1")
NUMACHIP2_EVENT(ctag1_write_writeback, 0x7d,
		"Writes that caused a write-back from remote-cache tag cache 1")
NUMACHIP2_EVENT(ctag1_read_writeback, 0x7e,
		"Reads that caused a write-back from remote-cache tag cache 1")
NUMACHIP2_EVENT(ctag1_write_miss, 0x7f, "Writes that missed remote-cache tag cache 1")
NUMACHIP2_EVENT(ctag1_read_miss, 0x80, "Reads that missed remote-cache tag cache 1")
NUMACHIP2_EVENT(ctag2_access, 0x81, "Look-ups in remote-cache tag cache 2")
NUMACHIP2_EVENT(ctag2_write_hit, 0x82, "Writes that hit remote-cache tag cache 2")
NUMACHIP2_EVENT(ctag2_read_hit, 0x83, "Reads that hit remote-cache tag cache 2")
NUMACHIP2_EVENT(ctag2_write_writeback, 0x84,
		"Writes that caused a write-back from remote-cache tag cache 2")
NUMACHIP2_EVENT(ctag2_read_writeback, 0x85,
		"Reads that caused a write-back from remote-cache tag cache 2")
NUMACHIP2_EVENT(ctag2_write_miss, 0x86, "Writes that missed remote-cache tag cache 2")
NUMACHIP2_EVENT(ctag2_read_miss, 0x87, "Reads that missed remote-cache tag cache 2")
NUMACHIP2_EVENT(ctag3_access, 0x88, "Look-ups in remote-cache tag cache 3")
NUMACHIP2_EVENT(ctag3_write_hit, 0x89, "Writes that hit remote-cache tag cache 3")
NUMACHIP2_EVENT(ctag3_read_hit, 0x8a, "Reads that hit remote-cache tag cache 3")
NUMACHIP2_EVENT(ctag3_write_writeback, 0x8b,
		"Writes that caused a write-back from remote-cache tag cache 3")
NUMACHIP2_EVENT(ctag3_read_writeback, 0x8c,
		"Reads that caused a write-back from remote-cache tag cache 3")
NUMACHIP2_EVENT(ctag3_write_miss, 0x8d, "Writes that missed remote-cache tag cache 3")
NUMACHIP2_EVENT(ctag3_read_miss, 0x8e, "Reads that missed remote-cache tag cache 3")

/* The caches of the directory of this server's memory */
NUMACHIP2_EVENT(mtag0_access, 0x8f, "Look-ups in directory tag cache 0")
NUMACHIP2_EVENT(mtag0_write_hit, 0x90, "Writes that hit directory tag cache 0")
NUMACHIP2_EVENT(mtag0_read_hit, 0x91, "Reads that hit directory tag cache 0")
NUMACHIP2_EVENT(mtag0_write_writeback, 0x92,
		"Writes that caused a write-back from directory tag cache 0")
NUMACHIP2_EVENT(mtag0_read_writeback, 0x93,
		"Reads that caused a write-back from directory tag cache 0")
NUMACHIP2_EVENT(mtag0_write_miss, 0x94, "Writes that missed directory tag cache 0")
NUMACHIP2_EVENT(mtag0_read_miss, 0x95, "Reads that missed directory tag cache 0")
NUMACHIP2_EVENT(mtag1_access, 0x96, "Look-ups in directory tag cache 1")
NUMACHIP2_EVENT(mtag1_write_hit, 0x97, "Writes that hit directory tag cache 1")
NUMACHIP2_EVENT(mtag1_read_hit, 0x98, "Reads that hit directory tag cache 1")
NUMACHIP2_EVENT(mtag1_write_writeback, 0x99,
		"Writes that caused a write-back from directory tag cache 1")
NUMACHIP2_EVENT(mtag1_read_writeback, 0x9a,
		"Reads that caused a write-back from directory tag cache 1")
NUMACHIP2_EVENT(mtag1_write_miss, 0x9b, "Writes that missed directory tag cache 1")
NUMACHIP2_EVENT(mtag1_read_miss, 0x9c, "Reads that missed directory tag cache 1")
NUMACHIP2_EVENT(mtag2_access, 0x9d, "Look-ups in directory tag cache 2")
NUMACHIP2_EVENT(mtag2_write_hit, 0x9e, "Writes that hit directory tag cache 2")
NUMACHIP2_EVENT(mtag2_read_hit, 0x9f, "Reads that hit directory tag cache 2")
NUMACHIP2_EVENT(mtag2_write_writeback, 0xa0,
		"Writes that caused a write-back from directory tag cache 2")
NUMACHIP2_EVENT(mtag2_read_writeback, 0xa1,
		"Reads that caused a write-back from directory tag cache 2")
NUMACHIP2_EVENT(mtag2_write_miss, 0xa2, "Writes that missed directory tag cache 2")
NUMACHIP2_EVENT(mtag2_read_miss, 0xa3, "Reads that missed directory tag cache 2")
NUMACHIP2_EVENT(mtag3_access, 0xa4, "Look-ups in directory tag cache 3")
NUMACHIP2_EVENT(mtag3_write_hit, 0xa5, "Writes that hit directory tag cache 3")
NUMACHIP2_EVENT(mtag3_read_hit, 0xa6, "Reads that hit directory tag cache 3")
NUMACHIP2_EVENT(mtag3_write_writeback, 0xa7,
		"Writes that caused a write-back from directory tag cache 3")
NUMACHIP2_EVENT(mtag3_read_writeback, 0xa8,
		"Reads that caused a write-back from directory tag cache 3")
NUMACHIP2_EVENT(mtag3_write_miss, 0xa9, "Writes that missed directory tag cache 3")
NUMACHIP2_EVENT(mtag3_read_miss, 0xaa, "Reads that missed directory tag cache 3")
