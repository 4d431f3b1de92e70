/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A host that falls silent is lost; a process that is merely stopped is not.
 * LOSS_DEFAULTS=1 leaves the keepalive period as it is.
 */
#include <stdio.h>
#include <stdlib.h>

#include "fabtest.h"

enum {
	SEND_TAG = 100,
	RECV_TAG
};

/* Twice what an adapter needs to give up, as loss_silent.sh sets it. */
#define OUTAGE_MS 15000
/* With the default settings, a silent host is reported within this. */
#define PROMISED_MS (ft_resumes() && getenv("LOSS_DEFAULTS") ? 65000 : 30000)

static int64_t cut_time;

static struct ft_agent with_keepalive(const char *interval,
				      const struct ft_config *config)
{
	if (!getenv("LOSS_DEFAULTS")) {
		ft_setting("KEEPALIVE", interval);
		ft_setting("OUTAGE", "4");
	}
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

static void cut(void)
{
	cut_time = ft_now_ms();
	ft_set_link("cut");
}

static int silence_error(void)
{
	return ft_opts.type == FI_EP_MSG ? FI_ECANCELED : FI_EHOSTUNREACH;
}

/* Once the operations have ended. */
static void check_reported(const struct ft_agent *agent)
{
	int64_t took = ft_now_ms() - cut_time;

	printf("reported after %.1f s\n", (double)took / 1000);
	FT_CHECK(took <= PROMISED_MS);
	FT_EQ(ft_get_counts(agent->ep).peers_lost, 1);
	if (ft_opts.type == FI_EP_MSG)
		FT_REPEAT(ft_poll_eq(agent->ep->node), agent->ep->shut_down);
}

static const struct ft_op *await_message(struct ft_agent *agent)
{
	return ft_post_to(
		agent, ft_opts.type == FI_EP_MSG ? FT_RECV : FT_DIRECTED_RECV,
		FT_EAGER, FT_UNSENT_TAG);
}

/* Nothing is in flight when the link goes, so only a probe can find out. */
static void cut_while_waiting(void)
{
	struct ft_agent agent = across_link("1", NULL);
	const struct ft_op *wildcard, *recv, *send;

	wildcard = ft_post_to(&agent, FT_TRECV, FT_EAGER, RECV_TAG);
	recv = ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG);
	send = ft_post_to(&agent,
			  ft_is_plain_tcp() ? FT_DIRECTED_RECV : FT_TSEND,
			  FT_RENDEZVOUS, FT_UNSENT_TAG);
	ft_send_checked(&agent, FT_EAGER, SEND_TAG);
	cut();
	ft_await(send, FI_EHOSTUNREACH);
	ft_await(recv, FI_EHOSTUNREACH);
	check_reported(&agent);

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
	cut();
	ft_workload_post_late(&workload);
	ft_workload_await(&workload, silence_error());
	check_reported(&agent);
}

static void cut_wakes_sleeper(void)
{
	const struct ft_config config = { .wait = FI_WAIT_UNSPEC };
	struct ft_agent agent = across_link("1", &config);
	struct ft_sleeper sleeper = { .node = agent.ep->node, .wanted = 1 };
	const struct ft_op *recv = await_message(&agent);

	cut();
	ft_sleeper_start(&sleeper);
	ft_sleeper_join(&sleeper);
	FT_EQ(recv->result.err, silence_error());
	check_reported(&agent);
}

/* On RDM, the second receive waits for a connection that gets no answer either.
 */
static void cut_before_posts(void)
{
	struct ft_agent agent = across_link("1", NULL);

	cut();
	ft_post_to(&agent, FT_READ, FT_EAGER, 0);
	ft_await(await_message(&agent), silence_error());
	check_reported(&agent);
	if (ft_opts.type == FI_EP_MSG)
		return;
	cut_time = ft_now_ms();
	ft_await(await_message(&agent), silence_error());
	FT_CHECK(ft_now_ms() - cut_time <= PROMISED_MS);
}

/* Nothing has an entry, and the program never reads a queue. */
static void cut_under_injects(void)
{
	struct ft_agent agent = across_link("1", NULL);
	struct ft_wait wait = { 0 };
	ssize_t ret;

	cut();
	do {
		ret = fi_inject(agent.ep->ep, agent.buf->data, FT_SMALL,
				agent.addr);
	} while (!ret ||
		 (ret == -FI_EAGAIN && ft_wait_more(&wait, 2 * PROMISED_MS)));
	FT_EQ(ret, ft_resumes() ? -FI_EHOSTUNREACH : -FI_ECONNREFUSED);
}

