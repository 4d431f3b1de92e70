/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/cancel.h"

#include "rdm/op.h"
#include "rdm/teardown.h"
#include "tcp/frame.h"
#include "tcp/socket.h"

#define CUT_INTERVAL 50
#define ANSWER_INTERVAL 5

static bool copy_rest(struct settle_rdm *rdm, struct settle_frame *frame,
		      bool needed)
{
	struct settle_vector *data = &frame->data;
	size_t done = frame->sent - settle_min(frame->sent, frame->head);
	struct iovec rest = { .iov_len = data->len - done };

	rest.iov_base = frame->copy =
		settle_rdm_alloc_copy(rdm, rest.iov_len, needed);
	if (!frame->copy)
		return false;
	settle_gather(frame->copy, data->iov, data->count, done, rest.iov_len);
	settle_vector_init(data, &rest, NULL, 1, rest.iov_len);
	frame->skipped = done;
	return true;
}

/* In a session, a frame that cannot go on from a copy need not go on. */
static bool give_up(struct settle_tcp_conn *conn, struct settle_frame *frame)
{
	if (!conn->base.session.agreed)
		return false;
	if (frame->sent && !settle_tcp_abandon(conn)) {
		if (copy_rest(conn->base.rdm, frame, true))
			frame->op = NULL;
		return !frame->op;
	}
	frame->op = NULL;
	if (frame->type == SETTLE_FRAME_DATA)
		settle_frame_replace(conn, frame, SETTLE_FRAME_REVOKED);
	else
		settle_frame_release(conn, frame, 0);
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
	} else if (!copy_rest(conn->base.rdm, frame, false)) {
		if (!is_offer)
			return give_up(conn, frame);
		frame->revoked = true;
		frame->data.count = frame->data.len = 0;
	}
	frame->op = NULL;
	return true;
}

bool settle_tcp_withdraw(struct settle_rdm_op *op)
{
	struct settle_tcp_conn *conn = settle_to_tcp_conn(op->tx.conn);
	struct settle_frame_header header = { .type = SETTLE_FRAME_WITHDRAW,
					      .index = op->tx.frame->index };

	if (op->tx.frame->type != SETTLE_FRAME_RTS ||
	    !settle_frames_reserve(settle_tcp_of(conn)))
		return false;
	settle_list_append(&conn->transmits,
			   &settle_frame_take(conn, &header)->link);
	settle_tcp_rewatch(conn);
	return true;
}

static bool end_if_free(struct settle_tcp_conn *conn, struct settle_rdm_op *op)
{
	const struct settle_frame *frame = op->tx.frame;
	bool unsent = !frame->sent && frame->type != SETTLE_FRAME_DATA;

	if (!detach(conn, op->tx.frame))
		return false;
	settle_op_fail_with(op, FI_ECANCELED,
			    unsent ? FI_SETTLE_NOT_DELIVERED : -FI_ECANCELED);
	return true;
}

static void cut(struct settle_tcp_conn *conn)
{
	conn->base.session.over = true;
	settle_tcp_hang_up(conn);
	settle_frames_drop(conn, conn->base.err);
	settle_teardown_fail_transmits(&conn->base, conn->base.err);
}

uint64_t settle_tcp_end_aborting(struct settle_conn *base)
{
	struct settle_tcp_conn *conn = settle_to_tcp_conn(base);
	bool needs_cut = conn->owes_revoked, awaits_answer = false;
	struct settle_rdm_op *op;

	if (base->state != SETTLE_CONN_UP && !base->session.agreed)
		return SETTLE_NEVER;
	settle_list_for_each_safe(&base->ops, struct settle_rdm_op, op, link) {
		if (op->tx.aborting && settle_op_awaits_answer(op))
			awaits_answer = true;
		else if (op->tx.aborting && !end_if_free(conn, op))
			needs_cut = true;
	}
	/* The application counts an inject as sent, which outranks a cancel. */
	if (needs_cut && !base->injects && !base->session.agreed) {
		cut(conn);
		needs_cut = false;
	}
	settle_tcp_rewatch(conn);
	if (awaits_answer)
		return ANSWER_INTERVAL;
	return needs_cut ? CUT_INTERVAL : SETTLE_NEVER;
}
