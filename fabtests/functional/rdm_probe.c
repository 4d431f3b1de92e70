/* SPDX-License-Identifier: BSD-2-Clause */
/* A message of any size can be peeked at, and then claimed or discarded. */
#include "rdm_support.h"

#define TAG 0x9b

/* Uses the context of an earlier probe, if one is given. */
static struct ft_op *probe(struct ft_ep *ep, uint64_t flags, struct ft_buf *buf,
			   void *context)
{
	struct ft_op *op =
		ft_expect(&ep->node->ledger, FI_TAGGED | FI_RECV, TAG);
	struct iovec iov = { buf ? buf->data : NULL, buf ? buf->size : 0 };
	void *desc = buf ? buf->desc : NULL;
	struct fi_msg_tagged msg = { .msg_iov = &iov,
				     .desc = &desc,
				     .iov_count = buf ? 1 : 0,
				     .addr = FI_ADDR_UNSPEC,
				     .tag = TAG };

	if (context)
		op->context = context;
	msg.context = op->context;
	FT_POST(fi_trecvmsg(ep->ep, &msg, flags | FI_COMPLETION));
	ft_await(op, 0);
	return op;
}

/* Two messages with one tag wait. The second must outlive the first's end. */
static void take_first(struct ft_pair pair, size_t size,
		       void (*take)(struct ft_ep *, size_t))
{
	const struct ft_op *first = ft_send_filled(pair.a, true, size, TAG);
	struct ft_buf *out = ft_buf_open(pair.a->node, size);
	struct ft_buf *in = ft_buf_open(pair.b->node, size);
	const struct ft_op *second;

	ft_fill(out->data, size, ~TAG);
	second = ft_post_tagged(pair.a, FT_TSEND, out, TAG);
	ft_flush(pair.a, pair.b);
	take(pair.b, size);
	ft_await(first, 0);
	ft_await(ft_post_tagged(pair.b, FT_TRECV, in, TAG), 0);
	FT_CHECK(ft_is_filled(in->data, size, ~TAG));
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
	FT_CHECK(ft_is_filled(buf->data, size, TAG));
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
	return ft_cancel_main(argc, argv, cases, FT_COUNT(cases));
}
