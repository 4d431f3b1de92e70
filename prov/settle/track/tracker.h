/* SPDX-License-Identifier: BSD-2-Clause */
/* The operations of one endpoint or shared receive context. */
#ifndef SETTLE_TRACK_TRACKER_H
#define SETTLE_TRACK_TRACKER_H

#include "base/table.h"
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

/* An inner counter, and what it has counted that it should not have. */
struct settle_tally {
	struct fid_cntr *inner;
	uint64_t false_successes;
	uint64_t false_errors;
};

/* For whoever knows more about the transport than the completions say. */
struct settle_tracker_hooks {
	/* May alter the result. False keeps the operation pending. */
	bool (*review)(struct settle_op *op, struct settle_err_entry *result);
	/* A watched operation is ending. */
	void (*forget)(struct settle_op *op);
	bool (*writes_to)(struct settle_op *op, const void *buf, size_t size);
};

struct settle_tracker {
	struct settle_queue sq_list;
	struct settle_queue rq_list;

	/* Names it in entries that may outlive it: its address gets reused. */
	uint64_t serial;
	struct fid_ep *inner;
	const struct settle_quirks *quirks;
	struct settle_tally *counters[SETTLE_COUNTERS];
	/* Messages that a peek has claimed, by the user's context. */
	struct settle_table claimed;
	struct settle_list claims;
	const struct settle_tracker_hooks *hooks;
	void *hook_state;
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

struct settle_tally *settle_tracker_counter(struct settle_tracker *tracker,
					    enum settle_kind kind);

/* Collects what has finished already. */
void settle_tracker_drain(struct settle_tracker *tracker);

/*
 * Stopping goes: drain, set `stopping`, stop the transport, then this. It
 * drains again and ends what is left as FI_ECANCELED, oldest first. Without
 * `report`, those operations leave no entries.
 */
void settle_tracker_cancel_all(struct settle_tracker *tracker, bool report);

#endif
