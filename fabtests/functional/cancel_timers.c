/* SPDX-License-Identifier: BSD-2-Clause */
/* The grace period and deadlines, and the sleepers that they must wake. */
#include <poll.h>

#include "fabtest.h"

#define DEADLINE_MS 300

static struct ft_pair open_pair(enum fi_wait_obj wait)
{
	struct ft_config config = ft_cancel_config();

	config.wait = wait;
	return ft_stalled_pair(&config);
}

static void set_deadline(const struct ft_ep *ep, uint64_t milliseconds)
{
	FT_OK(ft_settle_ops(ep)->set_deadline(ep->ep, milliseconds));
}

static void cancel_under_sleeper(enum ft_sleep how, enum fi_wait_obj wait)
{
	struct ft_pair pair = open_pair(wait);
	struct ft_sleeper sleeper = { .node = pair.a->node,
				      .how = how,
				      .wanted = 1 };
	const struct ft_op *send = ft_stuck_send(pair.a);

	ft_sleeper_start(&sleeper);
	ft_cancel(pair.a, send);
	ft_sleeper_join(&sleeper);
	FT_EQ(send->result.err, FI_ECANCELED);
	ft_carry_on(pair);
}

static void grace_wakes_sread(void)
{
	cancel_under_sleeper(FT_IN_SREAD, FI_WAIT_UNSPEC);
}

static void grace_wakes_wait_fd(void)
{
	cancel_under_sleeper(FT_ON_WAIT_FD, FI_WAIT_FD);
}

/* With no timeout: if nothing wakes it, the case is reported as hung. */
static void sleep_until(struct ft_node *node, const struct ft_op *op, int err)
{
	struct fi_cq_tagged_entry entry = { 0 };

	while (!op->done)
		ft_record_read(node, node->tx_cq,
			       fi_cq_sread(node->tx_cq, &entry, 1, NULL, -1),
			       &entry);
	FT_EQ(op->result.err, err);
}

static void sleep_after_cancel(void)
{
	struct ft_pair pair = open_pair(FI_WAIT_UNSPEC);
	const struct ft_op *send = ft_stuck_send(pair.a);

	ft_cancel(pair.a, send);
	sleep_until(pair.a->node, send, FI_ECANCELED);
	ft_carry_on(pair);
}

/* The peer is ready to receive, so any grace at all would let the send win. */
static void grace_zero(void)
{
	const struct ft_op *send;
	struct ft_pair pair;

	ft_setting("CANCEL_GRACE", "0");
	pair = open_pair(FI_WAIT_NONE);
	send = ft_stuck_send(pair.a);
	ft_post_tagged(pair.b, FT_TRECV,
		       ft_buf_open(pair.b->node, FT_RENDEZVOUS), send->tag);
	ft_cancel(pair.a, send);
	ft_drain(pair.a->node);
	pair.b->node->paused = false;
	ft_await(send, FI_ECANCELED);
	ft_await_all(pair.b->node);
	ft_carry_on(pair);
}

/* Outwaits the default. The sends then end by success and by peer loss. */
static void grace_never(void)
{
	const struct ft_op *received, *abandoned, *bystander;
	struct ft_pair pair;

	ft_setting("CANCEL_GRACE", "never");
	pair = open_pair(FI_WAIT_NONE);
	received = ft_stuck_send(pair.a);
	abandoned = ft_stuck_send(pair.a);
	bystander = ft_stuck_send(pair.a);
	ft_cancel(pair.a, received);
	ft_cancel(pair.a, abandoned);
	ft_progress_for(2500);
	FT_EQ(ft_ledger_pending(&pair.a->node->ledger), 3);

	pair.b->node->paused = false;
	ft_post_tagged(pair.b, FT_TRECV,
		       ft_buf_open(pair.b->node, FT_RENDEZVOUS), received->tag);
	ft_await(received, 0);
	ft_ep_close(pair.b);
	ft_await(abandoned, FI_ECANCELED);
	ft_await(bystander, FI_ECONNRESET);
}

static void expect_timeout(struct ft_pair pair)
{
	int64_t start = ft_now_ms();

	sleep_until(pair.a->node, ft_stuck_send(pair.a), FI_ETIMEDOUT);
	FT_CHECK(ft_now_ms() - start >= DEADLINE_MS - 2);
}

