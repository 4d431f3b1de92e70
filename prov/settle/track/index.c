/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/index.h"

#include <stdlib.h>

#include "track/chain.h"

#define LONGEST_AVERAGE_CHAIN 4

static uint32_t *bucket(struct settle_queue *queue, const void *context)
{
	return &queue->buckets[settle_hash((uintptr_t)context) &
			       queue->bucket_mask];
}

static void link_in(struct settle_queue *queue, struct settle_op *op)
{
	op->state |= SETTLE_OP_INDEXED;
	settle_chain_append(queue->pool, bucket(queue, op->context), op);
}

static void fill(struct settle_queue *queue)
{
	for (struct settle_op *op = queue->aged_first; op; op = op->next) {
		if (!(op->state & SETTLE_OP_CANCELED))
			link_in(queue, op);
	}
}

/* With no memory the chains just get longer. */
static bool grow(struct settle_queue *queue)
{
	uint32_t size = queue->bucket_mask + 1;
	uint32_t *buckets;

	if (queue->aged_count <= size * LONGEST_AVERAGE_CHAIN)
		return false;
	while (size * 2 < queue->aged_count)
		size *= 2;
	buckets = calloc(size, sizeof(*buckets));
	if (!buckets)
		return false;
	settle_index_destroy(queue);
	queue->buckets = buckets;
	queue->bucket_mask = size - 1;
	fill(queue);
	return true;
}

void settle_index_add(struct settle_queue *queue, struct settle_op *op)
{
	if (queue->buckets && !grow(queue))
		link_in(queue, op);
}

void settle_index_remove(struct settle_queue *queue, struct settle_op *op)
{
	if (!(op->state & SETTLE_OP_INDEXED))
		return;
	op->state &= ~SETTLE_OP_INDEXED;
	settle_chain_remove(queue->pool, bucket(queue, op->context), op);
}

struct settle_op *settle_index_find(struct settle_queue *queue,
				    const void *context)
{
	struct settle_op *oldest, *op;

	if (!queue->buckets && !grow(queue)) {
		queue->buckets = &queue->only_bucket;
		fill(queue);
	}
	if (!*bucket(queue, context))
		return NULL;
	oldest = op = settle_chain_op(queue->pool, *bucket(queue, context));
	do {
		op = settle_chain_op(queue->pool, op->same_context.prev);
		if (op->context == context)
			return op;
	} while (op != oldest);
	return NULL;
}

void settle_index_destroy(struct settle_queue *queue)
{
	if (queue->buckets != &queue->only_bucket)
		free(queue->buckets);
	queue->buckets = NULL;
}
