/* SPDX-License-Identifier: BSD-2-Clause */
/* The context is the application's: any value, any number of times. */
#include "fabtest.h"

#define REPEATS 4

static void recv_with(struct ft_ep *ep, struct ft_buf *buf, void *context)
{
	ft_expect(&ep->node->ledger, FI_MSG | FI_RECV, 0)->context = context;
	FT_POST(fi_recv(ep->ep, buf->data, FT_SMALL, buf->desc, FI_ADDR_UNSPEC,
			context));
}

static void exchange_with(struct ft_pair pair, void *context)
{
	struct ft_buf *out = ft_filled_buf(pair.a, FT_SMALL, 3);
	struct ft_buf *in = ft_buf_open(pair.b->node, FT_SMALL);

	for (int i = 0; i < REPEATS; i++) {
		recv_with(pair.b, in, context);
		ft_expect(&pair.a->node->ledger, FI_MSG | FI_SEND, 0)->context =
			context;
		FT_POST(fi_send(pair.a->ep, out->data, FT_SMALL, out->desc,
				pair.a->dest, context));
	}
	ft_await_all(pair.a->node);
	ft_await_all(pair.b->node);
	FT_CHECK(ft_is_filled(in->data, FT_SMALL, 3));
}

static void any_value(void)
{
	struct fi_context2 real;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	void *const contexts[] = { NULL, (void *)UINTPTR_MAX, (void *)1,
				   &real };
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_buf *buf = ft_buf_open(pair.b->node, FT_SMALL);

	ft_fill(&real, sizeof(real), 9);
	for (size_t i = 0; i < FT_COUNT(contexts); i++)
		exchange_with(pair, contexts[i]);
	for (size_t i = 0; i < REPEATS * FT_COUNT(contexts); i++)
		recv_with(pair.b, buf, contexts[i % FT_COUNT(contexts)]);
	ft_close_counted(pair.b);
	FT_EQ(ft_ledger_count(&pair.b->node->ledger, FI_ECANCELED),
	      REPEATS * FT_COUNT(contexts));
	FT_CHECK(ft_is_filled(&real, sizeof(real), 9));
}

static void cancel_takes_one_at_a_time(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct ft_buf *buf = ft_buf_open(ep->node, FT_SMALL);
	struct ft_op *bystander = ft_recv_small(ep);
	struct fi_context2 shared, unknown;

	for (int i = 0; i < REPEATS; i++)
		recv_with(ep, buf, &shared);
	fi_cancel(&ep->ep->fid, &unknown);
	for (size_t i = 1; i <= REPEATS; i++) {
		FT_OK(fi_cancel(&ep->ep->fid, &shared));
		FT_UNTIL(ep->node->ledger.returned >= i);
		FT_EQ(ft_ledger_count(&ep->node->ledger, FI_ECANCELED), i);
	}
	FT_CHECK(!bystander->done);
	ft_close_counted(ep);
}

/* Sends are refused without a connection, and the peer is not answering. */
static void refused_send_leaves_no_trace(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	const struct ft_transfer send = { .kind = FT_SEND,
					  .buf = ft_filled_buf(pair.a, FT_SMALL,
							       0),
					  .size = FT_SMALL };

	for (int i = 0; i < 100; i++)
		FT_CHECK(!ft_try_post(pair.a, &send));
	ft_ping(pair.a, pair.b);
	ft_close_pair_counted(pair);
}

static void refused_receive_leaves_no_trace(void)
{
	/* Newer verbs takes any number until it has a connection. */
	struct ft_ep *ep = ft_pair_open(&(struct ft_config){ .rx_size = 16 }).a;
	const struct ft_transfer recv = { .kind = FT_RECV,
					  .buf = ft_buf_open(ep->node,
							     FT_SMALL),
					  .size = FT_SMALL };
	int refused = 0;

	for (int i = 0; i < 4096 && refused < 10; i++)
		refused += !ft_try_post(ep, &recv);
	FT_EQ(refused, 10);
	ft_close_counted(ep);
}

static const struct ft_case cases[] = {
	{ .name = "any_value", .run = any_value, .types = FT_RELIABLE },
	{ .name = "cancel_takes_one_at_a_time",
	  .run = cancel_takes_one_at_a_time,
	  .types = FT_RDM },
	{ .name = "refused_send_leaves_no_trace",
	  .run = refused_send_leaves_no_trace,
	  .types = FT_RDM },
	{ .name = "refused_receive_leaves_no_trace",
	  .run = refused_receive_leaves_no_trace,
	  .types = FT_MSG | FT_DGRAM },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
