/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The pending operations of one direction of an endpoint, oldest first, and
 * its free entries.
 *
 * Most operations finish soon and in order, so the newest share a ring with
 * the free entries. Posting and completing then each move one pointer:
 *
 *	stamped list | oldest ... newest | next_free ... (oldest)
 *
 * The endpoint's timers move those that stay to the stamped list, so only
 * they pay for a time stamp and for a place in the index.
 */
#ifndef SETTLE_TRACK_QUEUE_H
#define SETTLE_TRACK_QUEUE_H

#include "status/layout.h"
#include "track/stamped.h"

struct settle_queue {
	struct settle_op *oldest;
	/* The ring always keeps one free entry. */
	struct settle_op *next_free;
	/* Posts shorter than this take the fast path; 0 turns that off. */
	_Atomic size_t fast_limit;
	struct settle_counts counts;

	struct settle_stamped stamped;
	/* Free entries outside the ring. */
	struct settle_op *freelist;
	uint32_t freelist_size;
	uint32_t ring_size;

	struct settle_tracker *tracker;
	/* Where its operations complete; NULL until a CQ is bound. */
	struct settle_backlog *backlog;
};

void settle_queue_init(struct settle_queue *queue, struct settle_pool *pool,
		       struct settle_tracker *tracker);
void settle_queue_destroy(struct settle_queue *queue);

static inline bool settle_queue_has_room(const struct settle_queue *queue)
{
	return queue->next_free->next != queue->oldest;
}

bool settle_queue_grow(struct settle_queue *queue);

/* The entry at next_free, filled by the caller, is now pending. */
static inline void settle_queue_accept(struct settle_queue *queue)
{
	queue->next_free = queue->next_free->next;
	queue->counts.posted++;
}

static inline bool settle_queue_has_unstamped(const struct settle_queue *queue)
{
	return queue->oldest != queue->next_free;
}

/* The oldest pending operation, or NULL. */
static inline struct settle_op *
settle_queue_first(const struct settle_queue *queue)
{
	if (queue->stamped.first)
		return queue->stamped.first;
	return settle_queue_has_unstamped(queue) ? queue->oldest : NULL;
}

/* The next newer pending operation, or NULL. */
static inline struct settle_op *
settle_queue_next(const struct settle_queue *queue, const struct settle_op *op)
{
	struct settle_op *next =
		op == queue->stamped.last ? queue->oldest : op->next;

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

/* Moves the ring's operations to the stamped list. */
void settle_queue_stamp(struct settle_queue *queue, uint64_t stamp);

/* A count that rises whenever an endpoint gets anywhere. `rdm` may be NULL. */
static inline uint64_t settle_news(const struct settle_queue *sends,
				   const struct settle_queue *receives,
				   const struct settle_rdm_status *rdm)
{
	return sends->counts.completed + receives->counts.completed +
	       (rdm ? rdm->traffic : 0);
}

#endif
