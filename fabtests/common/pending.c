/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabtest.h"

#define QUIET_MS 150

struct ft_config ft_cancel_config(void)
{
	struct ft_config config = { .caps = FI_MSG | FI_RMA, .tx_size = 32 };

	if (ft_opts.type == FI_EP_RDM)
		config.caps |= FI_TAGGED | FI_ATOMIC | FI_DIRECTED_RECV |
			       FI_MULTI_RECV;
	return config;
}

struct ft_pair ft_stalled_pair(const struct ft_config *config)
{
	struct ft_pair pair = ft_pair_open(config);

	ft_ping(pair.a, pair.b);
	pair.b->node->paused = true;
	return pair;
}

struct ft_pair ft_cancel_pair(void)
{
	struct ft_config config = ft_cancel_config();

	return ft_stalled_pair(&config);
}

void ft_carry_on(struct ft_pair pair)
{
	pair.b->node->paused = false;
	ft_ping(pair.a, pair.b);
	ft_ping(pair.b, pair.a);
}

size_t ft_stalling_size(void)
{
	return ft_provider_has("verbs") ? FT_RENDEZVOUS : 32 << 20;
}

struct ft_op *ft_post_batch(struct ft_ep *ep, enum ft_kind kind, size_t size,
			    size_t count)
{
	static _Atomic uint64_t last_tag = 0x7a6000000000ULL;
	struct ft_ledger *ledger = &ep->node->ledger;
	struct ft_op *first = &ledger->ops[ledger->posted];
	struct ft_transfer transfer = {
		.kind = kind,
		.buf = ft_buf_open(ep->node, size),
		.size = size,
	};

	while (count--) {
		transfer.tag = ++last_tag;
		ft_post(ep, &transfer);
	}
	return first;
}

struct ft_op *ft_post_unmatched(struct ft_ep *ep, enum ft_kind kind,
				size_t size)
{
	return ft_post_batch(ep, kind, size, 1);
}

struct ft_op *ft_post_receives(struct ft_ep *ep)
{
	return ft_post_batch(ep, FT_RECV, FT_EAGER, FT_BATCH);
}

struct ft_op *ft_stuck_send(struct ft_ep *ep)
{
	return ft_post_unmatched(ep, FT_TSEND, FT_RENDEZVOUS);
}

struct ft_op *ft_flood(struct ft_ep *ep, struct ft_transfer transfer,
		       size_t limit)
{
	const struct ft_ledger *ledger = &ep->node->ledger;
	size_t most = ledger->posted - ledger->returned + limit;
	struct ft_wait quiet = { 0 };
	struct ft_op *last = NULL;

	if (!transfer.buf)
		transfer.buf = ft_buf_open(ep->node, transfer.size);
	while (ft_wait_more(&quiet, QUIET_MS)) {
		bool room = ledger->posted - ledger->returned < most;
		struct ft_op *op = room ? ft_try_post(ep, &transfer) : NULL;

		if (op)
			last = op;
		if (op || ft_drain(ep->node))
			quiet = (struct ft_wait){ 0 };
	}
	return last;
}

struct ft_op *ft_announce(struct ft_pair pair, enum ft_kind kind,
			  unsigned int seed)
{
	struct ft_op *send;

	pair.b->node->paused = false;
	send = ft_post_tagged(pair.b, kind,
			      ft_filled_buf(pair.b, FT_RENDEZVOUS, seed), 0);
	ft_flush(pair.b, pair.a);
	pair.b->node->paused = true;
	return send;
}

void ft_cancel(const struct ft_ep *ep, const struct ft_op *op)
{
	FT_OK(fi_cancel(&ep->ep->fid, op->context));
}

void ft_idle_peer(struct ft_peer *parent)
{
	ft_ping_recv(ft_welcome(ft_node_open(NULL), parent));
	ft_peer_barrier(parent);
	ft_peer_idle(parent);
}

struct ft_peer *ft_idle_peer_start(struct ft_ep *ep)
{
	struct ft_peer *peer = ft_peer_start();

	ft_join(ep, peer);
	ft_ping_send(ep);
	ft_peer_barrier(peer);
	return peer;
}
