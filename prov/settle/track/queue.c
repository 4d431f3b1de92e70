/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/queue.h"

/* A ring that kept a burst's size would walk through cold memory for ever. */
#define RING_SIZE_KEPT 512

/*
 * The ring of a queue with no entries yet: empty, with no room, and a wr_id
 * that nothing has.
 */
static struct settle_op no_ring = { .wr_id = 0x5e771e0ff1ce0002,
				    .next = &no_ring };

void settle_queue_init(struct settle_queue *queue, struct settle_pool *pool,
		       struct settle_tracker *tracker)
{
	*queue = (struct settle_queue){ .oldest = &no_ring,
					.next_free = &no_ring,
					.stamped.pool = pool,
					.tracker = tracker };
}

void settle_queue_destroy(struct settle_queue *queue)
{
	assert(!settle_queue_first(queue));
	if (queue->ring_size) {
		queue->next_free->prev->next = NULL;
		settle_pool_return(queue->stamped.pool, queue->next_free);
	}
	settle_pool_return(queue->stamped.pool, queue->freelist);
	settle_stamped_destroy(&queue->stamped);
}

static void ring_add_free(struct settle_queue *queue, struct settle_op *op)
{
	struct settle_op *before = queue->next_free;

	op->queue = queue;
	if (!queue->ring_size++) {
		queue->oldest = queue->next_free = op->prev = op->next = op;
		return;
	}
	op->prev = before;
	op->next = before->next;
	before->next->prev = op;
	before->next = op;
}

static void ring_remove(struct settle_queue *queue, struct settle_op *op)
{
	if (queue->oldest == op)
		queue->oldest = op->next;
	op->prev->next = op->next;
	op->next->prev = op->prev;
	queue->ring_size--;
}

/* What a burst leaves unused goes back, for the domain's other queues. */
static void add_to_freelist(struct settle_queue *queue, struct settle_op *op)
{
	op->next = queue->freelist;
	queue->freelist = op;
	if (++queue->freelist_size <=
	    queue->ring_size + queue->stamped.count + RING_SIZE_KEPT)
		return;
	settle_pool_return(queue->stamped.pool, queue->freelist);
	queue->freelist = NULL;
	queue->freelist_size = 0;
}

bool settle_queue_grow(struct settle_queue *queue)
{
	struct settle_op *op;

	if (!queue->freelist) {
		queue->freelist = settle_pool_borrow(queue->stamped.pool);
		queue->freelist_size = queue->freelist ? SETTLE_BATCH : 0;
	}
	for (int i = 0; i < SETTLE_BATCH && (op = queue->freelist); i++) {
		queue->freelist = op->next;
		queue->freelist_size--;
		ring_add_free(queue, op);
	}
	return settle_queue_has_room(queue);
}

void settle_queue_take(struct settle_queue *queue, struct settle_op *op)
{
	if (op->state & SETTLE_OP_STAMPED)
		settle_stamped_remove(&queue->stamped, op);
	else
		ring_remove(queue, op);
	settle_op_invalidate(op);
}

void settle_queue_recycle(struct settle_queue *queue, struct settle_op *op)
{
	settle_queue_take(queue, op);
	if (queue->ring_size < RING_SIZE_KEPT)
		ring_add_free(queue, op);
	else
		add_to_freelist(queue, op);
}

static void trim_ring(struct settle_queue *queue)
{
	struct settle_op *op = queue->next_free->prev, *before;

	for (; queue->ring_size > RING_SIZE_KEPT; op = before) {
		before = op->prev;
		ring_remove(queue, op);
		add_to_freelist(queue, op);
	}
}

void settle_queue_stamp(struct settle_queue *queue, uint64_t stamp)
{
	while (settle_queue_has_unstamped(queue)) {
		struct settle_op *op = queue->oldest;

		ring_remove(queue, op);
		settle_stamped_append(&queue->stamped, op, stamp);
	}
	trim_ring(queue);
}
