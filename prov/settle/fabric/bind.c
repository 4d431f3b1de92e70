/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/bind.h"

#include "base/log.h"
#include "fabric/cntr.h"
#include "fabric/cq.h"

const uint64_t settle_bind_flags[SETTLE_EP_POLLABLES] = {
	[SETTLE_EP_TX_CQ] = FI_TRANSMIT,
	[SETTLE_EP_RX_CQ] = FI_RECV,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_SEND] = FI_SEND,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_RECV] = FI_RECV,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_READ] = FI_READ,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_WRITE] = FI_WRITE,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_REMOTE_READ] = FI_REMOTE_READ,
	[SETTLE_EP_FIRST_COUNTER + SETTLE_COUNT_REMOTE_WRITE] = FI_REMOTE_WRITE,
};

struct settle_pollable *settle_pollable_from(struct fid *fid)
{
	if (settle_cq_from(fid))
		return &settle_cq_from(fid)->pollable;
	if (settle_cntr_from(fid))
		return &settle_cntr_from(fid)->pollable;
	SETTLE_WARN(EP_CTRL, "this endpoint cannot be bound to that object\n");
	return NULL;
}

int settle_bind_lock(struct settle_ep *ep, struct settle_domain *domain,
		     struct settle_member *other)
{
	if (domain != ep->domain) {
		SETTLE_WARN(EP_CTRL, "cannot bind objects of two domains\n");
		return -FI_EINVAL;
	}
	settle_progress_merge(&domain->progress_pool, &ep->member, other);
	settle_progress_lock(&ep->member);
	return 0;
}

static bool names_slot(const struct settle_pollable *pollable, uint64_t flags,
		       int slot)
{
	return !!pollable->backlog == (slot < SETTLE_EP_FIRST_COUNTER) &&
	       flags & settle_bind_flags[slot];
}

int settle_bind_check_slots(const struct settle_ep *ep,
			    const struct settle_pollable *pollable,
			    uint64_t flags)
{
	uint64_t known = pollable->backlog ? FI_SELECTIVE_COMPLETION : 0;
	int slots = 0;

	for (int i = 0; i < SETTLE_EP_POLLABLES; i++) {
		if (!names_slot(pollable, flags, i))
			continue;
		if (ep->pollables[i]) {
			SETTLE_WARN(EP_CTRL,
				    "that direction is bound already\n");
			return -FI_EINVAL;
		}
		known |= settle_bind_flags[i];
		slots |= 1 << i;
	}
	return flags & ~known ? -FI_EBADFLAGS : slots;
}

static void attach_locked(struct settle_ep *ep, int slot,
			  struct settle_pollable *pollable, bool selective)
{
	if (ep->pollables[slot])
		ep->pollables[slot]->users--;
	ep->pollables[slot] = pollable;
	pollable->users++;
	if (slot == SETTLE_EP_TX_CQ) {
		ep->track.sq_list.backlog = pollable->backlog;
		ep->tx.selective = selective;
	} else if (slot == SETTLE_EP_RX_CQ) {
		ep->track.rq_list.backlog = pollable->backlog;
		ep->rx.selective = selective;
	} else {
		ep->track.counters[slot - SETTLE_EP_FIRST_COUNTER] =
			&settle_container(pollable, struct settle_cntr,
					  pollable)
				 ->counter;
	}
}

void settle_bind_pollable_locked(struct settle_ep *ep,
				 struct settle_pollable *pollable,
				 uint64_t flags)
{
	settle_assert_locked(&ep->member);
	for (int i = 0; i < SETTLE_EP_POLLABLES; i++) {
		if (names_slot(pollable, flags, i))
			attach_locked(ep, i, pollable,
				      flags & FI_SELECTIVE_COMPLETION);
	}
	settle_ep_leave_fast_path(ep);
}

int settle_bind_av(struct settle_ep *ep, struct settle_av *av, uint64_t flags)
{
	int ret = 0;

	if (ep->av || av->domain != ep->domain) {
		SETTLE_WARN(EP_CTRL, "an endpoint takes one address vector, of "
				     "its own domain\n");
		return -FI_EINVAL;
	}
	if (av->inner)
		ret = fi_ep_bind(ep->inner, &av->inner->fid, flags);
	if (ret)
		return ret;
	settle_lock(&av->lock);
	settle_list_append(&av->endpoints, &ep->av_link);
	settle_progress_lock(&ep->member);
	ep->av = av;
	ep->status.names = av->table.names;
	settle_progress_unlock(&ep->member);
	settle_unlock(&av->lock);
	return 0;
}
