/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The promises with a progress thread, and with the rendezvous by write. rxm's
 * passthru mode has tcp's protocol, so the layer wraps that endpoint and only
 * the close holds.
 */
#include <stdlib.h>

#include "fabtest.h"

#define ALL_PROMISES                                                \
	(FI_SETTLE_CLOSE | FI_SETTLE_PEER_LOSS | FI_SETTLE_CANCEL | \
	 FI_SETTLE_KEEPALIVE | FI_SETTLE_RESUME)
#define SEED 0x30de

static void ask_for_thread(struct fi_info *hints)
{
	hints->domain_attr->data_progress = FI_PROGRESS_AUTO;
	hints->domain_attr->threading = FI_THREAD_SAFE;
}

/* A peer dies, a send is cancelled, and the endpoint closes. */
static void keep_promises(uint64_t caps, void (*adjust)(struct fi_info *))
{
	const struct ft_config config = {
		.caps = FI_MSG | FI_TAGGED | FI_DIRECTED_RECV | caps,
		.adjust_hints = adjust,
	};
	struct ft_ep *ep = ft_lone_ep(&config);
	struct ft_peer *peer = ft_idle_peer_start(ep);
	const struct ft_op *send, *receive;
	struct ft_pair pair = { .a = ep };

	FT_EQ(ft_get_status(ep).promises, ALL_PROMISES);
	send = ft_stuck_send(ep);
	receive = ft_post_unmatched(ep, FT_DIRECTED_RECV, FT_EAGER);
	ft_await(ft_post_unmatched(ep, FT_TSEND, 8), 0);
	ft_peer_kill(peer);
	ft_await(send, FI_ECONNRESET);
	ft_await(receive, FI_ECONNRESET);

	pair.b = ft_link(ep, ft_node_open(&config));
	send = ft_stuck_send(ep);
	ft_ping(ep, pair.b);
	ft_cancel(ep, send);
	ft_await(send, FI_ECANCELED);
	ft_carry_on(pair);

	send = ft_stuck_send(ep);
	receive = ft_post_unmatched(ep, FT_TRECV, FT_EAGER);
	ft_ep_close(ep);
	ft_drain(ep->node);
	FT_EQ(send->result.err, FI_ECANCELED);
	FT_EQ(receive->result.err, FI_ECANCELED);
}

static void thread(void)
{
	keep_promises(0, ask_for_thread);
}

static void thread_with_atomics(void)
{
	keep_promises(FI_ATOMIC, ask_for_thread);
}

static void thread_by_variable(void)
{
	FT_OK(setenv("FI_OFI_RXM_DATA_AUTO_PROGRESS", "1", 1));
	keep_promises(0, NULL);
}

static void keep_only_the_close(const struct ft_config *config)
{
	struct ft_pair pair = ft_pair_open(config);
	struct ft_buf *source = ft_buf_open(pair.a->node, FT_RENDEZVOUS);
	struct ft_buf *copy = ft_buf_open(pair.b->node, FT_RENDEZVOUS);
	const struct ft_op *receive, *send;

	FT_EQ(ft_get_status(pair.a).promises, FI_SETTLE_CLOSE);
	ft_carry_on(pair);
	ft_fill(source->data, source->size, SEED);
	receive = ft_recv(pair.b, copy, copy->size);
	send = ft_send(pair.a, source, source->size);
	ft_await(receive, 0);
	ft_await(send, 0);
	FT_CHECK(ft_is_filled(copy->data, copy->size, SEED));

	pair.b->node->paused = true;
	/* Without a rendezvous, only full sockets hold a send back. */
	ft_post_unmatched(pair.a, FT_SEND, (size_t)64 * FT_RENDEZVOUS);
	ft_post_unmatched(pair.a, FT_RECV, FT_EAGER);
	FT_EQ(ft_settle(pair.a), 2);
}

static void write_rendezvous(void)
{
	FT_OK(setenv("FI_OFI_RXM_USE_RNDV_WRITE", "1", 1));
	keep_promises(0, NULL);
}

static void ask_for_passthru(struct fi_info *hints)
{
	hints->ep_attr->protocol = FI_PROTO_RXM_TCP;
}

static void passthru(void)
{
	const struct ft_config config = { .adjust_hints = ask_for_passthru };

	FT_OK(setenv("FI_OFI_RXM_ENABLE_PASSTHRU", "1", 1));
	if (!ft_stock_offers(&config))
		ft_skip("rxm offers no passthru over this provider");
	keep_only_the_close(&config);
}

static const struct ft_case cases[] = {
	{ "thread", thread, FT_RDM, .peer = ft_idle_peer },
	{ "thread_with_atomics", thread_with_atomics, FT_RDM,
	  .peer = ft_idle_peer },
	{ "thread_by_variable", thread_by_variable, FT_RDM,
	  .peer = ft_idle_peer },
	{ "write_rendezvous", write_rendezvous, FT_RDM, .peer = ft_idle_peer },
	{ "passthru", passthru, FT_RDM, .fresh = true },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
