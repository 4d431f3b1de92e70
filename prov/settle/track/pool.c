/* SPDX-License-Identifier: BSD-2-Clause */
#include "track/pool.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "status/shared.h"

_Static_assert(sizeof(void *) == sizeof(uint64_t),
	       "a wr_id travels in a context pointer");
_Static_assert(SETTLE_BATCH * sizeof(struct settle_op) % SETTLE_CACHE_LINE == 0,
	       "a batch fills its cache lines");
_Static_assert(SETTLE_SLABS *SETTLE_SLAB == 16777216,
	       "the limit that we print and document");

#define SLAB_BATCHES (SETTLE_SLAB / SETTLE_BATCH)

struct settle_slab {
	/* Ours until the pool goes, since a lookup may still be reading it. */
	struct settle_op *entries;
	/* Counted from the pool's first: where its entries start, or resume. */
	uint64_t generation;
	uint32_t free_batches;
	uint32_t next_released;
};

static size_t slab_size(const struct settle_pool *pool)
{
	return SETTLE_SLAB * pool->entry_size;
}

static uint32_t slab_number(uint64_t wr_id)
{
	return settle_wr_id_index(wr_id) >> SETTLE_SLAB_BITS;
}

static uint64_t generation_of(const struct settle_pool *pool, uint64_t wr_id)
{
	return (wr_id - pool->first_generation) & -SETTLE_WR_ID_GENERATION;
}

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
		settle_shared_free(pool->records[i].entries, slab_size(pool));
	free(pool->records);
	free(pool->slabs);
}

static void add_batch_locked(struct settle_pool *pool, struct settle_op *batch)
{
	batch->returned = 0;
	batch->prev = NULL;
	batch->next = pool->free_batches;
	if (batch->next)
		batch->next->prev = batch;
	pool->free_batches = batch;
	pool->records[slab_number(settle_op_wr_id(batch))].free_batches++;
}

static void remove_batch_locked(struct settle_pool *pool,
				struct settle_op *batch)
{
	*(batch->prev ? &batch->prev->next : &pool->free_batches) = batch->next;
	if (batch->next)
		batch->next->prev = batch->prev;
	pool->records[slab_number(settle_op_wr_id(batch))].free_batches--;
}

static void release_if_unused_locked(struct settle_pool *pool, uint32_t number)
{
	struct settle_slab *slab = &pool->records[number];

	if (!number || !pool->releases_left ||
	    slab->free_batches < SLAB_BATCHES)
		return;
	for (uint32_t i = 0; i < SETTLE_SLAB; i++) {
		struct settle_op *op =
			settle_pool_offset(pool, slab->entries, i);
		/* A free entry's wr_id has not been issued yet. */
		uint64_t generation = generation_of(pool, settle_op_wr_id(op));

		if (slab->generation < generation)
			slab->generation = generation;
		if (i % SETTLE_BATCH == 0)
			remove_batch_locked(pool, op);
	}
	settle_poke(&pool->slabs[number], NULL);
	settle_shared_release(slab->entries, slab_size(pool));
	slab->next_released = pool->released;
	pool->released = number;
	pool->releases_left--;
}

static void say_once(atomic_bool *said, const char *reason)
{
	if (!atomic_exchange(said, true))
		settle_say("%s: posts return -FI_EAGAIN until some are "
			   "completed and read",
			   reason);
}

static void publish_slab_locked(struct settle_pool *pool, uint32_t number)
{
	const struct settle_slab *slab = &pool->records[number];
	uint64_t generation = pool->first_generation + slab->generation;
	uint64_t first = (uint64_t)number * SETTLE_SLAB;

	for (uint32_t i = SETTLE_SLAB; i--;) {
		struct settle_op *op =
			settle_pool_offset(pool, slab->entries, i);

		settle_poke(&op->wr_id,
			    generation | SETTLE_WR_ID_MARK |
				    (first + i) << SETTLE_WR_ID_INDEX_SHIFT);
		if (i % SETTLE_BATCH == 0)
			add_batch_locked(pool, op);
	}
	atomic_store_explicit(&pool->slabs[number], slab->entries,
			      memory_order_release);
}

