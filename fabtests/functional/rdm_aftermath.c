/* SPDX-License-Identifier: BSD-2-Clause */
/* A cancel or a restart leaves a peer that is alive as usable as before. */
#include <netdb.h>
#include <unistd.h>

#include "rdm_support.h"

#define TAG 0xaf
/* Longer than a receive waits for a lost peer that refuses connections. */
#define PATIENCE_MS 1200

struct port {
	char text[NI_MAXSERV];
};

static void send_each_size(struct ft_ep *ep)
{
	for (size_t i = 0; i < FT_COUNT(ft_sizes); i++)
		ft_send_filled(ep, i & 1, ft_sizes[i], TAG);
}

/* Directed receives wait a long time for the sender, which is `a` or `peer`. */
static void receive_each_size(struct ft_ep *ep, struct ft_ep *a,
			      struct ft_peer *peer)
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
		ft_peer_barrier(peer);
	for (size_t i = 0; i < FT_COUNT(ft_sizes); i++) {
		ft_await(recvs[i], 0);
		FT_CHECK(ft_is_filled(bufs[i]->data, ft_sizes[i], TAG));
	}
}

static void receive_after_cancel(struct ft_pair pair, const struct ft_op *op)
{
	ft_cancel(pair.a, op);
	FT_UNTIL(op->done);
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

/* With no port it is the first of two lives, and waits to be killed. */
static void listen_at_port(struct ft_peer *parent)
{
	struct ft_config config = ft_rdm_config();
	struct ft_name name, own;
	struct port port;
	struct ft_ep *ep;

	ft_peer_recv(parent, &port, sizeof(port));
	ft_peer_recv(parent, &name, sizeof(name));
	config.service = *port.text ? port.text : NULL;
	ep = ft_ep_open(ft_node_open(&config));
	ft_aim(ep, &name);
	own = ft_name_of(&ep->ep->fid);
	ft_peer_send(parent, &own, sizeof(own));
	if (!config.service)
		ft_ping_recv(ep);
	ft_peer_barrier(parent);
	if (config.service)
		send_each_size(ep);
	ft_peer_barrier(parent);
}

static struct ft_peer *start_at(struct ft_ep *ep, const struct port *port,
				struct ft_name *name)
{
	struct ft_name own = ft_name_of(&ep->ep->fid);
	struct ft_peer *peer = ft_peer_start();

	ft_peer_send(peer, port, sizeof(*port));
	ft_peer_send(peer, &own, sizeof(own));
	ft_peer_recv(peer, name, sizeof(*name));
	return peer;
}

static void restart(bool reinsert)
{
	struct ft_config config = ft_rdm_config();
	struct ft_ep *ep = ft_ep_open(ft_node_open(&config));
	struct port port = { 0 };
	const struct ft_op *recv;
	struct ft_name name;
	struct ft_peer *peer = start_at(ep, &port, &name);

	ft_aim(ep, &name);
	ft_ping_send(ep);
	ft_peer_barrier(peer);
	recv = ft_post_unmatched(ep, FT_DIRECTED_RECV, 8);
	ft_peer_kill(peer);
	ft_await(recv, FI_ECONNRESET);

	FT_OK(getnameinfo((void *)name.bytes, ep->node->info->src_addrlen, NULL,
			  0, port.text, sizeof(port.text), NI_NUMERICSERV));
	peer = start_at(ep, &port, &name);
	if (reinsert) {
		FT_OK(fi_av_remove(ep->node->av, &ep->dest, 1, 0));
		ft_aim(ep, &name);
	}
	receive_each_size(ep, NULL, peer);
	ft_peer_barrier(peer);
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
	/* rxm 2.0 gives no flags for a message that was unexpected. */
	ep->node->ledger.lenient = true;
	buf = ft_buf_open(ep->node, FT_RENDEZVOUS);
	ft_flush(NULL, ep);
	ft_peer_barrier(parent);
	ft_progress_for(FT_GRACE_MS);
	recv = ft_post_tagged(ep, FT_TRECV, buf, TAG);
	FT_UNTIL(recv->done);
	FT_CHECK(recv->result.err || ft_is_filled(buf->data, buf->size, TAG));
	ft_peer_barrier(parent);
	/* rxm cannot always close after a failure. */
	_exit(0);
}

static void cancel_towards_stock(bool registered)
{
	const struct ft_config config = { .no_mr_local = !registered };
	struct ft_ep *ep = ft_ep_open(ft_node_open(&config));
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
	{ .name = "restarted",
	  .run = restarted,
	  .peer = listen_at_port,
	  .peers = 2 },
	{ .name = "reinserted",
	  .run = reinserted,
	  .peer = listen_at_port,
	  .peers = 2 },
	{ .name = "stock_receiver",
	  .run = stock_receiver,
	  .peer = receive_late_on_stock,
	  .peers = 2 },
};

int main(int argc, char **argv)
{
	return ft_cancel_main(argc, argv, cases, FT_COUNT(cases));
}
