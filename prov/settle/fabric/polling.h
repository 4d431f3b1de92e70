/* SPDX-License-Identifier: BSD-2-Clause */
/* What a poll of a CQ or counter, or a wait on one, does for its endpoints. */
#ifndef SETTLE_FABRIC_POLLING_H
#define SETTLE_FABRIC_POLLING_H

#include "fabric/pollable.h"

/* After settle_waiter_init. `inner` may be NULL. */
int settle_pollable_open(struct settle_pollable *pollable,
			 struct settle_domain *domain, struct fid *inner);
/* Closes the inner object too. After a success, call the next. */
int settle_pollable_close_locked(struct settle_pollable *pollable);
/* Releases the lock as well. */
void settle_pollable_destroy_locked(struct settle_pollable *pollable);
/* Both of those. */
int settle_pollable_close(struct settle_pollable *pollable);

/* Looks at the clock, and runs the timers that are due. */
void settle_pollable_tick_locked(struct settle_pollable *pollable);
/* Of one without an inner object: drives the endpoints that share its lock. */
void settle_pollable_progress_locked(struct settle_pollable *pollable);
/* As fi_trywait. */
int settle_pollable_trywait_locked(struct settle_pollable *pollable);

#endif
