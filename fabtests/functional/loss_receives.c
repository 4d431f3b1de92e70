/* SPDX-License-Identifier: BSD-2-Clause */
/* What a peer's loss means for receives, posted before it or after. */
#include <stdlib.h>

#include "workload.h"

enum {
	FIRST_TAG = 100,
	SECOND_TAG
};

static void expect_to_stay(struct puppet *puppet, struct ft_op *recv)
{
	ft_progress_for(LONG_ENOUGH_MS);
	FT_CHECK(!recv->done);
	FT_OK(fi_cancel(&puppet->ep->ep->fid, recv));
	ft_await(recv, FI_ECANCELED);
}

static void arrived_messages(void)
{
	struct puppet puppet = puppet_connected(loss_ep_open(NULL));

	puppet_post(&puppet, FT_TSEND, FT_EAGER, FIRST_TAG);
	puppet_post(&puppet, FT_TSEND, FT_EAGER, SECOND_TAG);
	await_arrival(&puppet);
	kill_and_notice(&puppet);
	receive_checked(&puppet, FT_DIRECTED_RECV, FT_EAGER, SECOND_TAG);
	receive_checked(&puppet, FT_TRECV, FT_EAGER, FIRST_TAG);
}

static struct puppet with_announced_rendezvous(const struct ft_config *config)
{
	struct puppet puppet = puppet_connected(loss_ep_open(config));

	puppet_post(&puppet, FT_TSEND, FT_RENDEZVOUS, FIRST_TAG);
	puppet_post(&puppet, FT_TSEND, FT_RENDEZVOUS, SECOND_TAG);
	await_arrival(&puppet);
	puppet_stall(&puppet);
	return puppet;
}

/* The sender's NIC would serve the read, so on verbs it has to be dead. */
static void matched_rendezvous(void)
{
	struct puppet puppet = with_announced_rendezvous(NULL);
	bool tcp = ft_provider_has("tcp");
	const struct ft_op *wildcard, *directed;

	if (!tcp)
		puppet_kill(&puppet);
	wildcard = post_to(&puppet, FT_TRECV, FT_RENDEZVOUS, FIRST_TAG);
	directed =
		post_to(&puppet, FT_DIRECTED_RECV, FT_RENDEZVOUS, SECOND_TAG);
	if (tcp)
		puppet_kill(&puppet);
	ft_await(wildcard, FI_ECONNRESET);
	ft_await(directed, FI_ECONNRESET);
}

static void unexpected_rendezvous(void)
{
	struct puppet puppet = with_announced_rendezvous(NULL);

	kill_and_notice(&puppet);
	ft_await(post_to(&puppet, FT_TRECV, FT_RENDEZVOUS, FIRST_TAG),
		 FI_ECONNRESET);
	ft_await(post_to(&puppet, FT_DIRECTED_RECV, FT_RENDEZVOUS, SECOND_TAG),
		 FI_ECONNRESET);
	/* Each message fails one receive and is then gone. */
	expect_to_stay(&puppet,
		       post_to(&puppet, FT_TRECV, FT_RENDEZVOUS, FIRST_TAG));
}

/* rxm counts a success, which must not be taken from the new value. */
static void counter_set_after_loss(void)
{
	const struct ft_config config = { .counters = true,
					  .separate_cqs = true };
	struct puppet puppet = with_announced_rendezvous(&config);
	struct ft_node *node = puppet.ep->node;
	const struct ft_op *recv;

	kill_and_notice(&puppet);
	recv = post_to(&puppet, FT_TRECV, FT_RENDEZVOUS, FIRST_TAG);
	ft_drain_cq(node, node->tx_cq);
	FT_OK(fi_cntr_set(node->rx_cntr, 10));
	ft_await(recv, FI_ECONNRESET);
	FT_EQ(fi_cntr_read(node->rx_cntr), 10);
}

