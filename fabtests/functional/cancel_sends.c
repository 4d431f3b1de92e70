/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_cancel of a send, RMA or atomic: a grace period, then it ends. */
#include "fabtest.h"

static void cancel_and_await(struct ft_pair pair, const struct ft_op *op)
{
	int64_t start = ft_now_ms();

	ft_cancel(pair.a, op);
	ft_await(op, FI_ECANCELED);
	/* Both clocks are rounded to milliseconds. */
	FT_CHECK(ft_now_ms() - start >= FT_GRACE_MS - 2);
}

static void cancel_behind_full_queue(size_t size)
{
	struct ft_pair pair = ft_cancel_pair();
	const struct ft_ledger *ledger = &pair.a->node->ledger;
	const struct ft_transfer send = { .kind = FT_TSEND,
					  .size = size,
					  .tag = FT_TAG };
	const struct ft_op *last = ft_flood(pair.a, send, FT_BATCH);

	FT_CHECK(last && !last->result.err);
	if (last->done && ft_provider_has("verbs"))
		ft_skip("flow control refuses such sends, so none is stuck");
	cancel_and_await(pair, last);
	pair.b->node->paused = false;
	/*
	 * Over tcp 1.17 the longer ones are rendezvous, which need a receive.
	 */
	for (size_t i = 0; i < ledger->posted; i++)
		ft_post_tagged(pair.b, FT_TRECV,
			       ft_buf_open(pair.b->node, size), last->tag);
	ft_await_all(pair.a->node);
	FT_EQ(ft_ledger_count(ledger, 0), ledger->posted - 1);
	ft_carry_on(pair);
}

static void eager(void)
{
	/* A session of rxm's refuses such sends before the socket is full. */
	if (!ft_is_plain_tcp())
		ft_setting("RESUME", "no");
	cancel_behind_full_queue(8UL * FT_EAGER);
}

static void segmented(void)
{
	cancel_behind_full_queue(FT_SEGMENTED);
}

/* The second round is on a connection that the other side made. */
static void rendezvous(void)
{
	struct ft_pair pair = ft_cancel_pair();

	cancel_and_await(pair, ft_stuck_send(pair.a));
	ft_carry_on(pair);
	pair = (struct ft_pair){ pair.b, pair.a };
	pair.b->node->paused = true;
	cancel_and_await(pair, ft_stuck_send(pair.a));
	ft_carry_on(pair);
}

static void atomics(void)
{
	struct ft_pair pair = ft_cancel_pair();
	struct ft_buf *buf = ft_buf_open(pair.a->node, 64);

	for (enum ft_kind kind = FT_ATOMIC; kind <= FT_FETCH_ATOMIC; kind++) {
		pair.b->node->paused = true;
		cancel_and_await(pair, ft_post_remote(pair, kind, buf));
		ft_carry_on(pair);
	}
}

/* A NIC serves RMA without its process, so on verbs success may win. */
static void rma(void)
{
	for (enum ft_kind kind = FT_WRITE; kind <= FT_READ; kind++) {
		struct ft_pair pair = ft_cancel_pair();
		bool by_nic = ft_provider_has("verbs");
		struct ft_buf *buf = ft_buf_open(
			pair.a->node, by_nic ? FT_SEGMENTED : 32 << 20);
		const struct ft_op *op = ft_post_remote(pair, kind, buf);

		ft_cancel(pair.a, op);
		FT_UNTIL(op->done);
		if (op->result.err || !by_nic)
			FT_EQ(op->result.err, FI_ECANCELED);
		ft_carry_on(pair);
	}
}

