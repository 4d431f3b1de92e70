/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabtest.h"

#define FIRST_TAG 0x7a6000000000ULL

struct ft_pair ft_stalled_pair(const struct ft_config *config)
{
	struct ft_pair pair = ft_pair_open(config);

	ft_ping(pair.a, pair.b);
	pair.b->node->paused = true;
	return pair;
}

struct ft_op *ft_post_batch(struct ft_ep *ep, enum ft_kind kind, size_t size,
			    size_t count)
{
	struct ft_ledger *ledger = &ep->node->ledger;
	struct ft_op *first = &ledger->ops[ledger->posted];
	struct ft_transfer transfer = {
		.kind = kind,
		.buf = ft_buf_open(ep->node, size),
		.size = size,
	};

	while (count--) {
		transfer.tag = FIRST_TAG + ledger->posted;
		ft_post(ep, &transfer);
	}
	return first;
}

struct ft_op *ft_post_receives(struct ft_ep *ep)
{
	return ft_post_batch(ep, FT_RECV, FT_EAGER, FT_BATCH);
}

size_t ft_verify_settled(struct ft_node *node)
{
	const struct ft_ledger *ledger = &node->ledger;

	ft_drain(node);
	ft_ledger_verify(ledger);
	for (size_t i = 0; i < ledger->posted; i++)
		if (ledger->ops[i].result.err)
			FT_EQ(ledger->ops[i].result.err, FI_ECANCELED);
	ft_ledger_verify_order(ledger);
	return ft_ledger_count(ledger, FI_ECANCELED);
}

size_t ft_settle(struct ft_ep *ep)
{
	ft_ep_close(ep);
	return ft_verify_settled(ep->node);
}
