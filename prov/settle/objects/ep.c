/* SPDX-License-Identifier: BSD-2-Clause */
/* Opening an endpoint or a shared receive context. */
#include "objects/ep.h"

#include <stdio.h>

#include <rdma/fi_collective.h>

#include "base/log.h"
#include "base/shared.h"
#include "objects/extension.h"
#include "objects/service.h"
#include "objects/transfer.h"

static ssize_t ep_no_collective(void)
{
	return settle_refuse("a collective operation");
}

static struct fi_ops ep_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = settle_ep_close,
	.bind = settle_ep_bind,
	.control = settle_ep_control,
	.ops_open = settle_ep_ops_open,
};

static struct fi_ops_collective ep_collective_ops = {
	.size = offsetof(struct fi_ops_collective, msg) + sizeof(void *),
	.barrier = (void *)ep_no_collective,
	.broadcast = (void *)ep_no_collective,
	.alltoall = (void *)ep_no_collective,
	.allreduce = (void *)ep_no_collective,
	.allgather = (void *)ep_no_collective,
	.reduce_scatter = (void *)ep_no_collective,
	.reduce = (void *)ep_no_collective,
	.scatter = (void *)ep_no_collective,
	.gather = (void *)ep_no_collective,
	.msg = (void *)ep_no_collective,
};

struct settle_ep *settle_ep_from(struct fid *fid)
{
	return fid && fid->ops == &ep_fid_ops ? settle_to_ep(fid) : NULL;
}

static void alert_from_rdm(void *ep)
{
	settle_ep_alert(ep);
}

static void connection_changed(struct settle_eq_source *source, uint32_t event)
{
	struct settle_ep *ep =
		settle_container(source, struct settle_ep, events);

	if (event == FI_CONNECTED) {
		settle_ep_learn_names(ep);
		return;
	}
	atomic_store(&ep->disconnected, true);
	settle_ep_alert(ep);
}

static struct settle_ep *create(struct settle_domain *domain,
				enum fi_ep_type type, void *context)
{
	const struct settle_quirks *quirks = &domain->fabric->quirks;
	struct settle_ep *ep = settle_shared_alloc(sizeof(*ep));

	if (!ep)
		return NULL;
	settle_list_init(&ep->av_link);
	if (settle_group_enter(&domain->groups, &ep->member, true)) {
		settle_shared_free(ep, sizeof(*ep));
		return NULL;
	}
	settle_tracker_init(&ep->track, &domain->pool, quirks);
	settle_guard_init(&ep->guard, &ep->track);
	ep->guard.connected = type == FI_EP_MSG;
	ep->domain = domain;
	ep->type = type;
	ep->locked = domain->locked;
	ep->honours_multi_recv = quirks->multi_recv && type != FI_EP_MSG;
	ep->dormant = true;
	ep->due = ep->alarm = SETTLE_NEVER;
	ep->events.outer = &ep->fid.fid;
	if (type == FI_EP_MSG)
		ep->events.changed = connection_changed;

	ep->fid.fid.fclass =
		type == FI_EP_UNSPEC ? FI_CLASS_SRX_CTX : FI_CLASS_EP;
	ep->fid.fid.context = context;
	ep->fid.fid.ops = &ep_fid_ops;
	ep->fid.ops = &settle_ep_ops;
	ep->fid.cm = &settle_cm_ops;
	ep->fid.msg = &domain->transfer.msg;
	ep->fid.tagged = &domain->transfer.tagged;
	ep->fid.rma = &domain->transfer.rma;
	ep->fid.atomic = &domain->transfer.atomic;
	ep->fid.collective = &ep_collective_ops;
	return ep;
}

void settle_ep_free(struct settle_ep *ep)
{
	free(ep->events.farewell);
	settle_shared_free(ep, sizeof(*ep));
}

