/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/cancel.h"

#include "rdm/op.h"
#include "rdm/teardown.h"
#include "tcp/frame.h"
#include "tcp/socket.h"

#define CUT_INTERVAL 50

static bool copy_rest(struct settle_rdm *rdm, struct settle_frame *frame)
{
	struct settle_vector *data = &frame->data;
	size_t done = frame->sent - settle_min(frame->sent, frame->head);
	struct iovec rest = { .iov_len = data->len - done };

	rest.iov_base = frame->copy = settle_rdm_alloc_copy(rdm, rest.iov_len);
	if (!frame->copy)
		return false;
	settle_gather(frame->copy, data->iov, data->count, done, rest.iov_len);
	settle_vector_init(data, &rest, NULL, 1, rest.iov_len);
	frame->skipped = done;
	return true;
}

/* False if it still needs the operation's buffers. */
static bool detach(struct settle_tcp_conn *conn, struct settle_frame *frame)
{
	bool is_offer = frame->type == SETTLE_FRAME_RTS;

	if (!frame->sent && frame->type != SETTLE_FRAME_DATA) {
		settle_frame_release(conn, frame, 0);
		return true;
	}
	if (frame->type == SETTLE_FRAME_READ || !frame->data.len ||
	    (frame->sent == frame->size && !is_offer)) {
		frame->data.count = frame->data.len = 0;
	} else if (!copy_rest(conn->base.rdm, frame)) {
		if (!is_offer)
			return false;
		frame->revoked = true;
		frame->data.count = frame->data.len = 0;
	}
	frame->op = NULL;
	return true;
}

/*
 * Ends our half of the stream. The kernel still sends what has completed, and
 * we still read what the peer has sent, until it closes.
 */
static void hang_up(struct settle_tcp_conn *conn)
{
	struct settle_conn *base = &conn->base;

	shutdown(base->socket, SHUT_WR);
	base->state = SETTLE_CONN_DRAINING;
	base->ending = SETTLE_END_CUT;
	base->err = FI_ECONNRESET;
	settle_frames_drop(conn, base->err);
	settle_teardown_fail_transmits(base, base->err);
}

uint64_t settle_tcp_end_aborting(struct settle_conn *base)
{
	struct settle_tcp_conn *conn = settle_to_tcp_conn(base);
	bool needs_cut = conn->owes_revoked;
	struct settle_rdm_op *op;

	if (base->state != SETTLE_CONN_UP)
		return SETTLE_NEVER;
	settle_list_for_each_safe(&base->ops, struct settle_rdm_op, op, link) {
		if (!op->tx.aborting)
			continue;
		if (detach(conn, op->tx.frame))
			settle_op_fail(op, FI_ECANCELED);
		else
			needs_cut = true;
	}
	/* The application counts an inject as sent, which outranks a cancel. */
	if (needs_cut && !base->injects)
		hang_up(conn);
	settle_tcp_rewatch(conn);
	return needs_cut && base->injects ? CUT_INTERVAL : SETTLE_NEVER;
}
