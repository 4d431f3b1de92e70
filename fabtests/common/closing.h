/* SPDX-License-Identifier: BSD-2-Clause */
/* Closing an endpoint, and checking what became of its operations. */
#ifndef FT_CLOSING_H
#define FT_CLOSING_H

#include "endpoint.h"

/*
 * Reads what is there now, without waiting. All must be back, in order, as a
 * success or a cancel. Returns the number of cancels.
 */
size_t ft_verify_settled(struct ft_node *node);
/* Closes the endpoint first. */
size_t ft_settle(struct ft_ep *ep);

/* The line that the layer prints at a close. The rest needs SUMMARY set. */
struct ft_summary {
	size_t posted;
	size_t completed;
	size_t failed;
	size_t canceled;
};

struct ft_summary ft_close_for_summary(struct ft_ep *ep);
/*
 * Closes the only endpoint of a node. Every operation must then be back, and
 * the layer's counts must equal the ledger's, so none went by untracked.
 */
void ft_close_counted(struct ft_ep *ep);
void ft_close_pair_counted(struct ft_pair pair);

#endif
