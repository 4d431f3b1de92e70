/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libfabric PR 7291: the peer stops receiving, the send queue fills up and the
 * endpoint closes. Every send comes back, in order.
 */
#include "fabtest.h"

#define QUEUE_SIZE 64

static void close_when_full(size_t size)
{
	const struct ft_transfer send = { .kind = FT_SEND, .size = size };
	struct ft_ep *ep =
		ft_lone_ep(&(struct ft_config){ .tx_size = QUEUE_SIZE });

	ft_idle_peer_start(ep);
	ft_flood(ep, send, ep->node->info->tx_attr->size);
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
	  .peer = ft_idle_peer,
	  .types = FT_RELIABLE },
	{ .name = "large",
	  .run = large,
	  .peer = ft_idle_peer,
	  .types = FT_RDM },
};

int main(int argc, char **argv)
{
	/* A session refuses a small send before it can get stuck. */
	ft_setting("RESUME", "no");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
