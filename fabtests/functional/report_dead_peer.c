/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Public reports about a peer that is gone. Any error code will do here, so
 * that stock libfabric fails a case only for the reason that was reported.
 */
#include <stdlib.h>

#include "fabtest.h"

#define REQUEST_SIZE 224
#define LAST_TAG 100

static void await_failure(const struct ft_op *op)
{
	FT_UNTIL(op->done);
	FT_CHECK(op->result.err);
}

static void cancel(const struct ft_agent *agent, const struct ft_op *op)
{
	fi_cancel(&agent->ep->ep->fid, op->context);
}

/* The death has not been noticed, so the next posts are accepted. */
static struct ft_agent just_killed(const struct ft_config *config)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(config));

	ft_agent_kill(&agent);
	return agent;
}

/* libfabric 7287. A socket may take the request, which is then a success. */
static void small_request(void)
{
	struct ft_agent agent = just_killed(NULL);
	const struct ft_op *reply =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG);
	const struct ft_op *request =
		ft_post_to(&agent, FT_TSEND, REQUEST_SIZE, FT_UNSENT_TAG);

	/* Stock rxm leaves the tag out of a cancel, which is another matter. */
	agent.ep->node->ledger.lenient = true;
	ft_progress_for(100);
	cancel(&agent, reply);
	cancel(&agent, request);
	FT_UNTIL(request->done);
	await_failure(reply);
}

/* libfabric 5701: the peer has the request, but dies before it answers. */
static void large_request(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	const struct ft_op *request =
		ft_post_to(&agent, FT_TSEND, FT_RENDEZVOUS, FT_UNSENT_TAG);

	ft_send_checked(&agent, FT_EAGER, LAST_TAG);
	ft_agent_kill(&agent);
	cancel(&agent, request);
	await_failure(request);
}

/* libfabric 10997 */
static void reply_receive(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	const struct ft_op *wildcard =
		ft_post_to(&agent, FT_TRECV, FT_EAGER, FT_UNSENT_TAG);
	const struct ft_op *reply =
		ft_post_to(&agent, FT_DIRECTED_RECV, FT_EAGER, FT_UNSENT_TAG);

	ft_agent_kill(&agent);
	await_failure(reply);
	FT_CHECK(!wildcard->done);
}

static ssize_t try_write(struct ft_agent *agent)
{
	struct ft_ledger *ledger = &agent->ep->node->ledger;
	struct ft_op *op = ft_expect(ledger, FI_RMA | FI_WRITE, 0);
	ssize_t ret = fi_write(agent->ep->ep, agent->buf->data, FT_EAGER,
			       agent->buf->desc, agent->addr,
			       agent->contact.scratch.addr,
			       agent->contact.scratch.key, op);

	if (ret)
		ft_retract(ledger, op);
	return ret;
}

static bool is_refused_for_good(struct ft_agent *agent)
{
	ssize_t ret = try_write(agent);

	return ret && ret != -FI_EAGAIN;
}

/* libfabric 7441 */
static void endless_retry(void)
{
	struct ft_agent agent;

	ft_setting("RECONNECT_TIMEOUT", "300ms");
	agent = just_killed(NULL);
	FT_UNTIL(is_refused_for_good(&agent));
	ft_await_all(agent.ep->node);
}

/* libfabric 6720 */
static void sender_exits_first(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	struct ft_node *node = agent.ep->node;

	node->paused = true;
	ft_agent_post(&agent, FT_TSEND, FT_EAGER, LAST_TAG);
	ft_agent_await(&agent);
	ft_peer_finish(agent.process);
	node->paused = false;
	ft_progress_for(300);
	ft_receive_checked(&agent, FT_DIRECTED_RECV, FT_EAGER, LAST_TAG);
}

