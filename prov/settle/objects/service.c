/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/service.h"

#include "objects/av.h"
#include "report/stall.h"

/* verbs tells of a peer's death only in the event queue, read or not. */
static struct settle_eq *watched_eq(const struct settle_ep *ep)
{
	return ep->guard.connected && ep->track.quirks->verbs ? ep->events.eq :
								NULL;
}

/*
 * tcp fails what is pending when its peer dies, but goes on accepting posts. So
 * its event queue needs one look after each spell of posting.
 */
static bool posts_can_strand(const struct settle_ep *ep)
{
	return ep->guard.connected && ep->events.eq && !watched_eq(ep);
}

void settle_ep_watch_events_locked(struct settle_ep *ep)
{
	struct settle_eq *eq = watched_eq(ep);

	for (int i = 0; eq && i < SETTLE_EP_FIRST_COUNTER; i++) {
		if (ep->readers[i])
			settle_eq_join_wait(eq, &ep->readers[i]->waiter);
	}
}

void settle_group_collect_events_locked(struct settle_group *group)
{
	struct settle_eq *last = NULL;
	struct settle_ep *ep;

	settle_list_for_each(&group->endpoints, struct settle_ep, ep,
			     member.link) {
		struct settle_eq *eq = watched_eq(ep);

		if (eq && eq != last) {
			settle_eq_collect(eq);
			last = eq;
		}
	}
}

static void set_alarms_locked(struct settle_group *group)
{
	struct settle_reader *reader;

	settle_list_for_each(&group->readers, struct settle_reader, reader,
			     member.link)
		settle_waiter_set_alarm(&reader->waiter, group->alarm);
}

static void schedule_locked(struct settle_ep *ep)
{
	struct settle_group *group = settle_group_of(&ep->member);

	group->due = settle_earlier(group->due, ep->due);
	if (ep->alarm < group->alarm) {
		group->alarm = ep->alarm;
		set_alarms_locked(group);
	}
}

void settle_ep_close_gates(struct settle_ep *ep)
{
	atomic_store(&ep->track.sq_list.plain_limit, 0);
	atomic_store(&ep->track.rq_list.plain_limit, 0);
}

void settle_ep_rouse_locked(struct settle_ep *ep)
{
	uint64_t now = settle_now();

	ep->dormant = false;
	ep->sheet.young_since = now;
	ep->alarm = settle_earlier(
		ep->alarm,
		settle_after(now, settle_guard_patience(&ep->guard)));
	if (posts_can_strand(ep))
		ep->alarm = settle_earlier(ep->alarm, now + SETTLE_TICK);
	ep->due = settle_min(settle_earlier(ep->due, ep->alarm),
			     now + SETTLE_TICK);
	schedule_locked(ep);
	for (int i = 0; i < SETTLE_EP_READERS; i++) {
		if (!ep->readers[i])
			continue;
		settle_poke(&ep->readers[i]->countdown, 0);
		/* It may have joined the group since the alarm was set. */
		settle_waiter_set_alarm(&ep->readers[i]->waiter,
					settle_group_of(&ep->member)->alarm);
	}
}

static void stop_if_due_locked(struct settle_ep *ep)
{
	bool cutting = ep->guard.wants_shutdown && !ep->stopped;

	if (!ep->stopped && !cutting && atomic_load(&ep->disconnected) &&
	    !settle_tracker_idle(&ep->track))
		settle_poke(&ep->sheet.peers_lost, 1);
	/*
	 * Whatever was posted since the transport stopped can only be flushed.
	 */
	if (ep->stopped || cutting || atomic_load(&ep->disconnected))
		settle_ep_shutdown_locked(ep, 0);
	if (cutting && ep->stopped)
		settle_eq_announce_shutdown(&ep->events);
}

static void service_locked(struct settle_ep *ep)
{
	uint64_t now = settle_now();

	if (posts_can_strand(ep) && !ep->dormant &&
	    !settle_tracker_idle(&ep->track))
		settle_eq_collect(ep->events.eq);
	atomic_store(&ep->alerted, false);
	settle_guard_age(&ep->guard, ep->sheet.young_since, now);
	ep->dormant = true;
	settle_ep_close_gates(ep);
	ep->alarm = settle_guard_service(&ep->guard, now);
	ep->alarm = settle_earlier(
		ep->alarm,
		settle_stall_report(
			&ep->sheet,
			ep->guard.rdm && ep->av ? &ep->av->table : NULL, now));
	stop_if_due_locked(ep);
	/* A connection that is not up yet cannot be shut down. */
	if (ep->guard.wants_shutdown && !ep->stopped)
		ep->alarm = settle_earlier(ep->alarm, now + SETTLE_TICK);
	ep->due = ep->alarm;
	if (watched_eq(ep) && !settle_tracker_idle(&ep->track))
		ep->due = settle_earlier(ep->due, now + SETTLE_TICK);
}

void settle_ep_service_locked(struct settle_ep *ep)
{
	service_locked(ep);
	schedule_locked(ep);
}

void settle_group_service_locked(struct settle_group *group)
{
	uint64_t now = settle_now();
	struct settle_ep *ep;

	assert(settle_lock_held(&group->lock));
	if (now >= group->due)
		settle_group_collect_events_locked(group);
	group->due = group->alarm = SETTLE_NEVER;
	settle_list_for_each(&group->endpoints, struct settle_ep, ep,
			     member.link) {
		if (atomic_load(&ep->alerted) || ep->due <= now)
			service_locked(ep);
		group->due = settle_earlier(group->due, ep->due);
		group->alarm = settle_earlier(group->alarm, ep->alarm);
	}
	set_alarms_locked(group);
}

void settle_ep_alert(struct settle_ep *ep)
{
	atomic_store(&ep->alerted, true);
	settle_ep_close_gates(ep);
	for (int i = 0; i < SETTLE_EP_READERS; i++) {
		if (ep->readers[i])
			settle_reader_alert(ep->readers[i]);
	}
}
