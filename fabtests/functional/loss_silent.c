/* SPDX-License-Identifier: BSD-2-Clause */
/* A host that falls silent is lost; a process that is merely stopped is not. */
#include <stdlib.h>

#include "fabtest.h"

enum {
	SEND_TAG = 100,
	RECV_TAG
};

/* Twice what a transport needs to give up, as loss_silent.sh sets it. */
#define OUTAGE_MS 15000

static struct ft_agent with_keepalive(const char *interval,
				      const struct ft_config *config)
{
	FT_OK(setenv("FI_OFI_SETTLE_KEEPALIVE", interval, 0));
	return ft_agent_connected(ft_loss_ep(config));
}

static struct ft_agent across_link(const char *interval,
				   const struct ft_config *config)
{
	ft_need_two_hosts();
	/* An earlier case may have left it cut. */
	ft_set_link("mend");
	return with_keepalive(interval, config);
}

/* Nothing is in flight when the link goes, so only a probe can find out. */
static void cut_while_waiting(void)
{
	struct ft_agent agent = across_link("1", NULL);
	const struct ft_op *wildcard, *recv, *send;

	wildcard = ft_post_to(&agent, FT_TRECV, FT_EAGER, RECV_TAG);
	recv = ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG);
	send = ft_post_to(&agent, FT_TSEND, FT_RENDEZVOUS, FT_UNSENT_TAG);
	ft_send_checked(&agent, FT_EAGER, SEND_TAG);
	ft_set_link("cut");
	ft_await(send, FI_EHOSTUNREACH);
	ft_await(recv, FI_EHOSTUNREACH);

	ft_set_link("mend");
	ft_send_checked(&agent, FT_EAGER, SEND_TAG);
	ft_agent_post(&agent, FT_TSEND, FT_EAGER, RECV_TAG);
	ft_await(wildcard, 0);
}

static void cut_in_flight(void)
{
	struct ft_agent agent = across_link("1", NULL);
	struct ft_workload workload = { .agent = &agent };

	ft_agent_stall(&agent);
	ft_workload_post(&workload);
	ft_set_link("cut");
	ft_workload_post_late(&workload);
	ft_workload_await(&workload, FI_EHOSTUNREACH);
}

static void cut_wakes_sleeper(void)
{
	const struct ft_config config = { .wait = FI_WAIT_UNSPEC };
	struct ft_agent agent = across_link("1", &config);
	struct ft_sleeper sleeper = { .node = agent.ep->node, .wanted = 1 };
	const struct ft_op *recv =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG);

	ft_set_link("cut");
	ft_sleeper_start(&sleeper);
	ft_sleeper_join(&sleeper);
	FT_EQ(recv->result.err, FI_EHOSTUNREACH);
}

struct waiting {
	const struct ft_op *send;
	const struct ft_op *recv;
};

static struct waiting start_waiting(struct ft_agent *agent)
{
	struct waiting waiting;

	ft_fill(agent->buf->data, FT_RENDEZVOUS, SEND_TAG);
	waiting.send = ft_post_to(agent, FT_TSEND, FT_RENDEZVOUS, SEND_TAG);
	waiting.recv = ft_post_to(agent, FT_DIRECTED_RECV, FT_EAGER, RECV_TAG);
	ft_agent_flush_from(agent);
	ft_progress_for(300);
	return waiting;
}

static void finish_waiting(struct ft_agent *agent, struct waiting waiting)
{
	FT_CHECK(!waiting.send->done && !waiting.recv->done);
	ft_agent_post(agent, FT_TRECV, FT_RENDEZVOUS, SEND_TAG);
	ft_await(waiting.send, 0);
	ft_agent_await(agent);
	ft_agent_post(agent, FT_TSEND, FT_EAGER, RECV_TAG);
	ft_await(waiting.recv, 0);
	FT_CHECK(ft_is_filled(agent->buf->data, FT_EAGER, RECV_TAG));
}

/* It lasts longer than the default interval and the retries together. */
static void outage_without_probes(void)
{
	struct ft_agent agent = across_link("0", NULL);
	struct waiting waiting = start_waiting(&agent);

	ft_set_link("cut");
	ft_progress_for(10000 + OUTAGE_MS);
	ft_set_link("mend");
	finish_waiting(&agent, waiting);
}

/* -I gives the seconds. */
static void stopped_peer(void)
{
	struct ft_agent agent = with_keepalive("100ms", NULL);
	struct waiting waiting = start_waiting(&agent);

	ft_peer_stop(agent.process);
	ft_progress_for(ft_iterations(2) * 1000);
	ft_peer_continue(agent.process);
	finish_waiting(&agent, waiting);
	ft_exercise(&agent);
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(cut_while_waiting, FT_RDM, 1),
	FT_AGENT_CASE(cut_in_flight, FT_RDM, 1),
	FT_AGENT_CASE(cut_wakes_sleeper, FT_RDM, 1),
	FT_AGENT_CASE(outage_without_probes, FT_RDM, 1),
	FT_AGENT_CASE(stopped_peer, FT_RDM, 1),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
