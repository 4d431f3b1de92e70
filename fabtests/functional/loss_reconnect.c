/* SPDX-License-Identifier: BSD-2-Clause */
/* Connections that come and go without a loss; restarts; refusals. */
#include <stdlib.h>

#include "fabtest.h"

enum {
	REQUEST_TAG = 100,
	REPLY_TAG
};

#define REFUSAL_MS 600
#define REFUSAL_TEXT "600ms"

static struct ft_transfer small(struct ft_ep *ep, enum ft_kind kind)
{
	return (struct ft_transfer){ .kind = kind,
				     .buf = ft_buf_open(ep->node, FT_EAGER),
				     .size = FT_EAGER };
}

static void verify_no_failure(struct ft_node *node)
{
	ft_await_all(node);
	FT_EQ(ft_ledger_count(&node->ledger, 0), node->ledger.posted);
}

/* Both requests are out before either is seen, so one of them is rejected. */
static void cross(struct ft_ep *a, struct ft_ep *b)
{
	struct ft_ep *const eps[] = { a, b };
	struct ft_transfer sends[2];
	const struct ft_op *sent[2] = { 0 };

	for (int i = 0; i < 2; i++) {
		const struct ft_transfer recv = small(eps[i], FT_DIRECTED_RECV);

		ft_post(eps[i], &recv);
		sends[i] = small(eps[i], FT_TSEND);
	}
	FT_UNTIL((sent[0] = sent[0] ? sent[0] : ft_try_post(a, &sends[0]),
		  sent[1] = sent[1] ? sent[1] : ft_try_post(b, &sends[1]),
		  sent[0] && sent[1]));
	verify_no_failure(a->node);
	verify_no_failure(b->node);
}

static void simultaneous_connect(void)
{
	const struct ft_config config = { .caps = FI_TAGGED |
						  FI_DIRECTED_RECV };

	for (int i = ft_iterations(4); i > 0; i--) {
		struct ft_pair pair = ft_pair_open(&config);

		cross(pair.a, pair.b);
		cross(pair.b, pair.a);
		ft_close_nodes();
	}
}

/* Another peer's loss leaves an endpoint's connection to itself alone. */
static void self_send(void)
{
	struct ft_ep *ep = ft_loss_ep(NULL);
	struct ft_agent other = ft_agent_connected(ep);
	const struct ft_contact own = { .name = ft_name_of(&ep->ep->fid) };
	struct ft_agent sender = ft_agent_at(ep, &own);
	struct ft_agent receiver = sender;
	const struct ft_op *send;

	receiver.buf = ft_buf_open(ep->node, FT_RENDEZVOUS);
	ft_fill(sender.buf->data, FT_RENDEZVOUS, REQUEST_TAG);
	send = ft_post_to(&sender, FT_TSEND, FT_RENDEZVOUS, REQUEST_TAG);
	ft_agent_kill_and_notice(&other);
	ft_receive_checked(&receiver, FT_DIRECTED_RECV, FT_RENDEZVOUS,
			   REQUEST_TAG);
	ft_await(send, 0);
}

static void restart(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	struct ft_workload workload = { .agent = &agent };

	ft_workload_post_and_kill(&workload);
	ft_workload_await(&workload, FI_ECONNRESET);
	ft_agent_restart(&agent);
	ft_agent_connect(&agent);
	ft_exercise(&agent);
	ft_agent_kill_and_notice(&agent);
}

/* The new process is calling before we have seen the old one go. */
static void restart_unnoticed(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	struct ft_workload workload = { .agent = &agent };

	ft_workload_post_and_kill(&workload);
	ft_agent_restart(&agent);
	ft_agent_post(&agent, FT_TSEND, FT_EAGER, REPLY_TAG);
	ft_workload_await(&workload, FI_ECONNRESET);
	ft_receive_checked(&agent, FT_DIRECTED_RECV, FT_EAGER, REPLY_TAG);
	ft_exercise(&agent);
}

