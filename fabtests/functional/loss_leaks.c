/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Rendezvous sends and atomics that fail with their connection give back their
 * place in the transmit queue, their buffer and their registration.
 */
#include <stdio.h>

#include "fabtest.h"

#define QUEUE_SIZE 64
#define WARM_UP 2
#define ROUNDS 20 /* ten queues of each kind */
/* Less than 64 bytes for each operation that the default rounds drop. */
#define HEAP_SLACK (32 << 10)

static void drop_a_queue(struct ft_agent *agent, int round)
{
	struct ft_node *node = agent->ep->node;
	size_t failed = ft_ledger_count(&node->ledger, FI_ECONNRESET);

	ft_agent_stall(agent);
	for (int i = 0; i < QUEUE_SIZE; i++) {
		if (round % 2)
			ft_post_to(agent, i % 2 ? FT_ATOMIC : FT_FETCH_ATOMIC,
				   sizeof(uint64_t), 0);
		else
			ft_post_to(agent, FT_TSEND, FT_RENDEZVOUS / 4,
				   FT_UNSENT_TAG);
	}
	/* Let the requests leave, so that only the answers are missing. */
	ft_progress_for(30);
	ft_agent_kill(agent);
	ft_await_all(node);
	FT_EQ(ft_ledger_count(&node->ledger, FI_ECONNRESET) - failed,
	      QUEUE_SIZE);
	ft_agent_restart(agent);
	ft_agent_connect(agent);
}

static void dropped_operations(void)
{
	const struct ft_config config = { .tx_size = QUEUE_SIZE };
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(&config));
	struct ft_usage before, after;

	FT_EQ(agent.ep->node->info->tx_attr->size, QUEUE_SIZE);
	FT_CHECK(ft_iterations(ROUNDS) <= ROUNDS);
	for (int round = 0; round < WARM_UP; round++)
		drop_a_queue(&agent, round);
	before = ft_measure_usage();
	for (int round = 0; round < ft_iterations(ROUNDS); round++)
		drop_a_queue(&agent, round);
	after = ft_measure_usage();
	printf("growth: %ld bytes of heap, %ld descriptors, %ld kB pinned\n",
	       after.heap - before.heap, after.descriptors - before.descriptors,
	       after.pinned_kb - before.pinned_kb);
	FT_CHECK(after.heap - before.heap < HEAP_SLACK);
	FT_EQ(after.descriptors, before.descriptors);
	FT_CHECK(after.pinned_kb <= before.pinned_kb);
	ft_exercise(&agent);
	/* A registration left behind would keep the domain from closing. */
	ft_node_close(agent.ep->node);
}

/* A request that could not leave gives back its registration too. */
static void failed_requests(void)
{
	const struct ft_config config = { .no_mr_local = true };
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(&config));
	struct ft_node *node = agent.ep->node;
	size_t posted = 0;

	ft_agent_kill(&agent);
	while (posted < FT_BATCH &&
	       ft_try_post_to(&agent, FT_TSEND, FT_RENDEZVOUS, FT_UNSENT_TAG))
		posted++;
	FT_CHECK(posted > 1);
	ft_await_all(node);
	FT_EQ(ft_ledger_count(&node->ledger, FI_ECONNRESET), posted);
	ft_node_close(node);
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(failed_requests, FT_RDM, 1),
	FT_AGENT_CASE(dropped_operations, FT_RDM, 1 + WARM_UP + ROUNDS),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
