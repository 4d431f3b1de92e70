/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/bundle.h"

#include "rdm/op.h"
#include "rdm/receive.h"

void settle_bundle_send(struct settle_conn *base)
{
	struct settle_rxm_conn *conn = settle_to_rxm_conn(base);
	struct settle_work *work = conn->bundle;

	conn->bundle = NULL;
	settle_burst_end(base);
	settle_rxm_queue_packet(conn, work);
}

/* On verbs every send is acknowledged by the peer's adapter. */
static bool may_share(const struct settle_rxm_conn *conn,
		      const struct settle_request *request)
{
	if (request->flags & FI_DELIVERY_COMPLETE || request->count > 1)
		return false;
	return !(request->flags & FI_TRANSMIT_COMPLETE) ||
	       conn->rxm->rdm.quirks->verbs;
}

static settle_inline struct settle_rdm_op *
append(struct settle_work *work, const struct settle_request *request)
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
	return op;
}

bool settle_bundle_begin(struct settle_rxm_conn *conn,
			 const struct settle_request *request)
{
	struct settle_work *work;

	if (!settle_burst_is_on(&conn->base, request) ||
	    !conn->base.session.agreed || conn->awaiting_acks ||
	    !may_share(conn, request) ||
	    2 * settle_part_size(request->len) > conn->packet_limit)
		return false;
	work = settle_rxm_take_work(conn, SETTLE_WORK_OPERATION);
	if (!work)
		return false;
	work->kind = SETTLE_SEND;
	settle_header_init(work->packet, SETTLE_PACKET_BUNDLE, 0);
	conn->bundle = work;
	settle_burst_begin(&conn->base);
	work->op = append(work, request);
	return true;
}

bool settle_bundle_join(struct settle_rxm_conn *conn,
			const struct settle_request *request)
{
	struct settle_work *work = conn->bundle;
	struct settle_rdm_op *op;

	if (!settle_burst_suits(request) || !may_share(conn, request) ||
	    conn->base.state != SETTLE_CONN_UP ||
	    work->packet->size + settle_part_size(request->len) >
		    conn->packet_limit)
		return false;
	op = append(work, request);
	if (!work->op)
		work->op = op;
	if (!settle_burst_grow(&conn->base))
		settle_bundle_send(&conn->base);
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
