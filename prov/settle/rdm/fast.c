/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/fast.h"

#include "rdm/op.h"
#include "rdm/post.h"

static const struct fi_ops_tagged *general(struct fid_ep *fid)
{
	return &settle_to_rdm_domain(settle_to_ep(fid)->domain)->general;
}

/* Only a general post starts the timers. */
static settle_inline struct settle_progress *
lock_if_fast(struct settle_rdm *rdm, const struct settle_queue *queue,
	     size_t len)
{
	struct settle_progress *progress =
		settle_progress_lock(&rdm->ep.member);

	if (settle_likely(
		    len < rdm->fast_limits[queue == &rdm->ep.track.rq_list] &&
		    rdm->ep.posting && !settle_peek(&rdm->ep.alerted) &&
		    settle_queue_has_room(queue) &&
		    settle_peek(&rdm->rehearsal->asked) == rdm->rehearsed))
		return progress;
	settle_unlock(&progress->lock);
	return NULL;
}

/* False if a message may be waiting, or the peer's state matters. */
static settle_inline bool receive_locked(struct settle_rdm *rdm,
					 const struct settle_request *request,
					 void *buf, void *desc)
{
	struct settle_selector selector = { request->tag, request->ignore,
					    NULL };
	struct settle_queue *queue = &rdm->ep.track.rq_list;
	struct settle_matcher *matcher = &rdm->matchers[true];
	struct settle_rdm_op *op = settle_op_next(queue);

	if (!settle_list_empty(&matcher->unexpected) || rdm->crash_time)
		return false;
	if (rdm->ep.caps & FI_DIRECTED_RECV &&
	    request->addr != FI_ADDR_UNSPEC) {
		selector.peer = request->addr < rdm->addr_capacity ?
					rdm->by_addr[request->addr] :
					NULL;
		if (!selector.peer || !selector.peer->conn ||
		    !selector.peer->conn->was_up || selector.peer->lost)
			return false;
	}
	if (!settle_match_post(matcher, &op->rx.posted, &selector,
			       ++rdm->receives_posted))
		return false;
	op->rx.buffer = (struct iovec){ buf, request->len };
	op->rx.desc = desc;
	op->rx.vector = NULL;
	op->rx.landing = 0;
	op->rx.err = 0;
	settle_op_fill(&op->op, request);
	settle_queue_accept(queue);
	if (selector.peer)
		settle_list_append(&settle_peer_hold(selector.peer)->receives,
				   &op->link);
	else
		settle_list_init(&op->link);
	return true;
}

static ssize_t fast_recv(struct fid_ep *fid, void *buf, size_t len, void *desc,
			 fi_addr_t source, uint64_t tag, uint64_t ignore,
			 void *context)
{
	const struct settle_request request = { .kind = SETTLE_TRECV,
						.len = len,
						.addr = source,
						.tag = tag,
						.ignore = ignore,
						.context = context };
	struct settle_rdm *rdm = settle_to_rdm(fid);
	struct settle_progress *progress =
		lock_if_fast(rdm, &rdm->ep.track.rq_list, len);
	bool posted = progress && receive_locked(rdm, &request, buf, desc);

	if (progress)
		settle_unlock(&progress->lock);
	return posted ? 0 :
			general(fid)->recv(fid, buf, len, desc, source, tag,
					   ignore, context);
}

static settle_inline ssize_t send_and_unlock(struct settle_rdm *rdm,
					     struct settle_progress *progress,
					     struct iovec iov, void *desc,
					     fi_addr_t dest, uint64_t tag,
					     void *context, uint64_t flags,
					     uint64_t data)
{
	struct settle_request request;
	ssize_t ret;

	/* Only what a tagged send looks at. */
	request.kind = SETTLE_TSEND;
	request.inject = request.silent = false;
	request.flags = rdm->ep.tx.default_flags | flags;
	request.context = context;
	request.addr = dest;
	request.iov = &iov;
	request.desc = &desc;
	request.count = 1;
	request.len = iov.iov_len;
	request.tag = tag;
	request.data = data;
	ret = settle_rdm_transmit(rdm, &request);
	settle_unlock(&progress->lock);
	return ret;
}

static ssize_t fast_send(struct fid_ep *fid, const void *buf, size_t len,
			 void *desc, fi_addr_t dest, uint64_t tag,
			 void *context)
{
	struct settle_rdm *rdm = settle_to_rdm(fid);
	struct settle_progress *progress =
		lock_if_fast(rdm, &rdm->ep.track.sq_list, len);

	if (!progress)
		return general(fid)->send(fid, buf, len, desc, dest, tag,
					  context);
	return send_and_unlock(rdm, progress,
			       (struct iovec){ (void *)buf, len }, desc, dest,
			       tag, context, 0, 0);
}

static ssize_t fast_senddata(struct fid_ep *fid, const void *buf, size_t len,
			     void *desc, uint64_t data, fi_addr_t dest,
			     uint64_t tag, void *context)
{
	struct settle_rdm *rdm = settle_to_rdm(fid);
	struct settle_progress *progress =
		lock_if_fast(rdm, &rdm->ep.track.sq_list, len);

	if (!progress)
		return general(fid)->senddata(fid, buf, len, desc, data, dest,
					      tag, context);
	return send_and_unlock(rdm, progress,
			       (struct iovec){ (void *)buf, len }, desc, dest,
			       tag, context, FI_REMOTE_CQ_DATA, data);
}

void settle_fast_install(struct settle_rdm_domain *domain)
{
	struct fi_ops_tagged *tagged = &domain->base.transfer.tagged;

	domain->general = *tagged;
	tagged->recv = fast_recv;
	tagged->send = fast_send;
	tagged->senddata = fast_senddata;
}

static bool is_plain(const struct settle_direction *direction,
		     const struct settle_queue *queue)
{
	const uint64_t special = FI_PEEK | FI_CLAIM | FI_DISCARD;

	return queue->backlog && !(direction->default_flags & special) &&
	       (!direction->selective ||
		direction->default_flags & FI_COMPLETION);
}

void settle_fast_allow(struct settle_rdm *rdm)
{
	const struct settle_ep *ep = &rdm->ep;

	if (is_plain(&ep->tx, &ep->track.sq_list))
		rdm->fast_limits[0] =
			settle_min(rdm->config->eager_limit, rdm->max_size) + 1;
	if (is_plain(&ep->rx, &ep->track.rq_list))
		rdm->fast_limits[1] = UINT32_MAX;
}
