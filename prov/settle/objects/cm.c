/* SPDX-License-Identifier: BSD-2-Clause */
/* Connection management on an active endpoint. */
#include "objects/ep.h"

#include <rdma/fi_cm.h>

#include "base/log.h"

static int cm_setname(struct fid *fid, void *addr, size_t len)
{
	return fi_setname(settle_ep_named(settle_to_ep(fid)), addr, len);
}

static int cm_getname(struct fid *fid, void *addr, size_t *len)
{
	return fi_getname(settle_ep_named(settle_to_ep(fid)), addr, len);
}

static int cm_getpeer(struct fid_ep *fid, void *addr, size_t *len)
{
	return settle_inner(fid) ? fi_getpeer(settle_inner(fid), addr, len) :
				   -FI_ENOSYS;
}

/* The receives that we reported as cancelled may still be posted below. */
static int check_not_stopped(struct fid_ep *fid)
{
	struct settle_ep *ep = settle_to_ep(fid);
	bool stopped;

	if (ep->guard.rdm)
		return -FI_ENOSYS;
	settle_group_lock(&ep->member);
	stopped = ep->stopped;
	settle_group_unlock(&ep->member);
	if (!stopped)
		return 0;
	SETTLE_WARN(EP_CTRL, "an endpoint cannot connect after fi_shutdown\n");
	return -FI_EOPBADSTATE;
}

static int cm_connect(struct fid_ep *fid, const void *addr, const void *param,
		      size_t len)
{
	int ret = check_not_stopped(fid);

	return ret ? ret : fi_connect(settle_inner(fid), addr, param, len);
}

static int cm_accept(struct fid_ep *fid, const void *param, size_t len)
{
	int ret = check_not_stopped(fid);

	return ret ? ret : fi_accept(settle_inner(fid), param, len);
}

static int cm_shutdown(struct fid_ep *fid, uint64_t flags)
{
	struct settle_ep *ep = settle_to_ep(fid);
	int ret;

	if (ep->type != FI_EP_MSG)
		return -FI_ENOSYS;
	settle_group_lock(&ep->member);
	ret = settle_ep_shutdown_locked(ep, flags);
	settle_group_unlock(&ep->member);
	return ret;
}

static int cm_passive_only(void)
{
	return -FI_ENOSYS;
}

static int cm_join(void)
{
	return settle_refuse("fi_join");
}

struct fi_ops_cm settle_cm_ops = {
	.size = sizeof(struct fi_ops_cm),
	.setname = cm_setname,
	.getname = cm_getname,
	.getpeer = cm_getpeer,
	.connect = cm_connect,
	.listen = (void *)cm_passive_only,
	.accept = cm_accept,
	.reject = (void *)cm_passive_only,
	.shutdown = cm_shutdown,
	.join = (void *)cm_join,
};
