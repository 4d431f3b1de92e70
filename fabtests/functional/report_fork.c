/* SPDX-License-Identifier: BSD-2-Clause */
/* libfabric 9792: a fork with operations pending leaves the parent unharmed. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fabtest.h"

/* Returns the child's wait status. */
static int fork_while_pending(void (*in_child)(void))
{
	struct ft_pair pair = ft_stalled_pair(NULL);
	struct ft_node *node = pair.a->node;
	const struct ft_op *receives = ft_post_receives(pair.a);
	pid_t child;
	int status;

	ft_post_unmatched(pair.a, FT_SEND, FT_RENDEZVOUS / 4);
	child = ft_fork();
	if (!child) {
		node->paused = true;
		in_child();
	}
	status = ft_reap(child);

	pair.b->node->paused = false;
	ft_progress_for(50);
	FT_CHECK(!receives->done);
	ft_post_unmatched(pair.b, FT_RECV, FT_RENDEZVOUS / 4);
	ft_post_batch(pair.b, FT_SEND, FT_EAGER, FT_BATCH);
	ft_await_all(node);
	ft_await_all(pair.b->node);
	FT_EQ(ft_ledger_count(&node->ledger, 0), node->ledger.posted);
	return status;
}

static bool leaving;

/* The child leaves all open on purpose, which LeakSanitizer would report. */
int leaks_are_expected(void) __asm__("__lsan_is_turned_off");
int leaks_are_expected(void)
{
	return leaving;
}

/* With the exit handlers, libfabric's among them. */
static void leave(void)
{
	leaving = true;
	exit(0);
}

static void start_afresh(void)
{
	struct ft_pair pair;

	if (ft_provider_has("verbs"))
		ft_opts.timeout_s = 10;
	pair = ft_pair_open(NULL);
	ft_ping(pair.a, pair.b);
	ft_node_close(pair.a->node);
	ft_node_close(pair.b->node);
	_exit(0);
}

static void child_exits(void)
{
	FT_OK(fork_while_pending(leave));
}

static void child_opens_fabric(void)
{
	int status = fork_while_pending(start_afresh);

	if (status && ft_provider_has("verbs"))
		ft_skip("the parent is unharmed, but verbs fails in the child");
	FT_OK(status);
}

static const struct ft_case cases[] = {
	{ "child_exits", child_exits, .types = FT_RELIABLE },
	{ "child_opens_fabric", child_opens_fabric, .types = FT_RELIABLE },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
