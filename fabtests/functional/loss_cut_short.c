/* SPDX-License-Identifier: BSD-2-Clause */
/* A tcp peer dies in the middle of a write, or of a message in segments. */
#include <stdlib.h>

#include "fabtest.h"

/* More than the sockets hold. */
#define SIZE (16 << 20)
#define LIMIT "16777216"
#define TAG 100
/* Of the shared context, which must get its receives back. */
#define QUEUE_SIZE 8
#define ROUNDS (QUEUE_SIZE + 2)

static struct ft_agent start(void)
{
	const struct ft_config config = { .rx_size = QUEUE_SIZE };

	return ft_agent_connected(ft_loss_ep(&config));
}

static void write_action(const struct ft_command *command)
{
	struct ft_buf *buf = ft_buf_open(ft_agent_self->node, SIZE);
	const struct ft_remote *remote = &command->contact.scratch;

	ft_fill(buf->data, FT_EAGER, TAG);
	FT_OK(fi_writedata(ft_agent_self->ep, buf->data, SIZE, buf->desc, TAG,
			   ft_agent_self->dest, remote->addr, remote->key,
			   NULL));
}

static void send_action(const struct ft_command *command)
{
	const struct ft_transfer send = { .kind = FT_TSEND,
					  .buf = ft_buf_open(
						  ft_agent_self->node, SIZE),
					  .size = SIZE,
					  .tag = command->tag };

	ft_post(ft_agent_self, &send);
}

static void die_in(struct ft_agent *agent, const struct ft_command *command)
{
	ft_agent_stall(agent);
	ft_agent_run_quietly(agent, command);
	ft_agent_kill_and_notice(agent);
	ft_agent_restart(agent);
	ft_agent_connect(agent);
}

/* tcp reports it with no context. */
static void write_with_data(void)
{
	struct ft_agent agent = start();
	struct ft_buf *target = ft_buf_open(agent.ep->node, SIZE);

	die_in(&agent,
	       &(struct ft_command){ .action = write_action,
				     .contact.scratch = target->remote });
	FT_CHECK(ft_is_filled(target->data, FT_EAGER, TAG));
	ft_exercise(&agent);
}

static void matched(void)
{
	struct ft_agent agent = start();
	const struct ft_transfer recv = { .kind = FT_TRECV,
					  .buf = ft_buf_open(agent.ep->node,
							     SIZE),
					  .size = SIZE,
					  .tag = TAG };

	for (int round = 0; round < ROUNDS; round++) {
		const struct ft_op *op = ft_post(agent.ep, &recv);

		die_in(&agent, &(struct ft_command){ .action = send_action,
						     .tag = TAG });
		ft_await(op, FI_ECONNRESET);
	}
	ft_send_checked(&agent, FT_EAGER, TAG);
}

static void unexpected(void)
{
	struct ft_agent agent;
	long before;

	agent = start();
	before = ft_measure_usage().heap;
	for (int round = 0; round < ROUNDS; round++)
		die_in(&agent, &(struct ft_command){ .action = send_action,
						     .tag = TAG });
	FT_CHECK(ft_measure_usage().heap - before < SIZE);
	ft_send_checked(&agent, FT_EAGER, TAG);
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(write_with_data, FT_RDM, 2),
	FT_AGENT_CASE(matched, FT_RDM, 1 + ROUNDS),
	FT_AGENT_CASE(unexpected, FT_RDM, 1 + ROUNDS),
};

int main(int argc, char **argv)
{
	/* Otherwise 1.17 has no segments. */
	FT_OK(setenv("FI_OFI_RXM_ENABLE_DYN_RBUF", "0", 1));
	FT_OK(setenv("FI_OFI_RXM_SAR_LIMIT", LIMIT, 1));
	FT_OK(setenv("FI_OFI_RXM_MSG_RX_SIZE", "8", 1));
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
