/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/timers.h"

#include "base/settings.h"
#include "fabric/cancel.h"
#include "fabric/stall.h"

void settle_timers_read_events_locked(struct settle_progress *progress)
{
	struct settle_eq *last = NULL;
	struct settle_ep *ep;

	settle_list_for_each(&progress->endpoints, struct settle_ep, ep,
			     member.link) {
		if (ep->watched_eq && ep->watched_eq != last) {
			last = ep->watched_eq;
			settle_eq_collect(last);
		}
	}
}

static void set_alarms_locked(struct settle_progress *progress)
{
	struct settle_pollable *pollable;

	settle_list_for_each(&progress->pollables, struct settle_pollable,
			     pollable, member.link)
		settle_waiter_set_alarm(&pollable->waiter, progress->alarm);
}

static void schedule_locked(struct settle_ep *ep)
{
	struct settle_progress *progress = settle_progress_of(&ep->member);

	progress->due = settle_earlier(progress->due, ep->due);
	if (ep->alarm < progress->alarm) {
		progress->alarm = ep->alarm;
		set_alarms_locked(progress);
	}
}

/* The shortest timer that a send's stamp starts. */
static uint64_t send_timeout(const struct settle_ep *ep)
{
	return settle_earlier(ep->deadline, settle_settings()->stall_report);
}

void settle_timers_start_locked(struct settle_ep *ep)
{
	uint64_t now = settle_now(),
		 delay = settle_earlier(ep->first_timer,
					settle_dump_interval());

	settle_assert_locked(&ep->member);
	if (send_timeout(ep) != SETTLE_NEVER)
		delay = settle_earlier(settle_earlier(delay, SETTLE_TICK),
				       send_timeout(ep) / 4);
	ep->posting = true;
	ep->status.posting_since = now;
	ep->alarm = settle_earlier(ep->alarm, settle_after(now, delay));
	ep->due = settle_earlier(settle_earlier(ep->due, ep->alarm),
				 now + SETTLE_TICK);
	schedule_locked(ep);
	for (int i = 0; i < SETTLE_EP_POLLABLES; i++) {
		if (!ep->pollables[i])
			continue;
		settle_poke(&ep->pollables[i]->countdown, 0);
		/* It may have been bound since the alarm was set. */
		settle_waiter_set_alarm(&ep->pollables[i]->waiter,
					settle_progress_of(&ep->member)->alarm);
	}
}

/* A stamp that starts a timer must not be early. */
static void stamp_locked(struct settle_ep *ep, uint64_t now)
{
	uint64_t since = ep->status.posting_since;

	settle_queue_stamp(&ep->track.sq_list,
			   send_timeout(ep) == SETTLE_NEVER ? since : now);
	settle_queue_stamp(&ep->track.rq_list, since);
}

static void run_locked(struct settle_ep *ep)
{
	uint64_t now = settle_now(), next;

	settle_assert_locked(&ep->member);
	atomic_store(&ep->alerted, false);
	stamp_locked(ep, now);
	settle_ep_leave_fast_path(ep);
	next = settle_cancel_run_grace_locked(ep, &ep->track.sq_list, now);
	next = settle_earlier(next, settle_cancel_run_deadline_locked(ep, now));
	next = settle_earlier(next, ep->ops->run_timers(ep, now));
	settle_dump_look(&ep->dump, now);
	next = settle_earlier(next, settle_after(now, settle_dump_interval()));
	ep->due = ep->alarm =
		settle_earlier(next, settle_stall_report(ep, now));
	ep->posting = false;
	/* A sleeper is woken by that queue itself. */
	if (ep->watched_eq && !settle_tracker_idle(&ep->track))
		ep->due = settle_earlier(ep->due, now + SETTLE_TICK);
}

void settle_timers_run_locked(struct settle_ep *ep)
{
	run_locked(ep);
	schedule_locked(ep);
}

void settle_timers_run_due_locked(struct settle_progress *progress)
{
	uint64_t now = settle_now();
	struct settle_ep *ep;

	assert(settle_lock_held(&progress->lock));
	if (now >= progress->due)
		settle_timers_read_events_locked(progress);
	progress->due = progress->alarm = SETTLE_NEVER;
	settle_list_for_each(&progress->endpoints, struct settle_ep, ep,
			     member.link) {
		if (atomic_load(&ep->alerted) || ep->due <= now)
			run_locked(ep);
		progress->due = settle_earlier(progress->due, ep->due);
		progress->alarm = settle_earlier(progress->alarm, ep->alarm);
	}
	set_alarms_locked(progress);
}
