/* SPDX-License-Identifier: BSD-2-Clause */
/* Telling a broken link from a peer that has died, left, or has no session. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fabtest.h"

/* Far below the outage, and above what an emulated host needs. */
#define AT_ONCE_MS 5000
#define RANK 17

static const struct ft_op *await_message(struct ft_agent *agent)
{
	return ft_post_to(agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG);
}

static struct fi_settle_lost_peer await_loss(struct ft_agent *agent,
					     const struct ft_op *witness)
{
	struct fi_settle_lost_peer lost = { .size = sizeof(lost) };
	int64_t start = ft_now_ms();

	ft_await(witness, FI_ECONNRESET);
	FT_CHECK(ft_now_ms() - start < AT_ONCE_MS);
	FT_OK(ft_settle_ops(agent->ep)->read_lost_peer(agent->ep->ep, &lost));
	FT_EQ(lost.addr, agent->addr);
	return lost;
}

static void check_identity(const struct fi_settle_lost_peer *lost, pid_t pid)
{
	char host[sizeof(lost->host)] = "";

	gethostname(host, sizeof(host) - 1);
	FT_EQ(lost->pid, pid);
	FT_EQ(lost->rank, RANK);
	FT_OK(strcmp(lost->host, host));
}

static void leave_by(void (*action)(const struct ft_command *), bool orderly)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	const struct ft_op *witness = await_message(&agent);
	struct ft_command command = { .action = action };
	pid_t pid = agent.process->pid;
	struct fi_settle_lost_peer lost;

	if (action)
		ft_peer_send(agent.process, &command, sizeof(command));
	else
		ft_agent_kill(&agent);
	lost = await_loss(&agent, witness);
	check_identity(&lost, pid);
	FT_EQ(!!lost.orderly, orderly);
	if (orderly)
		FT_EQ(ft_get_status(agent.ep).breaks, 0);
	FT_EQ(ft_get_status(agent.ep).resumes, 0);
}

static void close_action(const struct ft_command *command)
{
	(void)command;
	ft_close_nodes();
	exit(0);
}

static void exit_action(const struct ft_command *command)
{
	(void)command;
	ft_exit_open();
}

static void closes(void)
{
	leave_by(close_action, true);
}

static void exits(void)
{
	leave_by(exit_action, true);
}

static void crashes(void)
{
	leave_by(NULL, false);
}

static void dies_while_broken(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	const struct ft_op *witness = await_message(&agent);

	ft_peer_stop(agent.process);
	ft_break(agent.ep);
	ft_progress_for(300);
	FT_CHECK(!witness->done);
	ft_agent_kill(&agent);
	FT_CHECK(!await_loss(&agent, witness).orderly);
}

/* What was meant for the first process must not reach the second. */
static void another_answers(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	const struct ft_op *witness = await_message(&agent);

	ft_agent_stall(&agent);
	ft_fill(agent.buf->data, FT_EAGER, 2);
	ft_await(ft_post_to(&agent, FT_TSEND, FT_EAGER, 1), 0);
	ft_agent_kill(&agent);
	ft_agent_restart(&agent);
	await_loss(&agent, witness);
	ft_send_checked(&agent, FT_EAGER, 1);
	FT_EQ(ft_get_status(agent.ep).resumes, 0);
}

static void check_break_is_loss(struct ft_agent agent)
{
	const struct ft_op *witness = await_message(&agent);

	ft_break(agent.ep);
	FT_EQ(await_loss(&agent, witness).pid, 0);
	FT_EQ(ft_get_status(agent.ep).breaks, 0);
	ft_progress_for(100);
	ft_send_checked(&agent, FT_EAGER, 1);
}

static void turned_off_here(void)
{
	struct ft_ep *ep;

	ft_setting("RESUME", "off");
	ep = ft_loss_ep(NULL);
	FT_CHECK(!(ft_get_status(ep).promises & FI_SETTLE_RESUME));
	check_break_is_loss(ft_agent_connected(ep));
}

static void turned_off_there(void)
{
	check_break_is_loss(ft_agent_connected(ft_loss_ep(NULL)));
}

static void agent_without_sessions(struct ft_peer *parent)
{
	ft_setting("RESUME", "off");
	ft_agent_main(parent);
}

static void stock_agent(struct ft_peer *parent)
{
	FT_OK(setenv("LOSS_STOCK_PEER", "1", 1));
	ft_agent_main(parent);
}

static void stock_peer(void)
{
	ft_need_stock();
	turned_off_there();
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(closes, FT_RDM, 1),
	FT_AGENT_CASE(exits, FT_RDM, 1),
	FT_AGENT_CASE(crashes, FT_RDM, 1),
	FT_AGENT_CASE(dies_while_broken, FT_RDM, 1),
	FT_AGENT_CASE(another_answers, FT_RDM, 2),
	FT_AGENT_CASE(turned_off_here, FT_RDM, 1),
	{ "turned_off_there", turned_off_there, FT_RDM,
	  .peer = agent_without_sessions },
	{ "stock_peer", stock_peer, FT_RDM, .peer = stock_agent },
};

int main(int argc, char **argv)
{
	FT_OK(setenv("OMPI_COMM_WORLD_RANK", "17", 1));
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
