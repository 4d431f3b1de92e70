/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libfabric PR 7291: the peer stops receiving, the send queue fills up and the
 * endpoint closes. Every send comes back, in order.
 */
#include "fabtest.h"

#define QUEUE_SIZE 64
#define FULL_AFTER_MS 200

static void stop_receiving(struct ft_peer *parent)
{
	ft_ping_recv(ft_welcome(ft_node_open(NULL), parent));
	ft_peer_barrier(parent);
	ft_peer_idle(parent);
}

/* Returns once no send has been accepted for a while. */
static void fill_queue(struct ft_ep *ep, size_t size)
{
	const struct ft_ledger *ledger = &ep->node->ledger;
	const struct ft_transfer send = {
		.kind = FT_SEND,
		.buf = ft_buf_open(ep->node, size),
		.size = size,
	};
	/*
	 * tcp never refuses a send, so stop it at the size that it advertises.
	 */
	size_t limit = ep->node->info->tx_attr->size;
	struct ft_wait wait = { 0 };

	while (ft_wait_more(&wait, FULL_AFTER_MS)) {
		ft_progress();
		while (ledger->posted - ledger->returned < limit &&
		       ft_try_post(ep, &send))
			wait = (struct ft_wait){ 0 };
	}
}

static void close_when_full(size_t size)
{
	struct ft_peer *peer = ft_peer_start();
	struct ft_ep *ep = ft_ep_open(
		ft_node_open(&(struct ft_config){ .tx_size = QUEUE_SIZE }));

	ft_join(ep, peer);
	ft_ping_send(ep);
	ft_peer_barrier(peer);
	fill_queue(ep, size);
	FT_CHECK(ft_settle(ep) > 0);
}

static void small(void)
{
	close_when_full(8 * (size_t)FT_EAGER);
}

static void large(void)
{
	close_when_full(FT_RENDEZVOUS);
}

static const struct ft_case cases[] = {
	{ .name = "small",
	  .run = small,
	  .peer = stop_receiving,
	  .types = FT_RELIABLE },
	{ .name = "large",
	  .run = large,
	  .peer = stop_receiving,
	  .types = FT_RDM },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
