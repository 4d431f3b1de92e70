/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The memory of a domain's entries. It outlives the endpoints that borrow it,
 * since a completion queue can still hold their wr_ids.
 */
#ifndef SETTLE_TRACK_POOL_H
#define SETTLE_TRACK_POOL_H

#include "base/lock.h"
#include "track/op.h"

/* Whole cache lines, so that two borrowers never share one. */
#define SETTLE_BATCH 8
#define SETTLE_SLAB_BITS 10
#define SETTLE_SLAB (1U << SETTLE_SLAB_BITS)
#define SETTLE_SLABS (1U << (SETTLE_WR_ID_INDEX_BITS - SETTLE_SLAB_BITS))

struct settle_pool {
	/* Never moves, so a lookup takes no lock. */
	_Atomic(struct settle_op *) *slabs;
	uint64_t first_generation;
	/* An entry may be the start of a larger struct. */
	size_t entry_size;

	_Alignas(SETTLE_CACHE_LINE) struct settle_lock lock;
	_Atomic uint32_t slab_count;
	struct settle_op *free_batches;
	/* One for each slab, released or not. */
	struct settle_slab *records;
	size_t record_capacity;
	/* The slab that was released last, or 0: the first one never is. */
	uint32_t released;
	/* How many more may be released before the next trim. */
	uint32_t releases_left;
};

int settle_pool_init(struct settle_pool *pool, size_t entry_size);
void settle_pool_destroy(struct settle_pool *pool);

/* SETTLE_BATCH entries linked by next, or NULL. */
struct settle_op *settle_pool_borrow(struct settle_pool *pool);
/* Takes back a list of entries. */
void settle_pool_return(struct settle_pool *pool, struct settle_op *list);
/*
 * Releases the memory of unused slabs, now and as they come back. A lookup that
 * races with this may find an entry whose wr_id is 0.
 */
void settle_pool_trim(struct settle_pool *pool);

/* The entry so many places on from `op`, within its slab. */
static inline struct settle_op *
settle_pool_offset(const struct settle_pool *pool, struct settle_op *op,
		   ptrdiff_t places)
{
	return (void *)((char *)op + places * (ptrdiff_t)pool->entry_size);
}

static inline struct settle_op *settle_pool_at(const struct settle_pool *pool,
					       uint32_t index)
{
	struct settle_op *slab = atomic_load_explicit(
		&pool->slabs[index >> SETTLE_SLAB_BITS], memory_order_acquire);

	return slab ? settle_pool_offset(pool, slab,
					 index & (SETTLE_SLAB - 1)) :
		      NULL;
}

/* The operation that a wr_id names; NULL for a stale or foreign value. */
static inline struct settle_op *settle_pool_find(const struct settle_pool *pool,
						 uint64_t wr_id)
{
	struct settle_op *op = settle_pool_at(pool, settle_wr_id_index(wr_id));

	return op && settle_op_wr_id(op) == wr_id ? op : NULL;
}

/* Could this pool have issued the value, now or earlier? */
bool settle_pool_issued(struct settle_pool *pool, uint64_t value);

static inline size_t settle_pool_size(const struct settle_pool *pool)
{
	return (size_t)settle_peek(&pool->slab_count) * SETTLE_SLAB;
}

#endif
