/* SPDX-License-Identifier: BSD-2-Clause */
/* A close wakes whoever sleeps on its queues, and they can sleep again. */
#include <poll.h>

#include "fabtest.h"

static void wake_twice(enum ft_sleep how, enum fi_wait_obj wait)
{
	const struct ft_config config = { .wait = wait };
	struct ft_pair first = ft_stalled_pair(&config);
	struct ft_node *node = first.a->node;
	struct ft_node *other = first.b->node;
	struct ft_sleeper sleeper = { .node = node,
				      .how = how,
				      .wanted = FT_BATCH };
	struct ft_ep *second = ft_ep_open(node);
	struct ft_ep *sender = ft_link(second, other);
	struct ft_op *op;

	other->paused = false;
	ft_ping(sender, second);
	node->paused = true;

	ft_post_receives(first.a);
	ft_sleeper_start(&sleeper);
	ft_ep_close(first.a);
	ft_sleeper_join(&sleeper);
	FT_EQ(ft_verify_settled(node), FT_BATCH);

	op = ft_post_receives(second);
	sleeper.wanted = 1;
	ft_sleeper_start(&sleeper);
	ft_await(ft_post_unmatched(sender, FT_SEND, FT_EAGER / 2), 0);
	ft_sleeper_join(&sleeper);
	ft_await(op, 0);

	sleeper.wanted = FT_BATCH - 1;
	ft_sleeper_start(&sleeper);
	ft_ep_close(second);
	ft_sleeper_join(&sleeper);
	FT_EQ(ft_ledger_count(&node->ledger, FI_ECANCELED), 2 * FT_BATCH - 1);
}

static void sread(void)
{
	wake_twice(FT_IN_SREAD, FI_WAIT_UNSPEC);
}

static void wait_fd(void)
{
	wake_twice(FT_ON_WAIT_FD, FI_WAIT_FD);
}

/*
 * A timer, or the end of a connection, would wake a sleeper in the end. Here
 * there is no connection, and no wait.
 */
static void ready_at_once(void)
{
	struct ft_node *node =
		ft_node_open(&(struct ft_config){ .wait = FI_WAIT_FD });
	struct ft_ep *ep = ft_ep_open(node);
	struct pollfd watch = { .events = POLLIN };
	struct fid *fid = &node->rx_cq->fid;

	ft_post_receives(ep);
	FT_OK(fi_control(fid, FI_GETWAIT, &watch.fd));
	FT_REPEAT(FT_CHECK(!ft_read_one(node, node->rx_cq)),
		  !fi_trywait(node->fabric, &fid, 1) && !poll(&watch, 1, 0));
	ft_ep_close(ep);
	FT_EQ(poll(&watch, 1, 0), 1);
	FT_EQ(ft_verify_settled(node), FT_BATCH);
}

static void counter(void)
{
	const struct ft_config config = { .wait = FI_WAIT_UNSPEC,
					  .counters = true };
	struct ft_ep *ep = ft_stalled_pair(&config).a;
	struct ft_sleeper sleeper = { .node = ep->node,
				      .how = FT_ON_COUNTER,
				      .wanted = 1 };

	ft_post_receives(ep);
	ft_sleeper_start(&sleeper);
	ft_ep_close(ep);
	ft_sleeper_join(&sleeper);
	FT_EQ(sleeper.counter_result, -FI_EAVAIL);
	FT_EQ(ft_verify_settled(ep->node), FT_BATCH);
}

static void shut_down(void)
{
	struct ft_ep *ep =
		ft_stalled_pair(&(struct ft_config){ .wait = FI_WAIT_FD }).a;
	struct ft_sleeper sleeper = { .node = ep->node,
				      .how = FT_ON_WAIT_FD,
				      .wanted = FT_BATCH };

	ft_post_receives(ep);
	ft_sleeper_start(&sleeper);
	FT_OK(fi_shutdown(ep->ep, 0));
	ft_sleeper_join(&sleeper);
	FT_EQ(ft_settle(ep), FT_BATCH);
}

static void shared_receives(void)
{
	const struct ft_config config = { .wait = FI_WAIT_UNSPEC,
					  .shared_rx = true };
	struct ft_ep *ep = ft_stalled_pair(&config).a;
	struct ft_sleeper sleeper = { .node = ep->node, .wanted = FT_BATCH };

	ft_post_receives(ep);
	ft_ep_close(ep);
	ft_sleeper_start(&sleeper);
	FT_CLOSE(ep->node->srx);
	ft_sleeper_join(&sleeper);
	FT_EQ(ft_verify_settled(ep->node), FT_BATCH);
}

static const struct ft_case cases[] = {
	{ .name = "sread", .run = sread },
	{ .name = "wait_fd", .run = wait_fd },
	{ .name = "ready_at_once", .run = ready_at_once },
	{ .name = "counter", .run = counter, .types = FT_RDM },
	{ .name = "shutdown", .run = shut_down, .types = FT_MSG },
	{ .name = "shared_receives", .run = shared_receives, .types = FT_MSG },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
