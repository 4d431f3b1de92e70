/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/tracker.h"

#include "base/log.h"
#include "track/claim.h"
#include "track/complete.h"

void settle_tracker_init(struct settle_tracker *tracker,
			 struct settle_pool *pool,
			 const struct settle_quirks *quirks)
{
	static _Atomic uint64_t opened;

	tracker->serial = ++opened;
	settle_queue_init(&tracker->sq_list, pool, tracker);
	settle_queue_init(&tracker->rq_list, pool, tracker);
	settle_list_init(&tracker->claims);
	tracker->quirks = quirks;
}

static void leave_stream(struct settle_stream *stream)
{
	if (stream)
		settle_stream_forget_queues(stream);
}

void settle_tracker_destroy(struct settle_tracker *tracker)
{
	leave_stream(tracker->sq_list.stream);
	leave_stream(tracker->rq_list.stream);
	settle_claim_forget_all(tracker);
	settle_queue_destroy(&tracker->sq_list);
	settle_queue_destroy(&tracker->rq_list);
	settle_pool_trim(tracker->rq_list.pool);
}

void settle_tracker_drain(struct settle_tracker *tracker)
{
	struct settle_stream *tx = tracker->sq_list.stream;
	struct settle_stream *rx = tracker->rq_list.stream;

	/* An idle endpoint may close without its queue's reader knowing. */
	if (settle_tracker_idle(tracker))
		return;
	if (tx)
		settle_stream_drain(tx, tracker);
	if (rx && rx != tx)
		settle_stream_drain(rx, tracker);
}

static void cancel_queue(struct settle_queue *queue, bool report)
{
	struct settle_op *op;

	if (report && !queue->stream && settle_queue_first(queue))
		SETTLE_WARN(EP_CTRL, "no completion queue is left to report "
				     "the unfinished operations to\n");
	while ((op = settle_queue_first(queue))) {
		if (report && queue->stream)
			settle_fail(op, FI_ECANCELED);
		else
			settle_abandon(op);
	}
}

void settle_tracker_cancel_all(struct settle_tracker *tracker, bool report)
{
	tracker->stopping = true;
	settle_tracker_drain(tracker);
	cancel_queue(&tracker->sq_list, report);
	cancel_queue(&tracker->rq_list, report);
	tracker->stopping = false;
}
