/* SPDX-License-Identifier: BSD-2-Clause */
/* Leaving operations unfinished. */
#ifndef FT_PENDING_H
#define FT_PENDING_H

#include "transfer.h"

#define FT_BATCH 16

/* Every kind of transfer, and a transmit queue that is quick to fill. */
struct ft_config ft_cancel_config(void);
/* A pair that has exchanged a message. The node of b is paused. */
struct ft_pair ft_stalled_pair(const struct ft_config *config);
/* A stalled pair with ft_cancel_config(). */
struct ft_pair ft_cancel_pair(void);
/* Resumes b, and checks that messages pass in both directions. */
void ft_carry_on(struct ft_pair pair);
/* The same across processes: a case's peer function, and connecting to it. */
void ft_idle_peer(struct ft_peer *parent);
struct ft_peer *ft_idle_peer_start(struct ft_ep *ep);
/* More than a pair of sockets holds. On verbs no size stalls. */
size_t ft_stalling_size(void);

/*
 * Posts count operations on one new buffer, with tags that nothing matches.
 * Returns the first; the others follow it in the ledger.
 */
struct ft_op *ft_post_batch(struct ft_ep *ep, enum ft_kind kind, size_t size,
			    size_t count);
/* Common batches: one operation, FT_BATCH receives, one rendezvous send. */
struct ft_op *ft_post_unmatched(struct ft_ep *ep, enum ft_kind kind,
				size_t size);
struct ft_op *ft_post_receives(struct ft_ep *ep);
struct ft_op *ft_stuck_send(struct ft_ep *ep);

/*
 * Posts until a stalled peer takes no more. tcp queues without limit, so at
 * most `limit` are left pending. Returns the last one, or NULL if all were
 * refused. A transfer with no buffer gets a new one.
 */
struct ft_op *ft_flood(struct ft_ep *ep, struct ft_transfer transfer,
		       size_t limit);
/*
 * b sends a rendezvous message filled from seed and is paused. A receive that
 * a posts now matches at once, and has yet to fetch the data.
 */
struct ft_op *ft_announce(struct ft_pair pair, enum ft_kind kind,
			  unsigned int seed);

void ft_cancel(const struct ft_ep *ep, const struct ft_op *op);

#endif
