/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * tcp fails the receive of a packet that its connection's end cut short. rxm
 * never posts that buffer again, so a shared context runs dry. Where it had
 * matched the packet already, it leaks the buffer and a place in its receive
 * queue too. After a success it cleans up.
 */
#include "tap/state.h"

void settle_salvage_locked(struct settle_tap *tap,
			   struct settle_core_entry *result)
{
	void *context = result->entry.op_context;
	struct settle_rxm_header *header;
	enum settle_rxm_holding holding;
	struct settle_conn *conn;

	/* rxm would post it again, on an endpoint that is closed. */
	if (tap->stopping || (tap->closing_conn && !tap->real_srx_ops))
		return;
	if (tap->quirks->verbs || result->err == FI_ETRUNC ||
	    !tap->packet_offset)
		return;
	header = &settle_packet_at(tap, context)->header;
	holding = settle_compat_rxm_holding(tap->quirks, context,
					    tap->packet_offset);
	conn = settle_conn_numbered_locked(tap, header->conn_id);
	if (holding == SETTLE_RXM_HOLDS_RECEIVE && !tap->closing_conn && conn) {
		settle_incoming_lose_locked(conn, context);
		result->err = 0;
	} else if (holding == SETTLE_RXM_HOLDS_COPY ||
		   (holding == SETTLE_RXM_HOLDS_NOTHING && tap->real_srx_ops)) {
		*header = settle_rxm_empty_credit();
		result->err = 0;
	}
}
