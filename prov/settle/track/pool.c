/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/pool.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/shared.h"

_Static_assert(sizeof(void *) == sizeof(uint64_t),
	       "a wr_id travels in a context pointer");
_Static_assert(SETTLE_BATCH * sizeof(struct settle_op) % SETTLE_CACHE_LINE == 0,
	       "a batch fills its cache lines");
_Static_assert(SETTLE_SLABS *SETTLE_SLAB == 16777216,
	       "the limit that we print and document");

int settle_pool_init(struct settle_pool *pool, size_t entry_size)
{
	pool->entry_size = entry_size;
	pool->slabs = calloc(SETTLE_SLABS, sizeof(*pool->slabs));
	/* So that one domain's wr_ids mean nothing to another. */
	pool->first_generation =
		settle_hash((uintptr_t)pool) * SETTLE_WR_ID_GENERATION;
	return pool->slabs ? 0 : -FI_ENOMEM;
}

void settle_pool_destroy(struct settle_pool *pool)
{
	for (uint32_t i = 0; i < pool->slab_count; i++)
		settle_shared_free(pool->slabs[i],
				   SETTLE_SLAB * pool->entry_size);
	free(pool->slabs);
}

static void add_batch_locked(struct settle_pool *pool, struct settle_op *batch)
{
	batch->returned = 0;
	batch->next = pool->free_batches;
	pool->free_batches = batch;
}

static void say_once(atomic_bool *said, const char *reason)
{
	if (!atomic_exchange(said, true))
		settle_say("%s: posts return -FI_EAGAIN until some are "
			   "completed and read",
			   reason);
}

static void add_slab_locked(struct settle_pool *pool)
{
	static atomic_bool said_full, said_no_memory;
	uint64_t first = (uint64_t)pool->slab_count * SETTLE_SLAB;
	struct settle_op *slab;

	if (pool->slab_count == SETTLE_SLABS) {
		say_once(&said_full,
			 "a domain holds at most 16777216 pending operations");
		return;
	}
	slab = settle_shared_alloc(SETTLE_SLAB * pool->entry_size);
	if (!slab) {
		say_once(&said_no_memory, "no memory to track more operations");
		return;
	}
	for (uint32_t i = SETTLE_SLAB; i--;) {
		struct settle_op *op = settle_pool_offset(pool, slab, i);

		settle_poke(&op->wr_id,
			    pool->first_generation | SETTLE_WR_ID_MARK |
				    (first + i) << SETTLE_WR_ID_INDEX_SHIFT);
		if (i % SETTLE_BATCH == 0)
			add_batch_locked(pool, op);
	}
	atomic_store_explicit(&pool->slabs[pool->slab_count++], slab,
			      memory_order_release);
}

struct settle_op *settle_pool_borrow(struct settle_pool *pool)
{
	struct settle_op *batch;

	settle_lock(&pool->lock);
	if (!pool->free_batches)
		add_slab_locked(pool);
	batch = pool->free_batches;
	if (batch)
		pool->free_batches = batch->next;
	settle_unlock(&pool->lock);

	for (int i = 0; batch && i < SETTLE_BATCH; i++)
		settle_pool_offset(pool, batch, i)->next =
			i + 1 < SETTLE_BATCH ?
				settle_pool_offset(pool, batch, i + 1) :
				NULL;
	return batch;
}

void settle_pool_return(struct settle_pool *pool, struct settle_op *chain)
{
	struct settle_op *op, *batch;

	settle_lock(&pool->lock);
	while ((op = chain)) {
		chain = op->next;
		op->state = 0;
		batch = settle_pool_offset(
			pool, op,
			-(ptrdiff_t)(settle_wr_id_index(settle_op_wr_id(op)) %
				     SETTLE_BATCH));
		if (++batch->returned == SETTLE_BATCH)
			add_batch_locked(pool, batch);
	}
	settle_unlock(&pool->lock);
}

bool settle_pool_issued(const struct settle_pool *pool, uint64_t value)
{
	const uint64_t low_bits = SETTLE_WR_ID_MARK | SETTLE_WR_ID_SPECIAL;
	struct settle_op *op = settle_pool_at(pool, settle_wr_id_index(value));

	return op && (value & low_bits) == SETTLE_WR_ID_MARK &&
	       value - pool->first_generation <=
		       settle_op_wr_id(op) - pool->first_generation;
}
