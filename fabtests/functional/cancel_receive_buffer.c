/* SPDX-License-Identifier: BSD-2-Clause */
/* Nothing is written into a buffer after its receive or read has failed. */
#include "fabtest.h"

#define SENT_SEED 0x5e47
#define REUSED_SEED 0x4e05ed

/* Cuts under op, reuses buf at once, and lets the peer do what it still can. */
static void cut_and_reuse(struct ft_pair pair, const struct ft_op *op,
			  struct ft_buf *buf, bool needs_peer)
{
	ft_disconnect(pair.a);
	FT_UNTIL(op->done);
	ft_fill(buf->data, buf->size, REUSED_SEED);
	if (op->result.err || needs_peer)
		FT_EQ(op->result.err, FI_ECONNRESET);
	ft_carry_on(pair);
	ft_progress_for(100);
	FT_CHECK(ft_is_filled(buf->data, buf->size, REUSED_SEED));
}

static void matched_receives(void)
{
	struct ft_pair pair = ft_cancel_pair();

	for (enum ft_kind kind = FT_TRECV; kind <= FT_DIRECTED_RECV; kind++) {
		struct ft_buf *buf = ft_buf_open(pair.a->node, FT_RENDEZVOUS);
		const struct ft_op *send =
			ft_announce(pair, FT_TSEND, SENT_SEED);

		cut_and_reuse(pair, ft_post_tagged(pair.a, kind, buf, 0), buf,
			      !ft_provider_has("verbs"));
		FT_UNTIL(send->done);
	}
}

static void unmatched_receive(void)
{
	struct ft_pair pair = ft_cancel_pair();
	struct ft_buf *buf = ft_buf_open(pair.a->node, FT_EAGER);
	struct ft_buf *next = ft_buf_open(pair.a->node, FT_EAGER);

	cut_and_reuse(pair, ft_post_tagged(pair.a, FT_DIRECTED_RECV, buf, 0),
		      buf, true);
	ft_post_tagged(pair.b, FT_TSEND, ft_buf_open(pair.b->node, FT_EAGER),
		       0);
	ft_await(ft_post_tagged(pair.a, FT_DIRECTED_RECV, next, 0), 0);
	FT_CHECK(ft_is_filled(buf->data, buf->size, REUSED_SEED));
}

static void read_and_fetch(void)
{
	struct ft_pair pair = ft_cancel_pair();
	struct ft_buf *buf = ft_buf_open(pair.a->node, FT_RENDEZVOUS);
	struct ft_buf *words = ft_buf_open(pair.a->node, 64);

	cut_and_reuse(pair, ft_post_remote(pair, FT_READ, buf), buf,
		      !ft_provider_has("verbs"));
	pair.b->node->paused = true;
	cut_and_reuse(pair, ft_post_remote(pair, FT_FETCH_ATOMIC, words), words,
		      true);
}

static const struct ft_case cases[] = {
	{ "matched_receives", matched_receives, .types = FT_RDM },
	{ "unmatched_receive", unmatched_receive, .types = FT_RDM },
	{ "read_and_fetch", read_and_fetch, .types = FT_RDM },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
