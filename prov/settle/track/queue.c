/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/queue.h"

#include "track/chain.h"
#include "track/index.h"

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
					.pool = pool,
					.tracker = tracker };
}

void settle_queue_destroy(struct settle_queue *queue)
{
	assert(!settle_queue_first(queue));
	if (queue->ring_size) {
		queue->next_free->prev->next = NULL;
		settle_pool_return(queue->pool, queue->next_free);
	}
	settle_pool_return(queue->pool, queue->freelist);
	settle_index_destroy(queue);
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
	    queue->ring_size + queue->aged_count + RING_SIZE_KEPT)
		return;
	settle_pool_return(queue->pool, queue->freelist);
	queue->freelist = NULL;
	queue->freelist_size = 0;
}

bool settle_queue_grow(struct settle_queue *queue)
{
	struct settle_op *op;

	if (!queue->freelist) {
		queue->freelist = settle_pool_borrow(queue->pool);
		queue->freelist_size = queue->freelist ? SETTLE_BATCH : 0;
	}
	for (int i = 0; i < SETTLE_BATCH && (op = queue->freelist); i++) {
		queue->freelist = op->next;
		queue->freelist_size--;
		ring_add_free(queue, op);
	}
	return settle_queue_has_room(queue);
}

void settle_queue_list_canceled(struct settle_queue *queue,
				struct settle_op *op, uint64_t now)
{
	op->state |= SETTLE_OP_IN_GRACE;
	op->cancel_stamp = (uint32_t)now;
	settle_chain_append(queue->pool, &queue->canceled, op);
}

void settle_queue_unlist_canceled(struct settle_queue *queue,
				  struct settle_op *op)
{
	if (op->state & SETTLE_OP_IN_GRACE)
		settle_chain_remove(queue->pool, &queue->canceled, op);
	op->state &= ~SETTLE_OP_IN_GRACE;
}

static void aged_remove(struct settle_queue *queue, struct settle_op *op)
{
	settle_queue_unlist_canceled(queue, op);
	settle_index_remove(queue, op);
	*(op->prev ? &op->prev->next : &queue->aged_first) = op->next;
	*(op->next ? &op->next->prev : &queue->aged_last) = op->prev;
	queue->aged_count--;
}

void settle_queue_take(struct settle_queue *queue, struct settle_op *op)
{
	if (op->state & SETTLE_OP_AGED)
		aged_remove(queue, op);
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

struct settle_op *settle_queue_age_one(struct settle_queue *queue,
				       uint64_t stamp)
{
	struct settle_op *op = queue->oldest;

	if (!settle_queue_has_young(queue)) {
		trim_ring(queue);
		return NULL;
	}
	ring_remove(queue, op);
	settle_op_mark(op, SETTLE_OP_AGED);
	op->stamp = (uint32_t)stamp;
	op->next = NULL;
	op->prev = queue->aged_last;
	*(op->prev ? &op->prev->next : &queue->aged_first) = op;
	queue->aged_last = op;
	queue->aged_count++;
	settle_index_add(queue, op);
	return op;
}
