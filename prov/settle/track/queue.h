/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The pending operations of one direction of an endpoint, oldest first, and
 * its free entries.
 *
 * Most operations finish soon and in order, so the young ones share a ring
 * with the free entries. Posting and completing then each move one pointer:
 *
 *	aged_first ... aged_last | oldest ... newest | next_free ... (oldest)
 *
 * Those that stay move to the aged list, and only they pay for a time stamp
 * and for a place in the indexes.
 */
#ifndef SETTLE_TRACK_QUEUE_H
#define SETTLE_TRACK_QUEUE_H

#include "track/pool.h"

struct settle_counts {
	uint64_t posted;
	uint64_t completed;
	uint64_t failed;
	uint64_t canceled;
};

struct settle_queue {
	struct settle_op *oldest;
	/* The ring always keeps one free entry. */
	struct settle_op *next_free;
	/*
	 * Posts shorter than this need only their entry filled; 0 stops them.
	 */
	_Atomic size_t plain_limit;
	struct settle_counts counts;

	struct settle_op *aged_first;
	struct settle_op *aged_last;
	/* Free entries outside the ring. */
	struct settle_op *freelist;
	uint32_t ring_size;
	uint32_t aged_count;

	/* Aged operations by context, from the first fi_cancel on. */
	uint32_t *buckets;
	uint32_t bucket_mask;
	uint32_t only_bucket;
	/* Cancels in order of time. */
	uint32_t canceled;
	uint32_t freelist_size;

	struct settle_pool *pool;
	struct settle_tracker *tracker;
	/* Where its operations complete; NULL until a queue is bound. */
	struct settle_stream *stream;
};

void settle_queue_init(struct settle_queue *queue, struct settle_pool *pool,
		       struct settle_tracker *tracker);
void settle_queue_destroy(struct settle_queue *queue);

static inline bool settle_queue_has_room(const struct settle_queue *queue)
{
	return queue->next_free->next != queue->oldest;
}

static inline bool settle_queue_takes_plain(const struct settle_queue *queue,
					    size_t len)
{
	return len < settle_peek(&queue->plain_limit) &&
	       settle_queue_has_room(queue);
}

bool settle_queue_grow(struct settle_queue *queue);

/* The entry at next_free, filled by the caller, is now pending. */
static inline void settle_queue_accept(struct settle_queue *queue)
{
	queue->next_free = queue->next_free->next;
	queue->counts.posted++;
}

static inline bool settle_queue_has_young(const struct settle_queue *queue)
{
	return queue->oldest != queue->next_free;
}

/* The oldest pending operation, or NULL. */
static inline struct settle_op *
settle_queue_first(const struct settle_queue *queue)
{
	if (queue->aged_first)
		return queue->aged_first;
	return settle_queue_has_young(queue) ? queue->oldest : NULL;
}

/* The next younger pending operation, or NULL. */
static inline struct settle_op *
settle_queue_next(const struct settle_queue *queue, const struct settle_op *op)
{
	struct settle_op *next =
		op == queue->aged_last ? queue->oldest : op->next;

	return next == queue->next_free ? NULL : next;
}

void settle_queue_recycle(struct settle_queue *queue, struct settle_op *op);

/* Ends a pending operation; its entry is free again. */
static inline void settle_queue_release(struct settle_queue *queue,
					struct settle_op *op)
{
	if (op != queue->oldest) {
		settle_queue_recycle(queue, op);
		return;
	}
	queue->oldest = op->next;
	settle_op_invalidate(op);
}

/* Ends a pending operation; its entry is the caller's. */
void settle_queue_take(struct settle_queue *queue, struct settle_op *op);

/* Ages the oldest young operation and returns it; NULL when none is left. */
struct settle_op *settle_queue_age_one(struct settle_queue *queue,
				       uint64_t stamp);

/* For aged operations. Ending one takes it off this list. */
void settle_queue_list_canceled(struct settle_queue *queue,
				struct settle_op *op, uint64_t now);
void settle_queue_unlist_canceled(struct settle_queue *queue,
				  struct settle_op *op);

#endif
