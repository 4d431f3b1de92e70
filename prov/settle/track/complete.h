/* SPDX-License-Identifier: BSD-2-Clause */
/* The ways in which an operation ends. */
#ifndef SETTLE_TRACK_COMPLETE_H
#define SETTLE_TRACK_COMPLETE_H

#include "track/tracker.h"

/*
 * Matches an entry of the inner queue to its operation, and puts what the
 * application should see on the backlog. The caller has reserved a spare entry.
 */
void settle_complete(struct settle_stream *stream,
		     struct settle_err_entry *result);

/* Ends an operation with an error of ours. Nothing may touch its buffer. */
void settle_fail(struct settle_op *op, int err);

/* Ends an operation as cancelled, with no entry. */
void settle_abandon(struct settle_op *op);

/* Ends an operation of our own RDM endpoint with that result, and counts it. */
void settle_finish(struct settle_op *op, struct settle_err_entry *result);

/* The same for the success of a single transfer. */
static inline void settle_succeed(struct settle_op *op,
				  struct fi_cq_tagged_entry entry,
				  fi_addr_t source)
{
	struct settle_queue *queue = op->queue;
	struct settle_stream *stream = queue->stream;
	struct settle_backlog *backlog = &stream->backlog;

	entry.op_context = op->context;
	queue->counts.completed++;
	settle_tracker_count(queue->tracker, op->kind, 0);
	if (op->state & SETTLE_OP_SILENT) {
		settle_queue_release(queue, op);
		return;
	}
	/* The last spare entry is kept for results that have none of their own.
	 */
	if (backlog->spare_count > 1) {
		settle_queue_release(queue, op);
		op = settle_backlog_pop_spare(backlog);
	} else {
		settle_queue_take(queue, op);
	}
	settle_backlog_push(backlog, op, &entry, source);
	stream->filled(stream);
}

#endif
