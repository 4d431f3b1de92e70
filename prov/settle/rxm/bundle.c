/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/bundle.h"

#include "rdm/op.h"
#include "rdm/receive.h"

#define SENT_AT_ONCE 4
/* So that the peer has something to do while the burst goes on. */
#define MOST_PARTS 64

void settle_bundle_send(struct settle_rxm_conn *conn)
{
	struct settle_work *work = conn->bundle;

	conn->bundle = NULL;
	settle_list_remove(&conn->bundle_link);
	settle_rxm_queue_packet(conn, work);
}

/* Nobody need poll after a send that reports nothing. */
static bool may_wait(const struct settle_rxm_conn *conn,
		     const struct settle_request *request)
{
	const struct settle_rdm *rdm = &conn->rxm->rdm;
	/* On verbs every send is acknowledged by the peer's adapter. */
	uint64_t levels = FI_DELIVERY_COMPLETE |
			  (rdm->quirks->verbs ? 0 : FI_TRANSMIT_COMPLETE);

	return request->kind <= SETTLE_TSEND && !request->inject &&
	       !request->silent && request->count <= 1 &&
	       !(request->flags & levels) &&
	       2 * settle_part_size(request->len) <= rdm->config->eager_limit;
}

static bool is_burst(struct settle_rxm_conn *conn)
{
	struct settle_rdm *rdm = &conn->rxm->rdm;
	uint32_t poll = settle_progress_of(&rdm->ep.member)->polls;

	if (conn->burst_poll != poll) {
		conn->burst_poll = poll;
		conn->burst_sends = 0;
	}
	return ++conn->burst_sends > SENT_AT_ONCE &&
	       conn->base.session.agreed && !conn->awaiting_acks &&
	       !rdm->thread;
}

/* Another thread may be asleep, and the only one that polls. */
static bool begin(struct settle_rxm_conn *conn)
{
	struct settle_ep *ep = &conn->rxm->rdm.ep;
	struct settle_work *work =
		settle_rxm_take_work(conn, SETTLE_WORK_OPERATION);

	if (!work)
		return false;
	work->kind = SETTLE_SEND;
	work->size = 0;
	settle_header_init(work->packet, SETTLE_PACKET_BUNDLE, 0);
	conn->bundle = work;
	settle_list_append(&conn->rxm->bundling, &conn->bundle_link);
	settle_progress_of(&ep->member)->holds_sends = true;
	for (int i = 0; conn->rxm->rdm.waits && i < SETTLE_EP_POLLABLES; i++) {
		if (ep->pollables[i])
			settle_waiter_wake(&ep->pollables[i]->waiter);
	}
	return true;
}

static void append(struct settle_work *work,
		   const struct settle_request *request)
{
	struct settle_part *part =
		(void *)((char *)settle_payload(work->packet) +
			 work->packet->size);
	struct settle_rdm_op *op =
		settle_op_accept_transmit(&work->conn->base, request);
	size_t size = settle_part_size(request->len);
	bool has_data = request->flags & FI_REMOTE_CQ_DATA;

	/* The padding must not carry what the buffer held before. */
	memset((char *)part + size - sizeof(uint64_t), 0, sizeof(uint64_t));
	*part = (struct settle_part){ (uint32_t)request->len,
				      request->kind == SETTLE_TSEND,
				      has_data,
				      0,
				      request->tag,
				      has_data ? request->data : 0 };
	if (request->len)
		memcpy(part + 1, request->iov->iov_base, request->len);
	work->packet->size += size;
	op->tx.work = work;
	if (!work->op)
		work->op = op;
}

bool settle_bundle_add(struct settle_rxm_conn *conn,
		       const struct settle_request *request)
{
	if (!may_wait(conn, request) || (!conn->bundle && !is_burst(conn)))
		return false;
	if (conn->bundle &&
	    conn->bundle->packet->size + settle_part_size(request->len) >
		    conn->rxm->rdm.config->eager_limit)
		settle_bundle_send(conn);
	if (!conn->bundle && !(settle_rxm_is_ready(conn) && begin(conn)))
		return false;
	append(conn->bundle, request);
	if (++conn->bundle->size == MOST_PARTS)
		settle_bundle_send(conn);
	return true;
}

bool settle_bundle_on_packet(struct settle_rxm_conn *conn,
			     const struct settle_header *header)
{
	for (size_t at = 0; at < header->size;) {
		const struct settle_part *part =
			(void *)((char *)settle_payload(header) + at);
		struct settle_envelope envelope = {
			.size = part->size,
			.data = part->has_data ? part->data : 0,
			.tag = part->tagged ? part->tag : 0,
			.flags = part->has_data ? FI_REMOTE_CQ_DATA : 0,
			.tagged = part->tagged
		};

		if (at >= conn->unbundled &&
		    !settle_receive_whole(&conn->base, &envelope, part + 1)) {
			conn->unbundled = at;
			return false;
		}
		at += settle_part_size(part->size);
	}
	conn->unbundled = 0;
	return true;
}
