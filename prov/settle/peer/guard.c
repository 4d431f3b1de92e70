/* SPDX-License-Identifier: BSD-2-Clause */
#include "peer/guard.h"

#include "base/settings.h"

void settle_guard_init(struct settle_guard *guard, struct settle_tracker *track)
{
	guard->track = track;
	guard->deadline = settle_settings()->deadline;
}

bool settle_guard_can_cut(const struct settle_guard *guard)
{
	return guard->connected || guard->rdm;
}

static uint64_t shortest_send_timer(const struct settle_guard *guard)
{
	return settle_earlier(guard->deadline, settle_settings()->stall_report);
}

void settle_guard_age(struct settle_guard *guard, uint64_t roused, uint64_t now)
{
	struct settle_tracker *track = guard->track;
	/* A stamp that starts a timer must not be early. */
	uint64_t tx_stamp =
		shortest_send_timer(guard) == SETTLE_NEVER ? roused : now;

	while (settle_queue_age_one(&track->sq_list, tx_stamp))
		continue;
	while (settle_queue_age_one(&track->rq_list, roused))
		continue;
}

void settle_guard_collect(struct settle_guard *guard)
{
	if (guard->rdm)
		settle_rdm_collect(guard->rdm);
	else
		settle_tracker_drain(guard->track);
}

uint64_t settle_guard_service(struct settle_guard *guard, uint64_t now)
{
	uint64_t next = settle_cancel_service(guard, now);

	next = settle_earlier(next, settle_deadline_service(guard, now));
	if (guard->rdm)
		next = settle_earlier(next,
				      settle_rdm_service(guard->rdm, now));
	return next;
}

uint64_t settle_guard_patience(const struct settle_guard *guard)
{
	uint64_t patience = SETTLE_NEVER;

	if (guard->rdm && settle_settings()->keepalive != SETTLE_NEVER)
		patience = settle_settings()->keepalive / 4;
	if (shortest_send_timer(guard) != SETTLE_NEVER)
		patience = settle_min(settle_earlier(patience, SETTLE_TICK),
				      shortest_send_timer(guard) / 4);
	return patience;
}
