/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/close.h"

#include <rdma/fi_cm.h>

#include "base/settings.h"
#include "base/socket.h"
#include "fabric/source.h"
#include "track/complete.h"
#include "wrap/claim.h"
#include "wrap/complete.h"
#include "wrap/inner_cq.h"
#include "wrap/keepalive.h"
#include "wrap/rxm.h"
#include "wrap/swap.h"

/*
 * Destroying a queue pair can purge its unread successes from the device's
 * queue, so collect them first. A shared context's may be on any queue.
 */
static void collect_locked(struct settle_wrap_ep *wrap)
{
	struct settle_ep *ep = &wrap->ep;
	struct settle_progress *progress = settle_progress_of(&ep->member);
	struct settle_pollable *pollable;

	settle_inner_drain_ep(ep);
	if (wrap->srx && ep->track.rq_list.backlog &&
	    !settle_tracker_idle(&wrap->srx->ep.track))
		settle_inner_drain(ep->track.rq_list.backlog,
				   &wrap->srx->ep.track);
	if (ep->type != FI_EP_UNSPEC)
		return;
	settle_list_for_each(&progress->pollables, struct settle_pollable,
			     pollable, member.link) {
		if (pollable->backlog && !settle_tracker_idle(&ep->track))
			settle_inner_drain(pollable->backlog, &ep->track);
	}
}

static void end_half_read(struct settle_wrap_ep *wrap)
{
	struct settle_queue *queue = &wrap->ep.track.sq_list;
	struct settle_op *op = settle_queue_first(queue);

	if (!wrap->quirks->frees_half_read_twice || wrap->ep.type != FI_EP_MSG)
		return;
	while (op && op->kind != SETTLE_READ)
		op = settle_queue_next(queue, op);
	if (op && queue->backlog)
		settle_socket_end_half_read(
			wrap->ep.inner,
			settle_wrap_cq_of(queue->backlog)->inner);
}

static int close_inner(struct settle_wrap_ep *wrap)
{
	struct fid_av *av;
	int ret = settle_rxm_lend_av(wrap, &av);

	if (!ret)
		ret = settle_eq_close_source(&wrap->events,
					     &wrap->ep.inner->fid);
	if (av)
		fi_close(&av->fid);
	return ret;
}

/* Once the transport has stopped: takes the successes, and keeps the rest. */
static void collect_last_locked(struct settle_wrap_ep *wrap, bool report)
{
	struct settle_queue *queue = &wrap->ep.track.rq_list;

	wrap->stopping = true;
	settle_inner_drain_ep(&wrap->ep);
	wrap->stopping = false;
	for (struct settle_op *op = settle_queue_first(queue); op;
	     op = settle_queue_next(queue, op))
		settle_wrap_release(op, report);
}

static void leave_cq(const struct settle_queue *queue)
{
	if (queue->backlog)
		settle_swap_forget_queues(settle_wrap_cq_of(queue->backlog));
}

int settle_wrap_stop_locked(struct settle_ep *ep)
{
	struct settle_wrap_ep *wrap = settle_to_wrap_ep(ep);
	int ret;

	settle_assert_locked(&wrap->ep.member);
	if (wrap->users)
		return -FI_EBUSY;
	collect_locked(wrap);
	end_half_read(wrap);
	ret = close_inner(wrap);
	if (ret)
		return ret;
	collect_last_locked(wrap, settle_settings()->cancel_on_close);
	settle_wrap_end_keepalive(wrap);
	leave_cq(&ep->track.sq_list);
	leave_cq(&ep->track.rq_list);
	settle_rxm_closed(wrap);
	settle_claim_forget_all(wrap);
	free(wrap->events.shutdown_event);
	if (wrap->srx)
		wrap->srx->users--;
	return 0;
}

/* If the disconnect fails the transport may still run: nothing is reported. */
int settle_wrap_shutdown_locked(struct settle_wrap_ep *wrap, uint64_t flags)
{
	int ret;

	settle_assert_locked(&wrap->ep.member);
	if (!wrap->stopped) {
		collect_locked(wrap);
		end_half_read(wrap);
		ret = fi_shutdown(wrap->ep.inner, flags);
		if (ret && !atomic_load(&wrap->disconnected))
			return ret;
		wrap->stopped = true;
		settle_wrap_end_keepalive(wrap);
		settle_ep_leave_fast_path(&wrap->ep);
	}
	collect_last_locked(wrap, true);
	settle_complete_all(&wrap->ep.track, true);
	return 0;
}
