/* SPDX-License-Identifier: BSD-2-Clause */
/* Enabling an endpoint, and its options. */
#include "objects/ep.h"

#include <rdma/fi_cm.h>

#include "base/log.h"
#include "objects/extension.h"

static void learn_min_multi_recv(struct settle_ep *ep)
{
	size_t len = sizeof(ep->track.min_multi_recv);

	if (ep->track.quirks->multi_recv_releases_early)
		fi_getopt(&ep->track.inner->fid, FI_OPT_ENDPOINT,
			  FI_OPT_MIN_MULTI_RECV, &ep->track.min_multi_recv,
			  &len);
}

static int watch_core_queues_locked(struct settle_ep *ep)
{
	int ret = 0;

	for (int i = 0; i < SETTLE_EP_READERS && !ret; i++) {
		if (ep->readers[i])
			ret = settle_tap_join_wait(ep->guard.tap,
						   &ep->readers[i]->waiter);
	}
	return ret;
}

void settle_ep_learn_names(struct settle_ep *ep)
{
	struct sockaddr_storage address = { 0 };
	size_t size = sizeof(address);

	if (!fi_getname(&ep->track.inner->fid, &address, &size))
		settle_name_from(&ep->sheet.own_name, &address);
	size = sizeof(address);
	if (ep->type == FI_EP_MSG &&
	    !fi_getpeer(ep->track.inner, &address, &size))
		settle_name_from(&ep->sheet.peer_name, &address);
}

static int ep_enable(struct settle_ep *ep)
{
	int ret;

	settle_group_lock(&ep->member);
	settle_tap_expect(ep->guard.tap);
	ret = settle_ep_pass_binds_locked(ep);
	if (!ret)
		ret = fi_enable(ep->track.inner);
	settle_tap_expect(NULL);
	if (!ret) {
		ep->enabled = true;
		if (ep->type == FI_EP_RDM)
			settle_ep_learn_names(ep);
		learn_min_multi_recv(ep);
		if (ep->guard.tap)
			ret = watch_core_queues_locked(ep);
	}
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
		return fi_control(&ep->track.inner->fid, command, arg);
	case FI_ALIAS:
		return settle_refuse("an alias");
	default:
		return settle_refuse("this control command");
	}
}

static int ep_getopt(struct fid *fid, int level, int name, void *value,
		     size_t *len)
{
	return fi_getopt(&settle_to_ep(fid)->track.inner->fid, level, name,
			 value, len);
}

static int ep_setopt(struct fid *fid, int level, int name, const void *value,
		     size_t len)
{
	struct settle_ep *ep = settle_to_ep(fid);
	int ret;

	settle_group_lock(&ep->member);
	ret = fi_setopt(&ep->track.inner->fid, level, name, value, len);
	if (!ret && level == FI_OPT_ENDPOINT && name == FI_OPT_MIN_MULTI_RECV)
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
	return settle_inner(fid)->ops->rx_size_left(settle_inner(fid));
}

static ssize_t ep_tx_size_left(struct fid_ep *fid)
{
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
