/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_cancel of a receive never disturbs the connection. */
#include "fabtest.h"

#define SEED 0x5eed

static void directed_untagged(void)
{
	struct ft_ep *ep = ft_cancel_pair().a;
	struct ft_buf *buf = ft_buf_open(ep->node, FT_EAGER);
	struct ft_op *op = ft_expect(&ep->node->ledger, FI_MSG | FI_RECV, 0);

	FT_POST(fi_recv(ep->ep, buf->data, buf->size, buf->desc, ep->dest, op));
	ft_cancel(ep, op);
	ft_await(op, FI_ECANCELED);
}

static void unmatched(void)
{
	struct ft_pair pair = ft_cancel_pair();
	const struct ft_op *bystander = ft_stuck_send(pair.a);
	const struct ft_op *ops[] = {
		ft_post_unmatched(pair.a, FT_RECV, FT_EAGER),
		ft_post_unmatched(pair.a, FT_TRECV, FT_EAGER),
		ft_post_unmatched(pair.a, FT_DIRECTED_RECV, FT_EAGER),
		ft_post_unmatched(pair.a, FT_MULTI_RECV, FT_SEGMENTED),
	};

	for (size_t i = 0; i < FT_COUNT(ops); i++) {
		FT_CHECK(!ops[i]->done);
		ft_cancel(pair.a, ops[i]);
		ft_await(ops[i], FI_ECANCELED);
		FT_EQ(ops[i]->entries, 1);
	}
	ft_progress_for(FT_PAST_GRACE_MS);
	ft_carry_on(pair);
	FT_CHECK(!bystander->done);
}

/* Cancels a receive in mid-transfer, and outwaits the grace period. */
static const struct ft_op *cancel_matched(struct ft_pair pair,
					  enum ft_kind kind, size_t size)
{
	const struct ft_op *send = ft_announce(
		pair, kind == FT_MULTI_RECV ? FT_SEND : FT_TSEND, SEED);
	struct ft_buf *buf = ft_buf_open(pair.a->node, size);
	const struct ft_op *recv = ft_post_tagged(pair.a, kind, buf, 0);

	ft_cancel(pair.a, recv);
	ft_progress_for(FT_PAST_GRACE_MS);
	pair.b->node->paused = false;
	FT_UNTIL(recv->done);
	FT_EQ(recv->received, FT_RENDEZVOUS);
	FT_CHECK(ft_is_filled(buf->data, FT_RENDEZVOUS, SEED));
	ft_await(send, 0);
	return recv;
}

static void matched(void)
{
	struct ft_pair pair = ft_cancel_pair();

	ft_await(cancel_matched(pair, FT_TRECV, FT_RENDEZVOUS), 0);
	ft_await(cancel_matched(pair, FT_DIRECTED_RECV, FT_RENDEZVOUS), 0);
}

static void multi_recv_busy(void)
{
	struct ft_pair pair = ft_cancel_pair();
	const struct ft_op *recv =
		cancel_matched(pair, FT_MULTI_RECV, 2UL * FT_RENDEZVOUS);

	ft_await(recv, FI_ECANCELED);
	FT_EQ(recv->entries, 2);
	ft_carry_on(pair);
}

/* The room that a lost message had been given must not block the release. */
static void multi_recv_cut_at_request(void)
{
	const size_t size = FT_RENDEZVOUS + (20 << 10), last = 8 << 10;
	struct ft_pair pair = ft_cancel_pair();
	struct ft_buf *out = ft_buf_open(pair.b->node, FT_RENDEZVOUS);
	const struct ft_op *buffer =
		ft_post_unmatched(pair.a, FT_MULTI_RECV, size);
	const struct ft_op *send;

	pair.a->node->paused = true;
	send = ft_send(pair.b, out, FT_RENDEZVOUS);
	ft_disconnect(pair.a);
	pair.a->node->paused = pair.b->node->paused = false;
	FT_UNTIL(send->done);
	for (size_t sent = 0; sent < size && !buffer->done; sent += last)
		ft_await(ft_send(pair.b, out, last), 0);
	ft_await(buffer, 0);
}