static bool reuse_slab_locked(struct settle_pool *pool)
{
	const struct settle_slab *slab = &pool->records[pool->released];

	if (!settle_shared_reserve(slab->entries, slab_size(pool)))
		return false;
	publish_slab_locked(pool, pool->released);
	pool->released = slab->next_released;
	return true;
}

static bool add_slab_locked(struct settle_pool *pool)
{
	uint32_t number = pool->slab_count;

	if (!settle_grow_array(&pool->records, &pool->record_capacity, number,
			       sizeof(*pool->records)))
		return false;
	pool->records[number].entries = settle_shared_alloc(slab_size(pool));
	if (!pool->records[number].entries)
		return false;
	pool->slab_count++;
	publish_slab_locked(pool, number);
	return true;
}

static void grow_locked(struct settle_pool *pool)
{
	static atomic_bool said_full, said_no_memory;

	if (!pool->released && pool->slab_count == SETTLE_SLABS)
		say_once(&said_full,
			 "a domain holds at most 16777216 pending operations");
	else if (pool->released ? !reuse_slab_locked(pool) :
				  !add_slab_locked(pool))
		say_once(&said_no_memory, "no memory to track more operations");
}

struct settle_op *settle_pool_borrow(struct settle_pool *pool)
{
	struct settle_op *batch;

	settle_lock(&pool->lock);
	if (!pool->free_batches)
		grow_locked(pool);
	batch = pool->free_batches;
	if (batch)
		remove_batch_locked(pool, batch);
	settle_unlock(&pool->lock);

	for (int i = 0; batch && i < SETTLE_BATCH; i++)
		settle_pool_offset(pool, batch, i)->next =
			i + 1 < SETTLE_BATCH ?
				settle_pool_offset(pool, batch, i + 1) :
				NULL;
	return batch;
}

void settle_pool_return(struct settle_pool *pool, struct settle_op *list)
{
	struct settle_op *op, *batch;

	settle_lock(&pool->lock);
	while ((op = list)) {
		list = op->next;
		op->state = 0;
		batch = settle_pool_offset(
			pool, op,
			-(ptrdiff_t)(settle_wr_id_index(settle_op_wr_id(op)) %
				     SETTLE_BATCH));
		if (++batch->returned < SETTLE_BATCH)
			continue;
		add_batch_locked(pool, batch);
		release_if_unused_locked(pool,
					 slab_number(settle_op_wr_id(batch)));
	}
	settle_unlock(&pool->lock);
}

/*
 * A closed endpoint's entries come back only as its cancels are read. The limit
 * keeps later bursts from releasing and faulting in the same slabs for ever.
 */
void settle_pool_trim(struct settle_pool *pool)
{
	settle_lock(&pool->lock);
	pool->releases_left = 0;
	for (uint32_t i = 1; i < pool->slab_count; i++) {
		pool->releases_left += !!settle_peek(&pool->slabs[i]);
		release_if_unused_locked(pool, i);
	}
	settle_unlock(&pool->lock);
}

bool settle_pool_issued(struct settle_pool *pool, uint64_t value)
{
	const uint64_t low_bits = SETTLE_WR_ID_MARK | SETTLE_WR_ID_SPECIAL;
	uint32_t number = slab_number(value);
	struct settle_op *op;
	uint64_t newest;

	if ((value & low_bits) != SETTLE_WR_ID_MARK ||
	    number >= pool->slab_count)
		return false;
	settle_lock(&pool->lock);
	op = settle_pool_at(pool, settle_wr_id_index(value));
	newest = op ? generation_of(pool, settle_op_wr_id(op)) :
		      pool->records[number].generation;
	settle_unlock(&pool->lock);
	return generation_of(pool, value) <= newest;
}
