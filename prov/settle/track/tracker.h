/* SPDX-License-Identifier: BSD-2-Clause */
/* The operations of one endpoint or shared receive context. */
#ifndef SETTLE_TRACK_TRACKER_H
#define SETTLE_TRACK_TRACKER_H

#include "track/counter.h"
#include "track/queue.h"

enum settle_counter_slot {
	SETTLE_COUNT_SEND,
	SETTLE_COUNT_RECV,
	SETTLE_COUNT_READ,
	SETTLE_COUNT_WRITE,
	SETTLE_COUNT_REMOTE_READ,
	SETTLE_COUNT_REMOTE_WRITE,
	SETTLE_COUNTERS
};

struct settle_tracker {
	struct settle_queue sq_list;
	struct settle_queue rq_list;
	/* Names it in entries that may outlive it: its address gets reused. */
	uint64_t serial;
	struct settle_counter *counters[SETTLE_COUNTERS];
};

void settle_tracker_init(struct settle_tracker *tracker,
			 struct settle_pool *pool);
void settle_tracker_destroy(struct settle_tracker *tracker);
struct settle_counts
settle_tracker_counts(const struct settle_tracker *tracker);

static settle_inline struct settle_queue *
settle_tracker_queue(struct settle_tracker *tracker, enum settle_kind kind)
{
	return settle_kind_receives(kind) ? &tracker->rq_list :
					    &tracker->sq_list;
}

static inline bool settle_tracker_idle(const struct settle_tracker *tracker)
{
	return !settle_queue_first(&tracker->sq_list) &&
	       !settle_queue_first(&tracker->rq_list);
}

static inline void settle_tracker_count(struct settle_tracker *tracker,
					enum settle_kind kind, int err)
{
	static const uint8_t slots[SETTLE_KINDS] = {
		[SETTLE_SEND] = SETTLE_COUNT_SEND,
		[SETTLE_TSEND] = SETTLE_COUNT_SEND,
		[SETTLE_WRITE] = SETTLE_COUNT_WRITE,
		[SETTLE_READ] = SETTLE_COUNT_READ,
		[SETTLE_ATOMIC] = SETTLE_COUNT_WRITE,
		[SETTLE_FETCH] = SETTLE_COUNT_READ,
		[SETTLE_RECV] = SETTLE_COUNT_RECV,
		[SETTLE_TRECV] = SETTLE_COUNT_RECV,
		[SETTLE_MULTI_RECV] = SETTLE_COUNT_RECV,
		[SETTLE_CLAIM] = SETTLE_COUNT_RECV,
	};

	settle_counter_add(tracker->counters[slots[kind]], err);
}

#endif
