/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A receive that is too short to reach the last piece of a rendezvous send. It
 * must not wait for the reads that it does not make, as stock rxm does.
 */
#include "fabtest.h"

#define PIECES 3
#define PIECE ((size_t)FT_RENDEZVOUS)
#define SEED 0x7072

static const struct ft_op *send_pieces(struct ft_ep *ep)
{
	struct ft_buf *buf = ft_buf_open(ep->node, PIECES * PIECE);
	struct ft_op *op = ft_expect(&ep->node->ledger, FI_SEND, 0);
	struct iovec iov[PIECES];
	void *desc[PIECES];

	ft_fill(buf->data, buf->size, SEED);
	for (size_t i = 0; i < PIECES; i++) {
		iov[i] = (struct iovec){ buf->data + i * PIECE, PIECE };
		desc[i] = buf->desc;
	}
	FT_POST(fi_sendv(ep->ep, iov, desc, PIECES, ep->dest, op->context));
	return op;
}

static void receive_only(size_t size)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_buf *buf = ft_buf_open(pair.b->node, size);
	const struct ft_op *recv = ft_recv(pair.b, buf, size);

	ft_await(send_pieces(pair.a), 0);
	ft_await(recv, FI_ETRUNC);
	FT_EQ(recv->result.olen, PIECES * PIECE - size);
	FT_CHECK(ft_is_filled(buf->data, size, SEED));
	ft_ping(pair.a, pair.b);
}

static void within_a_piece(void)
{
	receive_only(FT_SEGMENTED);
}

static void between_pieces(void)
{
	receive_only(2 * PIECE);
}

static const struct ft_case cases[] = {
	{ "within_a_piece", within_a_piece, .types = FT_RDM },
	{ "between_pieces", between_pieces, .types = FT_RDM },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
