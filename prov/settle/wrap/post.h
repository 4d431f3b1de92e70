/* SPDX-License-Identifier: BSD-2-Clause */
/* Posting on a wrapped endpoint. */
#ifndef SETTLE_WRAP_POST_H
#define SETTLE_WRAP_POST_H

#include "fabric/ep.h"
#include "wrap/forward.h"

ssize_t settle_wrap_post(struct settle_ep *ep, struct settle_request *request);

/* Takes back the newest operation, which the lower provider has refused. */
ssize_t settle_wrap_refused(struct settle_queue *queue, ssize_t ret);

/* Whether the request needs nothing but its entry filled. */
static settle_inline bool
settle_wrap_is_fast(struct settle_ep *ep, const struct settle_request *request)
{
	const uint64_t special =
		FI_MULTI_RECV | FI_CLAIM | FI_DISCARD | FI_TRIGGER;
	const struct settle_queue *queue =
		settle_tracker_queue(&ep->track, request->kind);
	bool selective = settle_ep_direction(ep, request->kind)->selective;

	if (request->form == SETTLE_FORM_MSG &&
	    (request->flags & special ||
	     (selective && !(request->flags & FI_COMPLETION))))
		return false;
	return request->len < settle_peek(&queue->fast_limit) &&
	       settle_queue_has_room(queue);
}

/* The operation counts as pending until it is refused. */
static settle_inline ssize_t settle_wrap_post_fast(
	struct settle_ep *ep, const struct settle_request *request)
{
	struct settle_queue *queue =
		settle_tracker_queue(&ep->track, request->kind);
	struct settle_op *op = queue->next_free;
	ssize_t ret;

	settle_queue_accept(queue);
	settle_op_fill(op, request);
	ret = settle_forward(ep->inner, request,
			     (void *)settle_peek(&op->wr_id));
	return settle_likely(!ret) ? ret : settle_wrap_refused(queue, ret);
}

#endif