static void only_that_operation(void)
{
	struct ft_pair pair = ft_cancel_pair();
	struct ft_ep *a = pair.a, *b = pair.b;
	const struct ft_op *victim = ft_stuck_send(a);
	const struct ft_op *send = ft_stuck_send(a);
	const struct ft_op *fetch = ft_post_remote(
		pair, ft_is_plain_tcp() ? FT_READ : FT_FETCH_ATOMIC,
		ft_buf_open(a->node, 8));
	const struct ft_op *directed =
		ft_post_unmatched(a, FT_DIRECTED_RECV, FT_EAGER);

	cancel_and_await(pair, victim);
	b->node->paused = false;
	ft_post_tagged(b, FT_TRECV, ft_buf_open(b->node, FT_RENDEZVOUS),
		       send->tag);
	ft_post_tagged(b, FT_TSEND, ft_buf_open(b->node, 8), directed->tag);
	ft_await(send, 0);
	ft_await(fetch, 0);
	ft_await(directed, 0);
}

static struct ft_pair pair_that_stalls_reads(void)
{
	if (ft_provider_has("verbs"))
		ft_skip("an adapter answers a read for a stalled process");
	ft_setting("RESUME", "no");
	return ft_cancel_pair();
}

/* Without a session, only the end of its connection takes a read from tcp. */
static void only_that_connection(void)
{
	struct ft_pair pair = pair_that_stalls_reads();
	struct ft_ep *a = pair.a;
	struct ft_buf *word = ft_buf_open(a->node, 8);
	const struct ft_op *victim = ft_post_remote(pair, FT_READ, word);
	const struct ft_op *reset[] = {
		ft_stuck_send(a),
		ft_post_remote(pair, FT_FETCH_ATOMIC, word),
		ft_post_unmatched(a, FT_DIRECTED_RECV, FT_EAGER),
	};
	const struct ft_op *wildcard = ft_post_unmatched(a, FT_TRECV, FT_EAGER);
	struct ft_ep *c = ft_link(a, ft_node_open(&a->node->config));
	const struct ft_op *to_c = ft_stuck_send(a);
	const struct ft_op *from_c =
		ft_post_unmatched(a, FT_DIRECTED_RECV, FT_EAGER);

	cancel_and_await(pair, victim);
	for (size_t i = 0; i < FT_COUNT(reset); i++)
		ft_await(reset[i], FI_ECONNRESET);
	ft_post_tagged(c, FT_TRECV, ft_buf_open(c->node, FT_RENDEZVOUS),
		       to_c->tag);
	ft_post_tagged(c, FT_TSEND, ft_buf_open(c->node, 8), from_c->tag);
	ft_post_tagged(c, FT_TSEND, ft_buf_open(c->node, 8), wildcard->tag);
	ft_await(to_c, 0);
	ft_await(from_c, 0);
	ft_await(wildcard, 0);
}

/* A cancel that lost the race must not cut the connection later. */
static void success_wins(void)
{
	struct ft_pair pair = ft_cancel_pair();
	const struct ft_op *bystander = ft_stuck_send(pair.a);
	const struct ft_op *send =
		ft_post_unmatched(pair.a, FT_TSEND, FT_EAGER);

	ft_cancel(pair.a, send);
	ft_await(send, 0);
	fi_cancel(&pair.a->ep->fid, send->context);
	ft_progress_for(FT_PAST_GRACE_MS);
	ft_carry_on(pair);
	FT_CHECK(!bystander->done);
}

static void repeated_context(void)
{
	struct ft_pair pair = ft_cancel_pair();
	struct ft_ledger *ledger = &pair.a->node->ledger;
	struct ft_buf *buf = ft_buf_open(pair.a->node, FT_RENDEZVOUS);
	struct fi_context2 shared;

	for (int i = 0; i < 3; i++) {
		ft_expect(ledger, FI_TAGGED | FI_SEND, 1)->context = &shared;
		FT_POST(fi_tsend(pair.a->ep, buf->data, buf->size, buf->desc,
				 pair.a->dest, 1, &shared));
	}
	FT_OK(fi_cancel(&pair.a->ep->fid, &shared));
	FT_OK(fi_cancel(&pair.a->ep->fid, &shared));
	FT_UNTIL(ft_ledger_count(ledger, FI_ECANCELED) == 2);
	ft_progress_for(FT_PAST_GRACE_MS);
	ft_carry_on(pair);
	FT_EQ(ft_ledger_pending(ledger), 1);
}

