/* SPDX-License-Identifier: BSD-2-Clause */
/* The close sequence: stop the transport first, report second. */
#include "objects/ep.h"

#include <rdma/fi_cm.h>

#include "base/settings.h"
#include "compat/socket.h"
#include "objects/av.h"
#include "objects/service.h"
#include "objects/thread.h"

/*
 * Destroying a queue pair can purge its unread successes from the device's
 * queue, so collect them first. A shared context's may be on any queue.
 */
static void collect_locked(struct settle_ep *ep)
{
	struct settle_group *group = settle_group_of(&ep->member);
	struct settle_reader *reader;

	settle_tracker_drain(&ep->track);
	if (ep->srx && ep->track.rq_list.stream &&
	    !settle_tracker_idle(&ep->srx->track))
		settle_stream_drain(ep->track.rq_list.stream, &ep->srx->track);
	if (ep->type != FI_EP_UNSPEC)
		return;
	settle_list_for_each(&group->readers, struct settle_reader, reader,
			     member.link) {
		if (reader->stream && !settle_tracker_idle(&ep->track))
			settle_stream_drain(reader->stream, &ep->track);
	}
}

static void end_half_read(struct settle_ep *ep)
{
	struct settle_queue *queue = &ep->track.sq_list;
	struct settle_op *op = settle_queue_first(queue);

	if (!ep->track.quirks->frees_half_read_twice || ep->type != FI_EP_MSG)
		return;
	while (op && op->kind != SETTLE_READ)
		op = settle_queue_next(queue, op);
	if (op && queue->stream)
		settle_socket_end_half_read(ep->track.inner,
					    queue->stream->inner);
}

/* A program that gives up during its setup should not crash for it. */
static int close_inner(struct settle_ep *ep)
{
	struct fi_av_attr attr = { .count = 1 };
	struct fid_av *av = NULL;
	int ret = 0;

	if (ep->track.quirks->close_needs_av && !ep->av) {
		ret = fi_av_open(ep->domain->inner, &attr, &av, NULL);
		if (ret)
			return ret;
		ret = fi_ep_bind(ep->track.inner, &av->fid, 0);
	}
	if (!ret)
		ret = settle_eq_close_source(&ep->events,
					     &ep->track.inner->fid);
	if (av)
		fi_close(&av->fid);
	return ret;
}

static int stop_inner_locked(struct settle_ep *ep)
{
	int ret;

	collect_locked(ep);
	ep->track.stopping = true;
	end_half_read(ep);
	ret = close_inner(ep);
	ep->track.stopping = false;
	return ret;
}

static int stop_rdm_locked(struct settle_ep *ep)
{
	settle_ep_leave_waits_locked(ep);
	return settle_rdm_close(ep->guard.rdm);
}

static int close_locked(struct settle_ep *ep)
{
	int ret;

	if (ep->users)
		return -FI_EBUSY;
	ret = ep->guard.rdm ? stop_rdm_locked(ep) : stop_inner_locked(ep);
	if (ret)
		return ret;
	settle_tracker_cancel_all(&ep->track,
				  settle_settings()->cancel_on_close);
	settle_ep_unbind_locked(ep);
	settle_tracker_destroy(&ep->track);
	return 0;
}

/* A stream remembers the queues whose completions it has seen. */
static bool may_be_in_a_read_locked(struct settle_ep *ep)
{
	return !ep->locked &&
	       !settle_list_empty(&settle_group_of(&ep->member)->readers) &&
	       (ep->track.sq_list.counts.completed ||
		ep->track.rq_list.counts.completed);
}

void settle_ep_free_departed_locked(struct settle_group *group)
{
	struct settle_ep *ep;

	settle_list_for_each_safe(&group->departed, struct settle_ep, ep,
				  member.link) {
		settle_list_remove(&ep->member.link);
		settle_ep_free(ep);
	}
}

int settle_ep_close(struct fid *fid)
{
	struct settle_ep *ep = settle_to_ep(fid);
	struct settle_domain *domain = ep->domain;
	struct settle_av *av = ep->av;
	int ret;

	settle_thread_stop(ep);
	if (av)
		settle_lock(&av->lock);
	settle_group_lock(&ep->member);
	ret = close_locked(ep);
	if (!ret)
		settle_list_remove(&ep->av_link);
	if (av)
		settle_unlock(&av->lock);
	if (ret) {
		settle_group_unlock(&ep->member);
		return ret;
	}
	settle_sheet_withdraw(&ep->sheet);
	if (may_be_in_a_read_locked(ep)) {
		settle_group_depart_locked(&ep->member);
	} else {
		settle_group_leave_locked(&domain->groups, &ep->member);
		settle_ep_free(ep);
	}
	atomic_fetch_sub(&domain->users, 1);
	return 0;
}

/*
 * If the disconnect fails the transport may still run, so nothing is reported.
 */
int settle_ep_shutdown_locked(struct settle_ep *ep, uint64_t flags)
{
	int ret;

	if (!ep->stopped) {
		collect_locked(ep);
		end_half_read(ep);
		ret = fi_shutdown(ep->track.inner, flags);
		if (ret && !atomic_load(&ep->disconnected))
			return ret;
		ep->stopped = true;
		settle_ep_close_gates(ep);
	}
	settle_tracker_cancel_all(&ep->track, true);
	return 0;
}