/* Stops the agent, and sends until it takes no more. Returns the last send. */
static const struct ft_op *fill_window(struct ft_agent *agent)
{
	const struct ft_transfer send = { .kind = FT_SEND,
					  .buf = agent->buf,
					  .size = FT_RENDEZVOUS };
	const struct ft_op *last;

	ft_peer_stop(agent->process);
	last = ft_flood(agent->ep, send, 1);
	FT_CHECK(last && !last->done);
	return last;
}

/* Over rxm's rendezvous no send would fill it. */
static const struct ft_op *stay_full(struct ft_agent *agent, int seconds)
{
	const struct ft_op *last = fill_window(agent);

	if (ft_provider_has("tcp") && ft_provider_has("ofi_rxm"))
		ft_flood(agent->ep,
			 (struct ft_transfer){ .kind = FT_WRITE,
					       .buf = agent->buf,
					       .size = FT_RENDEZVOUS,
					       .remote =
						       agent->contact.scratch },
			 1);
	ft_progress_for(ft_iterations(seconds) * 1000);
	FT_CHECK(!last->done);
	return last;
}

/* -I gives the seconds, here and below. */
static void full_window(void)
{
	struct ft_agent agent = across_link("1", NULL);
	const struct ft_op *last = stay_full(&agent, 7);

	ft_peer_continue(agent.process);
	while (!last->done) {
		ft_agent_post(&agent, FT_RECV, FT_RENDEZVOUS, 0);
		ft_progress_for(50);
	}
	ft_await_all(agent.ep->node);
	FT_EQ(ft_ledger_count(&agent.ep->node->ledger, 0),
	      agent.ep->node->ledger.posted);
}

/* By then the kernel itself asks only rarely. */
static void cut_when_full(void)
{
	struct ft_agent agent = across_link("1", NULL);
	const struct ft_op *last = stay_full(&agent, 2);

	cut();
	ft_await(last, silence_error());
	check_reported(&agent);
	ft_agent_kill(&agent);
}

/* It ends between two of the kernel's tries, after which there is a long gap.
 */
static void short_outage(void)
{
	struct ft_agent agent = across_link("4", NULL);
	const struct ft_op *read;

	ft_set_link("cut");
	read = ft_post_to(&agent, FT_READ, FT_EAGER, 0);
	ft_progress_for(getenv("LOSS_DEFAULTS") ? 16000 : 7000);
	ft_set_link("mend");
	ft_await(read, 0);
}

struct waiting {
	const struct ft_op *send;
	const struct ft_op *recv;
};

/* Plain tcp needs FI_TCP_MAX_SAVED_SIZE for this. */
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
	struct ft_agent agent = with_keepalive("1", NULL);
	struct waiting waiting = start_waiting(&agent);

	ft_peer_stop(agent.process);
	ft_progress_for(ft_iterations(4) * 1000);
	ft_peer_continue(agent.process);
	finish_waiting(&agent, waiting);
	ft_exercise(&agent);
}

/* Each is probed at the same moment, and their queue is smaller than that. */
static void many_quiet_endpoints(void)
{
	const struct ft_config config = {
		.cq_size = 4, .tx_size = 4, .rx_size = 4, .separate_cqs = true
	};
	struct ft_node *node, *other;

	ft_setting("KEEPALIVE", "1");
	node = ft_node_open(&config);
	other = ft_node_open(&config);
	for (int i = 0; i < 16; i++)
		ft_link(ft_ep_open(node), other);
	for (struct ft_ep *ep = node->eps; ep; ep = ep->next)
		ft_recv_small(ep);
	ft_progress_for(5000);
	FT_EQ(ft_ledger_pending(&node->ledger), 16);
	for (struct ft_ep *ep = other->eps; ep; ep = ep->next)
		ft_await(ft_send_filled(ep, 8, 1), 0);
	ft_await_all(node);
	FT_EQ(ft_ledger_count(&node->ledger, 0), 16);
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(cut_while_waiting, FT_RDM, 1),
	FT_AGENT_CASE(cut_in_flight, FT_RELIABLE, 1),
	FT_AGENT_CASE(cut_wakes_sleeper, FT_RELIABLE, 1),
	FT_AGENT_CASE(cut_before_posts, FT_RELIABLE, 1),
	FT_AGENT_CASE(cut_under_injects, FT_RDM, 1),
	FT_AGENT_CASE(full_window, FT_RELIABLE, 1),
	FT_AGENT_CASE(cut_when_full, FT_RELIABLE, 1),
	FT_AGENT_CASE(short_outage, FT_RELIABLE, 1),
	FT_AGENT_CASE(outage_without_probes, FT_RDM, 1),
	FT_AGENT_CASE(stopped_peer, FT_RDM, 1),
	{ "many_quiet_endpoints", many_quiet_endpoints, FT_MSG, .fresh = true },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
