/* SPDX-License-Identifier: BSD-2-Clause */
/* Operations that have to end when their peer is killed, or at a cancel. */
#include <poll.h>
#include <stdio.h>

#include "fabtest.h"

#define TAG 0x10
#define QUIET_MS 150
#define MOST_PENDING 200
#define MOST_INJECTED (64 << 20)
#define MOST_IDLE_ROUNDS 20

/* What the victim does before it stops making progress. */
enum last_act {
	NOTHING,
	OFFERS,
	BEGINS_READING,
};

/* Returns the victim's process, which makes no more progress. */
static struct ft_peer *start_victim(struct ft_ep *ep, enum last_act act)
{
	struct ft_agent victim = ft_agent_connected(ep);

	if (act == OFFERS)
		ft_agent_post(&victim, FT_TSEND, FT_RENDEZVOUS, TAG);
	ft_agent_flush_from(&victim);
	ft_agent_stall(&victim);
	if (act == BEGINS_READING) {
		ft_post_tagged(ep, FT_TSEND,
			       ft_buf_open(ep->node, ft_stalling_size()), TAG);
		ft_agent_flush_to(&victim);
		ft_agent_post(&victim, FT_TRECV, ft_stalling_size(), TAG);
	}
	return victim.process;
}

static struct ft_ep *open_survivor(void)
{
	struct ft_config config = ft_rdm_config();

	config.counters = true;
	config.wait = FI_WAIT_UNSPEC;
	return ft_lone_ep(&config);
}

/* Posts one of each size. They follow the first in the ledger. */
static const struct ft_op *post_each_size(struct ft_ep *ep, enum ft_kind kind)
{
	const struct ft_op *first = ft_post_unmatched(ep, kind, ft_sizes[0]);

	for (size_t i = 1; i < FT_COUNT(ft_sizes); i++)
		ft_post_unmatched(ep, kind, ft_sizes[i]);
	return first;
}

static void untagged_lost(void)
{
	struct ft_ep *ep = open_survivor();
	struct ft_peer *peer = start_victim(ep, NOTHING);
	const struct ft_op *ops = post_each_size(ep, FT_UNTAGGED_DIRECTED_RECV);
	const struct ft_op *wildcard = ft_post_unmatched(ep, FT_RECV, 8);

	ft_peer_kill(peer);
	for (size_t i = 0; i < FT_COUNT(ft_sizes); i++)
		ft_await(&ops[i], FI_ECONNRESET);
	ft_await(ft_post_unmatched(ep, FT_UNTAGGED_DIRECTED_RECV, 8),
		 FI_ECONNRESET);
	FT_CHECK(!wildcard->done);
}

static void untagged_canceled(void)
{
	struct ft_pair pair = ft_rdm_pair();
	const struct ft_op *ops =
		post_each_size(pair.b, FT_UNTAGGED_DIRECTED_RECV);

	for (size_t i = FT_COUNT(ft_sizes); i--;) {
		ft_cancel(pair.b, &ops[i]);
		ft_await(&ops[i], FI_ECANCELED);
	}
	ft_ping(pair.a, pair.b);
}

static void lost(void)
{
	struct ft_ep *ep = open_survivor();
	struct ft_peer *peer = start_victim(ep, OFFERS);
	const struct ft_op *send = ft_stuck_send(ep);
	const struct ft_op *directed =
		ft_post_unmatched(ep, FT_DIRECTED_RECV, FT_EAGER);
	const struct ft_op *matched;

	ft_peer_kill(peer);
	matched = ft_post_tagged(ep, FT_TRECV,
				 ft_buf_open(ep->node, FT_RENDEZVOUS), TAG);
	ft_await(send, FI_ECONNRESET);
	ft_await(directed, FI_ECONNRESET);
	ft_await(matched, FI_ECONNRESET);
}

static void canceled(void)
{
	struct ft_pair pair = ft_rdm_pair();
	const struct ft_op *send = ft_stuck_send(pair.a);

	ft_cancel(pair.a, send);
	ft_await(send, FI_ECANCELED);
	ft_for_each_variant(pair, ft_check_passes);
}

static void lost_under_other_hook(void)
{
	ft_use_name_under_other_hook();
	lost();
}

