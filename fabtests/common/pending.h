/* SPDX-License-Identifier: BSD-2-Clause */
/* Leaving operations unfinished, and checking what a close makes of them. */
#ifndef FT_PENDING_H
#define FT_PENDING_H

#include "transfer.h"

#define FT_BATCH 16

/* Sizes that select each of rxm's protocols, with its default limits. */
#define FT_EAGER 1024
#define FT_SEGMENTED (64 << 10)
#define FT_RENDEZVOUS (1 << 20)

/* A pair that has exchanged a message. The node of b is paused. */
struct ft_pair ft_stalled_pair(const struct ft_config *config);

/*
 * Posts count operations with distinct tags on one new buffer, and returns the
 * first; the others follow it in the ledger.
 */
struct ft_op *ft_post_batch(struct ft_ep *ep, enum ft_kind kind, size_t size,
			    size_t count);
struct ft_op *ft_post_receives(struct ft_ep *ep);

/*
 * Reads what is there now, without waiting. All must be back, in order, as a
 * success or a cancel. Returns the number of cancels.
 */
size_t ft_verify_settled(struct ft_node *node);
/* Closes the endpoint first. */
size_t ft_settle(struct ft_ep *ep);

#endif