/* Mercury posts the receive for a reply, then sends the request. */
static void receive_then_reconnect(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	const struct ft_op *reply;

	ft_agent_kill_and_notice(&agent);
	ft_agent_restart(&agent);
	reply = ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, REPLY_TAG);
	ft_await(ft_post_to(&agent, FT_TSEND, FT_EAGER, REQUEST_TAG), 0);
	ft_progress_for(FT_LONG_ENOUGH_MS);
	ft_agent_post(&agent, FT_TSEND, FT_EAGER, REPLY_TAG);
	ft_await(reply, 0);
	FT_CHECK(ft_is_filled(agent.buf->data, FT_EAGER, REPLY_TAG));
}

/* Tries for limit_ms, and returns the first answer that is not -FI_EAGAIN. */
static ssize_t knock(struct ft_agent *agent, bool inject, int limit_ms)
{
	static struct fi_context2 context;
	struct fid_ep *ep = agent->ep->ep;
	const struct ft_buf *buf = agent->buf;
	struct ft_wait wait = { 0 };
	ssize_t ret = -FI_EAGAIN;

	while (ret == -FI_EAGAIN && ft_wait_more(&wait, limit_ms)) {
		ft_progress();
		ret = inject ? fi_tinject(ep, buf->data, 1, agent->addr, 0) :
			       fi_tsend(ep, buf->data, 1, buf->desc,
					agent->addr, 0, &context);
	}
	return ret;
}

static void expect_refusals_then_recovery(struct ft_agent *agent, int64_t start)
{
	FT_EQ(knock(agent, false, ft_timeout_ms()), -FI_ECONNREFUSED);
	FT_CHECK(ft_now_ms() - start >= REFUSAL_MS);
	FT_EQ(knock(agent, true, ft_timeout_ms()), -FI_ECONNREFUSED);
	ft_await(ft_post_to(agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG),
		 FI_ECONNRESET);

	ft_agent_restart(agent);
	/* The answer to the last attempt may still be on its way. */
	FT_REPEAT((void)0, !knock(agent, true, ft_timeout_ms()));
	ft_send_checked(agent, FT_EAGER, REQUEST_TAG);
}

/* The address of a peer that was never connected, and is not listening. */
static struct ft_agent absent_peer(const char *timeout)
{
	struct ft_agent agent;

	ft_setting("CONNECT_TIMEOUT", timeout);
	ft_setting("RECONNECT_TIMEOUT", "10ms");
	agent = ft_agent_start(ft_loss_ep(NULL));
	ft_agent_kill(&agent);
	return agent;
}

static void refused(void)
{
	struct ft_agent agent = absent_peer(REFUSAL_TEXT);

	expect_refusals_then_recovery(&agent, ft_now_ms());
}

static void refused_after_loss(void)
{
	struct ft_agent agent;
	int64_t start;

	ft_setting("CONNECT_TIMEOUT", "never");
	ft_setting("RECONNECT_TIMEOUT", REFUSAL_TEXT);
	agent = ft_agent_connected(ft_loss_ep(NULL));
	start = ft_now_ms();
	ft_agent_kill_and_notice(&agent);
	expect_refusals_then_recovery(&agent, start);
}

static void start_late(const char *timeout)
{
	struct ft_agent agent = absent_peer(timeout);
	const struct ft_op *reply =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, REPLY_TAG);

	FT_EQ(knock(&agent, false, FT_LONG_ENOUGH_MS), -FI_EAGAIN);
	ft_agent_restart(&agent);
	ft_send_checked(&agent, FT_EAGER, REQUEST_TAG);
	ft_agent_post(&agent, FT_TSEND, FT_EAGER, REPLY_TAG);
	ft_await(reply, 0);
}

static void late_start(void)
{
	start_late("1min");
}

static void endless_patience(void)
{
	start_late("0");
}

static const struct ft_case cases[] = {
	{ .name = "simultaneous_connect",
	  .run = simultaneous_connect,
	  .types = FT_RDM },
	FT_AGENT_CASE(self_send, FT_RDM, 1),
	FT_AGENT_CASE(restart, FT_RDM, 2),
	FT_AGENT_CASE(restart_unnoticed, FT_RDM, 2),
	FT_AGENT_CASE(receive_then_reconnect, FT_RDM, 2),
	FT_AGENT_CASE(refused, FT_RDM, 2),
	FT_AGENT_CASE(refused_after_loss, FT_RDM, 2),
	FT_AGENT_CASE(late_start, FT_RDM, 2),
	FT_AGENT_CASE(endless_patience, FT_RDM, 2),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
