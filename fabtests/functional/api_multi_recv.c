/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Multi-receive buffers. The ledger takes FI_MULTI_RECV as the end of a buffer,
 * so a release that is missing, early or repeated fails there.
 */
#include "fabtest.h"

#define SLICES 40UL

static const struct ft_config config = { .caps = FI_MSG | FI_MULTI_RECV };

/* A buffer that is released once it holds this many bytes. */
static struct ft_buf *buffer_for(struct ft_ep *ep, size_t bytes)
{
	size_t minimum = 0, size = sizeof(minimum);

	FT_OK(fi_getopt(&ep->ep->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV,
			&minimum, &size));
	return ft_buf_open(ep->node, bytes + minimum - 1);
}

static struct ft_op *post_buffer(struct ft_ep *ep, struct ft_buf *buf)
{
	return ft_post(ep, &(struct ft_transfer){ .kind = FT_MULTI_RECV,
						  .buf = buf,
						  .size = buf->size });
}

static void send_slices(struct ft_ep *ep, size_t count)
{
	for (size_t i = 0; i < count; i++)
		ft_await(ft_send_filled(ep, FT_SMALL, i), 0);
}

static void check_slices(struct ft_op *op, struct ft_buf *buf, size_t first)
{
	ft_await(op, 0);
	FT_EQ(op->received, SLICES * FT_SMALL);
	for (size_t i = 0; i < SLICES; i++)
		FT_CHECK(ft_is_filled(buf->data + i * FT_SMALL, FT_SMALL,
				      first + i));
}

/* Messages that were sent before the buffers were posted are "unexpected". */
static void fill_two_buffers(bool unexpected)
{
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_buf *bufs[2];
	struct ft_op *ops[2];

	if (unexpected) {
		send_slices(pair.a, 2 * SLICES);
		ft_progress_for(50);
	}
	for (size_t i = 0; i < 2; i++) {
		bufs[i] = buffer_for(pair.b, SLICES * FT_SMALL);
		ops[i] = post_buffer(pair.b, bufs[i]);
	}
	if (!unexpected)
		send_slices(pair.a, 2 * SLICES);
	for (size_t i = 0; i < 2; i++)
		check_slices(ops[i], bufs[i], i * SLICES);
	ft_close_pair_counted(pair);
}

static void many_slices(void)
{
	fill_two_buffers(false);
}

static void unexpected_messages(void)
{
	fill_two_buffers(true);
}

static void flag_by_default(void)
{
	struct ft_config by_default = config;
	struct ft_pair pair;
	struct ft_buf *buf;
	struct ft_op *op;

	by_default.rx_op_flags = FI_MULTI_RECV;
	pair = ft_pair_open(&by_default);
	buf = buffer_for(pair.b, SLICES * FT_SMALL);
	op = ft_recv(pair.b, buf, buf->size);
	op->flags |= FI_MULTI_RECV;
	send_slices(pair.a, SLICES);
	check_slices(op, buf, 0);
	ft_close_pair_counted(pair);
}

/* The small message fills the buffer while the large one is still coming. */
static void large_then_small(void)
{
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_buf *buf = buffer_for(pair.b, FT_LARGE + FT_SMALL);
	struct ft_op *op;

	ft_ping(pair.a, pair.b);
	op = post_buffer(pair.b, buf);
	pair.b->node->paused = true;
	ft_send_filled(pair.a, FT_LARGE, 1);
	ft_send_filled(pair.a, FT_SMALL, 2);
	ft_progress_for(50);
	pair.b->node->paused = false;
	ft_await(op, 0);
	FT_EQ(op->received, FT_LARGE + FT_SMALL);
	FT_CHECK(ft_is_filled(buf->data, FT_LARGE, 1));
	FT_CHECK(ft_is_filled(buf->data + FT_LARGE, FT_SMALL, 2));
	ft_await_all(pair.a->node);
	ft_close_pair_counted(pair);
}

static struct ft_op *partly_fill(struct ft_pair pair)
{
	struct ft_op *op = post_buffer(pair.b, buffer_for(pair.b, FT_LARGE));

	send_slices(pair.a, 3);
	FT_UNTIL(op->entries == 3);
	FT_CHECK(!op->done);
	return op;
}

static void cancel_and_close(void)
{
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_op *op = partly_fill(pair);

	FT_OK(fi_cancel(&pair.b->ep->fid, op));
	ft_await(op, FI_ECANCELED);
	op = partly_fill(pair);
	ft_close_pair_counted(pair);
	FT_EQ(op->result.err, FI_ECANCELED);
	FT_EQ(op->entries, 4);
}

/* Some versions drop the buffer here and some keep it: one release anyway. */
static void truncation(void)
{
	struct ft_pair pair = ft_pair_open(&config);
	struct ft_node *node = pair.b->node;
	struct ft_op *op;

	ft_ping(pair.a, pair.b);
	op = post_buffer(pair.b, ft_buf_open(node, FT_SMALL));
	node->paused = true;
	ft_await(ft_send_filled(pair.a, FT_SMALL + 8, 0), 0);
	FT_UNTIL(ft_read_one(node, node->rx_cq));
	ft_check_truncated(op, 8);
	ft_close_pair_counted(pair);
}

static const struct ft_case cases[] = {
	{ .name = "many_slices", .run = many_slices },
	{ .name = "unexpected_messages", .run = unexpected_messages },
	{ .name = "flag_by_default", .run = flag_by_default },
	{ .name = "large_then_small", .run = large_then_small },
	{ .name = "cancel_and_close", .run = cancel_and_close },
	{ .name = "truncation", .run = truncation },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
