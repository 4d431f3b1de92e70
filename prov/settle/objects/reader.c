/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/reader.h"

#include "compat/compat.h"
#include "objects/ep.h"
#include "objects/service.h"

/* A busy poller reads the clock this rarely; a slow one every time. */
#define LONGEST_STRIDE 255
/* Milliseconds between two looks that mark a poller as slow. */
#define SLOW_POLLING 20

int settle_reader_open(struct settle_reader *reader,
		       struct settle_domain *domain, struct fid *inner)
{
	int ret = settle_waiter_open(&reader->waiter, inner,
				     domain->fabric->quirks.rxm);

	if (ret)
		return ret;
	reader->domain = domain;
	reader->inner = inner;
	ret = settle_group_enter(&domain->groups, &reader->member, false);
	if (ret) {
		settle_waiter_close(&reader->waiter);
		return ret;
	}
	atomic_fetch_add(&domain->users, 1);
	return 0;
}

int settle_reader_close(struct settle_reader *reader)
{
	struct settle_group *group = settle_group_lock(&reader->member);
	int ret = reader->users || reader->pollers ? -FI_EBUSY : 0;

	if (!ret && reader->inner)
		ret = fi_close(reader->inner);
	if (ret) {
		settle_unlock(&group->lock);
		return ret;
	}
	if (reader->stream) {
		settle_srx_forget_locked(group, reader);
		settle_stream_destroy(reader->stream);
	}
	if (group->readers.next == group->readers.prev)
		settle_ep_free_departed_locked(group);
	settle_group_leave_locked(&reader->domain->groups, &reader->member);
	settle_waiter_close(&reader->waiter);
	atomic_fetch_sub(&reader->domain->users, 1);
	return 0;
}

/* A poller may overwrite the zero, but then sees the flag within a stride. */
void settle_reader_alert(struct settle_reader *reader)
{
	atomic_store(&reader->alerted, true);
	settle_poke(&reader->countdown, 0);
	settle_waiter_wake(&reader->waiter);
}

void settle_reader_tick_locked(struct settle_reader *reader)
{
	struct settle_group *group = settle_group_of(&reader->member);
	uint64_t now = group->due == SETTLE_NEVER ? 0 : settle_now();

	if (!settle_list_empty(&group->departed))
		settle_ep_free_departed_locked(group);
	if (!now)
		reader->stride = LONGEST_STRIDE;
	else if (now > reader->last_look + SLOW_POLLING)
		reader->stride = 0;
	else if (reader->stride < LONGEST_STRIDE)
		reader->stride = reader->stride * 2 + 1;
	reader->last_look = now;
	settle_poke(&reader->countdown,
		    reader->inner && reader->stream &&
				    reader->stream->backlog.first ?
			    0 :
			    reader->stride);

	if (atomic_exchange(&reader->alerted, false) || now >= group->due)
		settle_group_service_locked(group);
}

void settle_reader_progress_locked(struct settle_reader *reader)
{
	struct settle_group *group = settle_group_of(&reader->member);
	struct settle_ep *ep;

	settle_list_for_each(&group->endpoints, struct settle_ep, ep,
			     member.link)
		settle_rdm_progress(ep->guard.rdm);
}

static int trywait_own_locked(struct settle_reader *reader)
{
	struct settle_group *group = settle_group_of(&reader->member);
	struct settle_ep *ep;
	int ret = 0;

	settle_list_for_each(&group->endpoints, struct settle_ep, ep,
			     member.link) {
		if (!ret && settle_ep_uses(ep, reader))
			ret = settle_rdm_trywait(ep->guard.rdm);
	}
	/* Timers that this has started must not count as news. */
	if (!ret && atomic_load(&reader->alerted))
		settle_reader_tick_locked(reader);
	return reader->stream && reader->stream->backlog.first ? -FI_EAGAIN :
								 ret;
}

static int may_sleep_locked(struct settle_reader *reader)
{
	struct settle_fabric *fabric = reader->domain->fabric;
	int ret;

	if ((reader->stream && reader->stream->backlog.first) ||
	    reader->inner_wait_broken)
		return -FI_EAGAIN;
	ret = reader->inner ? fi_trywait(fabric->inner, &reader->inner, 1) :
			      trywait_own_locked(reader);
	if (ret == SETTLE_TCP_SOCKET_GONE)
		return -FI_EAGAIN;
	return !ret && atomic_load(&reader->alerted) ? -FI_EAGAIN : ret;
}

int settle_reader_trywait_locked(struct settle_reader *reader)
{
	int ret;

	if (!settle_waiter_has_fd(&reader->waiter))
		return -FI_EINVAL;
	settle_waiter_reset(&reader->waiter);
	if (settle_waiter_take_edges(&reader->waiter))
		settle_group_collect_events_locked(
			settle_group_of(&reader->member));
	settle_reader_tick_locked(reader);
	settle_waiter_set_alarm(&reader->waiter,
				settle_group_of(&reader->member)->alarm);
	ret = may_sleep_locked(reader);
	/* Another sleeper may not have seen the wake-ups that we reset. */
	if (ret == -FI_EAGAIN)
		settle_waiter_wake(&reader->waiter);
	return ret;
}
