/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/complete.h"

#include "base/log.h"
#include "track/complete.h"
#include "wrap/claim.h"
#include "wrap/multi.h"
#include "wrap/rxm.h"

static void detach(struct settle_op *op, bool success)
{
	if (op->kind == SETTLE_MULTI_RECV)
		settle_multi_end(op);
	else if (op->kind == SETTLE_CLAIM)
		settle_claim_end(op, success);
}

void settle_wrap_release(struct settle_op *op, bool report)
{
	if (op->kind == SETTLE_MULTI_RECV && report && op->queue->backlog)
		settle_multi_flush(op, op->queue->backlog);
	detach(op, false);
}

/* The lower provider has counted its own error. */
static void note_counted(struct settle_op *op,
			 const struct settle_err_entry *result)
{
	/* A slice's error does not end the buffer. */
	if (op->kind == SETTLE_MULTI_RECV &&
	    result->prov_errno != -FI_ECANCELED)
		return;
	if (settle_rxm_miscounted(op, result) &&
	    !(op->state & SETTLE_OP_COUNTED))
		settle_tracker_count(op->queue->tracker, op->kind, result->err);
	op->state |= SETTLE_OP_COUNTED;
}

/* These errors are results, which a close has no reason to replace. */
static bool is_answer(int err)
{
	return err == FI_ETRUNC || err == FI_ENOMSG;
}

/* The adapter has given up, and the connection is of no more use. */
static void note_silence(struct settle_wrap_ep *wrap,
			 struct settle_err_entry *result)
{
	if (!wrap->quirks->verbs || wrap->ep.type != FI_EP_MSG ||
	    result->prov_errno != SETTLE_VERBS_RETRY_EXCEEDED)
		return;
	result->err = FI_ECANCELED;
	wrap->keepalive.silent = true;
	settle_ep_alert(&wrap->ep);
}

static bool complete_probe(struct settle_wrap_cq *cq,
			   struct settle_err_entry *result)
{
	struct settle_wrap_ep *wrap;

	settle_list_for_each(&cq->probes, struct settle_wrap_ep, wrap,
			     keepalive.link) {
		if (wrap->keepalive.context != result->entry.op_context)
			continue;
		settle_wrap_end_probe(wrap);
		if (result->err)
			note_silence(wrap, result);
		else
			wrap->keepalive.answers++;
		return true;
	}
	return false;
}

static void complete_op(struct settle_op *op, struct settle_backlog *backlog,
			struct settle_err_entry *result)
{
	if (result->err) {
		note_counted(op, result);
		note_silence(settle_wrap_ep_of(op), result);
		if (settle_wrap_ep_of(op)->stopping &&
		    !is_answer(result->err)) {
			settle_op_mark(op, 0);
			return;
		}
		/* rxm sends some transmit errors to the receive queue. */
		if (!settle_kind_receives(op->kind) && op->queue->backlog)
			backlog = op->queue->backlog;
	}
	result->entry.op_context = op->context;
	if (op->kind == SETTLE_MULTI_RECV &&
	    !settle_multi_is_last(op, backlog, result))
		return;
	detach(op, !result->err);
	op->state |= SETTLE_OP_COUNTED;
	settle_complete(op, backlog, result);
}

static void complete_unknown(struct settle_backlog *backlog,
			     struct settle_err_entry *result)
{
	void *context = result->entry.op_context;

	if (settle_pool_issued(backlog->pool, (uintptr_t)context)) {
		SETTLE_INFO(CQ, "dropped a repeated or late completion\n");
		return;
	}
	if (context) {
		/* Its operation, if there is one, stays pending. */
		SETTLE_WARN(CQ, "a completion has the unknown context %p\n",
			    context);
		result->entry.op_context = NULL;
		/* It is no operation's, so it may not have the last spare. */
		if (settle_backlog_reserve(backlog, 2) < 2)
			return;
		if (!result->err) {
			result->err = FI_EOTHER;
			result->prov_errno = -FI_EOTHER;
		}
	}
	settle_backlog_append(backlog, NULL, result, 0);
}

void settle_wrap_complete(struct settle_wrap_cq *cq,
			  struct settle_err_entry *result)
{
	struct settle_backlog *backlog = &cq->cq.backlog;
	void *context = result->entry.op_context;
	struct settle_op *op =
		settle_pool_find(backlog->pool, (uintptr_t)context);

	if (!op)
		op = settle_claim_find(cq, context);
	cq->reading = true;
	if (op)
		complete_op(op, backlog, result);
	else if (!complete_probe(cq, result))
		complete_unknown(backlog, result);
	cq->reading = false;
}
