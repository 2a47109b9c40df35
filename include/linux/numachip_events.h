/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every named NumaChip event. There is no include guard: define
 *
 *	NUMACHIP_EVENT(name, select, mask, compare, description)
 *
 * and include this file wherever the list is needed.
 *
 * The numbers are pasted into sysfs as they are written. Performance Co-Pilot
 * reads them as hex and matches names by prefix, so keep them in hex and let
 * no name be the start of another.
 */

/* Probes from other servers, as seen by this server's remote cache */
NUMACHIP_EVENT(rem_sprb_cache_access, 0x0, 0x01, 0x01,
	       "Reads and writes of remote-cache data on behalf of probes")
NUMACHIP_EVENT(rem_sprb_hreq_conflict, 0x0, 0x02, 0x02,
	       "Probes that collided with a request from this server")
NUMACHIP_EVENT(rem_sprb_sprb_conflict, 0x0, 0x04, 0x04,
	       "Probes that collided with another probe")
NUMACHIP_EVENT(rem_sprb_aliased_read_invalidate, 0x0, 0x08, 0x08,
	       "Aliased probes, taken to be evictions, of modified lines")
NUMACHIP_EVENT(rem_sprb_aliased_invalidate, 0x0, 0x10, 0x10,
	       "Aliased probes, taken to be evictions, of clean lines")
NUMACHIP_EVENT(rem_sprb_read_invalidate, 0x0, 0x20, 0x20,
	       "Probes that took a modified line away")
NUMACHIP_EVENT(rem_sprb_read_share, 0x0, 0x40, 0x40,
	       "Probes that turned a modified line into a shared one")
NUMACHIP_EVENT(rem_sprb_invalidate, 0x0, 0x80, 0x80,
	       "Probes that dropped a shared line")

/* This server's requests for other servers' memory */
NUMACHIP_EVENT(rem_hreq_direct_interrupt, 0x1, 0x01, 0x01,
	       "Interrupts sent to a single remote CPU")
NUMACHIP_EVENT(rem_hreq_broadcast, 0x1, 0x02, 0x02,
	       "Messages sent to every server")
NUMACHIP_EVENT(rem_hreq_unknown_command, 0x1, 0x04, 0x04,
	       "HyperTransport commands that the chip did not recognise")
NUMACHIP_EVENT(rem_hreq_sprb_conflict, 0x1, 0x08, 0x08,
	       "Requests that collided with a probe")
NUMACHIP_EVENT(rem_hreq_hreq_conflict, 0x1, 0x10, 0x10,
	       "Requests that collided with another request")
NUMACHIP_EVENT(rem_hreq_ctag_hit, 0x1, 0x20, 0x20,
	       "Requests served by the remote cache, probably with CPUs' write-backs")
NUMACHIP_EVENT(rem_hreq_ctag_miss, 0x1, 0x40, 0x40,
	       "Requests that missed the remote cache and crossed the fabric")
NUMACHIP_EVENT(rem_hreq_started, 0x1, 0x80, 0x80,
	       "Requests that the chip began to handle")

/* Other servers' requests to this server */
NUMACHIP_EVENT(loc_sreq_interrupt_error, 0x2, 0x01, 0x01,
	       "Incoming interrupts that were in error")
NUMACHIP_EVENT(loc_sreq_scc_request, 0x2, 0x02, 0x02,
	       "Requests of every kind that arrived from the fabric")
NUMACHIP_EVENT(loc_sreq_scc_discard, 0x2, 0x04, 0x04,
	       "Fabric requests that were thrown away")
NUMACHIP_EVENT(loc_sreq_scc_conflict, 0x2, 0x08, 0x08,
	       "Fabric requests that collided with another")
NUMACHIP_EVENT(loc_sreq_victim_conflict, 0x2, 0x10, 0x10,
	       "Fabric requests that collided with a write-back")
NUMACHIP_EVENT(loc_sreq_victim_request, 0x2, 0x20, 0x20,
	       "Write-backs of evicted lines that arrived from the fabric")
NUMACHIP_EVENT(loc_sreq_config_request, 0x2, 0x40, 0x40,
	       "Accesses to configuration space from other servers")
NUMACHIP_EVENT(loc_sreq_interrupt_request, 0x2, 0x80, 0x80,
	       "Interrupts that arrived from other servers")

/* Probes for this server's own memory */
NUMACHIP_EVENT(loc_hprb_probe_unshared, 0x3, 0x01, 0x01,
	       "Probes for unshared memory, probably outside the range that is shared")
NUMACHIP_EVENT(loc_hprb_probe_to_shared, 0x3, 0x02, 0x02,
	       "Probes that leave the line shared: probably any read's")
NUMACHIP_EVENT(loc_hprb_probe_own_request, 0x3, 0x04, 0x04,
	       "Probes caused by the chip's own requests")
NUMACHIP_EVENT(loc_hprb_scc_request, 0x3, 0x08, 0x08,
	       "Fabric requests sent to answer a probe")
NUMACHIP_EVENT(loc_hprb_scc_retry, 0x3, 0x10, 0x10,
	       "Fabric requests that had to be sent again")
