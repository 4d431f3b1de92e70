/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A cancelled rendezvous send's buffer is really free: it is overwritten, and
 * the peer, which still holds the request and its key, never gets the new
 * bytes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fabtest.h"

#define SIZE FT_SOURCE_SIZE
#define TAG 0xb0f
#define PEER_PATIENCE_MS 500
#define RETRY_MS 5000

enum order {
	RECEIVE_FIRST,
	PING_FIRST,
	POSTED_WHILE_STALLED, /* the peer reads at its next poll */
	AFTER_OUTAGE,	      /* the link was down at the cancel */
};

struct scene {
	enum ft_memory memory;
	enum order order;
};

/* Shared with the peer, so that it can be inspected after a crash. */
static char *landing;

static const struct ft_op *receive_late(struct ft_ep *ep, struct fid_mr **mr)
{
	struct ft_buf buf = { .data = landing, .size = SIZE };

	FT_OK(fi_mr_reg(ep->node->domain, landing, SIZE, FI_RECV | FI_READ, 0,
			1, 0, mr, NULL));
	buf.desc = fi_mr_desc(*mr);
	return ft_post_tagged(ep, FT_TRECV, &buf, TAG);
}

static void observe(const char *what, const struct ft_op *op, int wait_ms)
{
	ft_progress_for(wait_ms);
	printf("the peer's %s: %s\n", what,
	       op->done ? fi_strerror(op->result.err) : "pending");
	fflush(stdout);
}

static void play_receiver(struct ft_peer *parent, bool layered)
{
	struct ft_node *node = ft_source_node(FT_OWN_REGISTRATION);
	struct ft_ep *ep = ft_welcome(node, parent);
	const struct ft_op *recv;
	struct fid_mr *mr;
	enum order order;

	/* Stock rxm does not label its errors. */
	node->ledger.lenient = !layered;
	ft_peer_recv(parent, &order, sizeof(order));
	ft_ping_recv(ep);
	node->paused = order == POSTED_WHILE_STALLED;
	ft_peer_barrier(parent);
	ft_peer_barrier(parent);
	if (order == PING_FIRST)
		ft_ping_recv(ep);
	recv = receive_late(ep, &mr);
	node->paused = false;
	if (layered && ft_resumes() && order != POSTED_WHILE_STALLED) {
		ft_progress_for(FT_GRACE_MS);
		FT_CHECK(!recv->done);
	} else if (ft_provider_has("tcp") || (layered && ft_resumes())) {
		/* The key now leads to the layer's copy, or another key does.
		 */
		ft_await(recv, 0);
		FT_CHECK(landing[0] == FT_OLD_BYTE &&
			 landing[SIZE - 1] == FT_OLD_BYTE);
	} else if (layered) {
		ft_await(recv, FI_ECONNRESET);
	} else {
		observe("receive", recv,
			order == AFTER_OUTAGE ? RETRY_MS : PEER_PATIENCE_MS);
	}
	ft_peer_barrier(parent);
	ft_ep_close(ep);
	FT_CLOSE(mr);
	ft_node_close(node);
}

/* Ends when the peer is free to post its receive. */
static struct ft_ep *play_sender(struct ft_peer *peer, struct scene scene)
{
	struct ft_ep *ep = ft_ep_open(ft_source_node(scene.memory));
	struct ft_buf *buf = ft_source_buf(ep->node, scene.memory);
	const struct ft_op *send;

	memset(landing, 0, SIZE);
	ft_join(ep, peer);
	ft_peer_send(peer, &scene.order, sizeof(scene.order));
	send = ft_post_tagged(ep, FT_TSEND, buf, TAG);
	ft_ping_send(ep);
	ft_peer_barrier(peer);
	if (scene.order == AFTER_OUTAGE)
		ft_set_link("cut");
	ft_cancel(ep, send);
	ft_await(send, FI_ECANCELED);
	memset(buf->data, FT_NEW_BYTE, SIZE);
	ft_peer_barrier(peer);
	if (scene.order == PING_FIRST)
		ft_ping_send(ep);
	return ep;
}

