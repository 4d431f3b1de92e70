/* SPDX-License-Identifier: BSD-2-Clause */
/* What an endpoint is bound to. */
#include "objects/ep.h"

#include "base/log.h"
#include "objects/av.h"
#include "objects/cntr.h"
#include "objects/cq.h"
#include "objects/service.h"

static const uint64_t slot_flags[SETTLE_EP_READERS] = {
	[SETTLE_EP_TX_CQ] = FI_TRANSMIT,
	[SETTLE_EP_RX_CQ] = FI_RECV,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_SEND] = FI_SEND,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_RECV] = FI_RECV,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_READ] = FI_READ,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_WRITE] = FI_WRITE,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_REMOTE_READ] = FI_REMOTE_READ,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_REMOTE_WRITE] = FI_REMOTE_WRITE,
};

static struct settle_cq *cq_of(struct settle_reader *reader)
{
	return settle_container(reader, struct settle_cq, reader);
}

static void attach_locked(struct settle_ep *ep, int slot,
			  struct settle_reader *reader)
{
	if (ep->readers[slot])
		ep->readers[slot]->users--;
	ep->readers[slot] = reader;
	reader->users++;
}

/* A shared context has no queue of its own: it follows its newest endpoint. */
static void lead_srx_locked(struct settle_ep *ep)
{
	struct settle_ep *srx = ep->srx;

	if (!srx || srx->readers[SETTLE_EP_RX_CQ] || !ep->track.rq_list.stream)
		return;
	if (srx->track.rq_list.stream)
		settle_stream_forget_queues(srx->track.rq_list.stream);
	srx->track.rq_list.stream = ep->track.rq_list.stream;
	settle_ep_close_gates(srx);
	srx->rx.selective = ep->rx.selective;
}

void settle_srx_forget_locked(struct settle_group *group,
			      const struct settle_reader *cq)
{
	struct settle_stream *heir = NULL;
	struct settle_reader *reader;
	struct settle_ep *ep;

	settle_list_for_each(&group->readers, struct settle_reader, reader,
			     member.link) {
		if (reader != cq && reader->stream && cq_of(reader)->receives)
			heir = reader->stream;
	}
	settle_list_for_each(&group->endpoints, struct settle_ep, ep,
			     member.link) {
		if (ep->track.rq_list.stream == cq->stream)
			ep->track.rq_list.stream = heir;
	}
}

static int join_wait_locked(struct settle_ep *ep, struct settle_reader *reader)
{
	int fds[SETTLE_RDM_WAIT_FDS], ret;

	if (!settle_waiter_has_fd(&reader->waiter))
		return 0;
	ret = settle_rdm_wait_fds(ep->guard.rdm, fds);
	for (int i = 0; i < SETTLE_RDM_WAIT_FDS && !ret; i++)
		ret = settle_waiter_add(&reader->waiter, fds[i]);
	/* A thread that is asleep already has not armed these. */
	settle_waiter_wake(&reader->waiter);
	return ret;
}

int settle_ep_join_waits_locked(struct settle_ep *ep)
{
	int ret = 0;

	for (int i = 0; i < SETTLE_EP_READERS && !ret; i++) {
		if (ep->readers[i])
			ret = join_wait_locked(ep, ep->readers[i]);
	}
	return ret;
}

/* Closing them is not enough, if a child has inherited them. */
void settle_ep_leave_waits_locked(struct settle_ep *ep)
{
	int fds[SETTLE_RDM_WAIT_FDS];

	if (!ep->enabled || settle_rdm_wait_fds(ep->guard.rdm, fds))
		return;
	for (int i = 0; i < SETTLE_EP_READERS; i++) {
		for (int j = 0; ep->readers[i] && j < SETTLE_RDM_WAIT_FDS; j++)
			settle_waiter_remove(&ep->readers[i]->waiter, fds[j]);
	}
}

/*
 * rxm crashes if a queue or counter is read between an endpoint's bind and its
 * enable, and we read them unasked. So it hears of both at the enable.
 */
static int bind_inner_locked(struct settle_ep *ep, struct settle_reader *reader,
			     uint64_t flags)
{
	int first = reader->stream ? 0 : SETTLE_EP_FIRST_COUNTER;
	int end = reader->stream ? SETTLE_EP_FIRST_COUNTER : SETTLE_EP_THREAD;
	unsigned int slots = 0;

	if (!ep->guard.rdm &&
	    (!ep->track.quirks->rxm || ep->type != FI_EP_RDM || ep->enabled))
		return fi_ep_bind(ep->track.inner, reader->inner, flags);
	for (int i = first; i < end; i++) {
		if (!(flags & slot_flags[i]))
			continue;
		if (ep->readers[i]) {
			SETTLE_WARN(EP_CTRL,
				    "that direction is bound already\n");
			return -FI_EINVAL;
		}
		flags &= ~slot_flags[i];
		slots |= 1U << i;
	}
	if (flags)
		return -FI_EBADFLAGS;
	ep->held_binds |= slots;
	return ep->guard.rdm && ep->enabled ? join_wait_locked(ep, reader) : 0;
}

int settle_ep_pass_binds_locked(struct settle_ep *ep)
{
	/* The enable will fail, and should leave the queues readable. */
	if (!ep->av)
		return 0;
	for (int i = 0; i < SETTLE_EP_READERS; i++) {
		int ret = ep->held_binds & 1U << i ?
				  fi_ep_bind(ep->track.inner,
					     ep->readers[i]->inner,
					     slot_flags[i]) :
				  0;

		if (ret)
			return ret;
		ep->held_binds &= ~(1U << i);
	}
	return 0;
}

