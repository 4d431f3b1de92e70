/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A progress engine: endpoints, CQs and counters that are bound to each other,
 * with one lock over their operations and backlogs, and their next timer.
 * Engines merge and never split, so unconnected objects share no lock.
 *
 * The lock order is: the list of endpoints for exit, poll set, address vector,
 * the domain's pool of engines, engine, event queue, keys, the lower provider,
 * address table or entry pool, status file. An engine's lock is held across
 * calls into the lower provider, and never across a sleep.
 *
 * Under FI_THREAD_DOMAIN, posting and reading on wrapped endpoints skip the
 * lock. Everything else takes it in every model. Other threads reach an
 * endpoint only by alerting it.
 */
#ifndef SETTLE_FABRIC_PROGRESS_H
#define SETTLE_FABRIC_PROGRESS_H

#include "base/list.h"
#include "base/lock.h"

struct settle_progress {
	_Alignas(SETTLE_CACHE_LINE) struct settle_lock lock;
	size_t size;
	struct settle_list endpoints;
	struct settle_list pollables;
	/* Closed endpoints whose queues an unlocked read may be looking at. */
	struct settle_list closed;
	/* When a polling application should next run the timers. */
	uint64_t due;
	/* When a sleeping one must wake to do so. */
	uint64_t alarm;
	/* Polls so far, and whether an endpoint holds sends for the next. */
	uint32_t polls;
	bool holds_sends;
	struct settle_list link;
};

struct settle_member {
	_Atomic(struct settle_progress *) progress;
	struct settle_list link;
};

/* A domain's engines. Unused ones are kept: a locker may still point at one. */
struct settle_progress_pool {
	struct settle_lock lock;
	struct settle_list unused;
};

void settle_progress_pool_init(struct settle_progress_pool *pool);
void settle_progress_pool_destroy(struct settle_progress_pool *pool);

/* Starts an engine of one. */
int settle_progress_enter(struct settle_progress_pool *pool,
			  struct settle_member *member, bool is_endpoint);
void settle_progress_merge(struct settle_progress_pool *pool,
			   struct settle_member *a, struct settle_member *b);

/* Takes the member out, and releases the lock. */
void settle_progress_leave_locked(struct settle_progress_pool *pool,
				  struct settle_member *member);
/* The same, onto the `closed` list of an engine that still has pollables. */
void settle_progress_retire_locked(struct settle_member *member);

static inline struct settle_progress *
settle_progress_of(struct settle_member *member)
{
	return atomic_load_explicit(&member->progress, memory_order_acquire);
}

static inline struct settle_progress *
settle_progress_lock(struct settle_member *member)
{
	for (;;) {
		struct settle_progress *progress = settle_progress_of(member);

		settle_lock(&progress->lock);
		if (settle_likely(progress == settle_progress_of(member)))
			return progress;
		settle_unlock(&progress->lock);
	}
}

#define settle_assert_locked(member) \
	assert(settle_lock_held(&settle_progress_of(member)->lock))

/* NULL unless the lock was free. The engine may have merged away since. */
static settle_inline struct settle_progress *
settle_progress_trylock(struct settle_member *member)
{
	struct settle_progress *progress = settle_progress_of(member);

	return settle_trylock(&progress->lock) ? progress : NULL;
}

static inline void settle_progress_unlock(struct settle_member *member)
{
	settle_unlock(&settle_progress_of(member)->lock);
}

#endif