/* libfabric 6665: a server outlives a client that it was transferring with. */
static void client_dies_in_transfer(void)
{
	struct ft_ep *server = ft_loss_ep(NULL);
	struct ft_agent survivor = ft_agent_connected(server);
	struct ft_agent victim = ft_agent_connected(server);

	server->node->ledger.lenient = true;
	ft_agent_stall(&victim);
	for (int i = 0; i < FT_BATCH; i++)
		ft_post_to(&victim, i % 2 ? FT_WRITE : FT_READ, FT_RENDEZVOUS,
			   0);
	ft_agent_kill(&victim);
	ft_await_all(server->node);
	ft_send_checked(&survivor, FT_SEGMENTED, LAST_TAG);
	ft_read_checked(&survivor);
}

/* libfabric 4672 */
static void outstanding_sends(void)
{
	struct ft_agent agent = ft_agent_connected(ft_loss_ep(NULL));
	struct ft_node *node = agent.ep->node;

	ft_agent_stall(&agent);
	for (int i = 0; i < FT_BATCH; i++)
		ft_post_to(&agent, FT_SEND, FT_RENDEZVOUS, 0);
	ft_agent_kill(&agent);
	FT_UNTIL((ft_poll_eq(node), agent.ep->shut_down));
	/* What a program does on that event. */
	fi_shutdown(agent.ep->ep, 0);
	ft_await_all(node);
}

/* libfabric 7359. The ledger checks the flags of cancels only. */
static void flags_of_failures(void)
{
	static const enum ft_kind kinds[] = { FT_READ, FT_WRITE, FT_SEND };
	struct ft_agent agent = just_killed(NULL);
	const struct ft_op *ops[FT_COUNT(kinds)];

	for (size_t i = 0; i < FT_COUNT(kinds); i++)
		ops[i] = ft_post_to(&agent, kinds[i], FT_EAGER, 0);
	if (ft_opts.type == FI_EP_MSG)
		fi_shutdown(agent.ep->ep, 0);
	await_failure(ops[0]);
	for (size_t i = 0; i < FT_COUNT(kinds); i++) {
		FT_UNTIL(ops[i]->done);
		FT_EQ(ops[i]->result.flags, ops[i]->flags);
	}
}

static struct ft_op *send_unsignalled(struct ft_agent *agent, size_t size)
{
	struct ft_op *op =
		ft_expect(&agent->ep->node->ledger, FI_MSG | FI_SEND, 0);
	const struct iovec iov = { agent->buf->data, size };
	const struct fi_msg msg = { .msg_iov = &iov,
				    .desc = &agent->buf->desc,
				    .iov_count = 1,
				    .addr = agent->addr,
				    .context = op };

	op->silent = true;
	FT_POST(fi_sendmsg(agent->ep->ep, &msg, 0));
	return op;
}

/* libfabric 11822: a failure is reported although no entry was asked for. */
static void unsignalled(void)
{
	const struct ft_config config = { .selective = true };
	struct ft_agent agent = ft_agent_start(ft_loss_ep(&config));
	const struct ft_op *delivered, *last = NULL;

	ft_fill(agent.buf->data, FT_EAGER, 0);
	ft_agent_post(&agent, FT_RECV, FT_EAGER, 0);
	delivered = send_unsignalled(&agent, FT_EAGER);
	ft_agent_await(&agent);
	ft_agent_stall(&agent);
	for (int i = 0; i < FT_BATCH; i++)
		last = send_unsignalled(&agent, FT_RENDEZVOUS);
	ft_agent_kill(&agent);
	if (ft_opts.type == FI_EP_MSG)
		fi_shutdown(agent.ep->ep, 0);
	await_failure(last);
	FT_CHECK(!delivered->done);
}

static const struct ft_case cases[] = {
	FT_AGENT_CASE(small_request, FT_RDM, 1),
	FT_AGENT_CASE(large_request, FT_RDM, 1),
	FT_AGENT_CASE(reply_receive, FT_RDM, 1),
	FT_AGENT_CASE(endless_retry, FT_RDM, 1),
	FT_AGENT_CASE(sender_exits_first, FT_RDM, 1),
	FT_AGENT_CASE(client_dies_in_transfer, FT_RDM, 2),
	FT_AGENT_CASE(outstanding_sends, FT_MSG, 1),
	FT_AGENT_CASE(flags_of_failures, FT_RELIABLE, 1),
	FT_AGENT_CASE(unsignalled, FT_RELIABLE, 1),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