static void deadline_of_endpoint(void)
{
	struct ft_pair pair = open_pair(FI_WAIT_UNSPEC);
	struct ft_pair other = { ft_ep_open(pair.a->node), NULL };
	const struct ft_op *wildcard, *directed, *elsewhere;

	other.b = ft_link(other.a, ft_node_open(&pair.a->node->config));
	elsewhere = ft_stuck_send(other.a);
	set_deadline(pair.a, DEADLINE_MS);
	wildcard = ft_post_unmatched(pair.a, FT_TRECV, FT_EAGER);
	directed = ft_post_unmatched(pair.a, FT_DIRECTED_RECV, FT_EAGER);
	ft_progress_for(2 * DEADLINE_MS);
	FT_CHECK(!directed->done);
	expect_timeout(pair);
	set_deadline(pair.a, 0);
	ft_carry_on(pair);
	FT_CHECK(!wildcard->done && !directed->done && !elsewhere->done);
}

static void deadline_of_atomic(void)
{
	struct ft_pair pair = open_pair(FI_WAIT_NONE);
	struct ft_buf *word = ft_buf_open(pair.a->node, 8);

	set_deadline(pair.a, DEADLINE_MS);
	ft_await(ft_post_remote(pair, FT_FETCH_ATOMIC, word), FI_ETIMEDOUT);
	if (ft_provider_has("verbs"))
		return;
	set_deadline(pair.a, 0);
	ft_carry_on(pair);
	pair.b->node->paused = true;
	set_deadline(pair.a, DEADLINE_MS);
	ft_await(ft_post_remote(pair, FT_READ, word), FI_ETIMEDOUT);
}

static void deadline_of_process(void)
{
	const struct ft_op *send;
	struct ft_pair pair;

	ft_setting("DEADLINE", "0.3");
	pair = open_pair(FI_WAIT_UNSPEC);
	expect_timeout(pair);
	set_deadline(pair.a, 0);
	set_deadline(pair.b, 0);
	ft_carry_on(pair);
	send = ft_stuck_send(pair.a);
	ft_progress_for(3 * DEADLINE_MS);
	FT_CHECK(!send->done);
}

/* The queue is waited on before it joins endpoints whose timer runs already. */
static void timer_of_late_queue(void)
{
	struct fi_cq_attr attr = { .wait_obj = FI_WAIT_FD };
	struct pollfd watch = { .events = POLLIN };
	struct ft_ep *early, *late;
	struct fid_cq *shared, *added;
	struct ft_node *node;

	ft_setting("DEADLINE", "60");
	node = ft_node_open(&(struct ft_config){ .wait = FI_WAIT_FD });
	attr.format = node->config.format;
	shared = node->rx_cq;
	early = ft_ep_open(node);
	FT_OK(fi_cq_open(node->domain, &attr, &added, node));
	FT_OK(fi_control(&added->fid, FI_GETWAIT, &watch.fd));
	FT_REPEAT((void)0,
		  !fi_trywait(node->fabric, &(struct fid *){ &added->fid }, 1));

	ft_post_unmatched(early, FT_RECV, FT_EAGER);
	node->rx_cq = added;
	late = ft_ep_open(node);
	node->rx_cq = shared;
	ft_post_unmatched(late, FT_RECV, FT_EAGER);
	FT_EQ(poll(&watch, 1, ft_timeout_ms()), 1);

	ft_ep_close(early);
	ft_ep_close(late);
	FT_EQ(ft_drain_cq(node, shared), 1);
	FT_EQ(ft_drain_cq(node, added), 1);
	FT_CLOSE(added);
}

static void deadline_on_msg(void)
{
	const struct ft_transfer send = { .kind = FT_SEND,
					  .size = FT_SEGMENTED };
	struct ft_pair pair = open_pair(FI_WAIT_NONE);
	const struct ft_ledger *ledger = &pair.a->node->ledger;

	/* The flood must be over before the connection is cut. */
	set_deadline(pair.a, 2000);
	ft_flood(pair.a, send, FT_BATCH);
	ft_await_all(pair.a->node);
	FT_CHECK(ft_ledger_count(ledger, FI_ETIMEDOUT));
}

static const struct ft_case cases[] = {
	{ "grace_wakes_sread", grace_wakes_sread, .types = FT_RDM },
	{ "grace_wakes_wait_fd", grace_wakes_wait_fd, .types = FT_RDM },
	{ "sleep_after_cancel", sleep_after_cancel, .types = FT_RDM },
	{ "deadline_of_endpoint", deadline_of_endpoint, .types = FT_RDM },
	{ "deadline_of_atomic", deadline_of_atomic, .types = FT_RDM },
	{ "deadline_on_msg", deadline_on_msg, .types = FT_MSG },
	{ "deadline_of_process", deadline_of_process, FT_RDM, .fresh = true },
	{ "timer_of_late_queue", timer_of_late_queue, FT_RELIABLE,
	  .fresh = true },
	{ "grace_zero", grace_zero, FT_RDM, .fresh = true },
	{ "grace_never", grace_never, FT_RDM, .fresh = true },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
