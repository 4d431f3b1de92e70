/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Handshakes that a real peer makes only after an outage. A raw peer can keep a
 * connection open that should have died.
 */
#include "raw_peer.h"

/* Longer than the layer waits for a peer to give a connection up. */
#define PATIENCE_MS 2500

/* Connects to the peer, and returns a send that it will never answer. */
static const struct ft_op *send_to(struct ft_raw_peer *peer, struct ft_ep *ep)
{
	peer->pid = 1;
	ft_raw_peer_accept(peer, ep, sizeof(struct settle_accept_data));
	return ft_stuck_send(ep);
}

/* Connects as another process at the same address. */
static bool is_let_in(struct ft_raw_peer *peer, struct ft_ep *ep)
{
	struct settle_connect_data data = peer->heard;

	data.port = ft_raw_peer_request(peer).port;
	data.id = (uint64_t)2 << 32;
	if (ft_raw_peer_connect(peer, ep, &data, sizeof(data)))
		return true;
	ft_ep_close(peer->ep);
	ft_progress_for(50);
	return false;
}

/* The old connection first gets a moment to deliver what it still holds. */
static void restart_while_connected(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct ft_raw_peer peer = ft_raw_peer_open();
	const struct ft_op *send = send_to(&peer, ep);

	/* The old connection stays open. */
	peer.ep = NULL;
	FT_CHECK(!is_let_in(&peer, ep) && !send->done);
	FT_UNTIL(is_let_in(&peer, ep));
	ft_await(send, FI_ECONNRESET);
}

/* Returns the process id in the request. */
static uint64_t answer_already_connected(struct ft_raw_peer *peer,
					 struct ft_ep *ep)
{
	ft_raw_peer_reject(peer, ep, SETTLE_REJECT_ALREADY);
	return peer->heard.id >> 32;
}

/*
 * Only another process id makes a stock peer give up a connection. Over tcp it
 * has heard of the end, and would lose what it has yet to read.
 */
static void already_connected_for_ever(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct ft_raw_peer peer = ft_raw_peer_open();
	const struct ft_op *send = send_to(&peer, ep);
	const uint64_t pid = peer.heard.id >> 32;

	ft_ep_close(peer.ep);
	ft_await(send, FI_ECONNRESET);
	FT_EQ(answer_already_connected(&peer, ep), pid);
	if (ft_provider_has("verbs")) {
		FT_UNTIL(answer_already_connected(&peer, ep) != pid);
		return;
	}
	for (struct ft_wait wait = { 0 }; ft_wait_more(&wait, PATIENCE_MS);)
		FT_EQ(answer_already_connected(&peer, ep), pid);
}

static const struct ft_case cases[] = {
	{ "restart_while_connected", restart_while_connected, .types = FT_RDM },
	{ "already_connected_for_ever", already_connected_for_ever,
	  .types = FT_RDM },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
