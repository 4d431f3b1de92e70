/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/connection.h"

#include <rdma/fi_cm.h>

#include "base/log.h"
#include "fabric/cancel.h"
#include "fabric/source.h"
#include "fabric/timers.h"
#include "wrap/cancel.h"
#include "wrap/close.h"
#include "wrap/inner_cq.h"
#include "wrap/keepalive.h"

static struct fid_ep *inner_of(void *fid)
{
	return settle_to_ep(fid)->inner;
}

static int cm_setname(struct fid *fid, void *addr, size_t len)
{
	return fi_setname(&inner_of(fid)->fid, addr, len);
}

static int cm_getname(struct fid *fid, void *addr, size_t *len)
{
	return fi_getname(&inner_of(fid)->fid, addr, len);
}

static int cm_getpeer(struct fid_ep *fid, void *addr, size_t *len)
{
	return fi_getpeer(inner_of(fid), addr, len);
}

/* The receives that we reported as cancelled may still be posted below. */
static int check_not_stopped(struct settle_wrap_ep *wrap)
{
	bool stopped;

	settle_progress_lock(&wrap->ep.member);
	stopped = wrap->stopped;
	settle_progress_unlock(&wrap->ep.member);
	if (!stopped)
		return 0;
	SETTLE_WARN(EP_CTRL, "an endpoint cannot connect after fi_shutdown\n");
	return -FI_EOPBADSTATE;
}

static int cm_connect(struct fid_ep *fid, const void *addr, const void *param,
		      size_t len)
{
	int ret = check_not_stopped(settle_to_wrap_ep(fid));

	return ret ? ret : fi_connect(inner_of(fid), addr, param, len);
}

static int cm_accept(struct fid_ep *fid, const void *param, size_t len)
{
	int ret = check_not_stopped(settle_to_wrap_ep(fid));

	return ret ? ret : fi_accept(inner_of(fid), param, len);
}

static int cm_shutdown(struct fid_ep *fid, uint64_t flags)
{
	struct settle_ep *ep = settle_to_ep(fid);
	int ret;

	if (ep->type != FI_EP_MSG)
		return -FI_ENOSYS;
	settle_progress_lock(&ep->member);
	ret = settle_wrap_shutdown_locked(settle_to_wrap_ep(fid), flags);
	settle_progress_unlock(&ep->member);
	return ret;
}

struct fi_ops_cm settle_wrap_cm_ops = {
	.size = sizeof(struct fi_ops_cm),
	.setname = cm_setname,
	.getname = cm_getname,
	.getpeer = cm_getpeer,
	.connect = cm_connect,
	.listen = (void *)settle_ep_unsupported,
	.accept = cm_accept,
	.reject = (void *)settle_ep_unsupported,
	.shutdown = cm_shutdown,
	.join = (void *)settle_ep_no_join,
};

static void on_event(struct settle_eq_source *source, uint32_t event)
{
	struct settle_wrap_ep *wrap =
		settle_container(source, struct settle_wrap_ep, events);
	struct sockaddr_storage peer = { 0 };
	size_t size = sizeof(peer);

	if (event != FI_CONNECTED) {
		atomic_store(&wrap->disconnected, true);
		settle_ep_alert(&wrap->ep);
		return;
	}
	settle_ep_learn_name(&wrap->ep, &wrap->ep.inner->fid);
	if (!fi_getpeer(wrap->ep.inner, &peer, &size))
		settle_name_from(&wrap->ep.status.peer_name, &peer);
	atomic_store(&wrap->keepalive.connected, true);
}

int settle_connection_init(struct settle_wrap_ep *wrap)
{
	wrap->events.changed = on_event;
	wrap->ep.first_timer = settle_liveness_interval();
	return settle_eq_prepare_shutdown(&wrap->events);
}

/*
 * verbs tells of a peer's death only in the event queue, read or not. tcp fails
 * what is pending, but goes on accepting posts, so its event queue needs one
 * look after each spell of posting.
 */
void settle_connection_watch_locked(struct settle_wrap_ep *wrap)
{
	struct settle_eq *eq = wrap->events.eq;
	struct settle_ep *ep = &wrap->ep;

	settle_assert_locked(&wrap->ep.member);
	if (ep->type != FI_EP_MSG || !eq)
		return;
	if (!wrap->quirks->verbs) {
		ep->first_timer = SETTLE_TICK;
		return;
	}
	ep->watched_eq = eq;
	for (int i = 0; i < SETTLE_EP_FIRST_COUNTER; i++) {
		if (ep->pollables[i])
			settle_eq_join_wait(eq, &ep->pollables[i]->waiter);
	}
}

static void stop_if_due(struct settle_wrap_ep *wrap)
{
	bool silent = wrap->keepalive.silent;
	bool cutting = (wrap->wants_shutdown || silent) && !wrap->stopped;
	bool lost = atomic_load(&wrap->disconnected);

	if (!wrap->stopped && !wrap->wants_shutdown &&
	    (silent || (lost && !settle_tracker_idle(&wrap->ep.track))))
		settle_poke(&wrap->ep.status.peers_lost, 1);
	/*
	 * Whatever was posted since the transport stopped can only be flushed.
	 */
	if (wrap->stopped || cutting || lost)
		settle_wrap_shutdown_locked(wrap, 0);
	if (cutting && wrap->stopped)
		settle_eq_announce_shutdown(&wrap->events);
}

static uint64_t run_timers(struct settle_ep *ep, uint64_t now)
{
	struct settle_wrap_ep *wrap = settle_to_wrap_ep(ep);
	uint64_t next;

	if (wrap->events.eq && !ep->watched_eq && ep->posting &&
	    !settle_tracker_idle(&ep->track))
		settle_eq_collect(wrap->events.eq);
	next = settle_cancel_run_grace_locked(ep, &ep->track.rq_list, now);
	next = settle_earlier(next, settle_wrap_keep_alive(wrap, now));
	stop_if_due(wrap);
	/* A connection that is not up yet cannot be shut down. */
	if (wrap->wants_shutdown && !wrap->stopped)
		next = settle_earlier(next, now + SETTLE_TICK);
	return next;
}

static int disconnect(struct settle_ep *ep, fi_addr_t addr settle_unused)
{
	settle_to_wrap_ep(ep)->wants_shutdown = true;
	return 0;
}

static void abort_op(struct settle_ep *ep, struct settle_op *op)
{
	disconnect(ep, op->addr);
}

const struct settle_ep_ops settle_connected_ops = {
	.stop = settle_wrap_stop_locked,
	.collect = settle_inner_drain_ep,
	.run_timers = run_timers,
	.cancel_receive = settle_wrap_cancel_receive,
	.abort = abort_op,
	.disconnect = disconnect,
};
