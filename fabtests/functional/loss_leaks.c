/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * rxm drops rendezvous sends and atomics with their connection. Each would keep
 * a place in the transmit queue, a buffer and perhaps a registration for ever.
 */
#include <stdio.h>

#include "usage.h"
#include "workload.h"

#define QUEUE_SIZE 64
#define WARM_UP 2
#define ROUNDS 20 /* ten queues of each kind */
/* Less than 64 bytes for each operation that the default rounds drop. */
#define HEAP_SLACK (32 << 10)

static void drop_a_queue(struct puppet *puppet, int round)
{
	struct ft_node *node = puppet->ep->node;
	size_t failed = ft_ledger_count(&node->ledger, FI_ECONNRESET);

	puppet_stall(puppet);
	for (int i = 0; i < QUEUE_SIZE; i++) {
		if (round % 2)
			post_to(puppet, i % 2 ? FT_ATOMIC : FT_FETCH_ATOMIC,
				sizeof(uint64_t), 0);
		else
			post_to(puppet, FT_TSEND, FT_RENDEZVOUS / 4,
				UNSENT_TAG);
	}
	/* Let the requests leave, so that only the answers are missing. */
	ft_progress_for(30);
	puppet_kill(puppet);
	ft_await_all(node);
	FT_EQ(ft_ledger_count(&node->ledger, FI_ECONNRESET) - failed,
	      QUEUE_SIZE);
	puppet_restart(puppet);
	puppet_connect(puppet);
}

static void dropped_operations(void)
{
	const struct ft_config config = { .tx_size = QUEUE_SIZE };
	struct puppet puppet = puppet_connected(loss_ep_open(&config));
	struct ft_usage before, after;

	FT_EQ(puppet.ep->node->info->tx_attr->size, QUEUE_SIZE);
	FT_CHECK(ft_iterations(ROUNDS) <= ROUNDS);
	for (int round = 0; round < WARM_UP; round++)
		drop_a_queue(&puppet, round);
	before = ft_measure_usage();
	for (int round = 0; round < ft_iterations(ROUNDS); round++)
		drop_a_queue(&puppet, round);
	after = ft_measure_usage();
	printf("growth: %ld bytes of heap, %ld descriptors, %ld kB pinned\n",
	       after.heap - before.heap, after.descriptors - before.descriptors,
	       after.pinned_kb - before.pinned_kb);
	FT_CHECK(after.heap - before.heap < HEAP_SLACK);
	FT_EQ(after.descriptors, before.descriptors);
	FT_CHECK(after.pinned_kb <= before.pinned_kb);
	exercise(&puppet);
	/* A registration left behind would keep the domain from closing. */
	ft_node_close(puppet.ep->node);
}

/* rxm reports a request that could not leave, but keeps its registration. */
static void failed_requests(void)
{
	const struct ft_config config = { .no_mr_local = true };
	struct puppet puppet = puppet_connected(loss_ep_open(&config));
	struct ft_node *node = puppet.ep->node;
	size_t posted = 0;

	puppet_kill(&puppet);
	while (posted < FT_BATCH &&
	       try_post_to(&puppet, FT_TSEND, FT_RENDEZVOUS, UNSENT_TAG))
		posted++;
	FT_CHECK(posted > 1);
	ft_await_all(node);
	FT_EQ(ft_ledger_count(&node->ledger, FI_ECONNRESET), posted);
	ft_node_close(node);
}

static const struct ft_case cases[] = {
	PUPPET_CASE(failed_requests, FT_RDM, 1),
	PUPPET_CASE(dropped_operations, FT_RDM, 1 + WARM_UP + ROUNDS),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
