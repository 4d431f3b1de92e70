/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/cancel.h"

#include "base/settings.h"

static int cancel_op(struct settle_ep *ep, struct settle_op *op)
{
	if (settle_kind_receives(op->kind))
		return ep->ops->cancel_receive(ep, op);
	settle_stamped_cancel(&op->queue->stamped, op);
	if (ep->ops->withdraw &&
	    settle_settings()->cancel_grace != SETTLE_NEVER)
		ep->ops->withdraw(ep, op);
	if (ep->ops->abort)
		settle_grace_begin(&op->queue->stamped, op, settle_now());
	return 0;
}

/*
 * Mercury drops any other error of an operation that it has cancelled. A shared
 * context's entry may be on the CQ of any of its endpoints.
 */
static void cancel_unread_failure(struct settle_ep *ep, void *context)
{
	struct settle_progress *progress = settle_progress_of(&ep->member);
	const struct settle_op *entry = NULL;
	struct settle_pollable *pollable;
	struct settle_queue *queue;

	settle_list_for_each(&progress->pollables, struct settle_pollable,
			     pollable, member.link) {
		if (pollable->backlog && !entry)
			entry = settle_backlog_cancel(
				pollable->backlog, ep->track.serial, context);
	}
	if (!entry)
		return;
	queue = entry->result.flags & FI_RECV ? &ep->track.rq_list :
						&ep->track.sq_list;
	queue->counts.failed--;
	queue->counts.canceled++;
}

int settle_cancel_context_locked(struct settle_ep *ep, void *context)
{
	struct settle_op *op =
		settle_stamped_find(&ep->track.rq_list.stamped, context);
	int ret;

	settle_assert_locked(&ep->member);
	if (!op)
		op = settle_stamped_find(&ep->track.sq_list.stamped, context);
	ret = op ? cancel_op(ep, op) : -FI_ENOENT;
	if (ret != -FI_ENOENT)
		return ret;
	cancel_unread_failure(ep, context);
	return 0;
}

static int cancel_queue(struct settle_ep *ep, struct settle_queue *queue)
{
	int first_error = 0;

	for (struct settle_op *op = queue->stamped.first, *next; op;
	     op = next) {
		int ret;

		next = op->next;
		ret = op->state & SETTLE_OP_CANCELED ? 0 : cancel_op(ep, op);
		if (!first_error)
			first_error = ret;
	}
	return first_error;
}

int settle_cancel_all_locked(struct settle_ep *ep)
{
	settle_assert_locked(&ep->member);
	cancel_queue(ep, &ep->track.sq_list);
	return cancel_queue(ep, &ep->track.rq_list);
}

static uint64_t grace_end(const struct settle_queue *queue, uint64_t now)
{
	struct settle_op *op = settle_grace_first(&queue->stamped);

	return op ? settle_after(settle_stamp_time(op->cancel_stamp, now),
				 settle_settings()->cancel_grace) :
		    SETTLE_NEVER;
}

/* An operation may have finished unread, and deserves no abort then. */
uint64_t settle_cancel_run_grace_locked(struct settle_ep *ep,
					struct settle_queue *queue,
					uint64_t now)
{
	settle_assert_locked(&ep->member);
	if (grace_end(queue, now) <= now)
		ep->ops->collect(ep);
	while (grace_end(queue, now) <= now) {
		struct settle_op *op = settle_grace_first(&queue->stamped);

		settle_grace_end(&queue->stamped, op);
		ep->ops->abort(ep, op);
	}
	return grace_end(queue, now);
}

static struct settle_op *first_unexpired(const struct settle_ep *ep)
{
	struct settle_op *op = ep->track.sq_list.stamped.first;

	while (op && op->state & SETTLE_OP_EXPIRED)
		op = op->next;
	return op;
}

static uint64_t expiry(const struct settle_ep *ep, const struct settle_op *op,
		       uint64_t now)
{
	/* The stamp was truncated to a millisecond. */
	return op ? settle_after(settle_stamp_time(op->stamp, now) + 1,
				 ep->deadline) :
		    SETTLE_NEVER;
}

uint64_t settle_cancel_run_deadline_locked(struct settle_ep *ep, uint64_t now)
{
	struct settle_op *op;

	settle_assert_locked(&ep->member);
	if (ep->deadline == SETTLE_NEVER || !ep->ops->abort)
		return SETTLE_NEVER;
	if (expiry(ep, first_unexpired(ep), now) <= now)
		ep->ops->collect(ep);
	for (op = first_unexpired(ep); expiry(ep, op, now) <= now;
	     op = op->next) {
		settle_op_mark(op, SETTLE_OP_EXPIRED);
		ep->ops->abort(ep, op);
	}
	return expiry(ep, op, now);
}
