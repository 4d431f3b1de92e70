/* SPDX-License-Identifier: BSD-2-Clause */
/* FI_PEEK, FI_CLAIM and FI_DISCARD, where the provider uses the context. */
#include "fabtest.h"

static struct ft_op *probe(struct ft_ep *ep, struct ft_buf *buf, void *context,
			   uint64_t flags)
{
	return ft_trecvmsg(ep, buf, context, flags | FI_COMPLETION);
}

/* The ping is behind the message, which has therefore arrived. */
static void deliver(struct ft_pair pair, size_t size, unsigned int seed)
{
	ft_tsend_filled(pair.a, size, FT_TAG, seed);
	ft_ping(pair.a, pair.b);
}

static void find(struct ft_ep *ep, struct fi_context *context, uint64_t flags,
		 size_t size)
{
	struct ft_op *op = probe(ep, NULL, context, FI_PEEK | flags);

	ft_await(op, 0);
	FT_EQ(op->result.len, size);
}

static void find_nothing(struct ft_ep *ep)
{
	ft_await(probe(ep, NULL, NULL, FI_PEEK), FI_ENOMSG);
}

static void receive(struct ft_ep *ep, struct fi_context *claim, size_t size,
		    unsigned int seed)
{
	struct ft_buf *buf = ft_buf_open(ep->node, size);

	ft_await(probe(ep, buf, claim, claim ? FI_CLAIM : 0), 0);
	FT_CHECK(ft_is_filled(buf->data, size, seed));
}

static void finish(struct ft_pair pair)
{
	find_nothing(pair.b);
	ft_await_all(pair.a->node);
	ft_close_pair_counted(pair);
}

static void peek_leaves_the_message(void)
{
	struct ft_pair pair = ft_pair_open(NULL);

	find_nothing(pair.b);
	ft_await(probe(pair.b, NULL, NULL, FI_PEEK | FI_CLAIM), FI_ENOMSG);
	deliver(pair, FT_SMALL, 1);
	find(pair.b, NULL, 0, FT_SMALL);
	find(pair.b, NULL, 0, FT_SMALL);
	receive(pair.b, NULL, FT_SMALL, 1);
	finish(pair);
}

static void claims_in_any_order(void)
{
	const size_t sizes[] = { FT_SMALL, FT_LARGE, FT_SMALL + 1 };
	struct fi_context claims[FT_COUNT(sizes)];
	struct ft_pair pair = ft_pair_open(NULL);

	for (size_t i = 0; i < FT_COUNT(sizes); i++) {
		deliver(pair, sizes[i], i);
		find(pair.b, &claims[i], FI_CLAIM, sizes[i]);
	}
	find_nothing(pair.b);
	for (size_t i = FT_COUNT(sizes); i--;)
		receive(pair.b, &claims[i], sizes[i], i);
	finish(pair);
}

static void discard(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct fi_context context;

	for (unsigned int seed = 0; seed < 3; seed++)
		deliver(pair, FT_SMALL, seed);
	ft_await(probe(pair.b, NULL, &context, FI_PEEK | FI_DISCARD), 0);
	find(pair.b, &context, FI_CLAIM, FT_SMALL);
	ft_await(probe(pair.b, NULL, &context, FI_CLAIM | FI_DISCARD), 0);
	receive(pair.b, NULL, FT_SMALL, 2);
	finish(pair);
}

/* A claim that is never taken up is no operation; an unread peek is one. */
static void close_with_claims(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct fi_context abandoned, unread;
	struct ft_op *op;

	deliver(pair, FT_SMALL, 0);
	deliver(pair, FT_SMALL, 1);
	find(pair.b, &abandoned, FI_CLAIM, FT_SMALL);
	op = probe(pair.b, NULL, &unread, FI_PEEK | FI_CLAIM);
	ft_close_pair_counted(pair);
	FT_EQ(op->result.err, 0);
}

static ssize_t try_claim(struct ft_ep *ep, struct ft_buf *buf, void *context)
{
	struct iovec iov = { buf->data, buf->size };
	const struct fi_msg_tagged msg = { .msg_iov = &iov,
					   .desc = &buf->desc,
					   .iov_count = 1,
					   .addr = FI_ADDR_UNSPEC,
					   .tag = FT_TAG,
					   .context = context };

	return fi_trecvmsg(ep->ep, &msg, FI_CLAIM | FI_COMPLETION);
}

static void claim_needs_a_peek(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_buf *buf = ft_buf_open(pair.b->node, FT_SMALL);
	struct fi_context context;

	deliver(pair, FT_SMALL, 1);
	FT_EQ(try_claim(pair.b, buf, &context), -FI_EINVAL);
	find(pair.b, &context, 0, FT_SMALL);
	FT_EQ(try_claim(pair.b, buf, &context), -FI_EINVAL);
	find(pair.b, &context, FI_CLAIM, FT_SMALL);
	receive(pair.b, &context, FT_SMALL, 1);
	FT_EQ(try_claim(pair.b, buf, &context), -FI_EINVAL);
	finish(pair);
}

/* No RDM endpoint stops at the size of receive queue that it advertises. */
static void claim_behind_full_queue(void)
{
	struct ft_pair pair =
		ft_pair_open(&(struct ft_config){ .rx_size = FT_BATCH });
	const struct ft_transfer filler = { .kind = FT_TRECV,
					    .buf = ft_buf_open(pair.b->node,
							       FT_SMALL),
					    .size = FT_SMALL };
	struct fi_context context;

	deliver(pair, FT_SMALL, 1);
	find(pair.b, &context, FI_CLAIM, FT_SMALL);
	for (int i = 0; i < 16 * FT_BATCH; i++)
		FT_CHECK(ft_try_post(pair.b, &filler));
	receive(pair.b, &context, FT_SMALL, 1);
	finish(pair);
}

static const struct ft_case cases[] = {
	{ .name = "peek_leaves_the_message", .run = peek_leaves_the_message },
	{ .name = "claims_in_any_order", .run = claims_in_any_order },
	{ .name = "discard", .run = discard },
	{ .name = "close_with_claims", .run = close_with_claims },
	{ .name = "claim_needs_a_peek", .run = claim_needs_a_peek },
	{ .name = "claim_behind_full_queue", .run = claim_behind_full_queue },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