static void protected_receiver(struct ft_peer *parent)
{
	for (int i = 0; i < 3; i++)
		play_receiver(parent, true);
}

static void with_protected_peer(enum ft_memory memory)
{
	struct ft_peer *peer = ft_peer_start();

	for (enum order order = 0; order <= POSTED_WHILE_STALLED; order++) {
		struct ft_ep *ep =
			play_sender(peer, (struct scene){ memory, order });

		ft_peer_barrier(peer);
		FT_CHECK(!memchr(landing, FT_NEW_BYTE, SIZE));
		ft_node_close(ep->node);
	}
}

static void own_registration(void)
{
	with_protected_peer(FT_OWN_REGISTRATION);
}

static void unregistered(void)
{
	with_protected_peer(FT_UNREGISTERED);
}

static void also_registered(void)
{
	with_protected_peer(FT_ALSO_REGISTERED);
}

static void become_stock(void)
{
	ft_use_stock();
	FT_OK(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }));
}

static void stock_receiver(struct ft_peer *parent)
{
	become_stock();
	play_receiver(parent, false);
}

/* The peer must not have crashed. Stock rxm may, when it closes afterwards. */
static void outlast(struct ft_peer *peer)
{
	char token;
	ssize_t ret;

	FT_UNTIL((ret = recv(peer->fd, &token, 1, MSG_DONTWAIT)) >= 0);
	FT_EQ(ret, 1);
	ft_peer_kill(peer);
}

static void with_stock_peers(enum ft_memory memory)
{
	for (enum order order = 0; order <= POSTED_WHILE_STALLED; order++) {
		struct ft_peer *peer = ft_peer_start();
		struct ft_ep *ep =
			play_sender(peer, (struct scene){ memory, order });

		outlast(peer);
		FT_CHECK(!memchr(landing, FT_NEW_BYTE, SIZE));
		ft_node_close(ep->node);
	}
}

static void stock_own_registration(void)
{
	with_stock_peers(FT_OWN_REGISTRATION);
}

static void stock_unregistered(void)
{
	with_stock_peers(FT_UNREGISTERED);
}

static void stock_also_registered(void)
{
	with_stock_peers(FT_ALSO_REGISTERED);
}

static void distant_receiver(struct ft_peer *parent)
{
	ft_opts.source = "198.51.100.2";
	stock_receiver(parent);
}

/* The peer posts its receive during the outage, and retries its read. */
static void mended_link(void)
{
	ft_need_two_hosts();
	for (enum ft_memory memory = 0; memory <= FT_ALSO_REGISTERED;
	     memory++) {
		struct ft_peer *peer = ft_peer_start();
		struct ft_ep *ep = play_sender(
			peer, (struct scene){ memory, AFTER_OUTAGE });

		ft_set_link("mend");
		outlast(peer);
		FT_CHECK(!memchr(landing, FT_NEW_BYTE, SIZE));
		ft_node_close(ep->node);
	}
}

static void stock_bystander(struct ft_peer *parent)
{
	const struct ft_op *send, *directed;
	struct ft_ep *ep;

	become_stock();
	ep = ft_welcome(ft_source_node(FT_OWN_REGISTRATION), parent);
	ft_ping_recv(ep);
	send = ft_post_tagged(ep, FT_TSEND, ft_buf_open(ep->node, SIZE), TAG);
	directed = ft_post_tagged(ep, FT_DIRECTED_RECV,
				  ft_buf_open(ep->node, 8), TAG);
	ft_ping_send(ep);
	ft_await(directed, 0);
	ft_ping_send(ep);
	ft_await(send, 0);
	ft_peer_barrier(parent);
}

/* Its own operations are not disturbed. */
static void stock_peer_carries_on(void)
{
	struct ft_peer *peer = ft_peer_start();
	struct ft_ep *ep = ft_ep_open(ft_source_node(FT_OWN_REGISTRATION));
	const struct ft_op *send;

	ft_join(ep, peer);
	ft_ping_send(ep);
	ft_ping_recv(ep);
	send = ft_stuck_send(ep);
	ft_cancel(ep, send);
	ft_await(send, FI_ECANCELED);
	ft_await(ft_post_tagged(ep, FT_TSEND, ft_buf_open(ep->node, 8), TAG),
		 0);
	ft_ping_recv(ep);
	ft_await(ft_post_tagged(ep, FT_TRECV, ft_buf_open(ep->node, SIZE), TAG),
		 0);
	outlast(peer);
}

