/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Public reports about a peer that is gone. Any error code will do here, so
 * that stock libfabric fails a case only for the reason that was reported.
 */
#include <stdlib.h>

#include "workload.h"

#define REQUEST_SIZE 224
#define LAST_TAG 100

static void await_failure(const struct ft_op *op)
{
	FT_UNTIL(op->done);
	FT_CHECK(op->result.err);
}

static void cancel(const struct puppet *puppet, const struct ft_op *op)
{
	fi_cancel(&puppet->ep->ep->fid, op->context);
}

/* The death has not been noticed, so the next posts are accepted. */
static struct puppet just_killed(const struct ft_config *config)
{
	struct puppet puppet = puppet_connected(loss_ep_open(config));

	puppet_kill(&puppet);
	return puppet;
}

/* libfabric 7287. A socket may take the request, which is then a success. */
static void small_request(void)
{
	struct puppet puppet = just_killed(NULL);
	const struct ft_op *reply =
		post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, UNSENT_TAG);
	const struct ft_op *request =
		post_to(&puppet, FT_TSEND, REQUEST_SIZE, UNSENT_TAG);

	/* Stock rxm leaves the tag out of a cancel, which is another matter. */
	puppet.ep->node->ledger.lenient = true;
	ft_progress_for(100);
	cancel(&puppet, reply);
	cancel(&puppet, request);
	FT_UNTIL(request->done);
	await_failure(reply);
}

/* libfabric 5701: the peer has the request, but dies before it answers. */
static void large_request(void)
{
	struct puppet puppet = puppet_connected(loss_ep_open(NULL));
	const struct ft_op *request =
		post_to(&puppet, FT_TSEND, FT_RENDEZVOUS, UNSENT_TAG);

	send_checked(&puppet, FT_EAGER, LAST_TAG);
	puppet_kill(&puppet);
	cancel(&puppet, request);
	await_failure(request);
}

/* libfabric 10997 */
static void reply_receive(void)
{
	struct puppet puppet = puppet_connected(loss_ep_open(NULL));
	const struct ft_op *wildcard =
		post_to(&puppet, FT_TRECV, FT_EAGER, UNSENT_TAG);
	const struct ft_op *reply =
		post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, UNSENT_TAG);

	puppet_kill(&puppet);
	await_failure(reply);
	FT_CHECK(!wildcard->done);
}

static ssize_t try_write(struct puppet *puppet)
{
	struct ft_ledger *ledger = &puppet->ep->node->ledger;
	struct ft_op *op = ft_expect(ledger, FI_RMA | FI_WRITE, 0);
	ssize_t ret = fi_write(puppet->ep->ep, puppet->buf->data, FT_EAGER,
			       puppet->buf->desc, puppet->addr,
			       puppet->contact.scratch.addr,
			       puppet->contact.scratch.key, op);

	if (ret)
		ft_retract(ledger, op);
	return ret;
}

static bool is_refused_for_good(struct puppet *puppet)
{
	ssize_t ret = try_write(puppet);

	return ret && ret != -FI_EAGAIN;
}

/* libfabric 7441 */
static void endless_retry(void)
{
	struct puppet puppet;

	FT_OK(setenv("FI_OFI_SETTLE_RECONNECT_TIMEOUT", "300ms", 1));
	puppet = just_killed(NULL);
	FT_UNTIL(is_refused_for_good(&puppet));
	ft_await_all(puppet.ep->node);
}

/* libfabric 6720 */
static void sender_exits_first(void)
{
	struct puppet puppet = puppet_connected(loss_ep_open(NULL));
	struct ft_node *node = puppet.ep->node;

	node->paused = true;
	puppet_post(&puppet, FT_TSEND, FT_EAGER, LAST_TAG);
	puppet_await(&puppet);
	ft_peer_finish(puppet.process);
	node->paused = false;
	ft_progress_for(300);
	receive_checked(&puppet, FT_DIRECTED_RECV, FT_EAGER, LAST_TAG);
}

