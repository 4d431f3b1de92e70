/* SPDX-License-Identifier: BSD-2-Clause */
/* Beginning and ending an operation's entry. */
#ifndef SETTLE_RDM_OP_H
#define SETTLE_RDM_OP_H

#include "base/settings.h"
#include "rdm/conn.h"
#include "track/complete.h"

/* The entry that the post will have if it is accepted. The queue has room. */
static inline struct settle_rdm_op *settle_op_next(struct settle_queue *queue)
{
	return settle_rdm_op(queue->next_free);
}

static inline struct settle_rdm_op *
settle_op_accept(struct settle_queue *queue,
		 const struct settle_request *request, enum settle_kind kind)
{
	struct settle_rdm_op *op = settle_op_next(queue);

	settle_op_describe(&op->op, request);
	op->op.kind = (uint8_t)kind;
	settle_list_init(&op->link);
	settle_queue_accept(queue);
	return op;
}

static inline struct settle_rdm_op *
settle_op_accept_transmit(struct settle_conn *conn,
			  const struct settle_request *request)
{
	struct settle_rdm_op *op = settle_op_accept(
		&conn->rdm->ep.track.sq_list, request, request->kind);

	memset(&op->tx, 0, sizeof(op->tx));
	op->tx.conn = conn;
	settle_list_append(&conn->ops, &op->link);
	return op;
}

static inline void settle_op_succeed(struct settle_rdm_op *op)
{
	struct fi_cq_tagged_entry entry = { .flags = settle_kind_flags(
						    op->op.kind) };

	settle_list_remove(&op->link);
	settle_complete_success(&op->op, op->op.queue->backlog, entry,
				FI_ADDR_NOTAVAIL);
}

static inline void settle_op_finish(struct settle_rdm_op *op,
				    struct settle_err_entry *result)
{
	settle_complete(&op->op, op->op.queue->backlog, result);
}

static inline void settle_op_fail(struct settle_rdm_op *op, int err)
{
	settle_list_remove(&op->link);
	settle_complete_error(&op->op, err);
}

/* With a prov_errno that is not simply the error's. */
static inline void settle_op_fail_with(struct settle_rdm_op *op, int err,
				       int prov_errno)
{
	struct settle_err_entry result = { .err = err,
					   .prov_errno = prov_errno,
					   .src_addr = FI_ADDR_NOTAVAIL };

	settle_list_remove(&op->link);
	settle_op_finish(op, &result);
}

/* One that must end still waits this long for the peer to say it dropped it. */
#define SETTLE_ANSWER_TIME 50

static inline bool settle_op_awaits_answer(const struct settle_rdm_op *op)
{
	return op->tx.withdrawn &&
	       settle_now() <
		       op->tx.withdrawn +
			       settle_min(SETTLE_ANSWER_TIME,
					  settle_settings()->cancel_grace);
}

static inline void *settle_request_desc(const struct settle_request *request,
					size_t index)
{
	return request->desc ? request->desc[index] : NULL;
}

#endif
