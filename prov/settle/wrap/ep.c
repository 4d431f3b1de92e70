/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/ep.h"

#include "base/log.h"
#include "fabric/extension.h"
#include "fabric/source.h"
#include "wrap/bind.h"
#include "wrap/cancel.h"
#include "wrap/close.h"
#include "wrap/connection.h"
#include "wrap/inner_cq.h"
#include "wrap/pep.h"
#include "wrap/rxm.h"

static struct fid_ep *inner_of(void *fid)
{
	return settle_to_ep(fid)->inner;
}

static void learn_min_multi_recv(struct settle_wrap_ep *wrap)
{
	size_t len = sizeof(wrap->min_multi_recv);

	if (wrap->quirks->multi_recv_releases_early)
		fi_getopt(&wrap->ep.inner->fid, FI_OPT_ENDPOINT,
			  FI_OPT_MIN_MULTI_RECV, &wrap->min_multi_recv, &len);
}

static int enable_locked(struct settle_wrap_ep *wrap)
{
	struct settle_ep *ep = &wrap->ep;
	int ret = settle_rxm_pass_binds(wrap);

	if (!ret)
		ret = fi_enable(ep->inner);
	if (ret)
		return ret;
	ep->enabled = true;
	learn_min_multi_recv(wrap);
	if (ep->type == FI_EP_RDM)
		settle_ep_learn_name(ep, &ep->inner->fid);
	return 0;
}

static int ep_control(struct fid *fid, int command, void *arg)
{
	struct settle_ep *ep = settle_to_ep(fid);
	int ret;

	switch (command) {
	case FI_ENABLE:
		settle_progress_lock(&ep->member);
		ret = enable_locked(settle_to_wrap_ep(fid));
		settle_progress_unlock(&ep->member);
		return ret;
	case FI_GETFIDFLAG:
	case FI_GETOPSFLAG:
	case FI_GET_VAL:
	case FI_SET_VAL:
		return fi_control(&ep->inner->fid, command, arg);
	default:
		return settle_ep_refuse_control(command);
	}
}

static int ep_getopt(struct fid *fid, int level, int name, void *value,
		     size_t *len)
{
	return fi_getopt(&inner_of(fid)->fid, level, name, value, len);
}

static int ep_setopt(struct fid *fid, int level, int name, const void *value,
		     size_t len)
{
	struct settle_ep *ep = settle_to_ep(fid);
	int ret;

	settle_progress_lock(&ep->member);
	ret = fi_setopt(&ep->inner->fid, level, name, value, len);
	if (!ret && level == FI_OPT_ENDPOINT && name == FI_OPT_MIN_MULTI_RECV)
		learn_min_multi_recv(settle_to_wrap_ep(fid));
	settle_progress_unlock(&ep->member);
	return ret;
}

static ssize_t ep_rx_size_left(struct fid_ep *fid)
{
	return inner_of(fid)->ops->rx_size_left(inner_of(fid));
}

static ssize_t ep_tx_size_left(struct fid_ep *fid)
{
	return inner_of(fid)->ops->tx_size_left(inner_of(fid));
}

static struct fi_ops fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = settle_ep_close,
	.bind = settle_wrap_bind,
	.control = ep_control,
	.ops_open = settle_ep_ops_open,
};

static struct fi_ops_ep ep_ops = {
	.size = sizeof(struct fi_ops_ep),
	.cancel = settle_ep_cancel,
	.getopt = ep_getopt,
	.setopt = ep_setopt,
	.tx_ctx = (void *)settle_ep_no_context,
	.rx_ctx = (void *)settle_ep_no_context,
	.rx_size_left = ep_rx_size_left,
	.tx_size_left = ep_tx_size_left,
};

static const struct settle_ep_ops unconnected_ops = {
	.stop = settle_wrap_stop_locked,
	.collect = settle_inner_drain_ep,
	.run_timers = settle_wrap_retry_cancels,
	.cancel_receive = settle_wrap_cancel_receive,
};

static struct settle_wrap_ep *create(struct fid_domain *domain,
				     const struct fi_info *info, void *context)
{
	struct settle_wrap_ep *wrap = settle_to_wrap_ep(
		settle_ep_create(domain, info, sizeof(*wrap), context));
	struct settle_ep *ep;

	if (!wrap)
		return NULL;
	ep = &wrap->ep;
	ep->fid.fid.ops = &fid_ops;
	ep->fid.ops = &ep_ops;
	ep->fid.cm = &settle_wrap_cm_ops;
	ep->ops = ep->type == FI_EP_MSG ? &settle_connected_ops :
					  &unconnected_ops;
	wrap->quirks = &ep->domain->fabric->quirks;
	wrap->honours_multi_recv =
		wrap->quirks->multi_recv && ep->type != FI_EP_MSG;
	wrap->events.outer = &ep->fid.fid;
	settle_list_init(&wrap->claims);
	settle_list_init(&wrap->keepalive.link);
	return wrap;
}

static int publish(struct settle_wrap_ep *wrap, struct fid_ep **fid, int ret)
{
	if (ret)
		free(wrap->events.shutdown_event);
	return settle_ep_publish(&wrap->ep, fid, ret);
}

static void warn_of_close_only(const struct settle_wrap_ep *wrap)
{
	static atomic_bool said;

	if (!atomic_exchange(&said, true))
		settle_say("peer loss, deadlines and the cancel of sends are "
			   "not covered; close still is. To cover them, %s",
			   wrap->ep.caps & FI_HMEM ?
				   "do without FI_HMEM" :
				   "unset FI_OFI_RXM_ENABLE_PASSTHRU");
}

static int open_inner(struct settle_wrap_ep *wrap, struct fi_info *info)
{
	struct settle_ep *ep = &wrap->ep;
	struct settle_domain *domain = ep->domain;
	struct settle_inner_info copy;
	int ret;

	if (ep->type == FI_EP_MSG && settle_connection_init(wrap))
		return -FI_ENOMEM;
	if (ep->type == FI_EP_RDM)
		warn_of_close_only(wrap);
	ret = fi_endpoint(domain->inner,
			  settle_inner_info(domain->fabric, info, &copy),
			  &ep->inner, ep->fid.fid.context);

	/* An endpoint starts out with its domain's event queue. */
	if (!ret && domain->eq) {
		settle_lock(&domain->eq->lock);
		settle_eq_add_source_locked(domain->eq, &wrap->events,
					    &ep->inner->fid);
		settle_unlock(&domain->eq->lock);
	}
	return ret;
}

int settle_wrap_ep_open(struct fid_domain *domain, struct fi_info *info,
			struct fid_ep **fid, void *context)
{
	struct settle_wrap_ep *wrap;
	int ret = settle_ep_check_info(info);

	if (ret)
		return ret;
	wrap = create(domain, info, context);
	return wrap ? publish(wrap, fid, open_inner(wrap, info)) : -FI_ENOMEM;
}

int settle_wrap_srx_open(struct fid_domain *domain, struct fi_rx_attr *attr,
			 struct fid_ep **fid, void *context)
{
	struct settle_wrap_ep *srx;
	int ret = settle_ep_check_srx(attr);

	if (ret)
		return ret;
	srx = create(domain, NULL, context);
	if (!srx)
		return -FI_ENOMEM;
	srx->ep.rx.default_flags = attr->op_flags;
	return publish(srx, fid,
		       fi_srx_context(srx->ep.domain->inner, attr,
				      &srx->ep.inner, context));
}
