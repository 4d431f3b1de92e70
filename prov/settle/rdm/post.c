/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/post.h"

#include "base/log.h"
#include "fabric/polling.h"
#include "rdm/cm.h"
#include "rdm/mpi.h"
#include "rdm/receive.h"
#include "rdm/rehearsal.h"
#include "rdm/status.h"

static int refuse(int ret, const char *reason)
{
	SETTLE_WARN(EP_DATA, "cannot post: %s\n", reason);
	return ret;
}

static int check_transmit(const struct settle_rdm *rdm,
			  const struct settle_request *request)
{
	if (settle_kind_is_atomic(request->kind))
		return rdm->protocol->check_atomic ?
			       rdm->protocol->check_atomic(rdm, request) :
			       refuse(-FI_ENOSYS,
				      "the provider has no atomics");
	if (request->len > rdm->max_size)
		return refuse(-FI_EMSGSIZE, "it is longer than max_msg_size");
	if (request->len > rdm->config->eager_limit &&
	    request->kind != SETTLE_READ &&
	    (request->inject || request->flags & FI_INJECT))
		return refuse(-FI_EMSGSIZE, "it is longer than inject_size");
	if (settle_kind_is_rma(request->kind) &&
	    (request->remote_count > rdm->rma_iov_limit ||
	     !request->remote_count))
		return refuse(
			-FI_EINVAL,
			"it has no remote region, or more than rma_iov_limit");
	return 0;
}

static int check(const struct settle_rdm *rdm,
		 const struct settle_request *request,
		 const struct settle_queue *queue)
{
	if (!rdm->ep.enabled)
		return refuse(-FI_EOPBADSTATE, "the endpoint is not enabled");
	if (!queue->backlog && !request->inject)
		return refuse(-FI_ENOCQ,
			      "that direction has no completion queue");
	if (request->count > SETTLE_IOV_LIMIT)
		return refuse(-FI_EINVAL, "it has more buffers than iov_limit");
	if (request->kind == SETTLE_MULTI_RECV && request->count != 1)
		return refuse(-FI_EINVAL, "FI_MULTI_RECV takes one buffer");
	return settle_kind_receives(request->kind) ?
		       0 :
		       check_transmit(rdm, request);
}

/* A peer may start late, so only a long refusal is an error. */
static ssize_t reach(struct settle_rdm *rdm, struct settle_peer *peer)
{
	int ret = -peer->gap;

	if (ret) {
		peer->gap = 0;
		if (peer->conn)
			settle_conn_update_hold(peer->conn);
		return ret;
	}
	/* Our own attempts take nothing from the first post's timeout. */
	if (!peer->last_post && !peer->was_connected)
		peer->refusing_since = 0;
	peer->last_post = settle_now();
	if (peer->conn) {
		settle_conn_want(peer->conn);
		return -FI_EAGAIN;
	}
	if (peer->refused) {
		peer->refused = false;
		return -FI_ECONNREFUSED;
	}
	ret = settle_cm_connect(rdm, peer, true);
	return ret ? ret : -FI_EAGAIN;
}

static settle_inline ssize_t transmit(struct settle_rdm *rdm,
				      const struct settle_request *request)
{
	struct settle_peer *peer;
	struct settle_conn *conn;
	ssize_t ret = settle_peer_at(rdm, request->addr, &peer);

	if (ret)
		return ret;
	conn = peer->conn;
	if (settle_unlikely(!conn || conn->state != SETTLE_CONN_UP ||
			    conn->held)) {
		ret = settle_mpi_buffer_send(rdm, peer, request) ?
			      0 :
			      reach(rdm, peer);
	} else {
		ret = rdm->protocol->transmit(conn, request);
		if (settle_unlikely(ret == -FI_EAGAIN))
			settle_conn_want(conn);
	}
	if (settle_unlikely(ret == -FI_EAGAIN)) {
		settle_attempt_note(&peer->status->retry, request,
				    settle_now());
	} else {
		peer->status->retry.since = 0;
		rdm->status.traffic += !ret;
		peer->status->sent += !ret && request->kind <= SETTLE_TSEND;
	}
	return ret;
}

static void make_progress(struct settle_rdm *rdm)
{
	if (rdm->config->shared_progress)
		settle_pollable_progress_locked(&rdm->domain->anchor);
	else
		settle_rdm_progress(rdm);
}

static ssize_t conclude(struct settle_rdm *rdm, ssize_t ret)
{
	if (ret == -FI_EAGAIN)
		make_progress(rdm);
	else if (settle_unlikely(!settle_list_empty(&rdm->broken)))
		settle_ep_alert(&rdm->ep);
	return ret;
}

ssize_t settle_rdm_transmit(struct settle_rdm *rdm,
			    const struct settle_request *request)
{
	return conclude(rdm, transmit(rdm, request));
}

ssize_t settle_rdm_post(struct settle_ep *ep, struct settle_request *request)
{
	struct settle_rdm *rdm = settle_to_rdm(ep);
	struct settle_queue *queue =
		settle_tracker_queue(&ep->track, request->kind);
	ssize_t ret;

	if (request->kind == SETTLE_RECV && request->flags & FI_MULTI_RECV)
		request->kind = SETTLE_MULTI_RECV;
	request->silent = settle_ep_direction(ep, request->kind)->selective &&
			  !(request->flags & FI_COMPLETION);
	/* With no hints, FI_INJECT is among the default flags. */
	if (settle_unlikely(request->flags & FI_INJECT) &&
	    request->form != SETTLE_FORM_MSG &&
	    request->len > rdm->config->eager_limit)
		request->flags &= ~FI_INJECT;
	ret = check(rdm, request, queue);
	if (settle_unlikely(ret))
		return ret;
	settle_rehearsal_check(rdm);
	/*
	 * A program may probe, or retry a post, without ever reading a queue.
	 */
	if (request->kind == SETTLE_TRECV && request->flags & FI_PEEK)
		make_progress(rdm);
	if (!request->inject && !settle_queue_has_room(queue) &&
	    !settle_queue_grow(queue))
		ret = -FI_EAGAIN;
	else if (settle_kind_receives(request->kind))
		ret = settle_receive_post(rdm, request);
	else
		return settle_rdm_transmit(rdm, request);
	return conclude(rdm, ret);
}
