/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * rxm drops rendezvous sends and atomics with their connection. Each would keep
 * a place in the transmit queue, a buffer and perhaps a registration for ever.
 */
#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workload.h"

#define QUEUE_SIZE 64
#define WARM_UP 2
#define ROUNDS 20 /* ten queues of each kind */
/* Less than 64 bytes for each operation that the default rounds drop. */
#define HEAP_SLACK (32 << 10)

struct usage {
	long heap;
	long descriptors;
	long pinned_kb;
};

static long count_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	long count = 0;

	FT_CHECK(directory);
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

static long pinned_kb(void)
{
	static const char field[] = "VmPin:";
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	FT_CHECK(status);
	do
		FT_CHECK(fgets(line, sizeof(line), status));
	while (strncmp(line, field, strlen(field)) != 0);
	fclose(status);
	return strtol(line + strlen(field), NULL, 10);
}

static struct usage measure(void)
{
	struct usage usage = { .descriptors = count_descriptors(),
			       .pinned_kb = pinned_kb() };
	struct mallinfo2 heap = mallinfo2();

	usage.heap = (long)(heap.uordblks + heap.hblkhd);
	return usage;
}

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
	struct usage before, after;

	FT_EQ(puppet.ep->node->info->tx_attr->size, QUEUE_SIZE);
	FT_CHECK(ft_iterations(ROUNDS) <= ROUNDS);
	for (int round = 0; round < WARM_UP; round++)
		drop_a_queue(&puppet, round);
	before = measure();
	for (int round = 0; round < ft_iterations(ROUNDS); round++)
		drop_a_queue(&puppet, round);
	after = measure();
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

static const struct ft_case cases[] = {
	PUPPET_CASE(dropped_operations, FT_RDM, 1 + WARM_UP + ROUNDS),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