static int publish(struct settle_ep *ep, struct fid_ep **fid, int ret)
{
	if (ret) {
		settle_group_lock(&ep->member);
		settle_group_leave_locked(&ep->domain->groups, &ep->member);
		settle_ep_free(ep);
		return ret;
	}
	ep->sheet.sends = &ep->track.sq_list;
	ep->sheet.receives = &ep->track.rq_list;
	ep->sheet.type = ep->type;
	ep->sheet.ignores_source =
		ep->type == FI_EP_RDM && !ep->guard.directed_receives;
	snprintf(ep->sheet.provider, sizeof(ep->sheet.provider), "%s",
		 ep->track.quirks->name);
	settle_sheet_post(&ep->sheet);
	atomic_fetch_add(&ep->domain->users, 1);
	*fid = &ep->fid;
	return 0;
}

static int check_info(const struct fi_info *info)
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

static void warn_of_close_only(const struct settle_fabric *fabric,
			       const struct fi_info *info)
{
	static atomic_bool said;
	const char *remedy = "select tcp;ofi_rxm";

	if (fabric->quirks.rxm)
		remedy = info->caps & FI_HMEM ?
				 "do without FI_HMEM" :
				 "unset FI_OFI_RXM_ENABLE_PASSTHRU";
	if (!atomic_exchange(&said, true))
		settle_say("peer loss, deadlines and the cancel of sends are "
			   "not covered; close still is. To cover them, %s",
			   remedy);
}

static int open_rdm(struct settle_ep *ep, const struct fi_info *info)
{
	const struct settle_rdm_owner owner = { alert_from_rdm, ep,
						&ep->sheet.peers_lost };

	if (ep->type != FI_EP_RDM) {
		SETTLE_WARN(EP_CTRL,
			    "this domain was opened for RDM endpoints\n");
		return -FI_EINVAL;
	}
	ep->caps = info->caps;
	ep->honours_multi_recv = true;
	return settle_rdm_open(ep->domain->rdm, info, &ep->track, &owner,
			       &ep->guard.rdm);
}

static int open_inner(struct settle_ep *ep, struct fi_info *info)
{
	struct settle_domain *domain = ep->domain;
	struct settle_inner_info copy;
	int ret;

	if (ep->type == FI_EP_MSG && settle_eq_prepare_shutdown(&ep->events))
		return -FI_ENOMEM;
	if (ep->type == FI_EP_RDM)
		warn_of_close_only(domain->fabric, info);
	ret = fi_endpoint(domain->inner,
			  settle_fabric_inner_info(domain->fabric, info, &copy),
			  &ep->track.inner, ep->fid.fid.context);

	/* An endpoint starts out with its domain's event queue. */
	if (!ret && domain->eq) {
		settle_lock(&domain->eq->lock);
		settle_eq_add_source_locked(domain->eq, &ep->events,
					    &ep->track.inner->fid);
		settle_unlock(&domain->eq->lock);
	}
	return ret;
}

int settle_ep_open(struct fid_domain *domain, struct fi_info *info,
		   struct fid_ep **fid, void *context)
{
	struct settle_ep *ep;
	int ret = check_info(info);

	if (ret)
		return ret;
	ep = create(settle_to_domain(domain),
		    info->ep_attr->type ? info->ep_attr->type : FI_EP_MSG,
		    context);
	if (!ep)
		return -FI_ENOMEM;
	ep->guard.directed_receives = info->caps & FI_DIRECTED_RECV;
	ep->tx.default_flags = info->tx_attr ? info->tx_attr->op_flags : 0;
	ep->rx.default_flags = info->rx_attr ? info->rx_attr->op_flags : 0;
	return publish(ep, fid,
		       ep->domain->rdm ? open_rdm(ep, info) :
					 open_inner(ep, info));
}

int settle_srx_open(struct fid_domain *domain, struct fi_rx_attr *attr,
		    struct fid_ep **fid, void *context)
{
	struct settle_ep *srx;

	if (!attr)
		return -FI_EINVAL;
	if (attr->op_flags & SETTLE_PEER_OBJECT)
		return settle_refuse("a peer receive context");
	if (settle_to_domain(domain)->rdm)
		return -FI_ENOSYS;
	srx = create(settle_to_domain(domain), FI_EP_UNSPEC, context);
	if (!srx)
		return -FI_ENOMEM;
	srx->rx.default_flags = attr->op_flags;
	return publish(srx, fid,
		       fi_srx_context(srx->domain->inner, attr,
				      &srx->track.inner, context));
}
