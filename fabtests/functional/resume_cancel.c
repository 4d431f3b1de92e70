/* SPDX-License-Identifier: BSD-2-Clause */
/* In a session, a cancel or a deadline ends that one operation. */
#include <stdlib.h>
#include <string.h>

#include "fabtest.h"

/* More than the layer copies to free a buffer. */
#define UNCOPIED (300UL << 20)

static void check_not_delivered(struct ft_pair pair, const struct ft_op *send)
{
	struct ft_buf *buf = ft_buf_open(pair.b->node, FT_EAGER);

	FT_EQ(send->result.prov_errno, FI_SETTLE_NOT_DELIVERED);
	FT_OK(strcmp(fi_cq_strerror(pair.a->node->tx_cq,
				    send->result.prov_errno, NULL, NULL, 0),
		     "not delivered"));
	ft_tsend_filled(pair.a, FT_EAGER, send->tag, 2);
	ft_await(ft_post_tagged(pair.b, FT_TRECV, buf, send->tag), 0);
	FT_CHECK(ft_is_filled(buf->data, FT_EAGER, 2));
	FT_EQ(ft_get_status(pair.a).breaks, 0);
}

/* The grace period is longer than the test would wait. */
static void dropped(void)
{
	const struct ft_op *send;
	struct ft_pair pair;

	ft_setting("CANCEL_GRACE", "3600");
	pair = ft_rdm_pair();
	send = ft_stuck_send(pair.a);
	ft_cancel(pair.a, send);
	ft_await(send, FI_ECANCELED);
	check_not_delivered(pair, send);
}

static void overdue(void)
{
	struct ft_pair pair = ft_rdm_pair();
	const struct ft_op *send;

	FT_OK(ft_settle_ops(pair.a)->set_deadline(pair.a->ep, 200));
	send = ft_stuck_send(pair.a);
	ft_await(send, FI_ETIMEDOUT);
	check_not_delivered(pair, send);
}

static void matched(void)
{
	struct ft_buf *buf;
	const struct ft_op *recv, *send;
	struct ft_pair pair;

	ft_setting("CANCEL_GRACE", "3600");
	pair = ft_rdm_pair();
	buf = ft_buf_open(pair.b->node, FT_LARGE);
	recv = ft_post_tagged(pair.b, FT_TRECV, buf, 1);
	send = ft_tsend_filled(pair.a, FT_LARGE, 1, 1);
	ft_cancel(pair.a, send);
	ft_await(send, 0);
	ft_await(recv, 0);
	FT_CHECK(ft_is_filled(buf->data, FT_LARGE, 1));
}

/* The peer does nothing until the cancel has ended, so it confirms nothing. */
static void spares_others(enum ft_kind kind, size_t size)
{
	struct ft_pair pair = ft_cancel_pair();
	struct ft_ep *a = pair.a, *b = pair.b;
	const struct ft_ledger *ledger = &a->node->ledger;
	struct ft_buf *own = ft_buf_open(a->node, size);
	struct ft_buf *in = ft_buf_open(b->node, FT_LARGE);
	const struct ft_op *victim;

	ft_tsend_filled(a, FT_LARGE, 1, 1);
	ft_tsend_filled(a, FT_EAGER, 2, 2);
	ft_post_tagged(a, FT_DIRECTED_RECV, ft_buf_open(a->node, 8), 3);
	victim = ft_post_remote(pair, kind, own);
	ft_post_remote(pair, FT_READ, ft_buf_open(a->node, FT_EAGER));
	ft_tsend_filled(a, FT_EAGER, 4, 4);
	ft_cancel(a, victim);
	FT_UNTIL(victim->done);
	/* An adapter serves RMA without its process. */
	if (victim->result.err || !ft_provider_has("verbs"))
		FT_EQ(victim->result.err, FI_ECANCELED);
	FT_CHECK(victim->result.prov_errno != FI_SETTLE_NOT_DELIVERED);
	memset(own->data, FT_NEW_BYTE, FT_SMALL);

	b->node->paused = false;
	for (unsigned int tag = 1; tag <= 4; tag *= 2) {
		const struct ft_op *recv = ft_post_tagged(b, FT_TRECV, in, tag);

		ft_await(recv, 0);
		FT_CHECK(ft_is_filled(in->data, recv->result.len, tag));
	}
	ft_tsend_filled(b, 8, 3, 3);
	ft_await_all(a->node);
	FT_EQ(ft_ledger_count(ledger, 0),
	      ledger->posted - !!victim->result.err);
	FT_EQ((unsigned char)own->data[0], FT_NEW_BYTE);
	FT_EQ(ft_get_counts(a).peers_lost + ft_get_counts(b).peers_lost, 0);
	ft_close_nodes();
}

static void stalled_peer(void)
{
	spares_others(FT_TSEND, FT_RENDEZVOUS);
	spares_others(FT_READ, FT_EAGER);
	spares_others(FT_WRITE, ft_stalling_size());
	if (!ft_is_plain_tcp())
		spares_others(FT_FETCH_ATOMIC, FT_SMALL);
}

static void too_large_to_copy(void)
{
	/* There, as on stock, it holds up the rest until it has a receive. */
	if (!ft_is_plain_tcp())
		spares_others(FT_SEND, UNCOPIED);
	spares_others(FT_TSEND, UNCOPIED);
	spares_others(FT_WRITE, UNCOPIED);
}

static const struct ft_case cases[] = {
	{ "dropped", dropped, FT_RDM, .fresh = true },
	{ "matched", matched, FT_RDM, .fresh = true },
	{ "overdue", overdue, .types = FT_RDM },
	{ "stalled_peer", stalled_peer, .types = FT_RDM },
	{ "too_large_to_copy", too_large_to_copy, .types = FT_RDM },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
