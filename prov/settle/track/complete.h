/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The end of an operation: it is counted, its wr_id goes stale, and its result
 * goes on a backlog. By then nothing may be able to touch its buffer.
 */
#ifndef SETTLE_TRACK_COMPLETE_H
#define SETTLE_TRACK_COMPLETE_H

#include "track/backlog.h"
#include "track/tracker.h"

/* The backlog is its queue's, unless it has completed on another CQ. */
void settle_complete(struct settle_op *op, struct settle_backlog *backlog,
		     struct settle_err_entry *result);

/* The same with an error of the layer's own. */
void settle_complete_error(struct settle_op *op, int err);

/* Ends all as FI_ECANCELED, oldest first. Without `report`, with no entries. */
void settle_complete_all(struct settle_tracker *tracker, bool report);

/*
 * Ends it, and returns an entry for its result. Its own will do, so this needs
 * no memory. The last spare is kept for results that end no operation, and a
 * multi-receive buffer's may have used one already.
 */
static inline struct settle_op *
settle_complete_entry(struct settle_op *op, struct settle_backlog *backlog)
{
	if (backlog->spare_count > 1 && op->kind != SETTLE_MULTI_RECV) {
		settle_queue_release(op->queue, op);
		return settle_backlog_pop_spare(backlog);
	}
	settle_queue_take(op->queue, op);
	return op;
}

/* The fast case of settle_complete, for a caller that knows of a success. */
static inline void settle_complete_success(struct settle_op *op,
					   struct settle_backlog *backlog,
					   struct fi_cq_tagged_entry entry,
					   fi_addr_t source)
{
	struct settle_queue *queue = op->queue;

	entry.op_context = op->context;
	queue->counts.completed++;
	if (!(op->state & SETTLE_OP_COUNTED))
		settle_tracker_count(queue->tracker, op->kind, 0);
	if (op->state & SETTLE_OP_SILENT && op->kind != SETTLE_MULTI_RECV) {
		settle_queue_release(queue, op);
		return;
	}
	settle_backlog_push(backlog, settle_complete_entry(op, backlog), &entry,
			    source);
	backlog->notify(backlog);
}

#endif
