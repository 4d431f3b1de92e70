/* SPDX-License-Identifier: BSD-2-Clause */
/* A segmented message of which only the start arrives. */
#include <stdlib.h>

#include "fabtest.h"

#define TAG 100
#define SAR_LIMIT "33554432"

struct partial {
	struct ft_agent agent;
	struct ft_transfer recv;
	const struct ft_op *op;
};

/* More than a stalled sender can hand to its socket or its send queue. */
static size_t message_size(void)
{
	return ft_provider_has("tcp") ? 16 << 20 : 4 << 20;
}

static struct partial prepare(enum ft_kind kind)
{
	struct ft_ep *ep = ft_loss_ep(NULL);

	return (struct partial){
		.agent = ft_agent_connected(ep),
		.recv = { .kind = kind,
			  .buf = ft_buf_open(ep->node, message_size()),
			  .size = message_size(),
			  .tag = TAG },
	};
}

static void send_start(struct partial *partial)
{
	ft_agent_stall(&partial->agent);
	ft_agent_run_quietly(
		&partial->agent,
		&(struct ft_command){ .action = ft_agent_post_action,
				      .kind = FT_TSEND,
				      .size = message_size(),
				      .tag = TAG });
}

static struct partial half_received(enum ft_kind kind)
{
	struct partial partial = prepare(kind);

	partial.op = ft_post(partial.agent.ep, &partial.recv);
	send_start(&partial);
	FT_UNTIL(ft_is_filled(partial.recv.buf->data, FT_EAGER, TAG));
	ft_progress_for(100);
	FT_CHECK(!partial.op->done);
	return partial;
}

static struct partial half_unexpected(void)
{
	struct partial partial = prepare(FT_TRECV);

	send_start(&partial);
	ft_progress_for(300);
	return partial;
}

/* Segments of the new process must not be taken for the old message's. */
static void carry_on(struct partial *partial)
{
	ft_agent_restart(&partial->agent);
	ft_agent_post(&partial->agent, FT_TSEND, FT_SEGMENTED, TAG);
	ft_receive_checked(&partial->agent, FT_TRECV, FT_SEGMENTED, TAG);
	ft_exercise(&partial->agent);
}

static void lose_matched(enum ft_kind kind)
{
	struct partial partial = half_received(kind);

	ft_agent_kill(&partial.agent);
	ft_await(partial.op, FI_ECONNRESET);
	carry_on(&partial);
}

static void wildcard(void)
{
	lose_matched(FT_TRECV);
}

static void directed(void)
{
	lose_matched(FT_DIRECTED_RECV);
}

static void unexpected(void)
{
	struct partial partial = half_unexpected();

	ft_agent_kill_and_notice(&partial.agent);
	ft_await(ft_post(partial.agent.ep, &partial.recv), FI_ECONNRESET);
	carry_on(&partial);
}

static void arrived_whole(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));

	ft_agent_post(&agent, FT_TSEND, FT_SEGMENTED, TAG);
	ft_agent_flush_from(&agent);
	ft_agent_kill_and_notice(&agent);
	ft_receive_checked(&agent, FT_TRECV, FT_SEGMENTED, TAG);
}

static void close_matched(void)
{
	struct partial partial = half_received(FT_TRECV);

	FT_EQ(ft_settle(partial.agent.ep), 1);
	ft_agent_kill(&partial.agent);
}

static void close_unexpected(void)
{
	struct partial partial = half_unexpected();

	ft_post_to(&partial.agent, FT_TRECV, FT_EAGER, FT_UNSENT_TAG);
	FT_EQ(ft_settle(partial.agent.ep), 1);
	ft_agent_kill(&partial.agent);
}

/* The runner closes the endpoint, with the remains of the message in it. */
static void close_after_loss(void)
{
	struct partial partial = half_unexpected();

	ft_agent_kill_and_notice(&partial.agent);
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(wildcard, FT_RDM, 2),
	FT_AGENT_CASE(directed, FT_RDM, 2),
	FT_AGENT_CASE(unexpected, FT_RDM, 2),
	FT_AGENT_CASE(arrived_whole, FT_RDM, 1),
	FT_AGENT_CASE(close_matched, FT_RDM, 1),
	FT_AGENT_CASE(close_unexpected, FT_RDM, 1),
	FT_AGENT_CASE(close_after_loss, FT_RDM, 1),
};

int main(int argc, char **argv)
{
	FT_OK(setenv("FI_OFI_RXM_SAR_LIMIT", SAR_LIMIT, 1));
	/* A shared receive queue could otherwise take the whole message. */
	FT_OK(setenv("FI_OFI_RXM_MSG_RX_SIZE", "64", 1));
	FT_OK(setenv("FI_OFI_RXM_MSG_TX_SIZE", "64", 1));
	/* With this on, libfabric 1.17 has no segments over tcp. */
	FT_OK(setenv("FI_OFI_RXM_ENABLE_DYN_RBUF", "0", 1));
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