static void irrevocable_key_stays_pending(void)
{
	const struct ft_op *send;
	struct ft_buf *copy;
	struct ft_ep *a, *b;

	ft_setting("PRIVATE_KEYS", "0");
	ft_setting("RESUME", "no");
	a = ft_ep_open(ft_source_node(FT_OWN_REGISTRATION));
	b = ft_link(a, ft_source_node(FT_OWN_REGISTRATION));
	send = ft_post_tagged(a, FT_TSEND,
			      ft_source_buf(a->node, FT_OWN_REGISTRATION), TAG);
	ft_cancel(a, send);
	ft_progress_for(FT_PAST_GRACE_MS);
	FT_CHECK(!send->done);
	copy = ft_buf_open(b->node, SIZE);
	ft_await(ft_post_tagged(b, FT_TRECV, copy, TAG), 0);
	FT_EQ(copy->data[SIZE - 1], FT_OLD_BYTE);
	ft_await(send, 0);
}

/* An unread packet is as long as two reads, and must not pass for them. */
static void half_sent(void)
{
	const size_t half = 16 << 20;
	struct ft_pair pair = ft_cancel_pair();
	struct ft_buf *out = ft_buf_open(pair.a->node, 2 * half);
	struct ft_buf *in = ft_buf_open(pair.b->node, 2 * half);
	struct iovec iov[] = { { out->data, half },
			       { out->data + half, half } };
	const struct ft_op *recv = ft_post_tagged(pair.b, FT_TRECV, in, TAG);
	struct ft_op *send =
		ft_expect(&pair.a->node->ledger, FI_TAGGED | FI_SEND, TAG);

	memset(out->data, FT_OLD_BYTE, out->size);
	FT_OK(fi_inject(pair.b->ep, NULL, 0, pair.b->dest));
	FT_OK(fi_tsendv(pair.a->ep, iov, (void *[]){ out->desc, out->desc }, 2,
			pair.a->dest, TAG, send));
	FT_REPEAT((ft_drain(pair.b->node), ft_drain(pair.a->node)),
		  in->data[0]);
	ft_cancel(pair.a, send);
	ft_await(send, FI_ECANCELED);
	memset(out->data, FT_NEW_BYTE, out->size);
	pair.b->node->paused = false;
	FT_UNTIL(recv->done);
	FT_CHECK(!memchr(in->data, FT_NEW_BYTE, in->size));
}

static void half_sent_over_tcp(void)
{
	if (ft_provider_has("verbs"))
		ft_skip("an adapter does not stall in the middle of a read");
	half_sent();
}

static const struct ft_case cases[] = {
	{ "own_registration", own_registration, FT_RDM,
	  .peer = protected_receiver },
	{ "unregistered", unregistered, FT_RDM, .peer = protected_receiver },
	{ "also_registered", also_registered, FT_RDM,
	  .peer = protected_receiver },
	{ "stock_own_registration", stock_own_registration, FT_RDM,
	  stock_receiver, .peers = 3 },
	{ "stock_unregistered", stock_unregistered, FT_RDM, stock_receiver,
	  .peers = 3 },
	{ "stock_also_registered", stock_also_registered, FT_RDM,
	  stock_receiver, .peers = 3 },
	{ "half_sent", half_sent_over_tcp, .types = FT_RDM },
	{ "mended_link", mended_link, FT_RDM, distant_receiver, .peers = 3 },
	{ "stock_peer_carries_on", stock_peer_carries_on, FT_RDM,
	  .peer = stock_bystander },
	{ "irrevocable_key_stays_pending", irrevocable_key_stays_pending,
	  FT_RDM, .fresh = true },
};

int main(int argc, char **argv)
{
	landing = mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	FT_CHECK(landing != MAP_FAILED);
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
