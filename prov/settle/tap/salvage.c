/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * tcp fails the receive of a packet that its connection's end cut short. rxm
 * never posts that buffer again, so a shared context runs dry. Where it had
 * matched the packet already, it leaks the buffer and a place in its receive
 * queue too. After a success it cleans up.
 */
#include "tap/salvage.h"

static bool finish_as_lost_locked(struct settle_tap *tap,
				  struct settle_rxm_header *header)
{
	struct settle_conn *conn =
		settle_conn_numbered_locked(tap, header->conn_id);

	if (!conn)
		return false;
	header->type = SETTLE_RXM_EAGER;
	header->flags |= SETTLE_MESSAGE_LOST;
	settle_peer_harm_locked(tap, conn->peer);
	return true;
}

/* Over tcp, rxm does nothing with credits. */
static void make_harmless(struct settle_rxm_header *header)
{
	*header = (struct settle_rxm_header){
		.ctrl_version = SETTLE_RXM_CTRL_VERSION,
		.type = SETTLE_RXM_CREDIT,
		.header_version = SETTLE_RXM_HEADER_VERSION,
	};
}

void settle_salvage_locked(struct settle_tap *tap,
			   struct settle_core_entry *result)
{
	void *context = result->entry.op_context;
	struct settle_rxm_header *header;
	enum settle_rxm_holding holding;

	/* rxm would post it again, on an endpoint that is closed. */
	if (tap->stopping || (tap->closing_conn && !tap->real_srx_ops))
		return;
	if (tap->verbs || result->err == FI_ETRUNC || !tap->packet_offset)
		return;
	header = &settle_packet_at(tap, context)->header;
	holding = settle_compat_rxm_holding(context, tap->packet_offset);
	if (holding == SETTLE_RXM_HOLDS_RECEIVE && !tap->closing_conn &&
	    finish_as_lost_locked(tap, header)) {
		result->err = 0;
	} else if (holding == SETTLE_RXM_HOLDS_COPY ||
		   (holding == SETTLE_RXM_HOLDS_NOTHING && tap->real_srx_ops)) {
		make_harmless(header);
		result->err = 0;
	}
}