static int bind_cq_locked(struct settle_ep *ep, struct settle_cq *cq,
			  uint64_t flags)
{
	bool selective = flags & FI_SELECTIVE_COMPLETION;
	int ret = bind_inner_locked(ep, &cq->reader,
				    flags & ~FI_SELECTIVE_COMPLETION);

	if (ret)
		return ret;
	if (flags & FI_TRANSMIT) {
		attach_locked(ep, SETTLE_EP_TX_CQ, &cq->reader);
		ep->track.sq_list.stream = &cq->stream;
		ep->tx.selective = selective;
	}
	if (flags & FI_RECV) {
		attach_locked(ep, SETTLE_EP_RX_CQ, &cq->reader);
		ep->track.rq_list.stream = &cq->stream;
		ep->rx.selective = selective;
		cq->receives = true;
		lead_srx_locked(ep);
	}
	settle_ep_close_gates(ep);
	settle_ep_watch_events_locked(ep);
	return 0;
}

static int bind_cntr_locked(struct settle_ep *ep, struct settle_cntr *cntr,
			    uint64_t flags)
{
	int ret = bind_inner_locked(ep, &cntr->reader, flags);

	for (int i = 0; i < SETTLE_COUNTERS && !ret; i++) {
		if (flags & slot_flags[SETTLE_EP_FIRST_COUNTER + i]) {
			attach_locked(ep, SETTLE_EP_FIRST_COUNTER + i,
				      &cntr->reader);
			ep->track.counters[i] = &cntr->tally;
		}
	}
	return ret;
}

static int bind_srx_locked(struct settle_ep *ep, struct settle_ep *srx,
			   uint64_t flags)
{
	int ret;

	if (ep->srx || ep->guard.rdm || srx->type != FI_EP_UNSPEC)
		return -FI_EINVAL;
	ret = fi_ep_bind(ep->track.inner, &srx->track.inner->fid, flags);
	if (ret)
		return ret;
	ep->srx = srx;
	srx->users++;
	lead_srx_locked(ep);
	return 0;
}

static int join_and_lock(struct settle_ep *ep, struct settle_domain *domain,
			 struct settle_member *other)
{
	if (domain != ep->domain) {
		SETTLE_WARN(EP_CTRL, "cannot bind objects of two domains\n");
		return -FI_EINVAL;
	}
	settle_group_merge(&domain->groups, &ep->member, other);
	settle_group_lock(&ep->member);
	return 0;
}

static int bind_member(struct settle_ep *ep, struct fid *other, uint64_t flags)
{
	struct settle_cq *cq = settle_cq_from(other);
	struct settle_cntr *cntr = settle_cntr_from(other);
	struct settle_ep *srx = settle_ep_from(other);
	int ret;

	if (cq) {
		ret = join_and_lock(ep, cq->reader.domain, &cq->reader.member);
	} else if (cntr) {
		ret = join_and_lock(ep, cntr->reader.domain,
				    &cntr->reader.member);
	} else if (srx) {
		ret = join_and_lock(ep, srx->domain, &srx->member);
	} else {
		SETTLE_WARN(EP_CTRL, "cannot bind another provider's object\n");
		ret = -FI_EINVAL;
	}
	if (ret)
		return ret;
	if (cq)
		ret = bind_cq_locked(ep, cq, flags);
	else if (cntr)
		ret = bind_cntr_locked(ep, cntr, flags);
	else
		ret = bind_srx_locked(ep, srx, flags);
	settle_group_unlock(&ep->member);
	return ret;
}

static int bind_eq(struct settle_ep *ep, struct settle_eq *eq, uint64_t flags)
{
	int ret;

	/* Our own RDM endpoint has no events. */
	if (ep->guard.rdm)
		return 0;
	settle_group_lock(&ep->member);
	ret = settle_eq_bind_source(eq, &ep->events, &ep->track.inner->fid,
				    flags);
	if (!ret)
		settle_ep_watch_events_locked(ep);
	settle_group_unlock(&ep->member);
	return ret;
}

static int bind_av(struct settle_ep *ep, struct settle_av *av, uint64_t flags)
{
	int ret = 0;

	if (ep->av || av->domain != ep->domain) {
		SETTLE_WARN(EP_CTRL, "an endpoint takes one address vector, of "
				     "its own domain\n");
		return -FI_EINVAL;
	}
	if (av->inner)
		ret = fi_ep_bind(ep->track.inner, &av->inner->fid, flags);
	if (ret)
		return ret;
	settle_lock(&av->lock);
	settle_list_append(&av->endpoints, &ep->av_link);
	settle_group_lock(&ep->member);
	ep->av = av;
	ep->sheet.names = av->table.names;
	settle_group_unlock(&ep->member);
	settle_unlock(&av->lock);
	return 0;
}

int settle_ep_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct settle_ep *ep = settle_to_ep(fid);

	if (!other)
		return -FI_EINVAL;
	if (settle_eq_from(other))
		return bind_eq(ep, settle_eq_from(other), flags);
	if (settle_av_from(other))
		return bind_av(ep, settle_av_from(other), flags);
	return bind_member(ep, other, flags);
}

void settle_ep_unbind_locked(struct settle_ep *ep)
{
	bool leaves_stale_wait = ep->track.quirks->rxm && !ep->domain->rdm;

	for (int i = 0; i < SETTLE_EP_READERS; i++) {
		if (ep->readers[i]) {
			ep->readers[i]->users--;
			ep->readers[i]->inner_wait_broken |= leaves_stale_wait;
		}
	}
	if (ep->srx)
		ep->srx->users--;
}

bool settle_ep_uses(const struct settle_ep *ep,
		    const struct settle_reader *reader)
{
	for (int i = 0; i < SETTLE_EP_READERS; i++) {
		if (ep->readers[i] == reader)
			return true;
	}
	return false;
}
