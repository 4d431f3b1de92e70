/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A mutex whose uncontended path is inline: a pthread mutex alone would cost
 * a third of an operation's instruction budget. All zeros is unlocked.
 */
#ifndef SETTLE_BASE_LOCK_H
#define SETTLE_BASE_LOCK_H

#include "base/util.h"

enum {
	SETTLE_UNLOCKED,
	SETTLE_LOCKED,
	SETTLE_CONTENDED
};

struct settle_lock {
	atomic_int state;
};

void settle_lock_wait(struct settle_lock *lock);
void settle_lock_wake(struct settle_lock *lock);

static inline bool settle_trylock(struct settle_lock *lock)
{
	int expected = SETTLE_UNLOCKED;

	return atomic_compare_exchange_strong_explicit(
		&lock->state, &expected, SETTLE_LOCKED, memory_order_acquire,
		memory_order_relaxed);
}

static inline void settle_lock(struct settle_lock *lock)
{
	if (settle_unlikely(!settle_trylock(lock)))
		settle_lock_wait(lock);
}

static inline void settle_unlock(struct settle_lock *lock)
{
	if (settle_unlikely(atomic_exchange_explicit(
				    &lock->state, SETTLE_UNLOCKED,
				    memory_order_release) == SETTLE_CONTENDED))
		settle_lock_wake(lock);
}

static inline bool settle_lock_held(struct settle_lock *lock)
{
	return settle_peek(&lock->state) != SETTLE_UNLOCKED;
}

#endif
