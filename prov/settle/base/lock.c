/* SPDX-License-Identifier: BSD-2-Clause */
/* The contended paths of the mutex. */
#include "base/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static void futex(struct settle_lock *lock, int command, int value)
{
	int saved = errno;

	syscall(SYS_futex, &lock->state, command, value, NULL, NULL, 0);
	errno = saved;
}

void settle_lock_wait(struct settle_lock *lock)
{
	while (atomic_exchange_explicit(&lock->state, SETTLE_CONTENDED,
					memory_order_acquire) !=
	       SETTLE_UNLOCKED)
		futex(lock, FUTEX_WAIT_PRIVATE, SETTLE_CONTENDED);
}

void settle_lock_wake(struct settle_lock *lock)
{
	futex(lock, FUTEX_WAKE_PRIVATE, 1);
}
