/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/complete.h"

#include "base/log.h"

/* Lower providers give wrong or no flags and tags with some errors. */
static void describe_failure(const struct settle_op *op,
			     struct settle_err_entry *result)
{
	const uint64_t kept = FI_REMOTE_CQ_DATA | FI_MULTI_RECV;

	result->entry.op_context = op->context;
	result->entry.flags =
		(result->entry.flags & kept) | settle_kind_flags(op->kind);
	if (op->kind != SETTLE_MULTI_RECV)
		result->entry.flags &= ~FI_MULTI_RECV;
	if (result->err != FI_ETRUNC && result->err != FI_EADDRNOTAVAIL)
		result->entry.tag = op->tag;
	if (op->state & SETTLE_OP_CANCELED)
		result->err = FI_ECANCELED;
	else if (op->state & SETTLE_OP_EXPIRED)
		result->err = FI_ETIMEDOUT;
}

void settle_complete(struct settle_op *op, struct settle_backlog *backlog,
		     struct settle_err_entry *result)
{
	struct settle_queue *queue = op->queue;

	if (!result->err) {
		settle_complete_success(op, backlog, result->entry,
					result->src_addr);
		return;
	}
	describe_failure(op, result);
	if (!(op->state & SETTLE_OP_COUNTED))
		settle_tracker_count(queue->tracker, op->kind, result->err);
	if (result->err == FI_ECANCELED)
		queue->counts.canceled++;
	else
		queue->counts.failed++;
	settle_backlog_append(backlog, settle_complete_entry(op, backlog),
			      result, queue->tracker->serial);
}

void settle_complete_error(struct settle_op *op, int err)
{
	struct settle_err_entry result = { .entry.flags = FI_MULTI_RECV,
					   .err = err,
					   .prov_errno = -err,
					   .src_addr = FI_ADDR_NOTAVAIL };

	settle_complete(op, op->queue->backlog, &result);
}

static void cancel_queue(struct settle_queue *queue, bool report)
{
	struct settle_op *op;

	if (report && !queue->backlog && settle_queue_first(queue))
		SETTLE_WARN(EP_CTRL, "no completion queue is left to report "
				     "the unfinished operations to\n");
	while ((op = settle_queue_first(queue))) {
		if (report && queue->backlog) {
			settle_complete_error(op, FI_ECANCELED);
		} else {
			queue->counts.canceled++;
			settle_queue_release(queue, op);
		}
	}
}

void settle_complete_all(struct settle_tracker *tracker, bool report)
{
	cancel_queue(&tracker->sq_list, report);
	cancel_queue(&tracker->rq_list, report);
}
