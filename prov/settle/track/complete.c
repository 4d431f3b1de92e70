/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/complete.h"

#include "base/log.h"
#include "track/claim.h"
#include "track/multi.h"
#include "track/tracker.h"

static void count_outcome(struct settle_queue *queue, int err)
{
	if (!err)
		queue->counts.completed++;
	else if (err == FI_ECANCELED)
		queue->counts.canceled++;
	else
		queue->counts.failed++;
}

static void account_and_detach(struct settle_op *op, int err)
{
	count_outcome(op->queue, err);
	if (op->kind == SETTLE_MULTI_RECV)
		settle_multi_end(op);
	else if (op->kind == SETTLE_CLAIM && op->claim)
		settle_claim_end(op, !err);
}

static void finish_unseen(struct settle_op *op, int err)
{
	account_and_detach(op, err);
	settle_queue_release(op->queue, op);
}

/* The last spare entry is kept for results that have no entry of their own. */
static void finish(struct settle_op *op, struct settle_stream *stream,
		   const struct settle_err_entry *result, bool use_spare)
{
	struct settle_queue *queue = op->queue;

	account_and_detach(op, result->err);
	use_spare = use_spare && stream->backlog.spare_count > 1;
	if (use_spare)
		settle_queue_release(queue, op);
	else
		settle_queue_take(queue, op);
	settle_backlog_append(&stream->backlog, use_spare ? NULL : op, result,
			      queue->tracker->serial);
}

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

static void count_once(struct settle_op *op, int err)
{
	if (!(op->state & SETTLE_OP_COUNTED))
		settle_tracker_count(op->queue->tracker, op->kind, err);
	op->state |= SETTLE_OP_COUNTED;
}

void settle_finish(struct settle_op *op, struct settle_err_entry *result)
{
	struct settle_stream *stream = op->queue->stream;

	count_once(op, result->err);
	if (!result->err && op->state & SETTLE_OP_SILENT &&
	    op->kind != SETTLE_MULTI_RECV) {
		finish_unseen(op, 0);
		return;
	}
	result->entry.op_context = op->context;
	if (result->err)
		describe_failure(op, result);
	finish(op, stream, result, true);
	stream->filled(stream);
}

void settle_fail(struct settle_op *op, int err)
{
	struct settle_stream *stream = op->queue->stream;
	struct settle_err_entry result = { .entry.flags = FI_MULTI_RECV,
					   .err = err,
					   .prov_errno = -err,
					   .src_addr = FI_ADDR_NOTAVAIL };

	count_once(op, err);
	if (op->kind == SETTLE_MULTI_RECV && op->multi)
		settle_multi_flush(op, stream);
	describe_failure(op, &result);
	finish(op, stream, &result, false);
	stream->filled(stream);
}

void settle_abandon(struct settle_op *op)
{
	finish_unseen(op, FI_ECANCELED);
}

/* rxm counts every failed transmit as a send, and no cancel. */
static void correct_counters(struct settle_op *op,
			     const struct settle_err_entry *result)
{
	struct settle_tracker *tracker = op->queue->tracker;
	struct settle_tally *sends = tracker->counters[SETTLE_COUNT_SEND];
	bool receives = settle_kind_receives(op->kind);

	/* A slice's error does not end the buffer. */
	if (op->kind == SETTLE_MULTI_RECV &&
	    result->prov_errno != -FI_ECANCELED)
		return;
	if (tracker->quirks->rxm && receives) {
		if (result->prov_errno == -FI_ECANCELED)
			count_once(op, result->err);
	} else if (tracker->quirks->rxm &&
		   !(settle_kind_flags(op->kind) & FI_SEND) &&
		   result->prov_errno >= 0) {
		if (sends)
			sends->false_errors++;
		count_once(op, result->err);
	}
	op->state |= SETTLE_OP_COUNTED;
}

/* These errors are results, which a close has no reason to replace. */
static bool is_answer(int err)
{
	return err == FI_ETRUNC || err == FI_ENOMSG;
}

static void complete_op(struct settle_op *op, struct settle_stream *stream,
			struct settle_err_entry *result)
{
	if (result->err) {
		correct_counters(op, result);
		if (op->queue->tracker->stopping && !is_answer(result->err)) {
			settle_op_mark(op, 0);
			return;
		}
		/* rxm sends some transmit errors to the receive queue. */
		if (op->kind != SETTLE_MULTI_RECV && op->queue->stream &&
		    op->queue == &op->queue->tracker->sq_list)
			stream = op->queue->stream;
	}
	result->entry.op_context = op->context;
	if (op->kind == SETTLE_MULTI_RECV &&
	    !settle_multi_is_last(op, stream, result))
		return;
	if (result->err)
		describe_failure(op, result);
	if (!result->err && op->state & SETTLE_OP_SILENT &&
	    op->kind != SETTLE_MULTI_RECV)
		finish_unseen(op, 0);
	else
		finish(op, stream, result, op->kind != SETTLE_MULTI_RECV);
}

static void complete_stranger(struct settle_stream *stream,
			      struct settle_err_entry *result)
{
	void *context = result->entry.op_context;

	if (settle_pool_issued(stream->backlog.pool, (uintptr_t)context)) {
		SETTLE_INFO(CQ, "dropped a repeated or late completion\n");
		return;
	}
	if (context) {
		/* Its operation, if there is one, stays pending. */
		SETTLE_WARN(CQ, "a completion has the unknown context %p\n",
			    context);
		result->entry.op_context = NULL;
		/*
		 * It is no operation's, so it may not have the last spare
		 * entry.
		 */
		if (settle_backlog_reserve(&stream->backlog, 2) < 2)
			return;
		if (!result->err) {
			result->err = FI_EOTHER;
			result->prov_errno = -FI_EOTHER;
		}
	}
	settle_backlog_append(&stream->backlog, NULL, result, 0);
}

void settle_complete(struct settle_stream *stream,
		     struct settle_err_entry *result)
{
	void *context = result->entry.op_context;
	struct settle_op *op =
		settle_pool_find(stream->backlog.pool, (uintptr_t)context);
	struct settle_stream *home;

	if (!op)
		op = settle_claim_find(stream, context);
	if (!op) {
		complete_stranger(stream, result);
		return;
	}
	home = op->queue->stream;
	complete_op(op, stream, result);
	if (home && home != stream && home->backlog.first)
		home->filled(home);
}