NUMACHIP_EVENT(loc_hprb_probe_to_invalid, 0x3, 0x20, 0x20,
	       "Probes that invalidate the line: probably any write's")
NUMACHIP_EVENT(loc_hprb_victim_conflict, 0x3, 0x40, 0x40,
	       "Probes that collided with a write-back")
NUMACHIP_EVENT(loc_hprb_lock_pending, 0x3, 0x80, 0x80,
	       "Clocks with a HyperTransport bus lock pending")

/* The port to the remote cache's data */
NUMACHIP_EVENT(cdata_sprb_read_accepted, 0x4, 0x01, 0x01,
	       "Data reads for probes that the port took")
NUMACHIP_EVENT(cdata_sprb_read_request, 0x4, 0x02, 0x02,
	       "Clocks on which a probe asked to read data")
NUMACHIP_EVENT(cdata_sprb_write_accepted, 0x4, 0x04, 0x04,
	       "Data writes for probes that the port took")
NUMACHIP_EVENT(cdata_sprb_write_request, 0x4, 0x08, 0x08,
	       "Clocks on which a probe asked to write data")
NUMACHIP_EVENT(cdata_hreq_read_accepted, 0x4, 0x10, 0x10,
	       "Data reads for requests that the port took")
NUMACHIP_EVENT(cdata_hreq_read_request, 0x4, 0x20, 0x20,
	       "Clocks on which a request asked to read data")
NUMACHIP_EVENT(cdata_hreq_write_accepted, 0x4, 0x40, 0x40,
	       "Data writes for requests that the port took")
NUMACHIP_EVENT(cdata_hreq_write_request, 0x4, 0x80, 0x80,
	       "Clocks on which a request asked to write data")

/* Tag look-ups for this server's own memory */
NUMACHIP_EVENT(ftag_hprb_request, 0x5, 0x01, 0x01,
	       "Tag look-ups for probes")
NUMACHIP_EVENT(ftag_prefetch_response, 0x5, 0x04, 0x04,
	       "Tag look-ups answered from the prefetch buffer")
NUMACHIP_EVENT(ftag_mctag_response, 0x5, 0x10, 0x10,
	       "Tag look-ups answered from tag memory")
NUMACHIP_EVENT(ftag_mctag_request, 0x5, 0x20, 0x20,
	       "Requests passed on to tag memory")
NUMACHIP_EVENT(ftag_mctag_read, 0x5, 0x40, 0x40,
	       "Tags read from tag memory")
NUMACHIP_EVENT(ftag_mctag_update, 0x5, 0x80, 0x80,
	       "Tag updates reported by tag memory")

/* Tag memory and the cache in front of it */
NUMACHIP_EVENT(mctag_dram_read_delayed, 0x6, 0x01, 0x01,
	       "Reads of tag DRAM that had to wait")
NUMACHIP_EVENT(mctag_dram_read_request, 0x6, 0x02, 0x02,
	       "Reads of tag DRAM")
NUMACHIP_EVENT(mctag_ctag_cache_miss, 0x6, 0x04, 0x04,
	       "Remote-cache tags not found in the on-chip tag cache")
NUMACHIP_EVENT(mctag_ctag_cache_hit, 0x6, 0x08, 0x08,
	       "Remote-cache tags found in the on-chip tag cache")
NUMACHIP_EVENT(mctag_hreq_request, 0x6, 0x10, 0x10,
	       "Tag look-ups for this server's remote requests")
NUMACHIP_EVENT(mctag_prefetch_full_hit, 0x6, 0x20, 0x20,
	       "Look-ups whose tag was ready in the prefetch buffer")
NUMACHIP_EVENT(mctag_prefetch_address_hit, 0x6, 0x40, 0x40,
	       "Look-ups whose address was in the prefetch buffer")

/* The HyperTransport link between the chip and this server's CPUs */
NUMACHIP_EVENT(cave_in_nonposted, 0x7, 0x01, 0x01,
	       "Requests into the chip that need a reply")
NUMACHIP_EVENT(cave_in_posted, 0x7, 0x02, 0x02,
	       "Requests into the chip that need no reply")
NUMACHIP_EVENT(cave_in_response, 0x7, 0x04, 0x04,
	       "Replies into the chip")
NUMACHIP_EVENT(cave_in_probe, 0x7, 0x08, 0x08,
	       "Coherence probes into the chip")
NUMACHIP_EVENT(cave_out_nonposted, 0x7, 0x10, 0x10,
	       "Requests out of the chip that need a reply")
NUMACHIP_EVENT(cave_out_posted, 0x7, 0x20, 0x20,
	       "Requests out of the chip that need no reply")
NUMACHIP_EVENT(cave_out_response, 0x7, 0x40, 0x40,
	       "Replies out of the chip")
NUMACHIP_EVENT(cave_out_probe, 0x7, 0x80, 0x80,
	       "Coherence probes out of the chip, probably for its CPUs' requests too")

/* An unused signal is low on every clock. */
NUMACHIP_EVENT(chip_cycles, 0x5, 0x02, 0x00,
	       "Clocks of the chip")