static void canceled_under_other_hook(void)
{
	ft_use_name_under_other_hook();
	canceled();
}

/* With that mode, the application's descriptors count over tcp too. */
static struct ft_ep *open_with_descriptors(void)
{
	struct ft_config config = ft_rdm_config();
	struct ft_node *node = ft_node_open(&config);

	node->info->domain_attr->mr_mode |= FI_MR_LOCAL;
	return ft_ep_open(node);
}

static void kill_when_full(enum ft_kind kind, size_t size, enum last_act act)
{
	struct ft_ep *ep = open_with_descriptors();
	const struct ft_ledger *ledger = &ep->node->ledger;
	struct ft_peer *peer = start_victim(ep, act);
	const struct ft_transfer send = { .kind = kind, .size = size };
	const struct ft_transfer large = { .kind = kind,
					   .buf = ft_buf_open(ep->node,
							      FT_RENDEZVOUS),
					   .size = FT_RENDEZVOUS };
	size_t waiting;

	printf("%zu bytes, %s\n", size, kind == FT_SEND ? "plain" : "tagged");
	ft_flood(ep, send, MOST_PENDING);
	/* The requests of these wait behind the rest. */
	for (int i = 0; i < FT_BATCH; i++)
		ft_try_post(ep, &large);
	waiting = ft_ledger_pending(ledger);
	ft_peer_kill(peer);
	ft_await_all(ep->node);
	/* Credits, or a session's store, may run out before the socket does. */
	FT_CHECK(ft_ledger_count(ledger, FI_ECONNRESET) ||
		 (!waiting && (ft_provider_has("verbs") || ft_resumes())));
	FT_EQ(ft_ledger_count(ledger, 0) +
		      ft_ledger_count(ledger, FI_ECONNRESET),
	      ledger->posted);
	ft_node_close(ep->node);
}

static void full_socket(void)
{
	const size_t sizes[] = { FT_EAGER, 16000, FT_SEGMENTED };

	for (size_t i = 0; i < FT_COUNT(sizes); i++) {
		kill_when_full(FT_SEND, sizes[i], NOTHING);
		kill_when_full(FT_TSEND, sizes[i], NOTHING);
	}
}

static void full_of_rendezvous(void)
{
	kill_when_full(FT_SEND, FT_EAGER, BEGINS_READING);
	kill_when_full(FT_TSEND, FT_SEGMENTED, BEGINS_READING);
}

/* It may have been truncated already: then nothing is left to fail. */
static void end_empty_receive(enum ft_timing timing, int err)
{
	struct ft_ep *ep = open_survivor();
	const struct ft_transfer empty = { .kind = FT_TRECV,
					   .buf = ft_buf_open(ep->node, 8),
					   .tag = TAG };
	const struct ft_op *recv = NULL;
	struct ft_peer *peer;

	if (timing == FT_POSTED_BEFORE)
		recv = ft_post(ep, &empty);
	peer = start_victim(ep, OFFERS);
	if (!recv)
		recv = ft_post(ep, &empty);
	if (err == FI_ECONNRESET)
		ft_peer_kill(peer);
	else if (!recv->done)
		fi_cancel(&ep->ep->fid, recv->context);
	FT_UNTIL(recv->done);
	if (recv->result.err != FI_ETRUNC)
		FT_EQ(recv->result.err, err);
}

static void empty_receive_lost(void)
{
	end_empty_receive(FT_POSTED_BEFORE, FI_ECONNRESET);
	end_empty_receive(FT_POSTED_AFTER, FI_ECONNRESET);
}

static void empty_receive_canceled(void)
{
	end_empty_receive(FT_POSTED_BEFORE, FI_ECANCELED);
	end_empty_receive(FT_POSTED_AFTER, FI_ECANCELED);
}

static size_t inject_until_refused(struct ft_ep *ep, const struct ft_buf *buf)
{
	struct ft_wait quiet = { 0 };
	size_t count = 0;

	while (count * buf->size < MOST_INJECTED) {
		ssize_t ret = fi_inject(ep->ep, buf->data, buf->size, ep->dest);

		if (!ret) {
			count++;
			quiet = (struct ft_wait){ 0 };
			continue;
		}
		FT_EQ(ret, -FI_EAGAIN);
		if (!ft_wait_more(&quiet, QUIET_MS))
			break;
		ft_progress();
	}
	return count;
}

