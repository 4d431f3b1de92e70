/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/bind.h"

#include "fabric/bind.h"
#include "fabric/extension.h"
#include "fabric/source.h"
#include "wrap/connection.h"
#include "wrap/rxm.h"
#include "wrap/swap.h"

/* A shared context has no queue of its own: it follows its newest endpoint. */
static void lead_srx_locked(struct settle_wrap_ep *wrap)
{
	struct settle_backlog *backlog = wrap->ep.track.rq_list.backlog;
	struct settle_ep *srx = wrap->srx ? &wrap->srx->ep : NULL;

	if (!srx || srx->pollables[SETTLE_EP_RX_CQ] || !backlog)
		return;
	if (srx->track.rq_list.backlog)
		settle_swap_forget_queues(
			settle_wrap_cq_of(srx->track.rq_list.backlog));
	srx->track.rq_list.backlog = backlog;
	settle_ep_leave_fast_path(srx);
	srx->rx.selective = wrap->ep.rx.selective;
}

static int bind_inner_locked(struct settle_wrap_ep *wrap,
			     struct settle_pollable *pollable, uint64_t flags)
{
	int slots;

	if (pollable->backlog)
		flags &= ~FI_SELECTIVE_COMPLETION;
	if (!settle_rxm_holds_binds(wrap))
		return fi_ep_bind(wrap->ep.inner, pollable->inner, flags);
	slots = settle_bind_check_slots(&wrap->ep, pollable, flags);
	if (slots < 0)
		return slots;
	wrap->held_binds |= (unsigned int)slots;
	return 0;
}

static int bind_pollable(struct settle_wrap_ep *wrap,
			 struct settle_pollable *pollable, uint64_t flags)
{
	struct settle_ep *ep = &wrap->ep;
	int ret = settle_bind_lock(ep, pollable->domain, &pollable->member);

	if (ret)
		return ret;
	ret = bind_inner_locked(wrap, pollable, flags);
	if (!ret) {
		settle_bind_pollable_locked(ep, pollable, flags);
		settle_connection_watch_locked(wrap);
	}
	if (!ret && pollable->backlog && flags & FI_RECV) {
		settle_wrap_cq_of(pollable->backlog)->receives = true;
		lead_srx_locked(wrap);
	}
	settle_progress_unlock(&ep->member);
	return ret;
}

static int bind_srx(struct settle_wrap_ep *wrap, struct settle_ep *srx,
		    uint64_t flags)
{
	int ret = settle_bind_lock(&wrap->ep, srx->domain, &srx->member);

	if (ret)
		return ret;
	ret = wrap->srx || srx->type != FI_EP_UNSPEC ?
		      -FI_EINVAL :
		      fi_ep_bind(wrap->ep.inner, &srx->inner->fid, flags);
	if (!ret) {
		wrap->srx = settle_to_wrap_ep(srx);
		wrap->srx->users++;
		lead_srx_locked(wrap);
	}
	settle_progress_unlock(&wrap->ep.member);
	return ret;
}

static int bind_eq(struct settle_wrap_ep *wrap, struct settle_eq *eq,
		   uint64_t flags)
{
	int ret;

	settle_progress_lock(&wrap->ep.member);
	ret = settle_eq_bind_source(eq, &wrap->events, &wrap->ep.inner->fid,
				    flags);
	if (!ret)
		settle_connection_watch_locked(wrap);
	settle_progress_unlock(&wrap->ep.member);
	return ret;
}

int settle_wrap_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct settle_wrap_ep *wrap = settle_to_wrap_ep(fid);
	struct settle_pollable *pollable;

	if (settle_eq_from(other))
		return bind_eq(wrap, settle_eq_from(other), flags);
	if (settle_av_from(other))
		return settle_bind_av(&wrap->ep, settle_av_from(other), flags);
	if (settle_ep_from(other))
		return bind_srx(wrap, settle_ep_from(other), flags);
	pollable = settle_pollable_from(other);
	return pollable ? bind_pollable(wrap, pollable, flags) : -FI_EINVAL;
}
