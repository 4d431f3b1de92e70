/* SPDX-License-Identifier: BSD-2-Clause */
/* Connections that come and go without a loss; restarts; refusals. */
#include <stdlib.h>

#include "workload.h"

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

/* Both requests are out before either is seen, so rxm rejects one of them. */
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

/* rxm joins an endpoint to itself with two connections. */
static void self_send(void)
{
	struct ft_ep *ep = loss_ep_open(NULL);
	struct puppet other = puppet_connected(ep);
	const struct contact own = { .name = ft_name_of(&ep->ep->fid) };
	struct puppet sender = puppet_at(ep, &own);
	struct puppet receiver = sender;
	const struct ft_op *send;

	receiver.buf = ft_buf_open(ep->node, FT_RENDEZVOUS);
	ft_fill(sender.buf->data, FT_RENDEZVOUS, REQUEST_TAG);
	send = post_to(&sender, FT_TSEND, FT_RENDEZVOUS, REQUEST_TAG);
	kill_and_notice(&other);
	receive_checked(&receiver, FT_DIRECTED_RECV, FT_RENDEZVOUS,
			REQUEST_TAG);
	ft_await(send, 0);
}

static void restart(void)
{
	struct puppet puppet = puppet_connected(loss_ep_open(NULL));
	struct doomed doomed = { .puppet = &puppet };

	doom_and_kill(&doomed);
	await_doomed(&doomed, FI_ECONNRESET);
	puppet_restart(&puppet);
	puppet_connect(&puppet);
	exercise(&puppet);
	kill_and_notice(&puppet);
}

/* The new process is calling before we have seen the old one go. */
static void restart_unnoticed(void)
{
	struct puppet puppet = puppet_connected(loss_ep_open(NULL));
	struct doomed doomed = { .puppet = &puppet };

	doom_and_kill(&doomed);
	puppet_restart(&puppet);
	puppet_post(&puppet, FT_TSEND, FT_EAGER, REPLY_TAG);
	await_doomed(&doomed, FI_ECONNRESET);
	receive_checked(&puppet, FT_DIRECTED_RECV, FT_EAGER, REPLY_TAG);
	exercise(&puppet);
}

/* Mercury posts the receive for a reply, then sends the request. */
static void receive_then_reconnect(void)
{
	struct puppet puppet = puppet_connected(loss_ep_open(NULL));
	const struct ft_op *reply;

	kill_and_notice(&puppet);
	puppet_restart(&puppet);
	reply = post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, REPLY_TAG);
	ft_await(post_to(&puppet, FT_TSEND, FT_EAGER, REQUEST_TAG), 0);
	ft_progress_for(LONG_ENOUGH_MS);
	puppet_post(&puppet, FT_TSEND, FT_EAGER, REPLY_TAG);
	ft_await(reply, 0);
	FT_CHECK(ft_is_filled(puppet.buf->data, FT_EAGER, REPLY_TAG));
}

/* Tries for limit_ms, and returns the first answer that is not -FI_EAGAIN. */
static ssize_t knock(struct puppet *puppet, bool inject, int limit_ms)
{
	static struct fi_context2 context;
	struct fid_ep *ep = puppet->ep->ep;
	const struct ft_buf *buf = puppet->buf;
	struct ft_wait wait = { 0 };
	ssize_t ret = -FI_EAGAIN;

	while (ret == -FI_EAGAIN && ft_wait_more(&wait, limit_ms)) {
		ft_progress();
		ret = inject ? fi_tinject(ep, buf->data, 1, puppet->addr, 0) :
			       fi_tsend(ep, buf->data, 1, buf->desc,
					puppet->addr, 0, &context);
	}
	return ret;
}

static void expect_refusals_then_recovery(struct puppet *puppet, int64_t start)
{
	FT_EQ(knock(puppet, false, ft_timeout_ms()), -FI_ECONNREFUSED);
	FT_CHECK(ft_now_ms() - start >= REFUSAL_MS);
	FT_EQ(knock(puppet, true, ft_timeout_ms()), -FI_ECONNREFUSED);
	ft_await(post_to(puppet, FT_DIRECTED_RECV, FT_EAGER, UNSENT_TAG),
		 FI_ECONNRESET);

	puppet_restart(puppet);
	/* The answer to the last attempt may still be on its way. */
	FT_REPEAT((void)0, !knock(puppet, true, ft_timeout_ms()));
	send_checked(puppet, FT_EAGER, REQUEST_TAG);
}

/* The address of a peer that was never connected, and is not listening. */
static struct puppet absent_peer(const char *timeout)
{
	struct puppet puppet;

	FT_OK(setenv("FI_OFI_SETTLE_CONNECT_TIMEOUT", timeout, 1));
	FT_OK(setenv("FI_OFI_SETTLE_RECONNECT_TIMEOUT", "10ms", 1));
	puppet = puppet_start(loss_ep_open(NULL));
	puppet_kill(&puppet);
	return puppet;
}

static void refused(void)
{
	struct puppet puppet = absent_peer(REFUSAL_TEXT);

	expect_refusals_then_recovery(&puppet, ft_now_ms());
}

static void refused_after_loss(void)
{
	struct puppet puppet;
	int64_t start;

	FT_OK(setenv("FI_OFI_SETTLE_CONNECT_TIMEOUT", "never", 1));
	FT_OK(setenv("FI_OFI_SETTLE_RECONNECT_TIMEOUT", REFUSAL_TEXT, 1));
	puppet = puppet_connected(loss_ep_open(NULL));
	start = ft_now_ms();
	kill_and_notice(&puppet);
	expect_refusals_then_recovery(&puppet, start);
}

static void start_late(const char *timeout)
{
	struct puppet puppet = absent_peer(timeout);
	const struct ft_op *reply =
		post_to(&puppet, FT_DIRECTED_RECV, FT_EAGER, REPLY_TAG);

	FT_EQ(knock(&puppet, false, LONG_ENOUGH_MS), -FI_EAGAIN);
	puppet_restart(&puppet);
	send_checked(&puppet, FT_EAGER, REQUEST_TAG);
	puppet_post(&puppet, FT_TSEND, FT_EAGER, REPLY_TAG);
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
	PUPPET_CASE(self_send, FT_RDM, 1),
	PUPPET_CASE(restart, FT_RDM, 2),
	PUPPET_CASE(restart_unnoticed, FT_RDM, 2),
	PUPPET_CASE(receive_then_reconnect, FT_RDM, 2),
	PUPPET_CASE(refused, FT_RDM, 2),
	PUPPET_CASE(refused_after_loss, FT_RDM, 2),
	PUPPET_CASE(late_start, FT_RDM, 2),
	PUPPET_CASE(endless_patience, FT_RDM, 2),
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
