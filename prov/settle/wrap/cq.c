/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/cq.h"

#include "wrap/inner_cq.h"
#include "wrap/rxm.h"
#include "wrap/swap.h"

#define PROBE_ROOM 64

struct read_call {
	struct settle_wrap_cq *cq;
	void *buf;
	size_t count;
};

static settle_inline ssize_t finish_read(const struct read_call *call,
					 ssize_t ret, bool unlock)
{
	struct settle_wrap_cq *cq = call->cq;
	size_t count = ret > 0 ? settle_swap_contexts(cq, call->buf,
						      (size_t)ret, NULL) :
				 0;

	if (unlock)
		settle_progress_unlock(&cq->cq.pollable.member);
	return count ? (ssize_t)count :
		       settle_cq_read(&cq->cq.fid, call->buf, call->count);
}

/* Out of line, so that an empty poll saves no registers for them. */
static __attribute__((noinline)) ssize_t
finish_unlocked_read(const struct read_call *call, ssize_t ret)
{
	return finish_read(call, ret, false);
}

static __attribute__((noinline)) ssize_t
finish_locked_read(const struct read_call *call, ssize_t ret)
{
	return finish_read(call, ret, true);
}

/*
 * The fast case of fi_cq_read, for the inner queue's own format. It looks at
 * nothing but the countdown, which is zero while the backlog has entries.
 */
static ssize_t read_unlocked(struct fid_cq *fid, void *buf, size_t count)
{
	struct settle_wrap_cq *cq = settle_to_wrap_cq(fid);
	struct read_call call = { cq, buf, count };
	ssize_t ret;

	if (settle_unlikely(settle_pollable_count_poll(&cq->cq.pollable)))
		return settle_cq_read(fid, buf, count);
	ret = fi_cq_read(cq->inner, buf, count);
	return settle_likely(ret == -FI_EAGAIN) ?
		       ret :
		       finish_unlocked_read(&call, ret);
}

static ssize_t read_locked(struct fid_cq *fid, void *buf, size_t count)
{
	struct settle_wrap_cq *cq = settle_to_wrap_cq(fid);
	struct settle_pollable *pollable = &cq->cq.pollable;
	struct read_call call = { cq, buf, count };
	struct settle_progress *progress =
		settle_progress_of(&pollable->member);
	ssize_t ret;

	if (settle_unlikely(!settle_trylock(&progress->lock)))
		return settle_cq_read(fid, buf, count);
	if (settle_unlikely(progress != settle_progress_of(&pollable->member) ||
			    settle_pollable_count_poll(pollable))) {
		settle_unlock(&progress->lock);
		return settle_cq_read(&call.cq->cq.fid, call.buf, call.count);
	}
	ret = fi_cq_read(cq->inner, buf, count);
	if (settle_unlikely(ret != -FI_EAGAIN))
		return finish_locked_read(&call, ret);
	settle_unlock(&progress->lock);
	return -FI_EAGAIN;
}

static void notify(struct settle_backlog *backlog)
{
	struct settle_wrap_cq *cq = settle_wrap_cq_of(backlog);

	if (cq->reading)
		return;
	settle_poke(&cq->cq.pollable.countdown, 0);
	settle_waiter_wake(&cq->cq.pollable.waiter);
}

static ssize_t cq_read(struct settle_cq *cq, void *buf, size_t count,
		       fi_addr_t *sources)
{
	ssize_t ret =
		settle_inner_read(settle_to_wrap_cq(cq), buf, count, sources);

	if (cq->backlog.first)
		settle_poke(&cq->pollable.countdown, 0);
	return ret;
}

static void cq_fill(struct settle_cq *cq)
{
	if (!settle_inner_read_first(settle_to_wrap_cq(cq), 1))
		settle_poke(&cq->pollable.countdown, 0);
}

static const char *cq_strerror(struct settle_cq *cq, int prov_errno,
			       const void *err_data)
{
	if (!settle_rxm_can_describe_errors(cq))
		return NULL;
	return fi_cq_strerror(settle_to_wrap_cq(cq)->inner, prov_errno,
			      err_data, NULL, 0);
}

/* Shared receive contexts that complete here must do so elsewhere. */
static void cq_closing(struct settle_cq *cq)
{
	struct settle_progress *progress =
		settle_progress_of(&cq->pollable.member);
	struct settle_backlog *successor = NULL;
	struct settle_pollable *other;
	struct settle_ep *ep;

	settle_list_for_each(&progress->pollables, struct settle_pollable,
			     other, member.link) {
		if (other != &cq->pollable && other->backlog &&
		    settle_wrap_cq_of(other->backlog)->receives)
			successor = other->backlog;
	}
	settle_list_for_each(&progress->endpoints, struct settle_ep, ep,
			     member.link) {
		if (ep->track.rq_list.backlog == &cq->backlog)
			ep->track.rq_list.backlog = successor;
	}
}

static const struct settle_cq_ops cq_ops = {
	.read = cq_read,
	.strerror = cq_strerror,
	.fill = cq_fill,
	.closing = cq_closing,
};

/* On verbs an overrun breaks every connection, so probes bring their own room.
 */
static int open_with_probe_room(struct settle_wrap_cq *cq,
				struct settle_domain *domain,
				struct fi_cq_attr attr, void *context)
{
	int ret;

	attr.size = (attr.size ? attr.size : SETTLE_VERBS_DEFAULT_CQ_SIZE) +
		    PROBE_ROOM;
	ret = fi_cq_open(domain->inner, &attr, &cq->inner, context);
	cq->probe_room = ret ? 0 : PROBE_ROOM;
	return ret;
}

static int open_inner(struct settle_wrap_cq *cq, struct settle_domain *domain,
		      struct fi_cq_attr *attr, void *context)
{
	/*
	 * We need the flags and, for rxm's multi-receive, each slice's address.
	 */
	enum fi_cq_format least = domain->fabric->quirks.rxm ?
					  FI_CQ_FORMAT_DATA :
					  FI_CQ_FORMAT_MSG;
	int ret;

	if (attr->format < least)
		attr->format = least;
	cq->inner_size = settle_cq_entry_size(attr->format);
	ret = domain->info ? open_with_probe_room(cq, domain, *attr, context) :
			     -FI_ENOSYS;
	if (ret)
		ret = fi_cq_open(domain->inner, attr, &cq->inner, context);
	if (ret)
		return ret;
	ret = settle_cq_start(&cq->cq, &cq_ops, &cq->inner->fid, context);
	if (ret)
		fi_close(&cq->inner->fid);
	return ret;
}

int settle_wrap_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr,
			struct fid_cq **fid, void *context)
{
	struct fi_cq_attr inner_attr;
	struct settle_wrap_cq *cq;
	struct settle_cq *base;
	int ret =
		settle_cq_create(domain, attr, sizeof(*cq), &inner_attr, &base);

	if (ret)
		return ret;
	cq = settle_to_wrap_cq(base);
	ret = open_inner(cq, settle_to_domain(domain), &inner_attr, context);
	if (ret) {
		free(cq);
		return ret;
	}
	settle_list_init(&cq->claims);
	settle_list_init(&cq->probes);
	settle_queue_init(&cq->no_queue, NULL, NULL);
	settle_swap_forget_queues(cq);
	base->backlog.notify = notify;
	if (cq->inner_size == base->backlog.entry_size)
		base->fid_ops.read = base->locked ? read_locked : read_unlocked;
	*fid = &base->fid;
	return 0;
}