static struct ft_pair fail_two_unread(const struct ft_op *sends[2])
{
	struct ft_config config = ft_cancel_config();
	struct ft_pair pair;

	config.counters = true;
	pair = ft_stalled_pair(&config);
	sends[0] = ft_stuck_send(pair.a);
	sends[1] = ft_stuck_send(pair.a);
	ft_carry_on(pair);
	pair.a->node->paused = true;
	ft_ep_close(pair.b);
	FT_UNTIL(fi_cntr_readerr(pair.a->node->tx_cntr) == 2);
	return pair;
}

static void failure_of_closed_endpoint(void)
{
	const struct ft_op *sends[2];
	struct ft_pair pair = fail_two_unread(sends);

	ft_ep_close(pair.a);
	fi_cancel(&ft_ep_open(pair.a->node)->ep->fid, sends[1]->context);
	pair.a->node->paused = false;
	ft_await(sends[0], FI_ECONNRESET);
	ft_await(sends[1], FI_ECONNRESET);
}

static void failure_queued_before(void)
{
	const struct ft_op *sends[2];
	struct ft_pair pair = fail_two_unread(sends);

	ft_cancel(pair.a, sends[1]);
	pair.a->node->paused = false;
	ft_await(sends[0], FI_ECONNRESET);
	ft_await(sends[1], FI_ECANCELED);
}

static void msg_send(void)
{
	const struct ft_transfer send = { .kind = FT_SEND,
					  .size = FT_SEGMENTED };
	struct ft_pair pair = ft_cancel_pair();
	const struct ft_op *recv = ft_post_unmatched(pair.a, FT_RECV, FT_EAGER);
	const struct ft_ledger *ledger = &pair.a->node->ledger;

	cancel_and_await(pair, ft_flood(pair.a, send, FT_BATCH));
	ft_await(recv, FI_ECANCELED);
	ft_await_all(pair.a->node);
	FT_EQ(ft_ledger_count(ledger, 0) +
		      ft_ledger_count(ledger, FI_ECANCELED),
	      ledger->posted);
	FT_REPEAT(ft_poll_eq(pair.a->node), pair.a->shut_down);
}

/* tcp can withdraw one receive; verbs has to give up the connection. */
static void msg_receive(void)
{
	struct ft_pair pair = ft_cancel_pair();
	const struct ft_op *recv = ft_post_unmatched(pair.a, FT_RECV, FT_EAGER);

	ft_cancel(pair.a, recv);
	ft_await(recv, FI_ECANCELED);
	if (ft_provider_has("verbs")) {
		FT_REPEAT(ft_poll_eq(pair.a->node), pair.a->shut_down);
	} else {
		ft_progress_for(FT_PAST_GRACE_MS);
		ft_carry_on(pair);
	}
}

static const struct ft_case cases[] = {
	{ "eager", eager, FT_RDM, .fresh = true },
	{ "segmented", segmented, .types = FT_RDM },
	{ "rendezvous", rendezvous, .types = FT_RDM },
	{ "atomics", atomics, .types = FT_RDM },
	{ "rma", rma, .types = FT_RDM },
	{ "only_that_operation", only_that_operation, .types = FT_RDM },
	{ "only_that_connection", only_that_connection, FT_RDM, .fresh = true },
	{ "success_wins", success_wins, .types = FT_RDM },
	{ "repeated_context", repeated_context, .types = FT_RDM },
	{ "failure_queued_before", failure_queued_before, .types = FT_RDM },
	{ "failure_of_closed_endpoint", failure_of_closed_endpoint,
	  .types = FT_RDM },
	{ "msg_send", msg_send, .types = FT_MSG },
	{ "msg_receive", msg_receive, .types = FT_MSG },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
