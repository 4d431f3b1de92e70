/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/keepalive.h"

#include <rdma/fi_cm.h>

#include "base/socket.h"
#include "wrap/inner_cq.h"

/*
 * An empty write, which the peer's adapter takes without a word. Its context is
 * a stale wr_id, so its completion ends no operation. It needs a place in the
 * send queue that the application is not using.
 */
static bool post_probe(struct settle_wrap_ep *wrap)
{
	struct settle_queue *queue = &wrap->ep.track.sq_list;
	struct settle_wrap_cq *cq = settle_wrap_cq_of(queue->backlog);
	struct fi_rma_iov nowhere = { 0 };
	/* verbs uses a first buffer, and with no descriptors sends it inline.
	 */
	struct iovec nothing = { &nowhere, 0 };
	struct fi_msg_rma msg = { .msg_iov = &nothing,
				  .iov_count = 1,
				  .rma_iov = &nowhere,
				  .rma_iov_count = 1 };

	if (cq && !cq->probe_room)
		settle_inner_drain(queue->backlog, NULL);
	if (!cq || !cq->probe_room || settle_queue_first(queue) ||
	    (!settle_queue_has_room(queue) && !settle_queue_grow(queue)))
		return false;
	wrap->keepalive.context = msg.context =
		(void *)(uintptr_t)settle_op_wr_id(queue->next_free);
	settle_op_invalidate(queue->next_free);
	if (fi_writemsg(wrap->ep.inner, &msg, FI_COMPLETION))
		return false;
	settle_list_append(&cq->probes, &wrap->keepalive.link);
	cq->probe_room--;
	return true;
}

/* The write may be behind an inject that has no receive, so ask again. */
static enum settle_answer ask_host(struct settle_wrap_ep *wrap)
{
	struct settle_domain *domain = wrap->ep.domain;
	struct settle_route route = { .fabric = domain->fabric->inner,
				      .domain = domain->inner,
				      .info = domain->info,
				      .from = wrap->ep.status.own_name };
	size_t size = sizeof(route.to);

	if (settle_list_empty(&wrap->keepalive.link) && post_probe(wrap))
		return SETTLE_UNASKED;
	if (fi_getpeer(wrap->ep.inner, &route.to, &size))
		return SETTLE_UNASKED;
	return settle_probe_adapter(&wrap->keepalive.liveness.probe, &route);
}

/* Over tcp a send completes without the peer. */
static uint64_t signs_of_life(const struct settle_wrap_ep *wrap)
{
	const struct settle_tracker *track = &wrap->ep.track;

	return track->rq_list.counts.completed + wrap->keepalive.answers +
	       (wrap->quirks->verbs ? track->sq_list.counts.completed : 0);
}

static bool is_silent(struct settle_wrap_ep *wrap, uint64_t now)
{
	static _Thread_local int hint;
	struct settle_wrap_keepalive *own = &wrap->keepalive;
	struct settle_liveness *liveness = &own->liveness;

	if (!settle_list_empty(&own->link))
		settle_inner_drain_ep(&wrap->ep);
	if (!settle_liveness_is_quiet(liveness, signs_of_life(wrap), now))
		return false;
	if (wrap->quirks->verbs)
		return settle_liveness_wants_probe(liveness, now) &&
		       settle_liveness_judge(liveness, ask_host(wrap), now);
	if (!own->socket_sought)
		own->socket = settle_socket_find(wrap->ep.inner, NULL, &hint);
	own->socket_sought = true;
	return settle_liveness_judge_socket(liveness, own->socket, now);
}

uint64_t settle_wrap_keep_alive(struct settle_wrap_ep *wrap, uint64_t now)
{
	struct settle_wrap_keepalive *own = &wrap->keepalive;

	if (wrap->stopped)
		return SETTLE_NEVER;
	if (settle_tracker_idle(&wrap->ep.track)) {
		settle_liveness_rest(&own->liveness, own->socket);
		return SETTLE_NEVER;
	}
	if (now < own->next_look)
		return own->next_look;
	own->next_look = settle_after(now, settle_liveness_interval());
	if (own->next_look != SETTLE_NEVER && atomic_load(&own->connected) &&
	    is_silent(wrap, now))
		own->silent = true;
	return own->next_look;
}

void settle_wrap_end_keepalive(struct settle_wrap_ep *wrap)
{
	settle_wrap_end_probe(wrap);
	settle_liveness_destroy(&wrap->keepalive.liveness);
}
