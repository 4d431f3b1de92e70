/* SPDX-License-Identifier: BSD-2-Clause */
/* Enabling an endpoint, and its options. */
#include "objects/ep.h"

#include <rdma/fi_cm.h>

#include "base/log.h"
#include "objects/av.h"
#include "objects/extension.h"
#include "objects/thread.h"

static void learn_min_multi_recv(struct settle_ep *ep)
{
	size_t len = sizeof(ep->track.min_multi_recv);

	if (ep->track.quirks->multi_recv_releases_early)
		fi_getopt(&ep->track.inner->fid, FI_OPT_ENDPOINT,
			  FI_OPT_MIN_MULTI_RECV, &ep->track.min_multi_recv,
			  &len);
}

void settle_ep_learn_names(struct settle_ep *ep)
{
	struct sockaddr_storage address = { 0 };
	size_t size = sizeof(address);

	if (!fi_getname(settle_ep_named(ep), &address, &size))
		settle_name_from(&ep->sheet.own_name, &address);
	size = sizeof(address);
	if (ep->type == FI_EP_MSG &&
	    !fi_getpeer(ep->track.inner, &address, &size))
		settle_name_from(&ep->sheet.peer_name, &address);
}

static int enable_inner_locked(struct settle_ep *ep)
{
	int ret = settle_ep_pass_binds_locked(ep);

	if (!ret)
		ret = fi_enable(ep->track.inner);
	if (!ret)
		learn_min_multi_recv(ep);
	return ret;
}

static int check_binds(const struct settle_ep *ep)
{
	if (!ep->av) {
		SETTLE_WARN(EP_CTRL, "the endpoint has no address vector\n");
		return -FI_EOPBADSTATE;
	}
	if ((ep->caps & (FI_SEND | FI_READ | FI_WRITE) &&
	     !ep->readers[SETTLE_EP_TX_CQ]) ||
	    (ep->caps & FI_RECV && !ep->readers[SETTLE_EP_RX_CQ])) {
		SETTLE_WARN(EP_CTRL, "a direction of the endpoint has no "
				     "completion queue\n");
		return -FI_ENOCQ;
	}
	return 0;
}

static int enable_rdm_locked(struct settle_ep *ep)
{
	bool waits = false;
	int ret = check_binds(ep);

	for (int i = 0; i < SETTLE_EP_READERS; i++)
		waits |= ep->readers[i] &&
			 settle_waiter_has_fd(&ep->readers[i]->waiter);
	if (!ret)
		ret = settle_rdm_enable(ep->guard.rdm, &ep->av->table, waits);
	return ret ? ret : settle_ep_join_waits_locked(ep);
}

static int ep_enable(struct settle_ep *ep)
{
	int ret = ep->domain->progress_thread ? settle_thread_start(ep) : 0;

	if (ret)
		return ret;
	settle_group_lock(&ep->member);
	ret = ep->guard.rdm ? enable_rdm_locked(ep) : enable_inner_locked(ep);
	ep->enabled |= !ret;
	if (!ret && ep->type == FI_EP_RDM)
		settle_ep_learn_names(ep);
	settle_group_unlock(&ep->member);
	return ret;
}

int settle_ep_control(struct fid *fid, int command, void *arg)
{
	struct settle_ep *ep = settle_to_ep(fid);

	switch (command) {
	case FI_ENABLE:
		return ep_enable(ep);
	case FI_GETFIDFLAG:
	case FI_GETOPSFLAG:
	case FI_GET_VAL:
	case FI_SET_VAL:
		return ep->guard.rdm ?
			       -FI_ENOSYS :
			       fi_control(&ep->track.inner->fid, command, arg);
	case FI_ALIAS:
		return settle_refuse("an alias");
	default:
		return settle_refuse("this control command");
	}
}

/* Our own RDM endpoint has one option. */
static int check_option(int level, int name, const void *value, size_t len)
{
	if (level != FI_OPT_ENDPOINT || name != FI_OPT_MIN_MULTI_RECV)
		return -FI_ENOPROTOOPT;
	return value && len >= sizeof(size_t) ? 0 : -FI_ETOOSMALL;
}

static int ep_getopt(struct fid *fid, int level, int name, void *value,
		     size_t *len)
{
	struct settle_ep *ep = settle_to_ep(fid);
	int ret;

	if (!ep->guard.rdm)
		return fi_getopt(&ep->track.inner->fid, level, name, value,
				 len);
	/* rxm never looks at the length, so programs leave it unset. */
	ret = check_option(level, name, value, sizeof(size_t));
	if (ret)
		return ret;
	settle_group_lock(&ep->member);
	*(size_t *)value = *settle_rdm_min_multi_recv(ep->guard.rdm);
	settle_group_unlock(&ep->member);
	*len = sizeof(size_t);
	return 0;
}

static int ep_setopt(struct fid *fid, int level, int name, const void *value,
		     size_t len)
{
	struct settle_ep *ep = settle_to_ep(fid);
	int ret;

	settle_group_lock(&ep->member);
	ret = ep->guard.rdm ?
		      check_option(level, name, value, len) :
		      fi_setopt(&ep->track.inner->fid, level, name, value, len);
	if (!ret && ep->guard.rdm)
		*settle_rdm_min_multi_recv(ep->guard.rdm) =
			*(const size_t *)value;
	else if (!ret && level == FI_OPT_ENDPOINT &&
		 name == FI_OPT_MIN_MULTI_RECV)
		learn_min_multi_recv(ep);
	settle_group_unlock(&ep->member);
	return ret;
}

static int ep_no_context(void)
{
	return settle_refuse("a transmit or receive context");
}

static ssize_t ep_rx_size_left(struct fid_ep *fid)
{
	if (!settle_inner(fid))
		return -FI_ENOSYS;
	return settle_inner(fid)->ops->rx_size_left(settle_inner(fid));
}

static ssize_t ep_tx_size_left(struct fid_ep *fid)
{
	if (!settle_inner(fid))
		return -FI_ENOSYS;
	return settle_inner(fid)->ops->tx_size_left(settle_inner(fid));
}

struct fi_ops_ep settle_ep_ops = {
	.size = sizeof(struct fi_ops_ep),
	.cancel = settle_ep_cancel,
	.getopt = ep_getopt,
	.setopt = ep_setopt,
	.tx_ctx = (void *)ep_no_context,
	.rx_ctx = (void *)ep_no_context,
	.rx_size_left = ep_rx_size_left,
	.tx_size_left = ep_tx_size_left,
};
