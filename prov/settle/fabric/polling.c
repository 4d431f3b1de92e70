/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/polling.h"

#include "fabric/timers.h"

/* A busy poller reads the clock this rarely; a slow one every time. */
#define LONGEST_STRIDE 255
/* Milliseconds between two looks that mark a poller as slow. */
#define SLOW_POLLING 20

int settle_pollable_open(struct settle_pollable *pollable,
			 struct settle_domain *domain, struct fid *inner)
{
	int ret = settle_waiter_open(&pollable->waiter, inner,
				     domain->fabric->quirks.rxm);

	if (ret)
		return ret;
	pollable->domain = domain;
	pollable->inner = inner;
	ret = settle_progress_enter(&domain->progress_pool, &pollable->member,
				    false);
	if (ret) {
		settle_waiter_close(&pollable->waiter);
		return ret;
	}
	atomic_fetch_add(&domain->users, 1);
	return 0;
}

int settle_pollable_close_locked(struct settle_pollable *pollable)
{
	settle_assert_locked(&pollable->member);
	if (pollable->users || pollable->poll_sets)
		return -FI_EBUSY;
	return pollable->inner ? fi_close(pollable->inner) : 0;
}

void settle_pollable_destroy_locked(struct settle_pollable *pollable)
{
	struct settle_progress *progress =
		settle_progress_of(&pollable->member);
	struct settle_domain *domain = pollable->domain;

	if (progress->pollables.next == progress->pollables.prev)
		settle_ep_free_closed_locked(progress);
	settle_progress_leave_locked(&domain->progress_pool, &pollable->member);
	settle_waiter_close(&pollable->waiter);
	atomic_fetch_sub(&domain->users, 1);
}

int settle_pollable_close(struct settle_pollable *pollable)
{
	int ret;

	settle_progress_lock(&pollable->member);
	ret = settle_pollable_close_locked(pollable);
	if (ret)
		settle_progress_unlock(&pollable->member);
	else
		settle_pollable_destroy_locked(pollable);
	return ret;
}

static bool has_entries(const struct settle_pollable *pollable)
{
	return pollable->backlog && pollable->backlog->first;
}

void settle_pollable_tick_locked(struct settle_pollable *pollable)
{
	struct settle_progress *progress =
		settle_progress_of(&pollable->member);
	uint64_t now = progress->due == SETTLE_NEVER ? 0 : settle_now();

	settle_assert_locked(&pollable->member);
	if (!settle_list_empty(&progress->closed))
		settle_ep_free_closed_locked(progress);
	if (!now)
		pollable->stride = LONGEST_STRIDE;
	else if (now > pollable->last_look + SLOW_POLLING)
		pollable->stride = 0;
	else if (pollable->stride < LONGEST_STRIDE)
		pollable->stride = pollable->stride * 2 + 1;
	pollable->last_look = now;
	settle_poke(&pollable->countdown,
		    pollable->inner && has_entries(pollable) ?
			    0 :
			    pollable->stride);

	if (atomic_exchange(&pollable->alerted, false) || now >= progress->due)
		settle_timers_run_due_locked(progress);
}

void settle_pollable_progress_locked(struct settle_pollable *pollable)
{
	struct settle_progress *progress =
		settle_progress_of(&pollable->member);
	struct settle_ep *ep;

	settle_assert_locked(&pollable->member);
	progress->holds_sends = false;
	settle_list_for_each(&progress->endpoints, struct settle_ep, ep,
			     member.link)
		ep->ops->progress(ep);
}

static bool uses(const struct settle_ep *ep,
		 const struct settle_pollable *pollable)
{
	for (int i = 0; i < SETTLE_EP_POLLABLES; i++) {
		if (ep->pollables[i] == pollable)
			return true;
	}
	return false;
}

static int trywait_endpoints_locked(struct settle_pollable *pollable)
{
	struct settle_progress *progress =
		settle_progress_of(&pollable->member);
	struct settle_ep *ep;
	int ret = 0;

	if (progress->holds_sends)
		settle_pollable_progress_locked(pollable);
	settle_list_for_each(&progress->endpoints, struct settle_ep, ep,
			     member.link) {
		if (!ret && uses(ep, pollable))
			ret = ep->ops->trywait(ep);
	}
	/* Timers that this has started must not count as news. */
	if (!ret && atomic_load(&pollable->alerted))
		settle_pollable_tick_locked(pollable);
	return has_entries(pollable) ? -FI_EAGAIN : ret;
}

static int may_sleep_locked(struct settle_pollable *pollable)
{
	struct settle_fabric *fabric = pollable->domain->fabric;
	int ret;

	if (has_entries(pollable) || pollable->inner_wait_broken)
		return -FI_EAGAIN;
	ret = pollable->inner ? fi_trywait(fabric->inner, &pollable->inner, 1) :
				trywait_endpoints_locked(pollable);
	if (ret == SETTLE_TCP_SOCKET_GONE)
		return -FI_EAGAIN;
	return !ret && atomic_load(&pollable->alerted) ? -FI_EAGAIN : ret;
}

int settle_pollable_trywait_locked(struct settle_pollable *pollable)
{
	int ret;

	settle_assert_locked(&pollable->member);
	if (!settle_waiter_has_fd(&pollable->waiter))
		return -FI_EINVAL;
	settle_waiter_reset(&pollable->waiter);
	if (settle_waiter_take_edges(&pollable->waiter))
		settle_timers_read_events_locked(
			settle_progress_of(&pollable->member));
	settle_pollable_tick_locked(pollable);
	settle_waiter_set_alarm(&pollable->waiter,
				settle_progress_of(&pollable->member)->alarm);
	ret = may_sleep_locked(pollable);
	/* Another sleeper may not have seen the wake-ups that we reset. */
	if (ret == -FI_EAGAIN)
		settle_waiter_wake(&pollable->waiter);
	return ret;
}
