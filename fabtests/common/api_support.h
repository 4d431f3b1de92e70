/* SPDX-License-Identifier: BSD-2-Clause */
/* What the API tests add to the fixture. */
#ifndef API_SUPPORT_H
#define API_SUPPORT_H

#include "fabtest.h"

#define SMALL 64
/* Too large for rxm to send before the receiver asks for it. */
#define LARGE (256 * 1024UL)
#define TAG 0x1234567890ULL
#define CQ_DATA 0x5eed

struct summary {
	size_t posted;
	size_t completed;
	size_t failed;
	size_t canceled;
};

/* ft_main(), with the layer's summary lines turned on. */
int api_main(int argc, char **argv, const struct ft_case *cases, size_t count);

struct ft_op *expect(struct ft_ep *ep, uint64_t flags, uint64_t tag);
struct ft_buf *filled_buf(struct ft_ep *ep, size_t size, unsigned int seed);
struct ft_op *send_filled(struct ft_ep *ep, size_t size, unsigned int seed);
struct ft_op *tsend_filled(struct ft_ep *ep, size_t size, unsigned int seed);
/* A receive into a buffer that the test does not look at. */
struct ft_op *recv_small(struct ft_ep *ep);
/* fi_trecvmsg for TAG. buf may be NULL, for a peek or a discard. */
void post_trecvmsg(struct ft_ep *ep, struct ft_buf *buf, void *context,
		   uint64_t flags);
void check_truncated(const struct ft_op *op, size_t excess);

/* An endpoint with no partner, on a node of its own. */
struct ft_ep *lone_ep(const struct ft_config *config);
/* Gives a node that has no endpoints yet another CQ. */
void replace_cq(struct ft_node *node, struct fi_cq_attr *attr);

struct summary close_for_summary(struct ft_ep *ep);
/*
 * Closes the only endpoint of a node. Every operation must then be back, and
 * the layer's counts must equal the ledger's, so none went by untracked.
 */
void settle(struct ft_ep *ep);
void settle_pair(struct ft_pair pair);

#endif
