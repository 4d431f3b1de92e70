/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/ep_ops.h"

#include <rdma/fi_cm.h>

#include "base/liveness.h"
#include "base/log.h"
#include "fabric/bind.h"
#include "fabric/extension.h"
#include "rdm/control.h"
#include "rdm/endpoint.h"
#include "rdm/exit.h"
#include "rdm/peer.h"
#include "rdm/thread.h"
#include "rdm/timers.h"
#include "rdm/waits.h"
#include "rdm/status.h"
#include "rdm/fast.h"

static int bind_pollable(struct settle_rdm *rdm,
			 struct settle_pollable *pollable, uint64_t flags)
{
	struct settle_ep *ep = &rdm->ep;
	int ret = settle_bind_lock(ep, pollable->domain, &pollable->member);

	if (ret)
		return ret;
	ret = settle_bind_check_slots(ep, pollable, flags);
	if (ret >= 0)
		ret = ep->enabled ? settle_waits_add_locked(rdm, pollable) : 0;
	if (!ret)
		settle_bind_pollable_locked(ep, pollable, flags);
	settle_progress_unlock(&ep->member);
	return ret;
}

static int ep_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct settle_pollable *pollable;

	/* It has no events. */
	if (settle_eq_from(other))
		return 0;
	if (settle_av_from(other))
		return settle_bind_av(settle_to_ep(fid), settle_av_from(other),
				      flags);
	pollable = settle_pollable_from(other);
	return pollable ? bind_pollable(settle_to_rdm(fid), pollable, flags) :
			  -FI_EINVAL;
}

static int check_binds(const struct settle_ep *ep)
{
	if (!ep->av) {
		SETTLE_WARN(EP_CTRL, "the endpoint has no address vector\n");
		return -FI_EOPBADSTATE;
	}
	if ((ep->caps & (FI_SEND | FI_READ | FI_WRITE) &&
	     !ep->pollables[SETTLE_EP_TX_CQ]) ||
	    (ep->caps & FI_RECV && !ep->pollables[SETTLE_EP_RX_CQ])) {
		SETTLE_WARN(EP_CTRL, "a direction of the endpoint has no "
				     "completion queue\n");
		return -FI_ENOCQ;
	}
	return 0;
}

static int enable_locked(struct settle_rdm *rdm)
{
	struct settle_ep *ep = &rdm->ep;
	int ret = check_binds(ep);

	if (!ret)
		ret = settle_rdm_enable(rdm, settle_waits_wanted(rdm));
	if (!ret)
		ret = settle_waits_join_locked(rdm);
	if (ret)
		return ret;
	settle_ep_learn_name(ep, &ep->fid.fid);
	settle_fast_allow(rdm);
	settle_rdm_meet_neighbors(rdm, 0);
	/* It may stall in its first post, which starts no timer. */
	if (settle_dump_interval() != SETTLE_NEVER)
		settle_ep_alert(ep);
	return 0;
}

static int enable(struct settle_rdm *rdm)
{
	int ret = rdm->config->progress_thread ? settle_thread_start(rdm) : 0;

	if (ret)
		return ret;
	if (rdm->config->shared_progress)
		settle_progress_merge(&rdm->ep.domain->progress_pool,
				      &rdm->ep.member,
				      &rdm->domain->anchor.member);
	settle_progress_lock(&rdm->ep.member);
	ret = enable_locked(rdm);
	settle_progress_unlock(&rdm->ep.member);
	return ret;
}

static int ep_control(struct fid *fid, int command, void *arg settle_unused)
{
	switch (command) {
	case FI_ENABLE:
		return enable(settle_to_rdm(fid));
	case FI_GETFIDFLAG:
	case FI_GETOPSFLAG:
	case FI_GET_VAL:
	case FI_SET_VAL:
		return -FI_ENOSYS;
	default:
		return settle_ep_refuse_control(command);
	}
}

static int ep_close(struct fid *fid)
{
	settle_thread_stop(settle_to_rdm(fid));
	settle_exit_remove(settle_to_rdm(fid));
	return settle_ep_close(fid);
}

static int check_option(int level, int name, const void *value, size_t len)
{
	if (level != FI_OPT_ENDPOINT || name != FI_OPT_MIN_MULTI_RECV)
		return -FI_ENOPROTOOPT;
	return value && len >= sizeof(size_t) ? 0 : -FI_ETOOSMALL;
}

static int get_firewall(const struct settle_rdm *rdm, int *value, size_t *len)
{
	size_t room = *len;

	*len = sizeof(*value);
	if (room < sizeof(*value))
		return -FI_ETOOSMALL;
	*value = rdm->config->behind_firewall;
	return 0;
}

