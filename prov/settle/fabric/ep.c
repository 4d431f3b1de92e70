/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/ep.h"

#include <stdio.h>

#include <rdma/fi_cm.h>

#include "base/log.h"
#include "base/settings.h"
#include "status/publish.h"
#include "status/shared.h"
#include "track/complete.h"

int settle_ep_check_info(const struct fi_info *info)
{
	uint64_t tx_flags, rx_flags, modes;

	if (!info || !info->ep_attr)
		return -FI_EINVAL;
	tx_flags = info->tx_attr ? info->tx_attr->op_flags : 0;
	rx_flags = info->rx_attr ? info->rx_attr->op_flags : 0;
	modes = info->mode | (info->rx_attr ? info->rx_attr->mode : 0);
	if (modes & SETTLE_BUFFERED_RECV)
		return settle_refuse("FI_BUFFERED_RECV");
	if ((tx_flags | rx_flags) & FI_TRIGGER)
		return settle_refuse("FI_TRIGGER");
	if (info->ep_attr->protocol == FI_PROTO_RDMA_CM_IB_XRC)
		return settle_refuse("XRC");
	return 0;
}

int settle_ep_check_srx(const struct fi_rx_attr *attr)
{
	if (!attr)
		return -FI_EINVAL;
	if (attr->op_flags & SETTLE_PEER_OBJECT)
		return settle_refuse("a peer receive context");
	return 0;
}

static void take_info(struct settle_ep *ep, const struct fi_info *info)
{
	ep->type = info->ep_attr->type ? info->ep_attr->type : FI_EP_MSG;
	ep->caps = info->caps;
	/* Whether a call has data is in its name. */
	if (info->tx_attr)
		ep->tx.default_flags =
			info->tx_attr->op_flags & ~FI_REMOTE_CQ_DATA;
	if (info->rx_attr)
		ep->rx.default_flags = info->rx_attr->op_flags;
}

struct settle_ep *settle_ep_create(struct fid_domain *fid,
				   const struct fi_info *info, size_t size,
				   void *context)
{
	struct settle_domain *domain = settle_to_domain(fid);
	struct settle_ep *ep = settle_shared_alloc(size);

	if (!ep)
		return NULL;
	if (settle_progress_enter(&domain->progress_pool, &ep->member, true)) {
		settle_shared_free(ep, size);
		return NULL;
	}
	ep->fid.msg = &domain->transfer.msg;
	ep->fid.tagged = &domain->transfer.tagged;
	ep->fid.rma = &domain->transfer.rma;
	ep->fid.atomic = &domain->transfer.atomic;
	ep->fid.collective = domain->transfer.collective;
	ep->fid.fid.fclass = info ? FI_CLASS_EP : FI_CLASS_SRX_CTX;
	ep->fid.fid.context = context;
	ep->size = size;
	ep->dump.status = &ep->status;
	ep->domain = domain;
	ep->locked = domain->locked;
	ep->due = ep->alarm = ep->first_timer = SETTLE_NEVER;
	ep->deadline = settle_settings()->deadline;
	settle_list_init(&ep->av_link);
	settle_tracker_init(&ep->track, &domain->pool);
	if (info)
		take_info(ep, info);
	return ep;
}

/* Releases the lock too. */
static void free_locked(struct settle_ep *ep)
{
	settle_progress_leave_locked(&ep->domain->progress_pool, &ep->member);
	settle_shared_free(ep, ep->size);
}

int settle_ep_publish(struct settle_ep *ep, struct fid_ep **fid, int ret)
{
	struct settle_ep_status *status = &ep->status;

	if (ret) {
		settle_progress_lock(&ep->member);
		free_locked(ep);
		return ret;
	}
	status->sends = &ep->track.sq_list;
	status->receives = &ep->track.rq_list;
	status->type = ep->type;
	status->ignores_source =
		ep->type == FI_EP_RDM && !(ep->caps & FI_DIRECTED_RECV);
	snprintf(status->provider, sizeof(status->provider), "%s",
		 ep->domain->fabric->quirks.name);
	settle_status_publish(status);
	atomic_fetch_add(&ep->domain->users, 1);
	*fid = &ep->fid;
	return 0;
}

/* Stop the transport first, report second. */
static int close_locked(struct settle_ep *ep)
{
	int ret;

	settle_dump_close(&ep->dump);
	ret = ep->ops->stop(ep);
	if (ret)
		return ret;
	settle_complete_all(&ep->track, settle_settings()->cancel_on_close);
	for (int i = 0; i < SETTLE_EP_POLLABLES; i++) {
		if (ep->pollables[i])
			ep->pollables[i]->users--;
	}
	settle_list_remove(&ep->av_link);
	settle_tracker_destroy(&ep->track);
	return 0;
}

/* An unlocked read looks at the queues whose completions it has seen. */
static bool may_be_in_a_read_locked(struct settle_ep *ep)
{
	return !ep->locked &&
	       !settle_list_empty(
		       &settle_progress_of(&ep->member)->pollables) &&
	       settle_tracker_counts(&ep->track).completed;
}

void settle_ep_free_closed_locked(struct settle_progress *progress)
{
	struct settle_ep *ep;

	settle_list_for_each_safe(&progress->closed, struct settle_ep, ep,
				  member.link) {
		settle_list_remove(&ep->member.link);
		settle_shared_free(ep, ep->size);
	}
}

int settle_ep_close(struct fid *fid)
{
	struct settle_ep *ep = settle_to_ep(fid);
	struct settle_domain *domain = ep->domain;
	struct settle_av *av = ep->av;
	struct settle_counts counts;
	int ret;

	if (av)
		settle_lock(&av->lock);
	settle_progress_lock(&ep->member);
	ret = close_locked(ep);
	if (av)
		settle_unlock(&av->lock);
	if (ret) {
		settle_progress_unlock(&ep->member);
		return ret;
	}
	counts = settle_tracker_counts(&ep->track);
	settle_status_retire(&ep->status, &counts);
	if (may_be_in_a_read_locked(ep))
		settle_progress_retire_locked(&ep->member);
	else
		free_locked(ep);
	atomic_fetch_sub(&domain->users, 1);
	return 0;
}

void settle_ep_leave_fast_path(struct settle_ep *ep)
{
	atomic_store(&ep->track.sq_list.fast_limit, 0);
	atomic_store(&ep->track.rq_list.fast_limit, 0);
}

void settle_ep_alert(struct settle_ep *ep)
{
	atomic_store(&ep->alerted, true);
	settle_ep_leave_fast_path(ep);
	for (int i = 0; i < SETTLE_EP_POLLABLES; i++) {
		if (ep->pollables[i])
			settle_pollable_alert(ep->pollables[i]);
	}
}

void settle_ep_learn_name(struct settle_ep *ep, struct fid *named)
{
	struct sockaddr_storage address = { 0 };
	size_t size = sizeof(address);

	if (!fi_getname(named, &address, &size))
		settle_name_from(&ep->status.own_name, &address);
}

int settle_ep_refuse_control(int command)
{
	return settle_refuse(command == FI_ALIAS ? "an alias" :
						   "this control command");
}

int settle_ep_no_context(void)
{
	return settle_refuse("a transmit or receive context");
}

int settle_ep_no_join(void)
{
	return settle_refuse("fi_join");
}

int settle_ep_unsupported(void)
{
	return -FI_ENOSYS;
}
