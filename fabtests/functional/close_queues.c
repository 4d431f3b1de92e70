/* SPDX-License-Identifier: BSD-2-Clause */
/* What a close does to CQs, counters, buffers and the endpoints next to it. */
#include "fabtest.h"

#define DELIVERED 4
#define SMALL_CQ 16
#define MANY 100

/*
 * Leaves DELIVERED successes unread on a's CQ, and the rest of the batch
 * posted.
 */
static struct ft_op *deliver_unread(struct ft_pair pair)
{
	struct ft_node *node = pair.a->node;
	struct ft_op *first = ft_post_receives(pair.a);

	node->paused = true;
	ft_post_batch(pair.b, FT_SEND, FT_EAGER, DELIVERED);
	ft_await_all(pair.b->node);
	/* Reading no entries drives progress and takes nothing. */
	for (struct ft_wait wait = { 0 }; ft_wait_more(&wait, 100);)
		fi_cq_read(node->rx_cq, NULL, 0);
	return first;
}

static void behind_successes(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_op *first;

	ft_ping(pair.b, pair.a);
	first = deliver_unread(pair);
	FT_EQ(ft_settle(pair.a), FT_BATCH - DELIVERED);
	for (int i = 0; i < DELIVERED; i++)
		FT_EQ(first[i].result.len, FT_EAGER);
}

static void small_cq(void)
{
	struct ft_ep *ep =
		ft_stalled_pair(&(struct ft_config){ .cq_size = SMALL_CQ }).a;

	ft_post_batch(ep, FT_RECV, FT_EAGER, MANY);
	FT_EQ(ft_settle(ep), MANY);
}

static void separate_cqs(void)
{
	struct ft_ep *ep =
		ft_stalled_pair(&(struct ft_config){ .separate_cqs = true }).a;
	struct ft_node *node = ep->node;
	struct ft_op *recvs = ft_post_receives(ep);

	ft_post_batch(ep, FT_SEND, FT_RENDEZVOUS, FT_BATCH);
	ft_ep_close(ep);
	FT_EQ(ft_drain_cq(node, node->rx_cq), FT_BATCH);
	for (int i = 0; i < FT_BATCH; i++)
		FT_CHECK(recvs[i].done);
	FT_CHECK(ft_verify_settled(node) > FT_BATCH);
}

/* Even a CQ with no room for flags or tags gives them in its errors. */
static void context_format(void)
{
	struct ft_ep *ep =
		ft_stalled_pair(
			&(struct ft_config){ .format = FI_CQ_FORMAT_CONTEXT })
			.a;

	ft_post_batch(ep, ft_opts.type == FI_EP_RDM ? FT_TRECV : FT_RECV,
		      FT_EAGER, FT_BATCH);
	FT_EQ(ft_settle(ep), FT_BATCH);
}

static void counters(void)
{
	struct ft_ep *ep =
		ft_stalled_pair(&(struct ft_config){ .counters = true }).a;
	struct ft_node *node = ep->node;

	ft_post_receives(ep);
	ft_post_batch(ep, FT_SEND, FT_RENDEZVOUS, DELIVERED);
	ft_ep_close(ep);
	FT_EQ(fi_cntr_readerr(node->rx_cntr), FT_BATCH);
	FT_EQ(fi_cntr_readerr(node->tx_cntr), DELIVERED);
	FT_EQ(ft_verify_settled(node), FT_BATCH + DELIVERED);
	FT_EQ(fi_cntr_readerr(node->rx_cntr), FT_BATCH);
	FT_EQ(fi_cntr_read(node->rx_cntr), 0);
	FT_EQ(fi_cntr_read(node->tx_cntr), 1);
}

static void shared_cq(void)
{
	struct ft_pair kept = ft_pair_open(NULL);
	struct ft_node *node = kept.a->node;
	struct ft_ep *closed = ft_ep_open(node);
	struct ft_op *survivors;
	struct ft_op *victims;

	ft_ping(closed, ft_link(closed, kept.b->node));
	ft_ping(kept.b, kept.a);
	victims = ft_post_receives(closed);
	survivors = deliver_unread(kept);
	ft_ep_close(closed);
	ft_drain(node);
	for (int i = 0; i < FT_BATCH; i++) {
		FT_EQ(victims[i].result.err, FI_ECANCELED);
		FT_EQ(survivors[i].done, i < DELIVERED);
	}
	node->paused = false;
	ft_post_batch(kept.b, FT_SEND, FT_EAGER, FT_BATCH - DELIVERED);
	for (int i = 0; i < FT_BATCH; i++)
		ft_await(&survivors[i], 0);
	ft_ledger_verify(&node->ledger);
}

/* The close comes while a large message is on its way in. */
static void receive_buffer_is_free(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_buf *buf = ft_buf_open(pair.a->node, FT_RENDEZVOUS);

	ft_ping(pair.b, pair.a);
	for (int i = 0; i < DELIVERED; i++)
		ft_recv(pair.a, buf, buf->size);
	ft_post_batch(pair.b, FT_SEND, buf->size, DELIVERED);
	ft_drain(pair.a->node);
	ft_settle(pair.a);
	ft_fill(buf->data, buf->size, 1);
	ft_progress_for(200);
	FT_CHECK(ft_is_filled(buf->data, buf->size, 1));
}

/* The peer asks for the message only after its sender has reused the buffer. */
static void send_buffer_is_free(void)
{
	struct ft_pair pair = ft_stalled_pair(NULL);
	struct ft_buf *out = ft_buf_open(pair.a->node, FT_RENDEZVOUS);
	struct ft_buf *in = ft_buf_open(pair.b->node, FT_RENDEZVOUS);

	ft_send(pair.a, out, out->size);
	ft_progress_for(50);
	FT_EQ(ft_settle(pair.a), 1);
	ft_fill(out->data, out->size, 1);
	ft_recv(pair.b, in, in->size);
	pair.b->node->paused = false;
	ft_progress_for(200);
	FT_CHECK(!ft_is_filled(in->data, FT_EAGER, 1));
	ft_ep_close(pair.b);
	ft_await_all(pair.b->node);
}

static const struct ft_case cases[] = {
	{ .name = "behind_successes",
	  .run = behind_successes,
	  .types = FT_RELIABLE },
	{ .name = "small_cq", .run = small_cq },
	{ .name = "separate_cqs", .run = separate_cqs, .types = FT_RELIABLE },
	{ .name = "context_format", .run = context_format },
	{ .name = "counters", .run = counters, .types = FT_RDM },
	{ .name = "shared_cq", .run = shared_cq, .types = FT_RELIABLE },
	{ .name = "receive_buffer_is_free",
	  .run = receive_buffer_is_free,
	  .types = FT_RELIABLE },
	{ .name = "send_buffer_is_free",
	  .run = send_buffer_is_free,
	  .types = FT_RDM },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
