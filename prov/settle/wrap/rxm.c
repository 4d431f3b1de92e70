/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/rxm.h"

#include "base/log.h"
#include "fabric/bind.h"

bool settle_rxm_holds_binds(const struct settle_wrap_ep *wrap)
{
	return wrap->quirks->rxm && wrap->ep.type == FI_EP_RDM &&
	       !wrap->ep.enabled;
}

int settle_rxm_pass_binds(struct settle_wrap_ep *wrap)
{
	struct settle_ep *ep = &wrap->ep;

	/*
	 * Without one the enable fails, and should leave the queues readable.
	 */
	for (int i = 0; ep->av && i < SETTLE_EP_POLLABLES; i++) {
		int ret = wrap->held_binds & 1U << i ?
				  fi_ep_bind(ep->inner, ep->pollables[i]->inner,
					     settle_bind_flags[i]) :
				  0;

		if (ret)
			return ret;
		wrap->held_binds &= ~(1U << i);
	}
	return 0;
}

int settle_rxm_lend_av(struct settle_wrap_ep *wrap, struct fid_av **av)
{
	struct fi_av_attr attr = { .count = 1 };
	struct fid_av *opened;
	int ret;

	*av = NULL;
	if (!wrap->quirks->close_needs_av || wrap->ep.av)
		return 0;
	ret = fi_av_open(wrap->ep.domain->inner, &attr, &opened, NULL);
	if (ret)
		return ret;
	*av = opened;
	return fi_ep_bind(wrap->ep.inner, &opened->fid, 0);
}

void settle_rxm_closed(struct settle_wrap_ep *wrap)
{
	for (int i = 0; wrap->quirks->rxm && i < SETTLE_EP_POLLABLES; i++) {
		if (wrap->ep.pollables[i])
			wrap->ep.pollables[i]->inner_wait_broken = true;
	}
}

bool settle_rxm_can_cancel(const struct settle_op *op)
{
	const struct settle_wrap_ep *wrap = settle_wrap_ep_of(op);
	static atomic_bool said;

	if (!wrap->quirks->directed_recv_cancel_crashes ||
	    !(wrap->ep.caps & FI_DIRECTED_RECV) || op->addr == UINT32_MAX ||
	    settle_kind_flags(op->kind) & FI_TAGGED)
		return true;
	if (!atomic_exchange(&said, true))
		settle_say("this libfabric's rxm crashes if it withdraws a "
			   "directed untagged receive, so those stay posted "
			   "until they match or their endpoint closes");
	return false;
}

/* It asks its first endpoint, and crashes if that is closed or not enabled. */
bool settle_rxm_can_describe_errors(struct settle_cq *cq)
{
	struct settle_progress *progress =
		settle_progress_of(&cq->pollable.member);
	struct settle_ep *ep;

	if (!cq->pollable.domain->fabric->quirks.rxm)
		return true;
	settle_list_for_each(&progress->endpoints, struct settle_ep, ep,
			     member.link) {
		if (!ep->enabled)
			return false;
	}
	return cq->pollable.users > 0;
}

/* It counts every failed transmit as a send, and no cancel. */
bool settle_rxm_miscounted(const struct settle_op *op,
			   const struct settle_err_entry *result)
{
	const struct settle_wrap_ep *wrap = settle_wrap_ep_of(op);
	struct settle_counter *sends =
		wrap->ep.track.counters[SETTLE_COUNT_SEND];

	if (!wrap->quirks->rxm)
		return false;
	if (settle_kind_receives(op->kind))
		return result->prov_errno == -FI_ECANCELED;
	if (settle_kind_flags(op->kind) & FI_SEND || result->prov_errno < 0)
		return false;
	if (sends)
		sends->false_errors++;
	return true;
}
