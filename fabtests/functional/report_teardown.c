/* SPDX-License-Identifier: BSD-2-Clause */
/* Public reports about fi_shutdown, its event, and closing a shared context. */
#include "fabtest.h"

#define LONG_ENOUGH_MS 300
#define REUSED_SEED 0x4e05ed

static void count_shutdown(struct ft_ep *ep, int *count)
{
	ft_progress();
	ft_poll_eq(ep->node);
	*count += ep->shut_down;
	ep->shut_down = false;
}

static void expect_one_shutdown(struct ft_ep *ep)
{
	struct ft_wait wait = { 0 };
	int events = 0;

	FT_REPEAT(count_shutdown(ep, &events), events);
	fi_shutdown(ep->ep, 0);
	while (ft_wait_more(&wait, LONG_ENOUGH_MS))
		count_shutdown(ep, &events);
	FT_EQ(events, 1);
}

static struct ft_op *read_with_bad_key(struct ft_pair pair)
{
	struct ft_transfer read = {
		.kind = FT_READ,
		.buf = ft_buf_open(pair.a->node, FT_EAGER),
		.size = FT_EAGER,
		.remote = ft_buf_open(pair.b->node, FT_EAGER)->remote,
	};

	read.remote.key ^= 0x7700;
	return ft_post(pair.a, &read);
}

static void fail_and_disconnect(bool error_is_read_first)
{
	struct ft_pair pair =
		ft_pair_open(&(struct ft_config){ .caps = FI_MSG | FI_RMA });
	const struct ft_op *read = read_with_bad_key(pair);

	if (error_is_read_first)
		FT_UNTIL(read->done);
	fi_shutdown(pair.b->ep, 0);
	expect_one_shutdown(pair.a);
	FT_UNTIL(read->done);
	FT_CHECK(read->result.err);
}

/* libfabric 9123: an error and a disconnect each raised an event. */
static void one_shutdown_event(void)
{
	fail_and_disconnect(true);
	fail_and_disconnect(false);
}

/* The listener goes on as if nothing had happened. The accept may fail. */
static void accept_and_send(struct ft_node *server, struct ft_node *client)
{
	struct ft_ep *ep = ft_ep_open_with(server, server->request);
	struct ft_buf *buf = ft_buf_open(server, FT_EAGER);

	fi_accept(ep->ep, NULL, 0);
	fi_freeinfo(server->request);
	server->request = NULL;
	for (struct ft_wait wait = { 0 };
	     ft_wait_more(&wait, LONG_ENOUGH_MS);) {
		ft_poll_eq(server);
		ft_poll_eq(client);
		ft_progress();
		if (ep->connected)
			fi_inject(ep->ep, buf->data, 8, FI_ADDR_UNSPEC);
		ep->connected = false;
	}
}

/* libfabric 10405: once a receive is back, a late accept must not fill it. */
static void shutdown_while_connecting(void)
{
	struct ft_node *server = ft_node_open(NULL);
	struct ft_name name = ft_listen(server);
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct ft_buf *buf = ft_buf_open(ep->node, FT_EAGER);
	const struct ft_op *recv;
	bool given_back;

	ft_aim(ep, &name);
	recv = ft_recv(ep, buf, buf->size);
	FT_REPEAT((ft_poll_eq(ep->node), ft_poll_eq(server)), server->request);
	fi_shutdown(ep->ep, 0);
	ft_drain(ep->node);
	given_back = recv->done;
	/* Stock may keep the receive, and is then free to fill it. */
	FT_CHECK(given_back || !ft_is_layered(ep));
	ft_fill(buf->data, buf->size, REUSED_SEED);
	accept_and_send(server, ep->node);
	FT_CHECK(!given_back ||
		 ft_is_filled(buf->data, buf->size, REUSED_SEED));
	ft_ep_close(ep);
	ft_drain(ep->node);
	ft_ledger_verify(&ep->node->ledger);
}

/* libfabric 7981 brought back the receives of an endpoint, but not these. */
static void shared_receives(void)
{
	struct ft_ep *ep =
		ft_pair_open(&(struct ft_config){ .shared_rx = true }).a;

	ft_post_receives(ep);
	ft_ep_close(ep);
	FT_CLOSE(ep->node->srx);
	FT_EQ(ft_verify_settled(ep->node), FT_BATCH);
}

static const struct ft_case cases[] = {
	{ "one_shutdown_event", one_shutdown_event, .types = FT_MSG },
	{ "shutdown_while_connecting", shutdown_while_connecting,
	  .types = FT_MSG },
	{ "shared_receives", shared_receives, .types = FT_MSG },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
