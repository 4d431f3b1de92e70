/* SPDX-License-Identifier: BSD-2-Clause */
/* libfabric 9792: a fork with operations pending leaves the parent unharmed. */
#include <stdlib.h>
#include <unistd.h>

#include "fabtest.h"

/* Returns the child's wait status. */
static int fork_while_pending(void (*in_child)(void))
{
	struct ft_pair pair = ft_stalled_pair(NULL);
	struct ft_node *node = pair.a->node;
	const struct ft_op *receives = ft_post_receives(pair.a);
	pid_t child;
	int status;

	ft_post_unmatched(pair.a, FT_SEND, FT_RENDEZVOUS / 4);
	child = ft_fork();
	if (!child) {
		node->paused = true;
		in_child();
	}
	status = ft_reap(child);

	pair.b->node->paused = false;
	ft_progress_for(50);
	FT_CHECK(!receives->done);
	ft_post_unmatched(pair.b, FT_RECV, FT_RENDEZVOUS / 4);
	ft_post_batch(pair.b, FT_SEND, FT_EAGER, FT_BATCH);
	ft_await_all(node);
	ft_await_all(pair.b->node);
	FT_EQ(ft_ledger_count(&node->ledger, 0), node->ledger.posted);
	return status;
}

static void ping_afresh(void)
{
	struct ft_pair pair = ft_pair_open(NULL);

	ft_ping(pair.a, pair.b);
	ft_node_close(pair.a->node);
	ft_node_close(pair.b->node);
	_exit(0);
}

static void settle_afresh(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);

	ft_post_receives(ep);
	FT_EQ(ft_settle(ep), FT_BATCH);
	ft_node_close(ep->node);
	_exit(0);
}

static void ping_impatiently(void)
{
	ft_opts.timeout_s = 10;
	ping_afresh();
}

static void try_on_stock(struct ft_peer *parent)
{
	bool works;

	ft_use_stock();
	works = !fork_while_pending(ping_impatiently);
	ft_peer_send(parent, &works, sizeof(works));
}

/* On Soft-RoCE it cannot: its sends go through the parent's open device. */
static bool stock_child_can_send(void)
{
	bool works = true;

	if (ft_provider_has("verbs"))
		ft_peer_recv(ft_peer_start(), &works, sizeof(works));
	return works;
}

static void child_exits(void)
{
	FT_OK(fork_while_pending(ft_exit_open));
}

static void child_opens_fabric(void)
{
	bool can_send = stock_child_can_send();

	FT_OK(fork_while_pending(settle_afresh));
	ft_close_nodes();
	if (can_send)
		FT_OK(fork_while_pending(ping_afresh));
}

static const struct ft_case cases[] = {
	{ "child_exits", child_exits, .types = FT_RELIABLE },
	{ "child_opens_fabric", child_opens_fabric, FT_RELIABLE,
	  .peer = try_on_stock },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
