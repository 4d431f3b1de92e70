/* SPDX-License-Identifier: BSD-2-Clause */
/* A message of any size can be peeked at, and then claimed or discarded. */
#include "fabtest.h"

enum {
	FIRST_SEED = 1,
	SECOND_SEED
};

/* Uses the context of an earlier probe, if one is given. */
static struct ft_op *probe(struct ft_ep *ep, uint64_t flags, struct ft_buf *buf,
			   void *context)
{
	struct ft_op *op = ft_trecvmsg(ep, buf, context, flags | FI_COMPLETION);

	ft_await(op, 0);
	return op;
}

/* Two messages with one tag wait. The second must outlive the first's end. */
static void take_first(struct ft_pair pair, size_t size,
		       void (*take)(struct ft_ep *, size_t))
{
	const struct ft_op *first =
		ft_tsend_filled(pair.a, size, FT_TAG, FIRST_SEED);
	struct ft_buf *in = ft_buf_open(pair.b->node, size);
	const struct ft_op *second =
		ft_tsend_filled(pair.a, size, FT_TAG, SECOND_SEED);

	ft_flush(pair.a, pair.b);
	take(pair.b, size);
	ft_await(first, 0);
	ft_await(ft_post_tagged(pair.b, FT_TRECV, in, FT_TAG), 0);
	FT_CHECK(ft_is_filled(in->data, size, SECOND_SEED));
	ft_await(second, 0);
}

static void take_each_size(void (*take)(struct ft_ep *, size_t))
{
	struct ft_pair pair = ft_rdm_pair();

	for (size_t i = 0; i < FT_COUNT(ft_sizes); i++)
		take_first(pair, ft_sizes[i], take);
	take_first(pair, 60000, take);
}

static void *reserve(struct ft_ep *ep, size_t size)
{
	/* Not an operation's address, so that the ledger lets two share it. */
	static struct fi_context2 context;

	FT_EQ(probe(ep, FI_PEEK | FI_CLAIM, NULL, &context)->result.len, size);
	return &context;
}

static void by_claim(struct ft_ep *ep, size_t size)
{
	struct ft_buf *buf = ft_buf_open(ep->node, size);

	FT_EQ(probe(ep, FI_CLAIM, buf, reserve(ep, size))->result.len, size);
	FT_CHECK(ft_is_filled(buf->data, size, FIRST_SEED));
}

static void by_discard(struct ft_ep *ep, size_t size)
{
	FT_EQ(probe(ep, FI_PEEK, NULL, NULL)->result.len, size);
	probe(ep, FI_PEEK | FI_DISCARD, NULL, NULL);
}

static void by_claim_and_discard(struct ft_ep *ep, size_t size)
{
	probe(ep, FI_CLAIM | FI_DISCARD, NULL, reserve(ep, size));
}

static void claim(void)
{
	take_each_size(by_claim);
}

static void discard(void)
{
	take_each_size(by_discard);
}

static void discard_claimed(void)
{
	take_each_size(by_claim_and_discard);
}

static const struct ft_case cases[] = {
	{ .name = "claim", .run = claim },
	{ .name = "discard", .run = discard },
	{ .name = "discard_claimed", .run = discard_claimed },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
