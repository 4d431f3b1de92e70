/* SPDX-License-Identifier: BSD-2-Clause */
/* Operations that cannot finish, and the means to end them. */
#ifndef FT_STUCK_H
#define FT_STUCK_H

#include <rdma/fi_ext_settle.h>

#include "fabtest.h"

#define FT_GRACE_MS 200
/* Long enough for a cut to show, had one been made. */
#define FT_PAST_GRACE_MS (3 * FT_GRACE_MS)

/* ft_main() with a grace period of FT_GRACE_MS. */
int ft_cancel_main(int argc, char **argv, const struct ft_case *cases,
		   size_t count);
/* Sets FI_OFI_SETTLE_name. For fresh cases, before they open anything. */
void ft_setting(const char *name, const char *value);
/* Every kind of transfer, and a transmit queue that is quick to fill. */
struct ft_config ft_cancel_config(void);
/* A stalled pair with that configuration. */
struct ft_pair ft_cancel_pair(void);
struct fi_settle_ops *ft_settle_ops(const struct ft_ep *ep);

void ft_cancel(const struct ft_ep *ep, const struct ft_op *op);
struct ft_op *ft_post_tagged(struct ft_ep *ep, enum ft_kind kind,
			     struct ft_buf *buf, uint64_t tag);
/* One operation with a new buffer, and a tag that nothing matches. */
struct ft_op *ft_post_unmatched(struct ft_ep *ep, enum ft_kind kind,
				size_t size);
/* A rendezvous send that is never received. */
struct ft_op *ft_stuck_send(struct ft_ep *ep);
/* One operation from a, on new memory of b. */
struct ft_op *ft_post_remote(struct ft_pair pair, enum ft_kind kind,
			     struct ft_buf *local);
/*
 * Posts until the stalled peer takes no more. Returns the last one.
 */
struct ft_op *ft_flood(struct ft_ep *ep, enum ft_kind kind, size_t size);
/*
 * b sends a rendezvous message filled from seed and is paused. A receive that
 * a posts now matches at once, and has yet to fetch the data.
 */
struct ft_op *ft_announce(struct ft_pair pair, enum ft_kind kind,
			  unsigned int seed);
/* Resumes b, and checks that messages pass in both directions. */
void ft_carry_on(struct ft_pair pair);

#endif
