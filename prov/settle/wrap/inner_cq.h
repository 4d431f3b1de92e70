/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading the inner completion queue. */
#ifndef SETTLE_WRAP_INNER_CQ_H
#define SETTLE_WRAP_INNER_CQ_H

#include "wrap/wrap.h"

/* As fi_cq_readfrom; sources may be NULL. */
ssize_t settle_inner_read(struct settle_wrap_cq *cq, void *buf, size_t count,
			  fi_addr_t *sources);
/* Until the backlog has an entry. Returns 0 or why it has none. */
ssize_t settle_inner_read_first(struct settle_wrap_cq *cq, size_t wanted);

/*
 * Moves the inner queue's entries to the backlog, until there are no more or,
 * if one is given, until that tracker has nothing pending.
 */
void settle_inner_drain(struct settle_backlog *backlog,
			const struct settle_tracker *tracker);
/* The same for both of an endpoint's queues. */
void settle_inner_drain_ep(struct settle_ep *ep);

#endif
