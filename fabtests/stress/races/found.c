/* SPDX-License-Identifier: BSD-2-Clause */
/* What the race test and the model found, each without the luck. */
#include <poll.h>
#include <stdlib.h>

#include "fabtest.h"

#define SIZE 64
#define FILLS_SOCKET (64 << 20)

static void bind_all(struct ft_node *node, struct fid_ep *ep)
{
	FT_OK(fi_ep_bind(ep, &node->tx_cq->fid, FI_TRANSMIT | FI_RECV));
	FT_OK(fi_ep_bind(ep, &node->rx_cntr->fid, FI_RECV));
	FT_EQ(fi_ep_bind(ep, &node->tx_cq->fid, FI_RECV), -FI_EINVAL);
	FT_EQ(fi_ep_bind(ep, &node->tx_cntr->fid, FI_RECV), -FI_EINVAL);
	FT_EQ(fi_ep_bind(ep, &node->tx_cntr->fid, FI_PEEK), -FI_EBADFLAGS);
}

/* A close reads the queue, which another endpoint is about to join. */
static void read_before_enable(void)
{
	struct ft_node *node =
		ft_node_open(&(struct ft_config){ .counters = true });
	struct ft_buf *buf = ft_buf_open(node, SIZE);
	struct ft_ep *old = ft_ep_open(node);
	struct ft_ep new = { .node = node };
	const struct ft_op *recv = ft_recv(old, buf, SIZE);

	FT_OK(fi_endpoint(node->domain, node->info, &new.ep, NULL));
	bind_all(node, new.ep);
	FT_CHECK(fi_enable(new.ep) < 0);
	FT_OK(fi_ep_bind(new.ep, &node->av->fid, 0));
	ft_ep_close(old);
	ft_await(recv, FI_ECANCELED);
	FT_EQ(fi_cntr_read(node->rx_cntr), 0);

	FT_OK(fi_enable(new.ep));
	ft_ping(ft_link(&new, ft_node_open(NULL)), &new);
	FT_EQ(fi_cntr_read(node->rx_cntr), 1);
	ft_ep_close(&new);
}

/* The event queue is never read. */
static void post_after_loss(void)
{
	struct ft_pair pair =
		ft_pair_open(&(struct ft_config){ .wait = FI_WAIT_FD });
	struct ft_sleeper sleeper = { .node = pair.a->node, .wanted = 1 };
	struct ft_transfer transfer = { .kind = FT_RECV,
					.buf = ft_buf_open(sleeper.node, SIZE),
					.size = SIZE };
	struct ft_op *recv = ft_post(pair.a, &transfer);

	ft_ep_close(pair.b);
	ft_await(recv, FI_ECANCELED);
	/* Later versions of tcp refuse the post, and then nothing is owed. */
	if (ft_provider_has("tcp") && fi_version() > FI_VERSION(1, 17) &&
	    !ft_try_post(pair.a, &transfer)) {
		FT_EQ(ft_get_counts(pair.a).pending, 0);
		FT_EQ(ft_settle(pair.a), 1);
		return;
	}
	ft_await_all(sleeper.node);
	ft_sleeper_start(&sleeper);
	recv = ft_try_post(pair.a, &transfer);
	FT_CHECK(recv);
	ft_sleeper_join(&sleeper);
	FT_EQ(recv->result.err, FI_ECANCELED);
}

/* Another thread may be on its way into poll(). */
static void trywait_leaves_descriptor_ready(void)
{
	struct ft_pair pair =
		ft_pair_open(&(struct ft_config){ .wait = FI_WAIT_FD });
	struct ft_node *node = pair.a->node;
	struct ft_op *recv = ft_recv(pair.a, ft_buf_open(node, SIZE), SIZE);
	struct pollfd watch = { .events = POLLIN };
	struct fid *cq = &node->rx_cq->fid;

	FT_OK(fi_control(cq, FI_GETWAIT, &watch.fd));
	FT_OK(fi_cancel(&pair.a->ep->fid, recv));
	FT_EQ(fi_trywait(node->fabric, &cq, 1), -FI_EAGAIN);
	FT_EQ(poll(&watch, 1, 0), 1);
	ft_await(recv, FI_ECANCELED);
}

