/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The layer and stock libfabric, in two processes, exchange everything both
 * ways.
 *
 *   INTEROP_PEER_PLUGINS=DIR    the peer runs that build of the layer instead
 *   INTEROP_PEER_SETTING=A=B    a variable for the peer alone
 *   INTEROP_NO_MR_LOCAL=1       neither side passes descriptors
 *   INTEROP_SOURCE=ADDRESS      in place of -s
 */
#include <stdlib.h>
#include <unistd.h>

#include "exchange.h"

#define BUFFER_BYTES (4 << 20)
#define FLUSH_TAG UINT64_MAX

typedef void script_fn(struct party *party);

void party_meet(struct party *party)
{
	party->ep = side_ep_open(party->node);
	ft_join(party->ep, party->other);
}

struct ft_op *party_post(struct party *party, struct call *call)
{
	struct ft_op *op = NULL;

	if (call->form != INJECT)
		op = ft_expect(&party->node->ledger, call_flags(call),
			       call->tag);
	call->context = op;
	call->desc = party->buf->desc;
	call->addr = party->ep->dest;
	FT_POST(call_post(party->ep->ep, call));
	if (call_injects(call))
		span_blank(&call->span);
	return op;
}

void party_flush(struct party *party, int sender)
{
	struct call call = { .verb = party->turn == sender ? SEND : RECV,
			     .tagged = true,
			     .span.base = party->buf->data,
			     .tag = FLUSH_TAG };

	ft_await(party_post(party, &call), 0);
}

size_t party_sizes(const struct party *party, const size_t **sizes)
{
	size_t inject = party->node->info->tx_attr->inject_size;
	size_t eager = eager_limit(), segments = segment_limit();
	const size_t edges[] = { 0,	     1,
				 65,	     inject,
				 inject + 1, eager - 1,
				 eager,	     eager + 1,
				 2 * eager,  2 * eager + 1,
				 segments,   segments + 1,
				 LARGEST };
	static size_t distinct[FT_COUNT(edges)];
	size_t count = 0;

	for (size_t i = 0; i < FT_COUNT(edges); i++) {
		bool seen = false;

		FT_CHECK(edges[i] <= LARGEST);
		for (size_t j = 0; j < count; j++)
			seen |= distinct[j] == edges[i];
		if (!seen)
			distinct[count++] = edges[i];
	}
	*sizes = distinct;
	return count;
}

bool party_describe(struct party *party, struct call *call,
		    const struct style *style, size_t size)
{
	bool several = style->form == VECTOR || style->form == MESSAGE;
	unsigned int seed = ++party->seed;

	call->form = style->form;
	call->flags = style->flags;
	call->span = (struct span){ party->buf->data, size,
				    several ? 1 + seed % MOST_PIECES : 1 };
	call->tag = call->tagged ? 0x8000000100000000 + seed : 0;
	call->data = 0x80000000 + seed;
	if (party->node->info->domain_attr->cq_data_size == 8)
		call->data |= (uint64_t)seed << 40;
	return !call_injects(call) ||
	       size <= party->node->info->tx_attr->inject_size;
}

static void play(script_fn *script, struct ft_peer *other, int turn)
{
	const struct ft_config config = {
		.caps = FI_MSG | FI_TAGGED | FI_RMA | FI_ATOMIC |
			FI_DIRECTED_RECV | FI_SOURCE,
		.source = getenv("INTEROP_SOURCE"),
		.no_mr_local = getenv("INTEROP_NO_MR_LOCAL"),
	};
	struct ft_node *node = ft_node_open(&config);
	struct party party = { .other = other,
			       .node = node,
			       .buf = ft_buf_open(node, BUFFER_BYTES),
			       .turn = turn };

	/* Stock 2.0 gives no flags for a message that was unexpected. */
	node->ledger.lenient = turn && fi_version() == FI_VERSION(2, 0);
	ft_peer_send(other, &party.buf->remote, sizeof(party.remote));
	ft_peer_recv(other, &party.remote, sizeof(party.remote));
	party_meet(&party);
	script(&party);
	ft_await_all(node);
	ft_peer_barrier(other);
}

static void follow(struct ft_peer *parent)
{
	char *setting = getenv("INTEROP_PEER_SETTING");
	script_fn *script;

	if (setting)
		FT_OK(putenv(setting));
	side_become_peer();
	ft_peer_recv(parent, &script, sizeof(script));
	play(script, parent, 1);
	/* Stock 2.6 crashes in fi_close() if any packet is unread. */
	if (ft_provider_has("verbs"))
		_exit(0);
}

static void lead(script_fn *script)
{
	struct ft_peer *peer;

	ft_need_forked_peer();
	ft_need_stock();
	peer = ft_peer_start();
	ft_peer_send(peer, &script, sizeof(script));
	play(script, peer, 0);
}

static void messages(void)
{
	lead(script_messages);
}

static void connections(void)
{
	lead(script_connections);
}

static void bursts(void)
{
	lead(script_bursts);
}

static void rma(void)
{
	lead(script_rma);
}

static void atomics(void)
{
	lead(script_atomics);
}

int main(int argc, char **argv)
{
	static const struct ft_case cases[] = {
		{ "messages", messages, FT_RDM, .peer = follow },
		{ "connections", connections, FT_RDM, .peer = follow },
		{ "bursts", bursts, FT_RDM, .peer = follow },
		{ "rma", rma, FT_RDM, .peer = follow },
		{ "atomics", atomics, FT_RDM, .peer = follow },
	};

	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
