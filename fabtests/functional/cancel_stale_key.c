/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The key in a cancelled rendezvous request no longer leads to the buffer. A
 * raw peer keeps the request, and reads with its key.
 */
#include <string.h>

#include "raw_peer.h"

struct offer {
	const struct ft_op *send;
	struct ft_remote region;
};

static struct offer connect_by_sending(struct ft_ep *sender,
				       struct ft_buf *source,
				       struct ft_raw_peer *peer)
{
	struct offer offer;

	ft_raw_peer_accept(peer, sender, sizeof(struct settle_accept_data));
	offer.send = ft_post_tagged(sender, FT_TSEND, source, 0);
	offer.region = ft_raw_peer_await_offer(peer);
	return offer;
}

/* The byte that a read brings, or -1 if it fails. */
static int read_with(const struct ft_raw_peer *peer, struct offer offer)
{
	const char *data = ft_raw_peer_read(peer, offer.region);

	return data ? (uint8_t)data[0] : -1;
}

static void key_dies(enum ft_memory memory, bool by_close)
{
	struct ft_ep *sender = ft_ep_open(ft_source_node(memory));
	struct ft_buf *source = ft_source_buf(sender->node, memory);
	struct ft_raw_peer peer = ft_raw_peer_open();
	struct offer first = connect_by_sending(sender, source, &peer), next;

	FT_EQ(read_with(&peer, first), FT_OLD_BYTE);
	if (by_close)
		ft_ep_close(sender);
	else
		ft_cancel(sender, first.send);
	ft_await(first.send, FI_ECANCELED);
	memset(source->data, FT_NEW_BYTE, FT_SOURCE_SIZE);
	if (!by_close) {
		FT_EQ(read_with(&peer, first),
		      ft_provider_has("tcp") ? FT_OLD_BYTE : -1);
		ft_disconnect(sender);
	}
	ft_ep_close(peer.ep);

	if (by_close)
		sender = ft_ep_open(sender->node);
	next = connect_by_sending(sender, ft_source_buf(sender->node, memory),
				  &peer);
	FT_EQ(read_with(&peer, next), FT_OLD_BYTE);
	FT_EQ(read_with(&peer, first), -1);
}

static void own_registration(void)
{
	key_dies(FT_OWN_REGISTRATION, false);
}

static void unregistered(void)
{
	key_dies(FT_UNREGISTERED, false);
}

static void after_close(void)
{
	key_dies(FT_OWN_REGISTRATION, true);
	ft_close_nodes();
	key_dies(FT_ALSO_REGISTERED, true);
}

static const struct ft_case cases[] = {
	{ .name = "own_registration",
	  .run = own_registration,
	  .types = FT_RDM },
	{ .name = "unregistered", .run = unregistered, .types = FT_RDM },
	{ .name = "after_close", .run = after_close, .types = FT_RDM },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
