/* SPDX-License-Identifier: BSD-2-Clause */
#include "transfer/post.h"

#include "base/log.h"
#include "objects/service.h"
#include "track/claim.h"
#include "track/multi.h"

/* Would the inner provider have hidden this operation's success? */
static bool is_silent(const struct settle_ep *ep,
		      const struct settle_post *post,
		      const struct settle_direction *direction)
{
	const struct settle_quirks *quirks = ep->track.quirks;
	uint64_t flags = post->flags, wanted = FI_COMPLETION;

	if (!direction->selective)
		return false;
	if (settle_kind_receives(post->kind) &&
	    quirks->receives_always_complete)
		return false;
	/* A peek's completion is its answer. */
	if (post->has_flags && flags & FI_PEEK && post->kind == SETTLE_TRECV)
		return false;
	if (quirks->msg_calls_use_default_flags)
		flags |= direction->default_flags;
	if (post->kind == SETTLE_READ)
		wanted |= quirks->flags_that_complete_reads;
	return !(flags & wanted);
}

static enum settle_kind exact_kind(const struct settle_ep *ep,
				   const struct settle_post *post)
{
	bool multi = post->flags & FI_MULTI_RECV && ep->honours_multi_recv;

	if (post->kind == SETTLE_RECV && multi)
		return SETTLE_MULTI_RECV;
	if (post->kind != SETTLE_TRECV || !post->has_flags)
		return post->kind;
	if (post->flags & (FI_CLAIM | FI_DISCARD))
		return SETTLE_CLAIM;
	return multi && !ep->track.quirks->rxm ? SETTLE_MULTI_RECV :
						 SETTLE_TRECV;
}

static bool make_room(struct settle_queue *queue, bool silent)
{
	if (settle_likely(settle_queue_has_room(queue)))
		return true;
	/* A program that only watches counters never reads hidden successes. */
	if (silent && queue->stream && settle_queue_first(queue))
		settle_stream_drain(queue->stream, queue->tracker);
	return settle_queue_has_room(queue) || settle_queue_grow(queue);
}

static int fill(struct settle_op *op, struct settle_post *post,
		enum settle_kind kind)
{
	bool huge = post->len > UINT32_MAX;
	int ret = 0;

	settle_op_fill(op, kind, huge ? post->len >> 10 : post->len, post->addr,
		       post->tag, post->context);
	op->ignore = post->ignore;

	post->wr_id = (void *)settle_op_wr_id(op);

	if (kind == SETTLE_MULTI_RECV) {
		ret = settle_multi_begin(op, post->buf, post->len);
	} else if (kind == SETTLE_CLAIM) {
		ret = settle_claim_begin(op, post->flags);
		post->wr_id = ret ? NULL : &op->claim->context;
	}
	if (!ret && (huge || kind >= SETTLE_MULTI_RECV))
		settle_op_mark(op, huge ? SETTLE_OP_HUGE : 0);
	return ret;
}

void settle_post_attend(struct settle_ep *ep)
{
	if (!ep->locked)
		settle_group_lock(&ep->member);
	if (atomic_load(&ep->alerted))
		settle_ep_service_locked(ep);
	if (ep->dormant)
		settle_ep_rouse_locked(ep);
	if (!ep->locked)
		settle_group_unlock(&ep->member);
}

static size_t plain_limit(struct settle_ep *ep,
			  const struct settle_direction *direction)
{
	bool sends = direction == &ep->tx;

	if (ep->stopped ||
	    (direction->selective &&
	     !(direction->default_flags & FI_COMPLETION)) ||
	    (!sends && direction->default_flags & FI_MULTI_RECV))
		return 0;
	return UINT32_MAX;
}

/* An alert from another thread closes the gate after raising its flag. */
static void open_gate(struct settle_ep *ep, struct settle_queue *queue,
		      size_t limit)
{
	if (limit == settle_peek(&queue->plain_limit))
		return;
	atomic_store(&queue->plain_limit, limit);
	if (atomic_load(&ep->alerted))
		settle_ep_close_gates(ep);
}

static int prepare(struct settle_ep *ep, struct settle_post *post)
{
	bool receives = settle_kind_receives(post->kind);
	struct settle_direction *direction = receives ? &ep->rx : &ep->tx;
	struct settle_queue *queue = settle_post_queue(ep, post);
	bool silent;
	int ret;

	if (!post->has_flags)
		post->flags = direction->default_flags;
	else if (post->flags & FI_TRIGGER)
		return settle_refuse("FI_TRIGGER");
	if (settle_unlikely(ep->dormant || settle_peek(&ep->alerted)))
		settle_post_attend(ep);
	open_gate(ep, queue, plain_limit(ep, direction));
	/* Nothing will complete it but our next look at the endpoint. */
	if (ep->stopped)
		settle_ep_alert(ep);
	silent = is_silent(ep, post, direction);
	if (!make_room(queue, silent))
		return -FI_EAGAIN;
	ret = fill(queue->next_free, post, exact_kind(ep, post));
	if (!ret && silent)
		settle_op_mark(queue->next_free, SETTLE_OP_SILENT);
	return ret;
}

int settle_post_prepare(struct settle_ep *ep, struct settle_post *post)
{
	int ret = prepare(ep, post);

	if (ret && ep->locked)
		settle_group_unlock(&ep->member);
	return ret;
}

/* A post can write completions and still fail: they must find nothing. */
static void undo(struct settle_op *op, uint64_t flags)
{
	if (op->kind == SETTLE_MULTI_RECV)
		settle_multi_end(op);
	else if (op->kind == SETTLE_CLAIM)
		settle_claim_undo(op, flags);
	settle_op_invalidate(op);
}

ssize_t settle_post_conclude(struct settle_op *op, uint64_t flags, ssize_t ret)
{
	if (ret) {
		undo(op, flags);
		/* verbs' shared receive queue fails with a positive code. */
		return ret > 0 ? -ret : ret;
	}
	settle_queue_accept(op->queue);
	return 0;
}
