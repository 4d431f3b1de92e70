/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/post.h"

#include "wrap/claim.h"
#include "wrap/inner_cq.h"
#include "wrap/multi.h"

static bool has_flag(const struct settle_request *request, uint64_t flags)
{
	return request->form == SETTLE_FORM_MSG && request->flags & flags;
}

/* Would the inner provider have hidden this operation's success? */
static bool is_silent(struct settle_wrap_ep *wrap,
		      const struct settle_request *request)
{
	const struct settle_direction *direction =
		settle_ep_direction(&wrap->ep, request->kind);
	const struct settle_quirks *quirks = wrap->quirks;
	uint64_t flags = request->flags, wanted = FI_COMPLETION;

	if (!direction->selective)
		return false;
	if (settle_kind_receives(request->kind) &&
	    quirks->receives_always_complete)
		return false;
	/* A peek's completion is its answer. */
	if (request->kind == SETTLE_TRECV && has_flag(request, FI_PEEK))
		return false;
	if (quirks->msg_calls_use_default_flags)
		flags |= direction->default_flags;
	if (request->kind == SETTLE_READ)
		wanted |= quirks->flags_that_complete_reads;
	return !(flags & wanted);
}

static enum settle_kind exact_kind(const struct settle_wrap_ep *wrap,
				   const struct settle_request *request)
{
	bool multi = request->flags & FI_MULTI_RECV && wrap->honours_multi_recv;

	if (request->kind == SETTLE_RECV && multi)
		return SETTLE_MULTI_RECV;
	if (request->kind != SETTLE_TRECV || request->form != SETTLE_FORM_MSG)
		return request->kind;
	if (request->flags & (FI_CLAIM | FI_DISCARD))
		return SETTLE_CLAIM;
	return multi && !wrap->quirks->rxm ? SETTLE_MULTI_RECV : SETTLE_TRECV;
}

static bool make_room(struct settle_queue *queue, bool silent)
{
	if (settle_likely(settle_queue_has_room(queue)))
		return true;
	/* A program that only watches counters never reads hidden successes. */
	if (silent && queue->backlog && settle_queue_first(queue))
		settle_inner_drain(queue->backlog, queue->tracker);
	return settle_queue_has_room(queue) || settle_queue_grow(queue);
}

/* An alert from another thread leaves the fast path after raising its flag. */
static void allow_fast_path(struct settle_wrap_ep *wrap, enum settle_kind kind)
{
	struct settle_ep *ep = &wrap->ep;
	const struct settle_direction *direction =
		settle_ep_direction(ep, kind);
	struct settle_queue *queue = settle_tracker_queue(&ep->track, kind);
	uint64_t flags = direction->default_flags;

	if (settle_peek(&queue->fast_limit) || wrap->stopped ||
	    (direction->selective && !(flags & FI_COMPLETION)) ||
	    (settle_kind_receives(kind) && flags & FI_MULTI_RECV))
		return;
	atomic_store(&queue->fast_limit, UINT32_MAX);
	if (atomic_load(&ep->alerted))
		settle_ep_leave_fast_path(ep);
}

/* Sets the context that the lower provider is to get. */
static int attach(struct settle_op *op, const struct settle_request *request,
		  void **context)
{
	int ret = 0;

	*context = (void *)settle_op_wr_id(op);
	if (op->kind == SETTLE_MULTI_RECV) {
		ret = settle_multi_begin(
			op, request->count ? request->iov->iov_base : NULL,
			request->len);
	} else if (op->kind == SETTLE_CLAIM) {
		ret = settle_claim_begin(op, request->flags);
		*context = ret ? NULL : &op->claim->context;
	}
	if (op->kind >= SETTLE_MULTI_RECV)
		settle_op_mark(op, 0);
	return ret;
}

static void undo_attach(struct settle_op *op, uint64_t flags)
{
	if (op->kind == SETTLE_MULTI_RECV)
		settle_multi_end(op);
	else if (op->kind == SETTLE_CLAIM)
		settle_claim_undo(op, flags);
}

/* A post can write completions and still fail: they must find nothing. */
ssize_t settle_wrap_refused(struct settle_queue *queue, ssize_t ret)
{
	queue->next_free = queue->next_free->prev;
	queue->counts.posted--;
	settle_op_invalidate(queue->next_free);
	/* verbs' shared receive queue fails with a positive code. */
	return ret > 0 ? -ret : ret;
}

/* All but an inject go down as fi_*atomicmsg, whose flags we control. */
static ssize_t forward_atomic(struct fid_ep *ep, const struct settle_request *r,
			      void *context)
{
	const struct settle_operands *with = r->operands;
	struct fi_msg_atomic msg = *r->atomic;

	msg.context = context;
	if (r->inject)
		return fi_inject_atomic(ep, msg.msg_iov->addr,
					msg.msg_iov->count, r->addr,
					msg.rma_iov->addr, msg.rma_iov->key,
					msg.datatype, msg.op);
	if (with->compares)
		return fi_compare_atomicmsg(
			ep, &msg, with->compare, with->compare_desc,
			with->compare_count, with->result, with->result_desc,
			with->result_count, r->flags);
	if (with->fetches)
		return fi_fetch_atomicmsg(ep, &msg, with->result,
					  with->result_desc, with->result_count,
					  r->flags);
	return fi_atomicmsg(ep, &msg, r->flags);
}

static ssize_t forward(struct settle_wrap_ep *wrap,
		       struct settle_request *request, void *context)
{
	if (!request->atomic)
		return settle_forward(wrap->ep.inner, request, context);
	if (wrap->quirks->injected_atomics_vanish)
		request->flags &= ~FI_INJECT;
	return forward_atomic(wrap->ep.inner, request, context);
}

ssize_t settle_wrap_post(struct settle_ep *ep, struct settle_request *request)
{
	struct settle_wrap_ep *wrap = settle_to_wrap_ep(ep);
	struct settle_queue *queue =
		settle_tracker_queue(&ep->track, request->kind);
	struct settle_op *op;
	void *context;
	ssize_t ret;

	if (request->inject)
		return forward(wrap, request, NULL);
	allow_fast_path(wrap, request->kind);
	/* Nothing will complete it but our next look at the endpoint. */
	if (wrap->stopped)
		settle_ep_alert(ep);
	request->silent = is_silent(wrap, request);
	if (!make_room(queue, request->silent))
		return -FI_EAGAIN;

	op = queue->next_free;
	settle_queue_accept(queue);
	settle_op_describe(op, request);
	op->kind = (uint8_t)exact_kind(wrap, request);
	ret = attach(op, request, &context);
	if (ret)
		return settle_wrap_refused(queue, ret);
	ret = forward(wrap, request, context);
	if (!ret)
		return 0;
	undo_attach(op, request->flags);
	return settle_wrap_refused(queue, ret);
}
