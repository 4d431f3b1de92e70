/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Mooshika PR 2: teardown ends when the disconnect fails or the peer never
 * answers, and a process that has forked a child can still close.
 */
#include <unistd.h>

#include "fabtest.h"

static void load(struct ft_ep *ep)
{
	ft_post_receives(ep);
	ft_post_batch(ep, FT_SEND, FT_RENDEZVOUS, FT_BATCH);
}

/* Whether the disconnect works is up to the provider; the close must. */
static void tear_down(struct ft_ep *ep)
{
	if (ft_opts.type == FI_EP_MSG)
		fi_shutdown(ep->ep, 0);
	ft_ep_close(ep);
	ft_drain(ep->node);
	ft_ledger_verify(&ep->node->ledger);
	FT_CHECK(ft_ledger_count(&ep->node->ledger, FI_ECANCELED) >= FT_BATCH);
	ft_node_close(ep->node);
}

static void never_connected(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);

	ft_post_receives(ep);
	tear_down(ep);
}

static void never_accepted(void)
{
	struct ft_name listener = ft_listen(ft_node_open(NULL));
	struct ft_ep *ep = ft_lone_ep(NULL);

	ft_aim(ep, &listener);
	ft_post_receives(ep);
	tear_down(ep);
}

static void stopped_peer(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct ft_peer *peer = ft_idle_peer_start(ep);

	ft_peer_stop(peer);
	load(ep);
	tear_down(ep);
	ft_peer_kill(peer);
}

static void killed_peer(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);
	struct ft_peer *peer = ft_idle_peer_start(ep);

	load(ep);
	ft_peer_kill(peer);
	tear_down(ep);
}

/* The child holds a copy of every descriptor until the parent lets it go. */
static pid_t fork_bystander(int *release)
{
	int fds[2];
	pid_t child;
	char byte;

	FT_OK(pipe(fds));
	child = ft_fork();
	if (!child) {
		close(fds[1]);
		_exit((int)read(fds[0], &byte, 1));
	}
	close(fds[0]);
	*release = fds[1];
	return child;
}

static void dismiss(pid_t child, int release)
{
	close(release);
	FT_OK(ft_reap(child));
}

static void child_lives(void)
{
	struct ft_ep *ep = ft_stalled_pair(NULL).a;
	pid_t child;
	int release;

	load(ep);
	child = fork_bystander(&release);
	tear_down(ep);
	dismiss(child, release);
}

static void child_has_exited(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_op *recvs = ft_post_receives(pair.a);
	int release;
	pid_t child = fork_bystander(&release);

	dismiss(child, release);
	ft_ping(pair.a, pair.b);
	FT_CHECK(!recvs->done);
	tear_down(pair.a);
}

static int child_gate = -1;

/* Registered before the layer's own handler, so it runs first. */
static void hold_child(void)
{
	char byte;

	if (child_gate >= 0)
		FT_EQ(read(child_gate, &byte, 1), 1);
}

static void child_keeps_its_copy(void)
{
	struct ft_ep *ep = ft_lone_ep(NULL);
	const void *ops = ep->ep->fid.ops;
	int fds[2];
	pid_t child;

	FT_OK(pipe(fds));
	child_gate = fds[0];
	child = ft_fork();
	if (!child)
		_exit(ep->ep->fid.ops != ops);
	child_gate = -1;
	ft_ep_close(ep);
	FT_EQ(write(fds[1], "", 1), 1);
	close(fds[0]);
	dismiss(child, fds[1]);
}

static const struct ft_case cases[] = {
	{ .name = "never_connected", .run = never_connected },
	{ .name = "never_accepted", .run = never_accepted, .types = FT_MSG },
	{ .name = "child_lives", .run = child_lives, .types = FT_RELIABLE },
	{ .name = "child_has_exited", .run = child_has_exited },
	{ .name = "child_keeps_its_copy", .run = child_keeps_its_copy },
	{ .name = "stopped_peer",
	  .run = stopped_peer,
	  .peer = ft_idle_peer,
	  .types = FT_RELIABLE },
	{ .name = "killed_peer",
	  .run = killed_peer,
	  .peer = ft_idle_peer,
	  .types = FT_RELIABLE },
};

int main(int argc, char **argv)
{
	FT_OK(pthread_atfork(NULL, NULL, hold_child));
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