/* libfabric 6665: a server outlives a client that it was transferring with. */
static void client_dies_in_transfer(void)
{
	struct ft_ep *server = loss_ep_open(NULL);
	struct puppet survivor = puppet_connected(server);
	struct puppet victim = puppet_connected(server);

	server->node->ledger.lenient = true;
	puppet_stall(&victim);
	for (int i = 0; i < FT_BATCH; i++)
		post_to(&victim, i % 2 ? FT_WRITE : FT_READ, FT_RENDEZVOUS, 0);
	puppet_kill(&victim);
	ft_await_all(server->node);
	send_checked(&survivor, FT_SEGMENTED, LAST_TAG);
	read_checked(&survivor);
}

/* libfabric 4672 */
static void outstanding_sends(void)
{
	struct puppet puppet = puppet_connected(loss_ep_open(NULL));
	struct ft_node *node = puppet.ep->node;

	puppet_stall(&puppet);
	for (int i = 0; i < FT_BATCH; i++)
		post_to(&puppet, FT_SEND, FT_RENDEZVOUS, 0);
	puppet_kill(&puppet);
	FT_UNTIL((ft_poll_eq(node), puppet.ep->shut_down));
	/* What a program does on that event. */
	fi_shutdown(puppet.ep->ep, 0);
	ft_await_all(node);
}

/* libfabric 7359. The ledger checks the flags of cancels only. */
static void flags_of_failures(void)
{
	static const enum ft_kind kinds[] = { FT_READ, FT_WRITE, FT_SEND };
	struct puppet puppet = just_killed(NULL);
	const struct ft_op *ops[FT_COUNT(kinds)];

	for (size_t i = 0; i < FT_COUNT(kinds); i++)
		ops[i] = post_to(&puppet, kinds[i], FT_EAGER, 0);
	if (ft_opts.type == FI_EP_MSG)
		fi_shutdown(puppet.ep->ep, 0);
	await_failure(ops[0]);
	for (size_t i = 0; i < FT_COUNT(kinds); i++) {
		FT_UNTIL(ops[i]->done);
		FT_EQ(ops[i]->result.flags, ops[i]->flags);
	}
}

static struct ft_op *send_unsignalled(struct puppet *puppet, size_t size)
{
	struct ft_op *op =
		ft_expect(&puppet->ep->node->ledger, FI_MSG | FI_SEND, 0);
	const struct iovec iov = { puppet->buf->data, size };
	const struct fi_msg msg = { .msg_iov = &iov,
				    .desc = &puppet->buf->desc,
				    .iov_count = 1,
				    .addr = puppet->addr,
				    .context = op };

	op->silent = true;
	FT_POST(fi_sendmsg(puppet->ep->ep, &msg, 0));
	return op;
}

/* libfabric 11822: a failure is reported although no entry was asked for. */
static void unsignalled(void)
{
	const struct ft_config config = { .selective = true };
	struct puppet puppet = puppet_start(loss_ep_open(&config));
	const struct ft_op *delivered, *last = NULL;

	ft_fill(puppet.buf->data, FT_EAGER, 0);
	puppet_post(&puppet, FT_RECV, FT_EAGER, 0);
	delivered = send_unsignalled(&puppet, FT_EAGER);
	puppet_await(&puppet);
	puppet_stall(&puppet);
	for (int i = 0; i < FT_BATCH; i++)
		last = send_unsignalled(&puppet, FT_RENDEZVOUS);
	puppet_kill(&puppet);
	if (ft_opts.type == FI_EP_MSG)
		fi_shutdown(puppet.ep->ep, 0);
	await_failure(last);
	FT_CHECK(!delivered->done);
}

static const struct ft_case cases[] = {
	PUPPET_CASE(small_request, FT_RDM, 1),
	PUPPET_CASE(large_request, FT_RDM, 1),
	PUPPET_CASE(reply_receive, FT_RDM, 1),
	PUPPET_CASE(endless_retry, FT_RDM, 1),
	PUPPET_CASE(sender_exits_first, FT_RDM, 1),
	PUPPET_CASE(client_dies_in_transfer, FT_RDM, 2),
	PUPPET_CASE(outstanding_sends, FT_MSG, 1),
	PUPPET_CASE(flags_of_failures, FT_RELIABLE, 1),
	PUPPET_CASE(unsignalled, FT_RELIABLE, 1),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
