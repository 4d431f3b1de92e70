/* SPDX-License-Identifier: BSD-2-Clause */
/* A cancel or a restart leaves a peer that is alive as usable as before. */
#include <unistd.h>

#include "fabtest.h"

#define TAG 0xaf
/* Longer than a receive waits for a lost peer that refuses connections. */
#define PATIENCE_MS 1200

static void send_each_size(struct ft_ep *ep)
{
	for (size_t i = 0; i < FT_COUNT(ft_sizes); i++)
		ft_send_variant(ep,
				(struct ft_variant){ .size = ft_sizes[i],
						     .tagged = i & 1 },
				TAG);
}

static void send_action(const struct ft_command *command)
{
	(void)command;
	send_each_size(ft_agent_self);
}

/* Directed receives wait a long time for the sender: `a` or `agent`. */
static void receive_each_size(struct ft_ep *ep, struct ft_ep *a,
			      struct ft_agent *agent)
{
	const struct ft_op *recvs[FT_COUNT(ft_sizes)];
	struct ft_buf *bufs[FT_COUNT(ft_sizes)];

	for (size_t i = 0; i < FT_COUNT(ft_sizes); i++) {
		bufs[i] = ft_buf_open(ep->node, ft_sizes[i]);
		recvs[i] = ft_post_tagged(ep,
					  i & 1 ? FT_DIRECTED_RECV :
						  FT_UNTAGGED_DIRECTED_RECV,
					  bufs[i], TAG);
	}
	ft_progress_for(PATIENCE_MS);
	if (a)
		send_each_size(a);
	else
		ft_agent_run(agent,
			     &(struct ft_command){ .action = send_action });
	for (size_t i = 0; i < FT_COUNT(ft_sizes); i++) {
		ft_await(recvs[i], 0);
		FT_CHECK(ft_is_filled(bufs[i]->data, ft_sizes[i], TAG));
	}
}

static void receive_after_cancel(struct ft_pair pair, const struct ft_op *op)
{
	ft_cancel(pair.a, op);
	FT_UNTIL(op->done);
	/* An adapter serves a write for a stalled process. */
	if (op->result.err || !(op->flags & FI_WRITE) || ft_provider_has("tcp"))
		FT_EQ(op->result.err, FI_ECANCELED);
	pair.b->node->paused = false;
	ft_progress_for(FT_GRACE_MS);
	receive_each_size(pair.b, pair.a, NULL);
}

static void canceled_send(void)
{
	struct ft_pair pair = ft_rdm_pair();

	receive_after_cancel(pair, ft_stuck_send(pair.a));
}

/* This one does cost the connection. */
static void canceled_write(void)
{
	struct ft_pair pair = ft_rdm_pair();
	struct ft_buf *buf = ft_buf_open(pair.a->node, ft_stalling_size());

	pair.b->node->paused = true;
	receive_after_cancel(pair, ft_post_remote(pair, FT_WRITE, buf));
}

static void restart(bool reinsert)
{
	struct ft_config config = ft_rdm_config();
	struct ft_ep *ep = ft_lone_ep(&config);
	struct ft_agent agent = ft_agent_connected(ep);

	ft_agent_kill_and_notice(&agent);
	ft_agent_restart(&agent);
	if (reinsert) {
		FT_OK(fi_av_remove(ep->node->av, &ep->dest, 1, 0));
		ft_aim(ep, &agent.contact.name);
	}
	receive_each_size(ep, NULL, &agent);
}

static void restarted(void)
{
	restart(false);
}

static void reinserted(void)
{
	restart(true);
}

static void receive_late_on_stock(struct ft_peer *parent)
{
	const struct ft_op *recv;
	struct ft_buf *buf;
	struct ft_ep *ep;

	ft_use_stock();
	ep = ft_welcome(ft_node_open(NULL), parent);
	FT_CHECK(!ft_is_layered(ep));
	/* Stock 2.0 gives no flags for a message that was unexpected. */
	ep->node->ledger.lenient = true;
	buf = ft_buf_open(ep->node, FT_RENDEZVOUS);
	ft_flush(NULL, ep);
	ft_peer_barrier(parent);
	ft_progress_for(FT_GRACE_MS);
	recv = ft_post_tagged(ep, FT_TRECV, buf, TAG);
	FT_UNTIL(recv->done);
	FT_CHECK(recv->result.err || ft_is_filled(buf->data, buf->size, TAG));
	ft_peer_barrier(parent);
	/* Stock rxm cannot always close after a failure. */
	_exit(0);
}

static void cancel_towards_stock(bool registered)
{
	const struct ft_config config = { .no_mr_local = !registered };
	struct ft_ep *ep = ft_lone_ep(&config);
	struct ft_buf *buf = ft_buf_open(ep->node, FT_RENDEZVOUS);
	struct ft_peer *peer = ft_peer_start();
	const struct ft_op *send;

	ft_join(ep, peer);
	ft_fill(buf->data, buf->size, TAG);
	send = ft_post_tagged(ep, FT_TSEND, buf, TAG);
	ft_flush(ep, NULL);
	ft_cancel(ep, send);
	ft_await(send, FI_ECANCELED);
	ft_fill(buf->data, buf->size, ~TAG);
	ft_peer_barrier(peer);
	ft_peer_barrier(peer);
	ft_peer_finish(peer);
}

static void stock_receiver(void)
{
	cancel_towards_stock(true);
	cancel_towards_stock(false);
}

static const struct ft_case cases[] = {
	{ .name = "canceled_send", .run = canceled_send },
	{ .name = "canceled_write", .run = canceled_write },
	FT_AGENT_CASE(restarted, FT_RDM, 2),
	FT_AGENT_CASE(reinserted, FT_RDM, 2),
	{ .name = "stock_receiver",
	  .run = stock_receiver,
	  .peer = receive_late_on_stock,
	  .peers = 2 },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
