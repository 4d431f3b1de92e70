/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/protocol.h"

#include <rdma/fi_cm.h>

#include "rxm/arrival.h"
#include "rxm/atomic.h"
#include "rxm/cancel.h"
#include "rxm/cm.h"
#include "rxm/config.h"
#include "rxm/endpoint.h"
#include "rxm/progress.h"
#include "rxm/rma.h"
#include "rxm/send.h"
#include "rxm/session.h"
#include "rxm/watch.h"
#include "rxm/bundle.h"

/* Only rxm can copy to and from a device's memory. */
bool settle_rxm_serves(const struct fi_info *info)
{
	const struct fi_ep_attr *ep = info->ep_attr;

	return ep && ep->type == FI_EP_RDM && !(info->caps & FI_HMEM) &&
	       (!ep->protocol || ep->protocol == FI_PROTO_RXM);
}

static int set_name(struct settle_rdm *rdm, void *address, size_t size)
{
	return fi_setname(&settle_to_rxm(rdm)->listener->fid, address, size);
}

static int get_name(struct settle_rdm *rdm, void *address, size_t *size)
{
	return fi_getname(&settle_to_rxm(rdm)->listener->fid, address, size);
}

static int wait_fds(struct settle_rdm *rdm, int fds[SETTLE_WAIT_FDS])
{
	struct settle_rxm *rxm = settle_to_rxm(rdm);
	int ret = fi_control(&rxm->cq->fid, FI_GETWAIT, &fds[0]);

	if (!ret)
		ret = fi_control(&rxm->eq->fid, FI_GETWAIT, &fds[1]);
	return ret ? ret : 2;
}

static ssize_t transmit(struct settle_conn *base,
			const struct settle_request *request)
{
	struct settle_rxm_conn *conn = settle_to_rxm_conn(base);

	if (conn->bundle && settle_bundle_join(conn, request))
		return 0;
	settle_bundle_flush(conn);
	/* An acknowledgement that meets a closed socket destroys the rest. */
	if (!settle_rxm_is_ready(conn) ||
	    (request->inject && conn->awaiting_acks))
		return -FI_EAGAIN;
	if (settle_unlikely(conn->kept.count >= SETTLE_FEWEST_KEPT ||
			    conn->asking) &&
	    settle_session_is_full(conn))
		return -FI_EAGAIN;
	if (settle_bundle_begin(conn, request))
		return 0;
	if (settle_kind_is_rma(request->kind))
		return settle_rma_post(conn, request);
	if (settle_kind_is_atomic(request->kind))
		return settle_atomic_post(conn, request);
	return settle_send_post(conn, request);
}

static const char *core_strerror(struct settle_rdm *rdm, int prov_errno)
{
	return fi_cq_strerror(settle_to_rxm(rdm)->cq, prov_errno, NULL, NULL,
			      0);
}

const struct settle_protocol settle_rxm_protocol = {
	.size = sizeof(struct settle_rxm),
	.read_config = settle_rxm_read_config,
	.open = settle_rxm_open,
	.enable = settle_rxm_enable,
	.stop = settle_rxm_stop,
	.destroy = settle_rxm_destroy,
	.set_name = set_name,
	.get_name = get_name,
	.wait_fds = wait_fds,
	.progress = settle_rxm_progress,
	.collect = settle_rxm_collect,
	.trywait = settle_rxm_trywait,
	.connect = settle_rxm_connect,
	.reconnect = settle_rxm_reconnect,
	.transmit = transmit,
	.send_burst = settle_bundle_send,
	.matched = settle_rxm_arrival_start,
	.look = settle_rxm_look,
	.withdraw = settle_cancel_withdraw,
	.say_goodbye = settle_rxm_say_goodbye,
	.tidy = settle_rxm_tidy,
	.flush = settle_rxm_let_injects_leave,
	.check_atomic = settle_atomic_check,
	.strerror = core_strerror,
	.find_socket = settle_rxm_find_socket,
	.probe = settle_rxm_hurry,
	.ask_host = settle_rxm_ask_host,
};