/* The cut of another peer reads a request, which matches at once. */
static void close_behind(int messages)
{
	const struct ft_config config = ft_cancel_config();
	struct ft_pair pair = ft_cancel_pair();
	struct ft_ep *other = ft_link(pair.a, ft_node_open(&config));
	struct ft_buf *out = ft_buf_open(pair.b->node, FT_RENDEZVOUS);
	struct ft_node *node = pair.a->node;

	ft_ping(pair.a, other);
	ft_recv(pair.a, ft_buf_open(node, FT_RENDEZVOUS), FT_RENDEZVOUS);
	node->paused = true;
	pair.b->node->paused = false;
	for (int i = 0; i < messages; i++)
		ft_await(ft_post_unmatched(pair.b, FT_TSEND, 8), 0);
	ft_send(pair.b, out, FT_RENDEZVOUS);
	ft_progress_for(20);
	ft_disconnect(pair.a);
	ft_ep_close(pair.a);
	ft_drain(node);
	ft_ledger_verify(&node->ledger);
	/* A registration left behind would keep the domain from closing. */
	ft_close_nodes();
}

static void matched_during_close(void)
{
	close_behind(0);
	close_behind(40);
	close_behind(100);
}

static void multi_recv_partly_used(void)
{
	struct ft_pair pair = ft_cancel_pair();
	const struct ft_op *recv =
		ft_post_unmatched(pair.a, FT_MULTI_RECV, FT_RENDEZVOUS);

	pair.b->node->paused = false;
	ft_post_batch(pair.b, FT_SEND, FT_EAGER, 3);
	FT_UNTIL(recv->entries == 3);
	ft_cancel(pair.a, recv);
	ft_await(recv, FI_ECANCELED);
	FT_EQ(recv->received, 3 * FT_EAGER);
	ft_carry_on(pair);
	FT_EQ(recv->entries, 4);
}

static void repeated_context(void)
{
	struct ft_pair pair = ft_cancel_pair();
	struct ft_ledger *ledger = &pair.a->node->ledger;
	struct ft_buf *buf = ft_buf_open(pair.a->node, FT_EAGER);
	struct fi_context2 shared;

	for (int i = 0; i < 3; i++) {
		ft_expect(ledger, FI_MSG | FI_RECV, 0)->context = &shared;
		FT_POST(fi_recv(pair.a->ep, buf->data, buf->size, buf->desc,
				FI_ADDR_UNSPEC, &shared));
	}
	for (size_t canceled = 1; canceled <= 3; canceled++) {
		FT_OK(fi_cancel(&pair.a->ep->fid, &shared));
		FT_UNTIL(ft_ledger_count(ledger, FI_ECANCELED) >= canceled);
		ft_progress_for(20);
		FT_EQ(ft_ledger_pending(ledger), 3 - canceled);
	}
}

static void truncation_queued_before(void)
{
	struct ft_config config = ft_cancel_config();
	const struct ft_op *recv;
	struct ft_pair pair;

	config.counters = true;
	pair = ft_pair_open(&config);
	ft_ping(pair.a, pair.b);
	pair.a->node->paused = true;
	recv = ft_post_unmatched(pair.a, FT_RECV, 8);
	ft_post_unmatched(pair.b, FT_SEND, FT_EAGER);
	FT_UNTIL(fi_cntr_readerr(pair.a->node->rx_cntr));
	ft_cancel(pair.a, recv);
	pair.a->node->paused = false;
	ft_await(recv, FI_ECANCELED);
}

static const struct ft_case cases[] = {
	{ "unmatched", unmatched, .types = FT_RDM },
	{ "directed_untagged", directed_untagged, .types = FT_RDM },
	{ "matched", matched, .types = FT_RDM },
	{ "multi_recv_busy", multi_recv_busy, .types = FT_RDM },
	{ "multi_recv_cut_at_request", multi_recv_cut_at_request,
	  .types = FT_RDM },
	{ "matched_during_close", matched_during_close, .types = FT_RDM },
	{ "multi_recv_partly_used", multi_recv_partly_used, .types = FT_RDM },
	{ "repeated_context", repeated_context, .types = FT_RDM },
	{ "truncation_queued_before", truncation_queued_before,
	  .types = FT_RDM },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
