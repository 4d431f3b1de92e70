/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What completion queues and counters have in common: the application polls
 * them or sleeps on them, and that is when the layer gets to do its own work.
 */
#ifndef SETTLE_FABRIC_POLLABLE_H
#define SETTLE_FABRIC_POLLABLE_H

#include "base/waiter.h"
#include "fabric/domain.h"
#include "track/backlog.h"

struct settle_pollable {
	/* Polls until the next look at the clock. An alert sets it to zero. */
	atomic_int countdown;
	atomic_bool alerted;
	int stride;
	uint64_t last_look;

	struct settle_member member;
	struct settle_domain *domain;
	/* The lower provider's CQ or counter, if it wraps one. */
	struct fid *inner;
	/* NULL for a counter. */
	struct settle_backlog *backlog;
	struct settle_waiter waiter;
	/* Endpoints bound to it, each time they are. */
	int users;
	int poll_sets;
	/* Waiting on the inner object would crash. */
	bool inner_wait_broken;
};

/*
 * True if this poll should call settle_pollable_tick_locked. A plain decrement
 * is one instruction, and its race with an alert is allowed for below.
 */
static inline __attribute__((no_sanitize("thread"))) bool
settle_pollable_count_poll(struct settle_pollable *pollable)
{
	return --*(int *)&pollable->countdown < 0;
}

/*
 * Any thread: one of its endpoints has timers to run. A poller may overwrite
 * the zero, but then sees the flag within a stride.
 */
static inline void settle_pollable_alert(struct settle_pollable *pollable)
{
	atomic_store(&pollable->alerted, true);
	settle_poke(&pollable->countdown, 0);
	settle_waiter_wake(&pollable->waiter);
}

#endif
