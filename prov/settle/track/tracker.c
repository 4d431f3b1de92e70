/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/tracker.h"

void settle_tracker_init(struct settle_tracker *tracker,
			 struct settle_pool *pool)
{
	static _Atomic uint64_t opened;

	tracker->serial = ++opened;
	settle_queue_init(&tracker->sq_list, pool, tracker);
	settle_queue_init(&tracker->rq_list, pool, tracker);
}

void settle_tracker_destroy(struct settle_tracker *tracker)
{
	settle_queue_destroy(&tracker->sq_list);
	settle_queue_destroy(&tracker->rq_list);
	settle_pool_trim(tracker->rq_list.stamped.pool);
}

struct settle_counts settle_tracker_counts(const struct settle_tracker *tracker)
{
	const struct settle_counts *tx = &tracker->sq_list.counts;
	const struct settle_counts *rx = &tracker->rq_list.counts;

	return (struct settle_counts){
		.posted = tx->posted + rx->posted,
		.completed = tx->completed + rx->completed,
		.failed = tx->failed + rx->failed,
		.canceled = tx->canceled + rx->canceled,
	};
}
