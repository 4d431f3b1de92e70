/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Cancels and deadlines. A cancelled send has a grace period in which to finish
 * by itself. Then it is aborted, as one that is overdue is.
 *
 * All of this needs the lock, and sees only stamped operations.
 */
#ifndef SETTLE_FABRIC_CANCEL_H
#define SETTLE_FABRIC_CANCEL_H

#include "fabric/ep.h"

int settle_cancel_context_locked(struct settle_ep *ep, void *context);
int settle_cancel_all_locked(struct settle_ep *ep);

/* These two return when to call again. */
uint64_t settle_cancel_run_grace_locked(struct settle_ep *ep,
					struct settle_queue *queue,
					uint64_t now);
uint64_t settle_cancel_run_deadline_locked(struct settle_ep *ep, uint64_t now);

#endif