/* Another thread's read may lose the peer just before the trywait. */
static void trywait_after_blocked_send(void)
{
	struct ft_pair pair =
		ft_pair_open(&(struct ft_config){ .wait = FI_WAIT_FD });
	struct ft_node *node = pair.a->node;
	size_t size = ft_provider_has("tcp") ? FILLS_SOCKET : SIZE;
	const struct ft_op *send =
		ft_send(pair.a, ft_buf_open(node, size), size);
	struct pollfd watch = { .events = POLLIN };
	struct fid *cq = &node->tx_cq->fid;

	FT_OK(fi_control(cq, FI_GETWAIT, &watch.fd));
	FT_UNTIL(!fi_trywait(node->fabric, &cq, 1));
	FT_CHECK(!send->done);
	node->paused = true;
	ft_ep_close(pair.b);
	FT_EQ(poll(&watch, 1, ft_timeout_ms()), 1);
	for (int i = 0; i < 3; i++)
		ft_trywait(node, cq);
	node->paused = false;
	FT_UNTIL(send->done);
	FT_CHECK(send->result.err);
	FT_UNTIL(!fi_trywait(node->fabric, &cq, 1));
}

static void truncation_counts_once(void)
{
	static const size_t sizes[] = { FT_EAGER, FT_SEGMENTED, FT_RENDEZVOUS };
	struct ft_pair pair =
		ft_pair_open(&(struct ft_config){ .counters = true });
	struct ft_node *node = pair.b->node;
	struct ft_buf *out = ft_buf_open(pair.a->node, FT_RENDEZVOUS);
	struct ft_buf *in = ft_buf_open(node, FT_RENDEZVOUS);

	for (size_t i = 0; i < FT_COUNT(sizes); i++) {
		const struct ft_op *recv = ft_recv(pair.b, in, sizes[i] - 1);

		ft_send(pair.a, out, sizes[i]);
		ft_await(recv, FI_ETRUNC);
		FT_EQ(fi_cntr_readerr(node->rx_cntr), i + 1);
		FT_EQ(fi_cntr_read(node->rx_cntr), 0);
	}
}

static bool is_refused(const struct ft_ep *ep)
{
	ssize_t ret = fi_inject(ep->ep, "", 1, ep->dest);

	if (!ret || ret == -FI_EAGAIN)
		return false;
	FT_EQ(ret, -FI_ECONNREFUSED);
	return true;
}

/* Each wait takes the request one step further from its socket. */
static void close_after_waits(int waits)
{
	struct ft_pair pair =
		ft_pair_open(&(struct ft_config){ .wait = FI_WAIT_FD });
	struct ft_node *node = pair.a->node;

	ft_progress();
	node->paused = true;
	FT_EQ(fi_inject(pair.b->ep, "", 1, pair.b->dest), -FI_EAGAIN);
	ft_progress_for(20);
	while (waits--)
		ft_trywait(node, &node->rx_cq->fid);
	ft_ep_close(pair.a);
	FT_UNTIL(is_refused(pair.b));
	ft_close_nodes();
}

/* However far its request had come, the caller is not left waiting. */
static void close_with_unread_request(void)
{
	FT_OK(setenv("FI_OFI_RXM_CM_PROGRESS_INTERVAL", "1000000000", 1));
	ft_setting("CONNECT_TIMEOUT", "10ms");
	ft_setting("RECONNECT_TIMEOUT", "10ms");
	for (int waits = 0; waits < 4; waits++)
		close_after_waits(waits);
}

static const struct ft_case cases[] = {
	{ .name = "read_before_enable",
	  .run = read_before_enable,
	  .types = FT_RDM },
	{ .name = "post_after_loss", .run = post_after_loss, .types = FT_MSG },
	{ .name = "trywait_leaves_descriptor_ready",
	  .run = trywait_leaves_descriptor_ready,
	  .types = FT_RDM },
	{ .name = "trywait_after_blocked_send",
	  .run = trywait_after_blocked_send,
	  .types = FT_MSG },
	{ .name = "truncation_counts_once",
	  .run = truncation_counts_once,
	  .types = FT_RDM },
	{ .name = "close_with_unread_request",
	  .run = close_with_unread_request,
	  .types = FT_RDM,
	  .fresh = true },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
