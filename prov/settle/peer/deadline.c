/* SPDX-License-Identifier: BSD-2-Clause */
/* Deadlines: a send that is overdue is ended as a cancelled one is. */
#include "peer/guard.h"

static struct settle_op *first_unexpired(struct settle_queue *queue)
{
	struct settle_op *op = queue->aged_first;

	while (op && op->state & SETTLE_OP_EXPIRED)
		op = op->next;
	return op;
}

static uint64_t expiry(const struct settle_guard *guard,
		       const struct settle_op *op, uint64_t now)
{
	/* The stamp was truncated to a millisecond. */
	return op ? settle_after(settle_stamp_time(op->stamp, now) + 1,
				 guard->deadline) :
		    SETTLE_NEVER;
}

uint64_t settle_deadline_service(struct settle_guard *guard, uint64_t now)
{
	struct settle_queue *queue = &guard->track->sq_list;
	struct settle_op *op;

	if (guard->deadline == SETTLE_NEVER || !settle_guard_can_cut(guard))
		return SETTLE_NEVER;
	if (expiry(guard, first_unexpired(queue), now) <= now)
		settle_guard_collect(guard);
	for (op = first_unexpired(queue); expiry(guard, op, now) <= now;
	     op = op->next) {
		settle_op_mark(op, SETTLE_OP_EXPIRED);
		settle_cancel_force(guard, op);
	}
	return expiry(guard, op, now);
}