static void late_receives(void)
{
	struct puppet puppet = puppet_connected(loss_ep_open(NULL));
	const struct ft_op *wildcard, *tagged, *untagged;

	/* Nothing is pending when the peer dies. */
	puppet_kill(&puppet);
	ft_progress_for(200);
	wildcard = post_to(&puppet, FT_RECV, FT_EAGER, 0);
	tagged = post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, UNSENT_TAG);
	untagged = post_to(&puppet, FT_UNTAGGED_DIRECTED_RECV, FT_EAGER, 0);
	ft_await(tagged, FI_ECONNRESET);
	ft_await(post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, UNSENT_TAG),
		 FI_ECONNRESET);
	FT_CHECK(!wildcard->done);
	ft_await(untagged, FI_ECONNRESET);
}

static void late_receive_wakes(void)
{
	const struct ft_config config = { .wait = FI_WAIT_UNSPEC };
	struct puppet puppet = puppet_connected(loss_ep_open(&config));
	struct ft_sleeper sleeper = { .node = puppet.ep->node, .wanted = 1 };
	const struct ft_op *recv;

	kill_and_notice(&puppet);
	ft_sleeper_start(&sleeper);
	recv = post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, UNSENT_TAG);
	ft_sleeper_join(&sleeper);
	FT_EQ(recv->result.err, FI_ECONNRESET);
}

static void never_connected(void)
{
	struct puppet puppet = puppet_start(loss_ep_open(NULL));
	struct ft_op *recv =
		post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, UNSENT_TAG);

	puppet_kill(&puppet);
	expect_to_stay(&puppet, recv);
}

static void keep_receives(void)
{
	struct puppet puppet;
	struct ft_op *recv, *send;

	FT_OK(setenv("FI_OFI_SETTLE_KEEP_RECEIVES", "yes", 1));
	puppet = puppet_connected(loss_ep_open(NULL));
	recv = post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, FIRST_TAG);
	send = post_to(&puppet, FT_TSEND, FT_RENDEZVOUS, UNSENT_TAG);
	puppet_kill(&puppet);
	ft_await(send, FI_ECONNRESET);
	expect_to_stay(&puppet, post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER,
					UNSENT_TAG));
	FT_CHECK(!recv->done);

	puppet_restart(&puppet);
	puppet_post(&puppet, FT_TSEND, FT_EAGER, FIRST_TAG);
	ft_await(recv, 0);
	FT_CHECK(ft_is_filled(puppet.buf->data, FT_EAGER, FIRST_TAG));
}

/* The last words of a peer that exits are delivered, and nothing fails. */
static void orderly_exit(void)
{
	struct puppet puppet = puppet_connected(loss_ep_open(NULL));
	struct ft_node *node = puppet.ep->node;
	const struct ft_op *last =
		post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, FIRST_TAG);
	struct ft_op *wildcard =
		post_to(&puppet, FT_TRECV, FT_EAGER, UNSENT_TAG);

	/* The message and the disconnect are found together. */
	node->paused = true;
	puppet_post(&puppet, FT_TSEND, FT_EAGER, FIRST_TAG);
	puppet_await(&puppet);
	ft_peer_finish(puppet.process);
	node->paused = false;
	ft_await(last, 0);
	FT_CHECK(ft_is_filled(puppet.buf->data, FT_EAGER, FIRST_TAG));
	expect_to_stay(&puppet, wildcard);
}

static const struct ft_case cases[] = {
	PUPPET_CASE(arrived_messages, FT_RDM, 1),
	PUPPET_CASE(matched_rendezvous, FT_RDM, 1),
	PUPPET_CASE(unexpected_rendezvous, FT_RDM, 1),
	PUPPET_CASE(counter_set_after_loss, FT_RDM, 1),
	PUPPET_CASE(late_receives, FT_RDM, 1),
	PUPPET_CASE(late_receive_wakes, FT_RDM, 1),
	PUPPET_CASE(never_connected, FT_RDM, 1),
	PUPPET_CASE(keep_receives, FT_RDM, 2),
	PUPPET_CASE(orderly_exit, FT_RDM, 1),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
