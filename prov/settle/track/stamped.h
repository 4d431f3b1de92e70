/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The operations of a queue that stayed pending long enough to get a time
 * stamp, oldest first. Only these can be found by context, and cancelled.
 */
#ifndef SETTLE_TRACK_STAMPED_H
#define SETTLE_TRACK_STAMPED_H

#include "track/pool.h"

struct settle_stamped {
	struct settle_op *first;
	struct settle_op *last;
	uint32_t count;
	/* Cancels that need following up, in order of time. */
	uint32_t canceled;
	/* By context, from the first fi_cancel on. */
	uint32_t *buckets;
	uint32_t bucket_mask;
	uint32_t only_bucket;
	struct settle_pool *pool;
};

void settle_stamped_append(struct settle_stamped *list, struct settle_op *op,
			   uint64_t stamp);
void settle_stamped_remove(struct settle_stamped *list, struct settle_op *op);
void settle_stamped_destroy(struct settle_stamped *list);

/* The newest operation with that context that is not already cancelled. */
struct settle_op *settle_stamped_find(struct settle_stamped *list,
				      const void *context);
void settle_stamped_cancel(struct settle_stamped *list, struct settle_op *op);

/* A cancelled operation is in grace until it ends, or is taken out of it. */
void settle_grace_begin(struct settle_stamped *list, struct settle_op *op,
			uint64_t now);
void settle_grace_end(struct settle_stamped *list, struct settle_op *op);
struct settle_op *settle_grace_first(const struct settle_stamped *list);

#endif
