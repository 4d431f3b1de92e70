/* SPDX-License-Identifier: BSD-2-Clause */
/* Poll sets see the layer's own entries as well as the provider's. */

#include "fabtest.h"

static struct fid_poll *poll_set_of(struct ft_node *node, struct fid *member)
{
	struct fi_poll_attr attr = { 0 };
	struct fid_poll *poll;

	FT_OK(fi_poll_open(node->domain, &attr, &poll));
	FT_OK(fi_poll_add(poll, member, 0));
	return poll;
}

static void poll_set_sees_cancels(void)
{
	struct ft_node *node = ft_node_open(NULL);
	struct ft_ep *ep = ft_ep_open(node);
	struct fid_poll *poll = poll_set_of(node, &node->rx_cq->fid);
	void *context = NULL;

	ft_post_receives(ep);
	FT_EQ(fi_poll(poll, &context, 1), 0);
	ft_ep_close(ep);
	FT_EQ(fi_poll(poll, &context, 1), 1);
	FT_CHECK(context == node->rx_cq->fid.context);
	FT_CHECK(ft_verify_settled(node) > 0);
	FT_EQ(fi_poll(poll, &context, 1), 0);
	FT_EQ(fi_close(&node->rx_cq->fid), -FI_EBUSY);
	FT_OK(fi_poll_del(poll, &node->rx_cq->fid, 0));
	FT_OK(fi_close(&poll->fid));
}

/* In fewer calls than lie between two of the layer's periodic looks. */
static void poll_set_sees_success(void)
{
	struct ft_pair pair = ft_stalled_pair(NULL);
	struct ft_node *node = pair.b->node;
	struct fid_poll *poll = poll_set_of(node, &node->rx_cq->fid);
	struct ft_op *recv = ft_recv(pair.b, ft_buf_open(node, 8), 8);
	void *context;

	FT_EQ(fi_poll(poll, &context, 1), 0);
	ft_await(ft_send(pair.a, ft_buf_open(pair.a->node, 8), 8), 0);
	for (int tries = 0; !fi_poll(poll, &context, 1); tries++) {
		FT_CHECK(tries < 20);
		ft_sleep_ms(250);
	}
	node->paused = false;
	ft_await(recv, 0);
	FT_OK(fi_close(&poll->fid));
}

static void poll_set_leaves_counter_error(void)
{
	struct ft_config config = { .counters = true, .wait = FI_WAIT_UNSPEC };
	struct ft_node *node = ft_node_open(&config);
	struct ft_ep *ep = ft_ep_open(node);
	struct fid_poll *poll = poll_set_of(node, &node->rx_cntr->fid);
	void *context;

	ft_post_receives(ep);
	FT_CHECK(ft_settle(ep) > 0);
	FT_EQ(fi_poll(poll, &context, 1), 1);
	FT_EQ(fi_cntr_wait(node->rx_cntr, 1, 1000), -FI_EAVAIL);
	FT_OK(fi_close(&poll->fid));
}

static void member_added_twice(void)
{
	struct ft_node *node = ft_node_open(NULL);
	struct ft_ep *ep = ft_ep_open(node);
	struct fid_poll *poll = poll_set_of(node, &node->rx_cq->fid);
	void *contexts[2];

	FT_OK(fi_poll_add(poll, &node->rx_cq->fid, 0));
	ft_post_receives(ep);
	ft_ep_close(ep);
	FT_EQ(fi_poll(poll, contexts, 2), 1);
	FT_CHECK(ft_verify_settled(node) > 0);
	FT_OK(fi_close(&poll->fid));
}

/*
 * Only the counter drives the endpoint, and the first member fills the array.
 */
static void member_without_room(void)
{
	struct ft_pair pair =
		ft_pair_open(&(struct ft_config){ .counters = true });
	struct ft_node *node = pair.b->node;
	struct ft_buf *in = ft_buf_open(node, FT_SMALL);
	struct fi_cntr_attr attr = { 0 };
	struct fid_cntr *busy;
	struct fid_poll *poll;
	void *context = NULL;

	FT_OK(fi_cntr_open(node->domain, &attr, &busy, NULL));
	poll = poll_set_of(node, &busy->fid);
	FT_OK(fi_poll_add(poll, &node->rx_cntr->fid, 0));
	ft_ping(pair.a, pair.b);
	FT_EQ(fi_poll(poll, &context, 1), 1);
	node->paused = true;
	ft_recv(pair.b, in, FT_SMALL);
	ft_send_filled(pair.a, FT_SMALL, 3);
	FT_REPEAT((ft_progress(), fi_cntr_add(busy, 1),
		   FT_EQ(fi_poll(poll, &context, 1), 1), FT_CHECK(!context)),
		  ft_is_filled(in->data, FT_SMALL, 3));
	FT_REPEAT((void)0, fi_poll(poll, &context, 1) == 1);
	FT_CHECK(context == node);
	FT_OK(fi_close(&poll->fid));
	FT_CLOSE(busy);
}

static const struct ft_case cases[] = {
	{ .name = "member_added_twice",
	  .run = member_added_twice,
	  .types = FT_RDM },
	{ .name = "member_without_room",
	  .run = member_without_room,
	  .types = FT_RDM },
	{ .name = "poll_set_sees_success",
	  .run = poll_set_sees_success,
	  .types = FT_MSG },
	{ .name = "poll_set_leaves_counter_error",
	  .run = poll_set_leaves_counter_error,
	  .types = FT_RDM },
	{ .name = "poll_set_sees_cancels",
	  .run = poll_set_sees_cancels,
	  .types = FT_RDM },
};

int main(int argc, char **argv)
{
	ft_setting("SUMMARY", "1");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