static void failed_inject(void)
{
	struct fi_settle_lost_peer loss = { .size = sizeof(loss) };
	struct ft_ep *ep = open_survivor();
	struct fi_settle_ops *ops = ft_settle_ops(ep);
	struct ft_peer *peer = start_victim(ep, NOTHING);
	struct fid_cntr *cntr = ep->node->tx_cntr;
	struct ft_buf *buf =
		ft_buf_open(ep->node, ep->node->info->tx_attr->inject_size);
	uint64_t total = fi_cntr_read(cntr);

	/* tcp counts as sent what a socket took; verbs, what was answered. */
	if (ft_provider_has("verbs")) {
		ft_peer_kill(peer);
		FT_OK(fi_inject(ep->ep, buf->data, buf->size, ep->dest));
		total++;
	} else {
		total += inject_until_refused(ep, buf);
		ft_peer_kill(peer);
	}
	FT_UNTIL(fi_cntr_readerr(cntr));
	FT_UNTIL(fi_cntr_read(cntr) + fi_cntr_readerr(cntr) == total);
	FT_UNTIL(!ops->read_lost_peer(ep->ep, &loss));
	FT_EQ(loss.addr, ep->dest);
	FT_EQ(loss.err, FI_ECONNRESET);
	FT_EQ(ops->read_lost_peer(ep->ep, &loss), -FI_EAGAIN);
	FT_EQ(ft_get_counts(ep).peers_lost, 1);
}

/* Counts the rounds in which a program could neither sleep nor read. */
static void trywait(void)
{
	struct ft_config config = ft_rdm_config();
	struct pollfd watch = { .events = POLLIN };
	struct ft_wait after = { 0 };
	const struct ft_op *recv;
	struct ft_node *node;
	struct ft_peer *peer;
	int idle_rounds = 0;
	struct fid *cq;

	config.wait = FI_WAIT_FD;
	node = ft_node_open(&config);
	cq = &node->rx_cq->fid;
	FT_OK(fi_control(cq, FI_GETWAIT, &watch.fd));
	peer = start_victim(ft_ep_open(node), NOTHING);
	recv = ft_post_unmatched(node->eps, FT_DIRECTED_RECV, 8);
	ft_peer_kill(peer);
	while (!recv->done || ft_wait_more(&after, QUIET_MS)) {
		int ret = ft_trywait(node, cq);

		if (!ret && !recv->done)
			FT_EQ(poll(&watch, 1, ft_timeout_ms()), 1);
		idle_rounds += !ft_drain(node) && ret;
	}
	FT_EQ(recv->result.err, FI_ECONNRESET);
	if (idle_rounds > MOST_IDLE_ROUNDS)
		FT_FAIL("%d refusals with nothing to read", idle_rounds);
}

static const struct ft_case cases[] = {
	{ .name = "untagged_lost",
	  .run = untagged_lost,
	  .peer = ft_agent_main },
	{ .name = "untagged_canceled", .run = untagged_canceled },
	{ .name = "lost", .run = lost, .peer = ft_agent_main },
	{ .name = "canceled", .run = canceled },
	{ .name = "lost_under_other_hook",
	  .run = lost_under_other_hook,
	  .peer = ft_agent_main },
	{ .name = "canceled_under_other_hook",
	  .run = canceled_under_other_hook,
	  .fresh = true },
	{ .name = "full_socket",
	  .run = full_socket,
	  .peer = ft_agent_main,
	  .peers = 6 },
	{ .name = "full_of_rendezvous",
	  .run = full_of_rendezvous,
	  .peer = ft_agent_main,
	  .peers = 2 },
	{ .name = "empty_receive_lost",
	  .run = empty_receive_lost,
	  .peer = ft_agent_main,
	  .peers = 2 },
	{ .name = "empty_receive_canceled",
	  .run = empty_receive_canceled,
	  .peer = ft_agent_main,
	  .peers = 2 },
	{ .name = "failed_inject",
	  .run = failed_inject,
	  .peer = ft_agent_main },
	{ .name = "trywait", .run = trywait, .peer = ft_agent_main },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
