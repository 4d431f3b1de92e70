/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Closing an endpoint gives back every kind of operation that it has pending.
 */
#include <stdlib.h>

#include "fabtest.h"

#define RDM_CAPS (FI_MSG | FI_TAGGED | FI_DIRECTED_RECV | FI_MULTI_RECV)

static void receives(void)
{
	struct ft_ep *ep = ft_stalled_pair(NULL).a;

	ft_post_receives(ep);
	FT_EQ(ft_settle(ep), FT_BATCH);
}

static void unconnected(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);

	ft_post_receives(ep);
	FT_EQ(ft_settle(ep), FT_BATCH);
}

static void idle(void)
{
	FT_EQ(ft_settle(ft_stalled_pair(NULL).a), 0);
}

/* These wait on separate queues, but they come back in posting order. */
static void receive_kinds(void)
{
	const enum ft_kind kinds[] = { FT_TRECV, FT_RECV, FT_DIRECTED_RECV,
				       FT_MULTI_RECV };
	struct ft_ep *ep =
		ft_stalled_pair(&(struct ft_config){ .caps = RDM_CAPS }).a;

	for (size_t i = 0; i < FT_BATCH; i++)
		ft_post_batch(ep, kinds[i % FT_COUNT(kinds)], FT_SEGMENTED, 2);
	FT_EQ(ft_settle(ep), 2 * FT_BATCH);
}

static void used_multi_recv(void)
{
	struct ft_pair pair =
		ft_pair_open(&(struct ft_config){ .caps = RDM_CAPS });
	struct ft_op *op =
		ft_post_unmatched(pair.a, FT_MULTI_RECV, FT_RENDEZVOUS);

	ft_post_batch(pair.b, FT_SEND, FT_EAGER, 3);
	FT_UNTIL(op->entries == 3);
	FT_EQ(ft_settle(pair.a), 1);
	FT_EQ(op->entries, 4);
}

static size_t close_with_sends(size_t size)
{
	struct ft_ep *ep = ft_stalled_pair(NULL).a;

	ft_post_batch(ep, FT_SEND, size, FT_BATCH);
	if (ft_opts.type == FI_EP_RDM)
		ft_post_batch(ep, FT_TSEND, size, FT_BATCH);
	return ft_settle(ep);
}

/* Short sends may finish without the peer's help, or not. */
static void eager_sends(void)
{
	close_with_sends(FT_EAGER / 2);
}

static void segmented_sends(void)
{
	struct ft_ep *ep = ft_stalled_pair(NULL).a;
	const struct ft_transfer send = {
		.kind = FT_SEND,
		.buf = ft_buf_open(ep->node, FT_SEGMENTED),
		.size = FT_SEGMENTED,
	};

	ft_post_batch(ep, FT_TSEND, FT_SEGMENTED, FT_BATCH);
	/* On verbs the peer's credits run out within the last, or before it. */
	for (int i = 0; i < FT_BATCH; i++)
		ft_try_post(ep, &send);
	ft_settle(ep);
}

static void large_sends(void)
{
	FT_CHECK(close_with_sends(FT_RENDEZVOUS) > 0);
}

static size_t close_with_one_sided(uint64_t caps, enum ft_kind out,
				   enum ft_kind in, size_t size)
{
	struct ft_pair pair =
		ft_stalled_pair(&(struct ft_config){ .caps = FI_MSG | caps });
	struct ft_transfer transfer = {
		.buf = ft_buf_open(pair.a->node, size),
		.size = size,
		.remote = ft_buf_open(pair.b->node, size)->remote,
	};

	for (int i = 0; i < FT_BATCH; i++) {
		transfer.kind = i % 2 ? in : out;
		ft_post(pair.a, &transfer);
	}
	return ft_settle(pair.a);
}

static void rma(void)
{
	size_t canceled =
		close_with_one_sided(FI_RMA, FT_WRITE, FT_READ, FT_SEGMENTED);

	/*
	 * An RDMA device serves reads itself; over tcp the stalled peer must.
	 */
	if (ft_provider_has("tcp"))
		FT_CHECK(canceled >= FT_BATCH / 2);
}

/* The peer does RDM atomics in software, so none can finish. */
static void atomics(void)
{
	FT_EQ(close_with_one_sided(FI_ATOMIC, FT_ATOMIC, FT_FETCH_ATOMIC,
				   sizeof(uint64_t)),
	      FT_BATCH);
}

static void shut_down(void)
{
	struct ft_ep *ep = ft_stalled_pair(NULL).a;
	size_t canceled;

	ft_post_receives(ep);
	ft_post_batch(ep, FT_SEND, FT_RENDEZVOUS, FT_BATCH);
	FT_OK(fi_shutdown(ep->ep, 0));
	canceled = ft_verify_settled(ep->node);
	FT_CHECK(canceled > FT_BATCH);
	ft_progress_for(50);
	FT_EQ(ft_settle(ep), canceled);
}

static void shared_receives(void)
{
	struct ft_pair pair =
		ft_pair_open(&(struct ft_config){ .shared_rx = true });
	struct ft_node *node = pair.a->node;

	ft_ping(pair.b, pair.a);
	ft_post_receives(pair.a);
	FT_EQ(fi_close(&node->srx->fid), -FI_EBUSY);
	ft_ep_close(pair.a);
	FT_EQ(ft_drain(node), 0);
	FT_CLOSE(node->srx);
	FT_EQ(ft_verify_settled(node), FT_BATCH);
}

/* Nobody reads the CQ: its entries go with it, and its parents still close. */
static void unread(void)
{
	struct ft_ep *ep = ft_stalled_pair(NULL).a;
	struct ft_node *node = ep->node;

	ft_post_receives(ep);
	FT_EQ(fi_close(&node->tx_cq->fid), -FI_EBUSY);
	FT_EQ(fi_close(&node->domain->fid), -FI_EBUSY);
	FT_EQ(fi_close(&node->fabric->fid), -FI_EBUSY);
	ft_ep_close(ep);
	FT_CHECK(ft_read_one(node, node->rx_cq));
	ft_node_close(node);
}

static void turned_off(void)
{
	struct ft_ep *ep;

	ft_setting("CANCEL_ON_CLOSE", "0");
	ep = ft_stalled_pair(NULL).a;
	ft_post_receives(ep);
	ft_ep_close(ep);
	ft_progress_for(50);
	FT_EQ(ft_ledger_pending(&ep->node->ledger), FT_BATCH);
}

static const struct ft_case cases[] = {
	{ .name = "receives", .run = receives },
	{ .name = "unconnected", .run = unconnected },
	{ .name = "idle", .run = idle },
	{ .name = "receive_kinds", .run = receive_kinds, .types = FT_RDM },
	{ .name = "used_multi_recv", .run = used_multi_recv, .types = FT_RDM },
	{ .name = "eager_sends", .run = eager_sends },
	{ .name = "segmented_sends", .run = segmented_sends, .types = FT_RDM },
	{ .name = "large_sends", .run = large_sends, .types = FT_RELIABLE },
	{ .name = "rma", .run = rma, .types = FT_RELIABLE },
	{ .name = "atomics", .run = atomics, .types = FT_RDM },
	{ .name = "shutdown", .run = shut_down, .types = FT_MSG },
	{ .name = "shared_receives", .run = shared_receives, .types = FT_MSG },
	{ .name = "unread", .run = unread },
	{ .name = "turned_off", .run = turned_off, .fresh = true },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
