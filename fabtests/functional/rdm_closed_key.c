/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The key of an unfinished rendezvous send dies with its endpoint: it opens
 * nothing through a later endpoint of the same domain.
 */
#include "impostor.h"

#define SEED 0x6b
#define SAMPLE 64

static struct ft_remote take_offer(struct ft_impostor *peer, struct ft_ep *ep)
{
	const struct settle_header *header = (void *)peer->inbox->data;
	const struct settle_remote_iov *remote = settle_payload(header);

	ft_impostor_accept(peer, ep, sizeof(struct settle_accept_data));
	ft_send_filled(ep, true, FT_RENDEZVOUS, SEED);
	ft_await(peer->arrival, 0);
	FT_EQ(header->type, SETTLE_PACKET_RENDEZVOUS);
	return (struct ft_remote){ remote->iov[0].addr, remote->iov[0].key };
}

static bool can_read(struct ft_impostor *peer, struct ft_remote remote)
{
	struct ft_buf *copy = ft_buf_open(peer->node, SAMPLE);
	const struct ft_op *read =
		ft_post(peer->ep, &(struct ft_transfer){ .kind = FT_READ,
							 .buf = copy,
							 .size = SAMPLE,
							 .remote = remote });

	FT_UNTIL(read->done);
	return ft_is_filled(copy->data, SAMPLE, SEED);
}

static void key_dies(bool registered)
{
	const struct ft_config config = { .no_mr_local = !registered };
	struct ft_node *node = ft_node_open(&config);
	struct ft_impostor peer = ft_impostor_open();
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
	return ft_cancel_main(argc, argv, cases, FT_COUNT(cases));
}