static int ep_getopt(struct fid *fid, int level, int name, void *value,
		     size_t *len)
{
	struct settle_rdm *rdm = settle_to_rdm(fid);
	/* rxm never looks at the length, so programs leave it unset. */
	int ret = check_option(level, name, value, sizeof(size_t));

	if (level == FI_OPT_ENDPOINT && name == SETTLE_OPT_FIREWALL_ADDR)
		return get_firewall(rdm, value, len);
	if (ret)
		return ret;
	settle_progress_lock(&rdm->ep.member);
	*(size_t *)value = rdm->min_multi_recv;
	settle_progress_unlock(&rdm->ep.member);
	*len = sizeof(size_t);
	return 0;
}

static int ep_setopt(struct fid *fid, int level, int name, const void *value,
		     size_t len)
{
	struct settle_rdm *rdm = settle_to_rdm(fid);
	int ret = check_option(level, name, value, len);

	if (ret)
		return ret;
	settle_progress_lock(&rdm->ep.member);
	rdm->min_multi_recv = *(const size_t *)value;
	settle_progress_unlock(&rdm->ep.member);
	return 0;
}

static ssize_t ep_size_left(struct fid_ep *fid settle_unused)
{
	return -FI_ENOSYS;
}

static int cm_setname(struct fid *fid, void *addr, size_t len)
{
	struct settle_rdm *rdm = settle_to_rdm(fid);

	return rdm->protocol->set_name(rdm, addr, len);
}

static int cm_getname(struct fid *fid, void *addr, size_t *len)
{
	struct settle_rdm *rdm = settle_to_rdm(fid);

	return rdm->protocol->get_name(rdm, addr, len);
}

static struct fi_ops fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = ep_close,
	.bind = ep_bind,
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
	.rx_size_left = ep_size_left,
	.tx_size_left = ep_size_left,
};

static struct fi_ops_cm cm_ops = {
	.size = sizeof(struct fi_ops_cm),
	.setname = cm_setname,
	.getname = cm_getname,
	.getpeer = (void *)settle_ep_unsupported,
	.connect = (void *)settle_ep_unsupported,
	.listen = (void *)settle_ep_unsupported,
	.accept = (void *)settle_ep_unsupported,
	.reject = (void *)settle_ep_unsupported,
	.shutdown = (void *)settle_ep_unsupported,
	.join = (void *)settle_ep_no_join,
};

static int stop(struct settle_ep *ep)
{
	settle_waits_leave_locked(settle_to_rdm(ep));
	return settle_rdm_close(settle_to_rdm(ep));
}

static void collect(struct settle_ep *ep)
{
	settle_to_rdm(ep)->protocol->collect(settle_to_rdm(ep));
}

static void progress(struct settle_ep *ep)
{
	settle_rdm_progress(settle_to_rdm(ep));
}

static int trywait(struct settle_ep *ep)
{
	struct settle_rdm *rdm = settle_to_rdm(ep);
	int ret;

	/* That says nothing of what the application is doing. */
	if (settle_thread_is_current())
		return rdm->protocol->trywait(rdm);
	settle_rdm_note_call(rdm);
	ret = rdm->protocol->trywait(rdm);
	rdm->status.asleep = !ret;
	return ret;
}

static bool read_loss(struct settle_ep *ep, struct fi_settle_lost_peer *lost)
{
	return settle_peer_take_loss(settle_to_rdm(ep), lost);
}

static const struct settle_ep_ops rdm_ops = {
	.stop = stop,
	.collect = collect,
	.run_timers = settle_rdm_run_timers,
	.cancel_receive = settle_rdm_cancel_receive,
	.abort = settle_rdm_abort,
	.withdraw = settle_rdm_withdraw,
	.disconnect = settle_rdm_disconnect,
	.read_loss = read_loss,
	.progress = progress,
	.trywait = trywait,
};

int settle_rdm_ep_open(struct fid_domain *domain, struct fi_info *info,
		       struct fid_ep **fid, void *context)
{
	struct settle_ep *ep;
	int ret = settle_ep_check_info(info);

	if (ret)
		return ret;
	if (info->ep_attr->type != FI_EP_RDM) {
		SETTLE_WARN(EP_CTRL,
			    "this domain was opened for RDM endpoints\n");
		return -FI_EINVAL;
	}
	ep = settle_ep_create(domain, info,
			      settle_to_rdm_domain(domain)->protocol->size,
			      context);
	if (!ep)
		return -FI_ENOMEM;
	ep->fid.fid.ops = &fid_ops;
	ep->fid.ops = &ep_ops;
	ep->fid.cm = &cm_ops;
	ep->ops = &rdm_ops;
	ep->first_timer = settle_liveness_interval();
	ret = settle_ep_publish(ep, fid,
				settle_rdm_open(settle_to_rdm(ep), info));
	if (!ret)
		settle_exit_add(settle_to_rdm(ep));
	return ret;
}
