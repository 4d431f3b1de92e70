/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * rxm takes a packet only from a receive that it posted. So we keep one back:
 * from the shared context if there is one, else from each connection. rxm posts
 * it again after handling our packet, and we catch it again.
 */
#include "tap/state.h"

#include "base/patch.h"

#define LARGEST_PACKET_OFFSET 4096

static bool keep_locked(struct settle_tap *tap, struct settle_carrier *carrier,
			struct settle_carrier receive)
{
	size_t offset = (uintptr_t)receive.buf - (uintptr_t)receive.context;

	if (carrier->context || !settle_tap_active(tap))
		return false;
	if (offset > LARGEST_PACKET_OFFSET || offset % sizeof(uint64_t) ||
	    (tap->packet_offset && offset != tap->packet_offset)) {
		settle_tap_step_back(tap,
				     "this rxm's buffers are not recognised");
		return false;
	}
	if (!tap->packet_offset)
		tap->packet_offset = offset;
	if (tap->short_of_receives)
		return false;
	*carrier = receive;
	return true;
}

static ssize_t srx_recv(struct fid_ep *srx, void *buf, size_t len, void *desc,
			fi_addr_t source, void *context)
{
	struct settle_tap *tap =
		settle_container(srx->msg, struct settle_tap, srx_ops);
	bool kept;

	settle_lock(&tap->lock);
	kept = keep_locked(tap, &tap->srx_carrier,
			   (struct settle_carrier){ buf, len, desc, context });
	settle_set_slot(tap->srx_ops.recv, tap->real_srx_ops->recv);
	settle_unlock(&tap->lock);
	return kept ? 0 :
		      tap->real_srx_ops->recv(srx, buf, len, desc, source,
					      context);
}

void settle_carrier_patch_srx(struct settle_tap *tap, struct fid_ep *srx)
{
	settle_patch(srx->msg, tap->real_srx_ops, tap->srx_ops);
	tap->srx_ops.recv = srx_recv;
}

ssize_t settle_carrier_recv(struct fid_ep *ep, void *buf, size_t len,
			    void *desc, fi_addr_t source, void *context)
{
	struct settle_conn *conn = settle_conn_of(&ep->fid);
	struct settle_tap *tap = conn->tap;
	bool kept;

	settle_lock(&tap->lock);
	kept = keep_locked(tap, &conn->carrier,
			   (struct settle_carrier){ buf, len, desc, context });
	if (ep->msg == &tap->opening_msg_ops)
		ep->msg = &tap->msg_ops;
	settle_unlock(&tap->lock);
	return kept ? 0 :
		      tap->real_msg_ops.recv(ep, buf, len, desc, source,
					     context);
}

struct settle_rxm_packet *settle_carrier_forge_locked(struct settle_conn *conn)
{
	struct settle_tap *tap = conn->tap;
	struct settle_carrier *carrier =
		tap->real_srx_ops ? &tap->srx_carrier : &conn->carrier;
	struct settle_core_entry arrival = {
		.entry = { .op_context = carrier->context,
			   .flags = FI_MSG | FI_RECV,
			   .len = sizeof(struct settle_rxm_header) },
	};
	struct settle_rxm_packet *packet = carrier->buf;

	if (!carrier->context || !settle_relay_reserve(&tap->relay, 1))
		return NULL;
	settle_relay_push(&tap->relay, &arrival);
	carrier->context = NULL;
	if (tap->real_srx_ops)
		settle_set_slot(tap->srx_ops.recv, srx_recv);
	else if (conn->ep->msg == &tap->msg_ops)
		conn->ep->msg = &tap->opening_msg_ops;

	memset(packet, 0, sizeof(*packet));
	packet->header.ctrl_version = SETTLE_RXM_CTRL_VERSION;
	packet->header.header_version = SETTLE_RXM_HEADER_VERSION;
	return packet;
}

/* As a flushed receive, which rxm frees. */
void settle_carrier_give_back(struct settle_conn *conn)
{
	struct settle_tap *tap = conn->tap;
	struct settle_core_entry flush = {
		.entry = { .op_context = conn->carrier.context,
			   .flags = FI_MSG | FI_RECV },
		.err = FI_ECANCELED,
	};

	settle_lock(&tap->lock);
	if (conn->carrier.context && settle_relay_reserve(&tap->relay, 1))
		settle_relay_push(&tap->relay, &flush);
	settle_unlock(&tap->lock);
}
