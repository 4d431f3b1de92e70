/* SPDX-License-Identifier: BSD-2-Clause */
/* The pair of calls around every post to the inner endpoint. */
#ifndef SETTLE_TRANSFER_POST_H
#define SETTLE_TRANSFER_POST_H

#include "objects/ep.h"
#include "objects/transfer.h"

struct settle_post {
	enum settle_kind kind;
	void *context;
	size_t len;
	fi_addr_t addr;
	uint64_t tag;
	uint64_t ignore;
	/* Of a receive: its first buffer. */
	void *buf;
	/* A fi_*msg call has flags of its own; others use the default ones. */
	bool has_flags;
	uint64_t flags;

	/* Set by settle_post_begin: the context to pass down. */
	void *wr_id;
};

/* For the first post since the endpoint was serviced, or alerted. */
void settle_post_attend(struct settle_ep *ep);

/* The halves of the pair below that are out of line. */
int settle_post_prepare(struct settle_ep *ep, struct settle_post *post);
ssize_t settle_post_conclude(struct settle_op *op, uint64_t flags, ssize_t ret);

static inline struct settle_queue *
settle_post_queue(struct settle_ep *ep, const struct settle_post *post)
{
	return settle_kind_receives(post->kind) ? &ep->track.rq_list :
						  &ep->track.sq_list;
}

static inline bool
settle_post_is_plain(const struct settle_post *post,
		     const struct settle_direction *direction)
{
	const uint64_t special =
		FI_MULTI_RECV | FI_CLAIM | FI_DISCARD | FI_TRIGGER;

	if (post->kind == SETTLE_ATOMIC || post->kind == SETTLE_FETCH)
		return false;
	return !post->has_flags ||
	       (!(post->flags & special) &&
		(!direction->selective || post->flags & FI_COMPLETION));
}

/* If this returns 0, call the inner endpoint and then settle_post_end. */
static inline __attribute__((always_inline)) ssize_t
settle_post_begin(struct fid_ep *fid, struct settle_post *post)
{
	struct settle_ep *ep = settle_to_ep(fid);
	bool receives = settle_kind_receives(post->kind);
	struct settle_queue *queue = settle_post_queue(ep, post);
	struct settle_op *op;

	if (ep->locked)
		settle_group_lock(&ep->member);
	if (settle_likely(
		    settle_post_is_plain(post, receives ? &ep->rx : &ep->tx) &&
		    settle_queue_takes_plain(queue, post->len))) {
		op = queue->next_free;
		op->ignore = post->ignore;
		settle_op_fill(op, post->kind, post->len, post->addr, post->tag,
			       post->context);
		post->wr_id = (void *)settle_peek(&op->wr_id);
		return 0;
	}
	/* Copied field by field, so that the caller's stays in registers. */
	struct settle_post copy = { .kind = post->kind,
				    .context = post->context,
				    .len = post->len,
				    .addr = post->addr,
				    .tag = post->tag,
				    .ignore = post->ignore,
				    .buf = post->buf,
				    .has_flags = post->has_flags,
				    .flags = post->flags };
	int ret = settle_post_prepare(ep, &copy);

	post->wr_id = copy.wr_id;
	return ret;
}

static inline __attribute__((always_inline)) ssize_t
settle_post_end(struct fid_ep *fid, const struct settle_post *post, ssize_t ret)
{
	struct settle_ep *ep = settle_to_ep(fid);

	struct settle_queue *queue = settle_post_queue(ep, post);

	if (settle_likely(!ret && !queue->next_free->state))
		settle_queue_accept(queue);
	else
		ret = settle_post_conclude(queue->next_free, post->flags, ret);
	if (ep->locked)
		settle_group_unlock(&ep->member);
	return ret;
}

static inline size_t settle_iov_len(const struct iovec *iov, size_t count)
{
	size_t len = 0;

	for (size_t i = 0; i < count; i++)
		len += iov[i].iov_len;
	return len;
}

static inline void *settle_iov_base(const struct iovec *iov, size_t count)
{
	return count ? iov->iov_base : NULL;
}

#endif
