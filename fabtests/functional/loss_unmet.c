/* SPDX-License-Identifier: BSD-2-Clause */
/* A directed receive from a peer with which there has been no connection. */
#include <stdlib.h>
#include <sys/socket.h>

#include "raw_socket.h"

#define KEEPALIVE_MS 1000
#define TIMEOUT_MS 2000
#define TAG 7

static struct ft_agent dead_agent(const struct ft_config *config)
{
	struct ft_agent agent = ft_agent_start(ft_loss_ep(config));

	ft_agent_kill(&agent);
	return agent;
}

static void died_first(void)
{
	const struct ft_config config = { .wait = FI_WAIT_UNSPEC };
	struct ft_agent agent = dead_agent(&config);
	struct ft_sleeper sleeper = { .node = agent.ep->node, .wanted = 1 };
	int64_t start = ft_now_ms();
	const struct ft_op *recv =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, TAG);

	ft_sleeper_start(&sleeper);
	ft_sleeper_join(&sleeper);
	FT_EQ(recv->result.err, FI_ECONNRESET);
	FT_CHECK(ft_now_ms() - start >= KEEPALIVE_MS + TIMEOUT_MS);
	FT_EQ(ft_get_counts(agent.ep).peers_lost, 1);
}

/* It has refused a few times by then. */
static void starts_late(void)
{
	struct ft_agent agent = dead_agent(NULL);
	const struct ft_op *recv =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, TAG);

	ft_progress_for(KEEPALIVE_MS + 600);
	ft_agent_restart(&agent);
	ft_progress_for(TIMEOUT_MS);
	FT_CHECK(!recv->done);
	ft_agent_post(&agent, FT_TSEND, FT_EAGER, TAG);
	ft_await(recv, 0);
}

/* It listens, but takes no connection for longer than the timeout. */
static void is_stopped(void)
{
	struct ft_agent agent = ft_agent_start(ft_loss_ep(NULL));
	const struct ft_op *recv =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, TAG);

	ft_peer_stop(agent.process);
	ft_progress_for(2 * KEEPALIVE_MS + 2 * TIMEOUT_MS);
	ft_peer_continue(agent.process);
	FT_CHECK(!recv->done);
	ft_agent_post(&agent, FT_TSEND, FT_EAGER, TAG);
	ft_await(recv, 0);
}

/* Its kernel ignores requests while the queue of its listener is full. */
static void has_a_full_queue(void)
{
	struct ft_ep *ep = ft_loss_ep(NULL);
	struct ft_raw_socket peer = ft_raw_socket_open(ep);
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);
	int caller = socket(AF_INET, SOCK_STREAM, 0);
	const struct ft_op *recv;

	if (!ft_provider_has("tcp"))
		ft_skip("the listener is a socket");
	FT_OK(listen(peer.listener, 0));
	FT_OK(getsockname(peer.listener, (struct sockaddr *)&address, &size));
	FT_OK(connect(caller, (struct sockaddr *)&address, size));
	recv = ft_post_unmatched(ep, FT_DIRECTED_RECV, FT_EAGER);
	ft_progress_for(9 * KEEPALIVE_MS);
	FT_CHECK(!recv->done);
}

/* The layer's own attempts do not count against it. */
static void first_post_has_its_time(void)
{
	struct ft_agent agent = dead_agent(NULL);
	int64_t start;
	ssize_t ret;

	ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, TAG);
	ft_progress_for(KEEPALIVE_MS + TIMEOUT_MS / 2);
	start = ft_now_ms();
	FT_UNTIL((ret = fi_inject(agent.ep->ep, "", 1, agent.addr)) !=
		 -FI_EAGAIN);
	FT_EQ(ret, -FI_ECONNREFUSED);
	FT_CHECK(ft_now_ms() - start >= TIMEOUT_MS);
}

static void dies_later(void)
{
	struct ft_agent agent = ft_agent_start(ft_loss_ep(NULL));
	const struct ft_op *recv =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, TAG);

	ft_progress_for(KEEPALIVE_MS + 600);
	FT_CHECK(!recv->done);
	ft_agent_kill(&agent);
	ft_await(recv, FI_ECONNRESET);
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(died_first, FT_RDM, 1),
	FT_AGENT_CASE(starts_late, FT_RDM, 2),
	FT_AGENT_CASE(is_stopped, FT_RDM, 1),
	{ "has_a_full_queue", has_a_full_queue, .fresh = true },
	FT_AGENT_CASE(first_post_has_its_time, FT_RDM, 1),
	FT_AGENT_CASE(dies_later, FT_RDM, 1),
};

int main(int argc, char **argv)
{
	ft_setting("KEEPALIVE", "1");
	/* An emulated guest needs seconds to start a process. */
	ft_setting("CONNECT_TIMEOUT", getenv("LOSS_SLOW_START") ? "10" : "2");
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
