/* SPDX-License-Identifier: BSD-2-Clause */
/* Beginning and ending an operation's entry. */
#ifndef SETTLE_RDM_OP_H
#define SETTLE_RDM_OP_H

#include "rdm/state.h"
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
	bool huge = request->len > UINT32_MAX;

	settle_op_fill(&op->op, kind, huge ? request->len >> 10 : request->len,
		       request->addr, request->tag, request->context);
	op->op.ignore = kind == SETTLE_TRECV ? request->ignore : 0;
	op->op.state = (uint16_t)((huge ? SETTLE_OP_HUGE : 0) |
				  (request->silent ? SETTLE_OP_SILENT : 0));
	settle_list_init(&op->link);
	settle_queue_accept(queue);
	return op;
}

static inline void settle_op_succeed(struct settle_rdm_op *op)
{
	struct fi_cq_tagged_entry entry = { .flags = settle_kind_flags(
						    op->op.kind) };

	settle_list_remove(&op->link);
	settle_succeed(&op->op, entry, FI_ADDR_NOTAVAIL);
}

static inline void settle_op_fail(struct settle_rdm_op *op, int err)
{
	settle_list_remove(&op->link);
	settle_fail(&op->op, err);
}

static inline void *settle_request_desc(const struct settle_request *request,
					size_t index)
{
	return request->desc ? request->desc[index] : NULL;
}

#endif
