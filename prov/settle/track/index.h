/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds a queue's aged operations by the user's context. */
#ifndef SETTLE_TRACK_INDEX_H
#define SETTLE_TRACK_INDEX_H

#include "track/queue.h"

/* For the operation that was aged last. */
void settle_index_add(struct settle_queue *queue, struct settle_op *op);
void settle_index_remove(struct settle_queue *queue, struct settle_op *op);

/* The newest operation with that context that is not already cancelled. */
struct settle_op *settle_index_find(struct settle_queue *queue,
				    const void *context);
void settle_index_destroy(struct settle_queue *queue);

#endif
