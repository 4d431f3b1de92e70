/* SPDX-License-Identifier: BSD-2-Clause */
/* What a peer's loss means for receives, posted before it or after. */
#include <stdlib.h>

#include "fabtest.h"

enum {
	FIRST_TAG = 100,
	SECOND_TAG
};

static void expect_to_stay(struct ft_agent *agent, struct ft_op *recv)
{
	ft_progress_for(FT_LONG_ENOUGH_MS);
	FT_CHECK(!recv->done);
	FT_OK(fi_cancel(&agent->ep->ep->fid, recv));
	ft_await(recv, FI_ECANCELED);
}

static void arrived_messages(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));

	ft_agent_post(&agent, FT_TSEND, FT_EAGER, FIRST_TAG);
	ft_agent_post(&agent, FT_TSEND, FT_EAGER, SECOND_TAG);
	ft_agent_flush_from(&agent);
	ft_agent_kill_and_notice(&agent);
	ft_receive_checked(&agent, FT_DIRECTED_RECV, FT_EAGER, SECOND_TAG);
	ft_receive_checked(&agent, FT_TRECV, FT_EAGER, FIRST_TAG);
}

static struct ft_agent with_announced_rendezvous(const struct ft_config *config)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(config));

	ft_agent_post(&agent, FT_TSEND, FT_RENDEZVOUS, FIRST_TAG);
	ft_agent_post(&agent, FT_TSEND, FT_RENDEZVOUS, SECOND_TAG);
	ft_agent_flush_from(&agent);
	ft_agent_stall(&agent);
	return agent;
}

/* The sender's NIC would serve the read, so on verbs it has to be dead. */
static void matched_rendezvous(void)
{
	struct ft_agent agent = with_announced_rendezvous(NULL);
	bool tcp = ft_provider_has("tcp");
	const struct ft_op *wildcard, *directed;

	if (!tcp)
		ft_agent_kill(&agent);
	wildcard = ft_post_to(&agent, FT_TRECV, FT_RENDEZVOUS, FIRST_TAG);
	directed =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_RENDEZVOUS, SECOND_TAG);
	if (tcp)
		ft_agent_kill(&agent);
	ft_await(wildcard, FI_ECONNRESET);
	ft_await(directed, FI_ECONNRESET);
}

static void unexpected_rendezvous(void)
{
	struct ft_agent agent = with_announced_rendezvous(NULL);

	ft_agent_kill_and_notice(&agent);
	ft_await(ft_post_to(&agent, FT_TRECV, FT_RENDEZVOUS, FIRST_TAG),
		 FI_ECONNRESET);
	ft_await(
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_RENDEZVOUS, SECOND_TAG),
		FI_ECONNRESET);
	/* Each message fails one receive and is then gone. */
	expect_to_stay(&agent,
		       ft_post_to(&agent, FT_TRECV, FT_RENDEZVOUS, FIRST_TAG));
}

/* The failure must leave the new value alone. */
static void counter_set_after_loss(void)
{
	const struct ft_config config = { .counters = true,
					  .separate_cqs = true };
	struct ft_agent agent = with_announced_rendezvous(&config);
	struct ft_node *node = agent.ep->node;
	const struct ft_op *recv;

	ft_agent_kill_and_notice(&agent);
	recv = ft_post_to(&agent, FT_TRECV, FT_RENDEZVOUS, FIRST_TAG);
	ft_drain_cq(node, node->tx_cq);
	FT_OK(fi_cntr_set(node->rx_cntr, 10));
	ft_await(recv, FI_ECONNRESET);
	FT_EQ(fi_cntr_read(node->rx_cntr), 10);
}

static void late_receives(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	const struct ft_op *wildcard, *tagged, *untagged;

	/* Nothing is pending when the peer dies. */
	ft_agent_kill(&agent);
	ft_progress_for(200);
	wildcard = ft_post_to(&agent, FT_RECV, FT_EAGER, 0);
	tagged = ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG);
	untagged = ft_post_to(&agent, FT_UNTAGGED_DIRECTED_RECV, FT_EAGER, 0);
	ft_await(tagged, FI_ECONNRESET);
	ft_await(ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG),
		 FI_ECONNRESET);
	FT_CHECK(!wildcard->done);
	ft_await(untagged, FI_ECONNRESET);
}

static void late_receive_wakes(void)
{
	const struct ft_config config = { .wait = FI_WAIT_UNSPEC };
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(&config));
	struct ft_sleeper sleeper = { .node = agent.ep->node, .wanted = 1 };
	const struct ft_op *recv;

	ft_agent_kill_and_notice(&agent);
	ft_sleeper_start(&sleeper);
	recv = ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG);
	ft_sleeper_join(&sleeper);
	FT_EQ(recv->result.err, FI_ECONNRESET);
}

static void never_connected(void)
{
	struct ft_agent agent = ft_agent_start(ft_loss_ep(NULL));
	struct ft_op *recv =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG);

	ft_agent_kill(&agent);
	expect_to_stay(&agent, recv);
}

static void keep_receives(void)
{
	struct ft_agent agent;
	struct ft_op *recv, *send;

	ft_setting("KEEP_RECEIVES", "yes");
	agent = ft_agent_connected(ft_loss_ep(NULL));
	recv = ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, FIRST_TAG);
	send = ft_post_to(&agent, FT_TSEND, FT_RENDEZVOUS, FT_UNSENT_TAG);
	ft_agent_kill(&agent);
	ft_await(send, FI_ECONNRESET);
	expect_to_stay(&agent, ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER,
					  FT_UNSENT_TAG));
	FT_CHECK(!recv->done);

	ft_agent_restart(&agent);
	ft_agent_post(&agent, FT_TSEND, FT_EAGER, FIRST_TAG);
	ft_await(recv, 0);
	FT_CHECK(ft_is_filled(agent.buf->data, FT_EAGER, FIRST_TAG));
}

/* The last words of a peer that exits are delivered, and nothing fails. */
static void orderly_exit(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	struct ft_node *node = agent.ep->node;
	const struct ft_op *last =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, FIRST_TAG);
	struct ft_op *wildcard =
		ft_post_to(&agent, FT_TRECV, FT_EAGER, FT_UNSENT_TAG);

	/* The message and the disconnect are found together. */
	node->paused = true;
	ft_agent_post(&agent, FT_TSEND, FT_EAGER, FIRST_TAG);
	ft_agent_await(&agent);
	ft_peer_finish(agent.process);
	node->paused = false;
	ft_await(last, 0);
	FT_CHECK(ft_is_filled(agent.buf->data, FT_EAGER, FIRST_TAG));
	expect_to_stay(&agent, wildcard);
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(arrived_messages, FT_RDM, 1),
	FT_AGENT_CASE(matched_rendezvous, FT_RDM, 1),
	FT_AGENT_CASE(unexpected_rendezvous, FT_RDM, 1),
	FT_AGENT_CASE(counter_set_after_loss, FT_RDM, 1),
	FT_AGENT_CASE(late_receives, FT_RDM, 1),
	FT_AGENT_CASE(late_receive_wakes, FT_RDM, 1),
	FT_AGENT_CASE(never_connected, FT_RDM, 1),
	FT_AGENT_CASE(keep_receives, FT_RDM, 2),
	FT_AGENT_CASE(orderly_exit, FT_RDM, 1),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
