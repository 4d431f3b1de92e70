/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_cancel. A send has a grace period in which to finish by itself. */
#include "peer/guard.h"

#include "base/log.h"
#include "base/settings.h"
#include "track/chain.h"
#include "track/claim.h"
#include "track/complete.h"
#include "track/index.h"
#include "track/multi.h"

/* A multi-receive buffer cannot be withdrawn while a message is landing. */
#define RETRY_INTERVAL 10

static bool withdrawal_would_crash(const struct settle_guard *guard,
				   const struct settle_op *op)
{
	static atomic_bool said;

	if (!guard->track->quirks->directed_recv_cancel_crashes ||
	    !guard->directed_receives || op->addr == UINT32_MAX ||
	    settle_kind_flags(op->kind) & FI_TAGGED)
		return false;
	if (!atomic_exchange(&said, true))
		settle_say("this libfabric's rxm crashes if it withdraws a "
			   "directed untagged receive, so those stay posted "
			   "until they match or their endpoint closes");
	return true;
}

/* Asks the lower provider to give a receive back. */
static int withdraw(struct settle_guard *guard, struct settle_op *op)
{
	void *context = op->kind == SETTLE_CLAIM ? &op->claim->context :
						   (void *)settle_op_wr_id(op);
	int ret;

	if (withdrawal_would_crash(guard, op))
		return -FI_ENOSYS;
	ret = (int)fi_cancel(&guard->track->inner->fid, context);

	/*
	 * Its entry is in the inner queue, where a sleeper may not notice it.
	 */
	if (!ret && op->queue->stream)
		op->queue->stream->filled(op->queue->stream);
	return ret;
}

static int cancel_op(struct settle_guard *guard, struct settle_op *op)
{
	bool receives = settle_kind_receives(op->kind);
	bool wait = settle_guard_can_cut(guard);
	int ret;

	if (receives && !guard->rdm) {
		ret = withdraw(guard, op);
		if (ret && ret != -FI_EAGAIN && !guard->connected)
			return ret;
		wait = ret || op->kind == SETTLE_MULTI_RECV;
	}
	settle_index_remove(op->queue, op);
	settle_op_mark(op, SETTLE_OP_CANCELED);
	if (receives && guard->rdm)
		settle_rdm_withdraw(guard->rdm, op);
	else if (wait)
		settle_queue_list_canceled(op->queue, op, settle_now());
	return 0;
}

int settle_cancel_context(struct settle_guard *guard, void *context)
{
	struct settle_tracker *track = guard->track;
	struct settle_op *op = settle_index_find(&track->rq_list, context);

	if (!op)
		op = settle_index_find(&track->sq_list, context);
	return op ? cancel_op(guard, op) : -FI_ENOENT;
}

/* Mercury drops any other error of an operation that it has cancelled. */
bool settle_cancel_unread(struct settle_guard *guard,
			  struct settle_stream *stream, void *context)
{
	struct settle_tracker *track = guard->track;
	const struct settle_op *entry =
		settle_backlog_cancel(&stream->backlog, track->serial, context);
	struct settle_queue *queue;

	if (!entry)
		return false;
	queue = entry->result.flags & FI_RECV ? &track->rq_list :
						&track->sq_list;
	queue->counts.failed--;
	queue->counts.canceled++;
	return true;
}

static int cancel_queue(struct settle_guard *guard, struct settle_queue *queue)
{
	int first_error = 0;

	for (struct settle_op *op = queue->aged_first, *next; op; op = next) {
		int ret;

		next = op->next;
		ret = op->state & SETTLE_OP_CANCELED ? 0 : cancel_op(guard, op);
		if (!first_error)
			first_error = ret;
	}
	return first_error;
}

int settle_cancel_everything(struct settle_guard *guard)
{
	cancel_queue(guard, &guard->track->sq_list);
	return cancel_queue(guard, &guard->track->rq_list);
}

int settle_cancel_cut(struct settle_guard *guard, fi_addr_t addr)
{
	if (guard->rdm)
		return settle_rdm_disconnect(guard->rdm, addr);
	guard->wants_shutdown = guard->connected;
	return guard->connected ? 0 : -FI_ENOSYS;
}

void settle_cancel_force(struct settle_guard *guard, struct settle_op *op)
{
	if (guard->rdm)
		settle_rdm_doom(op);
	else
		settle_cancel_cut(guard, op->addr);
}

static struct settle_op *first_canceled(struct settle_queue *queue)
{
	return queue->canceled ? settle_chain_op(queue->pool, queue->canceled) :
				 NULL;
}

static uint64_t grace_end(struct settle_queue *queue, uint64_t now)
{
	struct settle_op *op = first_canceled(queue);

	return op ? settle_after(settle_stamp_time(op->cancel_stamp, now),
				 settle_settings()->cancel_grace) :
		    SETTLE_NEVER;
}

/* An operation may have finished unread, and deserves no cut then. */
static uint64_t end_grace(struct settle_guard *guard,
			  struct settle_queue *queue, uint64_t now)
{
	if (grace_end(queue, now) <= now)
		settle_guard_collect(guard);
	while (grace_end(queue, now) <= now) {
		struct settle_op *op = first_canceled(queue);

		settle_queue_unlist_canceled(queue, op);
		settle_cancel_force(guard, op);
	}
	return grace_end(queue, now);
}

static void follow_up_multi(struct settle_guard *guard, struct settle_op *op)
{
	struct settle_queue *queue = op->queue;
	uint64_t wr_id = settle_op_wr_id(op);

	withdraw(guard, op);
	settle_stream_drain(queue->stream, NULL);
	if (!settle_pool_find(queue->pool, wr_id) ||
	    op->kind != SETTLE_MULTI_RECV || !settle_multi_can_release(op))
		return;
	/* The last slice may have landed since that drain. */
	settle_stream_drain(queue->stream, NULL);
	if (settle_pool_find(queue->pool, wr_id))
		settle_fail(op, FI_ECANCELED);
}

static uint64_t retry_multi_receives(struct settle_guard *guard, uint64_t now)
{
	struct settle_queue *queue = &guard->track->rq_list;
	struct settle_op *op;

	/* Each goes to the back, stamped so that it gets one turn. */
	guard->retry_round++;
	while (queue->stream && (op = first_canceled(queue)) &&
	       op->cancel_stamp != guard->retry_round) {
		settle_queue_unlist_canceled(queue, op);
		settle_queue_list_canceled(queue, op, guard->retry_round);
		follow_up_multi(guard, op);
	}
	return queue->canceled ? now + RETRY_INTERVAL : SETTLE_NEVER;
}

uint64_t settle_cancel_service(struct settle_guard *guard, uint64_t now)
{
	struct settle_tracker *track = guard->track;
	uint64_t sends = end_grace(guard, &track->sq_list, now);
	uint64_t receives = guard->connected ?
				    end_grace(guard, &track->rq_list, now) :
				    retry_multi_receives(guard, now);

	return settle_earlier(sends, receives);
}
