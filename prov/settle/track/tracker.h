/* SPDX-License-Identifier: BSD-2-Clause */
/* The operations of one endpoint or shared receive context. */
#ifndef SETTLE_TRACK_TRACKER_H
#define SETTLE_TRACK_TRACKER_H

#include "base/table.h"
#include "base/waiter.h"
#include "compat/quirks.h"
#include "track/queue.h"
#include "track/stream.h"

#include <rdma/fi_endpoint.h>

enum settle_counter_slot {
	SETTLE_COUNT_SEND,
	SETTLE_COUNT_RECV,
	SETTLE_COUNT_READ,
	SETTLE_COUNT_WRITE,
	SETTLE_COUNT_REMOTE_READ,
	SETTLE_COUNT_REMOTE_WRITE,
	SETTLE_COUNTERS
};

/* A counter's values: an inner counter's, or else our own. */
struct settle_tally {
	struct fid_cntr *inner;
	/* What the inner one has counted that it should not have. */
	uint64_t false_errors;
	uint64_t successes;
	uint64_t errors;
	struct settle_waiter *waiter;
};

/* Counts one end; an inner counter needs only errors. The tally may be NULL. */
static inline void settle_tally_add(struct settle_tally *tally, int err)
{
	if (!tally)
		return;
	if (tally->inner) {
		fi_cntr_adderr(tally->inner, 1);
		return;
	}
	++*(err ? &tally->errors : &tally->successes);
	settle_waiter_wake(tally->waiter);
}

struct settle_tracker {
	struct settle_queue sq_list;
	struct settle_queue rq_list;

	/* Names it in entries that may outlive it: its address gets reused. */
	uint64_t serial;
	/* NULL on our own RDM endpoint. */
	struct fid_ep *inner;
	const struct settle_quirks *quirks;
	struct settle_tally *counters[SETTLE_COUNTERS];
	/* Messages that a peek has claimed, by the user's context. */
	struct settle_table claimed;
	struct settle_list claims;
	size_t min_multi_recv;
	/*
	 * Failures from below are kept back, to be reported in posting order.
	 */
	bool stopping;
};

void settle_tracker_init(struct settle_tracker *tracker,
			 struct settle_pool *pool,
			 const struct settle_quirks *quirks);
void settle_tracker_destroy(struct settle_tracker *tracker);

static inline bool settle_tracker_idle(const struct settle_tracker *tracker)
{
	return !settle_queue_first(&tracker->sq_list) &&
	       !settle_queue_first(&tracker->rq_list);
}

static inline void settle_tracker_count(struct settle_tracker *tracker,
					enum settle_kind kind, int err)
{
	static const uint8_t slots[] = {
		[SETTLE_SEND] = SETTLE_COUNT_SEND,
		[SETTLE_TSEND] = SETTLE_COUNT_SEND,
		[SETTLE_WRITE] = SETTLE_COUNT_WRITE,
		[SETTLE_READ] = SETTLE_COUNT_READ,
		[SETTLE_ATOMIC] = SETTLE_COUNT_WRITE,
		[SETTLE_FETCH] = SETTLE_COUNT_READ,
	};

	settle_tally_add(tracker->counters[settle_kind_receives(kind) ?
						   SETTLE_COUNT_RECV :
						   slots[kind]],
			 err);
}

/* Collects what has finished already. */
void settle_tracker_drain(struct settle_tracker *tracker);

/*
 * Stopping goes: drain, set `stopping`, stop the transport, then this. It
 * drains again and ends what is left as FI_ECANCELED, oldest first. Without
 * `report`, those operations leave no entries.
 */
void settle_tracker_cancel_all(struct settle_tracker *tracker, bool report);

#endif
