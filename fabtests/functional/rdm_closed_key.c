/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The key of an unfinished rendezvous send dies with its endpoint: it opens
 * nothing through a later endpoint of the same domain.
 */
#include "raw_peer.h"

#define SEED 0x6b

static struct ft_remote take_offer(struct ft_raw_peer *peer, struct ft_ep *ep)
{
	ft_raw_peer_accept(peer, ep, sizeof(struct settle_accept_data));
	ft_tsend_filled(ep, FT_RENDEZVOUS, 0, SEED);
	return ft_raw_peer_await_offer(peer);
}

static bool can_read(struct ft_raw_peer *peer, struct ft_remote remote)
{
	const char *data = ft_raw_peer_read(peer, remote);

	return data && ft_is_filled(data, FT_SMALL, SEED);
}

static void key_dies(bool registered)
{
	const struct ft_config config = { .no_mr_local = !registered };
	struct ft_node *node = ft_node_open(&config);
	struct ft_raw_peer peer = ft_raw_peer_open();
	struct ft_ep *first = ft_ep_open(node);
	struct ft_remote old = take_offer(&peer, first);

	FT_CHECK(can_read(&peer, old));
	FT_EQ(ft_settle(first), 1);
	FT_CHECK(can_read(&peer, take_offer(&peer, ft_ep_open(node))));
	FT_CHECK(!can_read(&peer, old));
}

static void after_close(void)
{
	key_dies(false);
	key_dies(true);
}

static void under_other_hook(void)
{
	ft_use_name_under_other_hook();
	after_close();
}

static const struct ft_case cases[] = {
	{ .name = "after_close", .run = after_close },
	{ .name = "under_other_hook", .run = under_other_hook, .fresh = true },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
