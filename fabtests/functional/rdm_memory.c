/* SPDX-License-Identifier: BSD-2-Clause */
/* What unexpected messages cost their receiver, in bytes of heap. */
#include <stdio.h>
#include <stdlib.h>

#include "fabtest.h"

#define TAG 0x3e
#define LARGE (129 << 10)
#define OVERHEAD 1024
/* Tables that double, and receives that a busy connection adds. */
#define SLACK (3L << 20)

static const struct load {
	size_t size;
	size_t count;
	/* Of a rendezvous message, only the request is kept. */
	size_t kept;
} loads[] = {
	{ 8, 4000, 8 },
	{ FT_EAGER, 2000, FT_EAGER },
	{ 17000, 400, 17000 },
	{ LARGE, 400, 0 },
};

static void send_loads(struct ft_peer *parent)
{
	struct ft_ep *ep = ft_welcome(ft_node_open(NULL), parent);
	struct ft_transfer send = { .kind = FT_TSEND,
				    .buf = ft_buf_open(ep->node, LARGE),
				    .tag = TAG };

	ft_fill(send.buf->data, LARGE, TAG);
	ft_flush(ep, NULL);
	for (size_t i = 0; i < FT_COUNT(loads); i++) {
		ft_peer_barrier(parent);
		send.size = loads[i].size;
		for (size_t n = 0; n < loads[i].count; n++)
			ft_post(ep, &send);
		ft_flush(ep, NULL);
	}
	ft_peer_barrier(parent);
}

static void check_growth(long before, long limit)
{
	long growth = ft_measure_usage().heap - before;

	if (growth > limit)
		FT_FAIL("the heap grew by %ld bytes, more than %ld", growth,
			limit);
}

static void proportional(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct ft_buf *buf = ft_buf_open(ep->node, LARGE);
	struct ft_peer *peer = ft_peer_start();

	ft_join(ep, peer);
	ft_flush(NULL, ep);
	for (const struct load *l = loads; l < loads + FT_COUNT(loads); l++) {
		long before = ft_measure_usage().heap;

		printf("%zu messages of %zu bytes\n", l->count, l->size);
		ft_peer_barrier(peer);
		ft_flush(NULL, ep);
		check_growth(before,
			     (long)(l->count * (l->kept + OVERHEAD)) + SLACK);
		/* Dropping them would be cheaper still. */
		for (size_t n = 0; n < l->count; n++) {
			const struct ft_op *recv =
				ft_post_tagged(ep, FT_TRECV, buf, TAG);

			ft_await(recv, 0);
			FT_EQ(recv->result.len, l->size);
		}
		FT_CHECK(ft_is_filled(buf->data, l->size, TAG));
	}
	ft_peer_barrier(peer);
}

static void arrive_early(struct ft_pair pair, struct ft_buf *out,
			 struct ft_buf *in, int rounds)
{
	while (rounds--) {
		const struct ft_op *send =
			ft_post_tagged(pair.a, FT_TSEND, out, TAG);

		ft_send(pair.a, out, 8);
		ft_await(ft_recv(pair.b, in, 8), 0);
		ft_await(ft_post_tagged(pair.b, FT_TRECV, in, TAG), 0);
		ft_await(send, 0);
	}
}

/* Only one message waits at a time, so nothing should add up. */
static void shared_receives(void)
{
	struct ft_buf *out, *in;
	struct ft_pair pair;
	long before;

	FT_OK(setenv("FI_OFI_RXM_USE_SRX", "1", 1));
	FT_OK(setenv("FI_OFI_RXM_MSG_RX_SIZE", "128", 1));
	pair = ft_rdm_pair();
	out = ft_buf_open(pair.a->node, LARGE);
	in = ft_buf_open(pair.b->node, LARGE);
	arrive_early(pair, out, in, 50);
	before = ft_measure_usage().heap;
	arrive_early(pair, out, in, ft_iterations(2500));
	check_growth(before, SLACK);
}

static const struct ft_case cases[] = {
	{ .name = "proportional", .run = proportional, .peer = send_loads },
	{ .name = "shared_receives", .run = shared_receives, .fresh = true },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
