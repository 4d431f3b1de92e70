/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Kills a process that has large sends pending to it, and prints how many of
 * them completed within -I milliseconds, and the nanoseconds waited.
 */
#include <sched.h>
#include <unistd.h>

#include <rdma/fi_tagged.h>

#include "fabtest.h"
#include "turn.h"

static struct fi_context2 contexts[BENCH_DOOMED_SENDS];

/* Returns how many operations ended, well or not: 0 or 1. */
static int reap(struct fid_cq *cq)
{
	struct fi_cq_err_entry error = { 0 };
	struct fi_cq_tagged_entry entry;
	ssize_t ret = fi_cq_read(cq, &entry, 1);

	if (ret == -FI_EAVAIL)
		ret = fi_cq_readerr(cq, &error, 0);
	if (ret <= 0)
		sched_yield();
	return ret > 0;
}

static int reap_for(struct fid_cq *cq, int pending, int limit_ms)
{
	int64_t end = ft_now_ms() + limit_ms;

	while (pending && ft_now_ms() < end)
		pending -= reap(cq);
	return pending;
}

/* Accepts the connection and the requests, but posts no receive. */
static void victim(struct ft_peer *parent)
{
	ft_welcome(ft_node_open(NULL), parent);
	ft_peer_barrier(parent);
	ft_peer_idle(parent);
}

static void time_to_know(void)
{
	struct ft_peer *peer = ft_peer_start();
	struct ft_node *node = ft_node_open(NULL);
	struct ft_buf *buf = ft_buf_open(node, BENCH_MAX_SIZE);
	struct ft_ep *ep = ft_ep_open(node);
	int pending = BENCH_DOOMED_SENDS;
	int64_t killed_at, gone_at;

	ft_join(ep, peer);
	for (int i = 0; i < pending; i++)
		FT_POST(fi_tsend(ep->ep, buf->data, buf->size, buf->desc,
				 ep->dest, 0, &contexts[i]));
	FT_EQ(reap_for(node->tx_cq, pending, BENCH_SETTLING_MS), pending);
	ft_peer_barrier(peer);

	killed_at = bench_now(CLOCK_MONOTONIC);
	ft_peer_kill(peer);
	gone_at = bench_now(CLOCK_MONOTONIC);
	bench_report_loss(reap_for(node->tx_cq, pending, ft_iterations(5000)),
			  killed_at, gone_at);
	/* What closing does to the sends still pending is not timed here. */
	fflush(stdout);
	_exit(0);
}

int main(int argc, char **argv)
{
	static const struct ft_case test = { .run = time_to_know,
					     .peer = victim };

	ft_parse_options(argc, argv);
	ft_run_with_peers(&test);
	return 0;
}
