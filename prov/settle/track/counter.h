/* SPDX-License-Identifier: BSD-2-Clause */
/* A counter's values: an inner counter's, or else our own. */
#ifndef SETTLE_TRACK_COUNTER_H
#define SETTLE_TRACK_COUNTER_H

#include "base/waiter.h"

#include <rdma/fi_domain.h>

struct settle_counter {
	struct fid_cntr *inner;
	/* What the inner one has counted that it should not have. */
	uint64_t false_errors;
	uint64_t successes;
	uint64_t errors;
	struct settle_waiter *waiter;
};

/* Counts one end, on a counter that may be NULL. */
static inline void settle_counter_add(struct settle_counter *counter, int err)
{
	if (!counter)
		return;
	if (!counter->inner) {
		++*(err ? &counter->errors : &counter->successes);
		settle_waiter_wake(counter->waiter);
	} else if (err) {
		/* It has counted the successes itself. */
		fi_cntr_adderr(counter->inner, 1);
	}
}

#endif
