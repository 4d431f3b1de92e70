/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The fast case of a completion: a plain success needs only its context swapped
 * back, in the buffer that the inner queue has just filled.
 */
#ifndef SETTLE_WRAP_SWAP_H
#define SETTLE_WRAP_SWAP_H

#include "wrap/wrap.h"

/*
 * Returns how many entries are left for the application. Any that became
 * errors are on the backlog, which must be empty before the call. sources may
 * be NULL.
 */
size_t settle_swap_contexts(struct settle_wrap_cq *cq, void *entries,
			    size_t count, fi_addr_t *sources);

/* Before a queue that completes here goes away or completes elsewhere. */
void settle_swap_forget_queues(struct settle_wrap_cq *cq);

#endif
