/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/service.h"

/* An operation that is pending for this long moves to the aged list. */
#define AGING_INTERVAL 250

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

void settle_ep_rouse_locked(struct settle_ep *ep)
{
	uint64_t now = settle_now();

	ep->dormant = false;
	ep->roused = now;
	ep->due = settle_earlier(ep->due, now + AGING_INTERVAL);
	schedule_locked(ep);
	for (int i = 0; i < SETTLE_EP_READERS; i++) {
		if (ep->readers[i])
			settle_poke(&ep->readers[i]->countdown, 0);
	}
}

static void age_queue(struct settle_ep *ep, struct settle_queue *queue)
{
	while (settle_queue_age_one(queue, ep->roused))
		continue;
}

static void service_locked(struct settle_ep *ep)
{
	atomic_store(&ep->alerted, false);
	/* Whatever was posted since the transport stopped can only be flushed.
	 */
	if (ep->stopped)
		settle_tracker_cancel_all(&ep->track, true);
	age_queue(ep, &ep->track.sq_list);
	age_queue(ep, &ep->track.rq_list);
	ep->dormant = true;
	ep->due = ep->alarm = SETTLE_NEVER;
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
	for (int i = 0; i < SETTLE_EP_READERS; i++) {
		if (ep->readers[i])
			settle_reader_alert(ep->readers[i]);
	}
}
