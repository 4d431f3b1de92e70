/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Two processes exchange 8-byte messages. Each of -I times, one resets the
 * connection and prints the nanoseconds until the next reply has completed.
 */
#include "fabtest.h"
#include "turn.h"

static void round_trip(struct ft_ep *ep, struct ft_buf *buf)
{
	const struct ft_op *reply = ft_recv(ep, buf, 8);
	const struct ft_transfer send = { FT_SEND, buf, .offset = 8,
					  .size = 8 };

	while (!ft_try_post(ep, &send))
		ft_progress();
	while (!reply->done)
		ft_progress();
	FT_OK(reply->result.err);
}

static void echo(struct ft_peer *parent)
{
	struct ft_ep *ep = ft_welcome(ft_node_open(NULL), parent);
	struct ft_buf *buf = ft_buf_open(ep->node, 16);

	ft_await(ft_recv(ep, buf, 8), 0);
	for (int i = 0; i < 2 * ft_iterations(9); i++)
		round_trip(ep, buf);
	ft_await(ft_send(ep, buf, 8), 0);
	ft_peer_barrier(parent);
}

static void time_to_resume(void)
{
	struct ft_peer *peer = ft_peer_start();
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct ft_buf *buf = ft_buf_open(ep->node, 16);

	ft_join(ep, peer);
	round_trip(ep, buf);
	for (int i = 0; i < ft_iterations(9); i++) {
		int64_t start;

		round_trip(ep, buf);
		ft_break(ep);
		start = bench_now(CLOCK_MONOTONIC);
		round_trip(ep, buf);
		printf("%lld\n",
		       (long long)(bench_now(CLOCK_MONOTONIC) - start));
		FT_EQ(ft_get_status(ep).resumes, i + 1);
	}
	ft_peer_barrier(peer);
}

int main(int argc, char **argv)
{
	static const struct ft_case test = { .run = time_to_resume,
					     .peer = echo };

	ft_parse_options(argc, argv);
	ft_run_with_peers(&test);
	ft_close_nodes();
	return 0;
}
