/* SPDX-License-Identifier: BSD-2-Clause */
/* What a survivor says and does when a peer goes without a goodbye. */

#include <stdio.h>
#include <stdlib.h>

#include <unistd.h>

#include <rdma/fi_tagged.h>

#include "capture.h"
#include "fabtest.h"

/* How MPICH on ofi_rxm receives from rank 1, and from any. */
#define MPICH_TAG (1ULL << 19)
#define MPICH_IGNORE (0x18ULL << 58)
#define MPICH_ANY_SOURCE (((1ULL << 23) - 1) << 19)

static const struct ft_op *await_message(struct ft_agent *agent)
{
	return ft_post_to(agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG);
}

static void named_once(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	const struct ft_op *witness = await_message(&agent);
	char host[64] = "", line[256];
	const char *said;

	await_message(&agent);
	gethostname(host, sizeof(host) - 1);
	snprintf(line, sizeof(line),
		 "lost rank 17 (pid %d on %s): it crashed or was killed; 2 "
		 "operations failed\n",
		 agent.process->pid, host);
	ft_capture_start();
	ft_agent_kill(&agent);
	ft_await(witness, FI_ECONNRESET);
	ft_await(await_message(&agent), FI_ECONNRESET);
	said = ft_capture_stop();
	FT_EQ(ft_occurrences(said, line), 1);
	FT_EQ(ft_occurrences(said, "ofi_settle: "), 1);
}

static void exit_action(const struct ft_command *command)
{
	(void)command;
	ft_exit_open();
}

static void exit_is_quiet(void)
{
	const struct ft_command command = { .action = exit_action };
	struct ft_agent agent;
	const struct ft_op *witness;

	ft_setting("EXIT_ON_CRASH", "yes");
	agent = ft_agent_connected(ft_loss_ep(NULL));
	witness = await_message(&agent);
	ft_capture_start();
	ft_peer_send(agent.process, &command, sizeof(command));
	ft_await(witness, FI_ECONNRESET);
	FT_EQ(ft_occurrences(ft_capture_stop(), "ofi_settle: "), 0);
}

static void probe_fails(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	const struct ft_op *witness = await_message(&agent);
	const struct fi_msg_tagged probe = { .addr = agent.addr };

	ft_agent_kill(&agent);
	ft_await(witness, FI_ECONNRESET);
	FT_EQ(fi_trecvmsg(agent.ep->ep, &probe, FI_PEEK), -FI_ECONNRESET);
}

static void undirect(struct fi_info *hints)
{
	hints->caps &= ~FI_DIRECTED_RECV;
}

static struct ft_op *receive_as_mpich(struct ft_agent *agent, uint64_t ignore)
{
	struct ft_op *op = ft_expect(&agent->ep->node->ledger,
				     FI_TAGGED | FI_RECV, MPICH_TAG);

	FT_OK(fi_trecv(agent->ep->ep, NULL, 0, NULL, agent->addr, MPICH_TAG,
		       ignore, op));
	return op;
}

/* Any other program may pass an address that means nothing. */
static void source_in_tag(void)
{
	const struct ft_config config = { .adjust_hints = undirect };
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(&config));
	struct ft_op *other = receive_as_mpich(&agent, 0);
	struct ft_op *any =
		receive_as_mpich(&agent, MPICH_IGNORE | MPICH_ANY_SOURCE);
	struct ft_op *named = receive_as_mpich(&agent, MPICH_IGNORE);

	ft_agent_kill(&agent);
	ft_await(named, FI_ECONNRESET);
	ft_await(receive_as_mpich(&agent, MPICH_IGNORE), FI_ECONNRESET);
	FT_CHECK(!other->done && !any->done);
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(named_once, FT_RDM, 1),
	FT_AGENT_CASE(exit_is_quiet, FT_RDM, 1),
	FT_AGENT_CASE(probe_fails, FT_RDM, 1),
	FT_AGENT_CASE(source_in_tag, FT_RDM, 1),
};

int main(int argc, char **argv)
{
	FT_OK(setenv("OMPI_COMM_WORLD_RANK", "17", 1));
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
