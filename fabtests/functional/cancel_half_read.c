/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A connection ends while the answer to a read is arriving. Left to itself, tcp
 * 1.17 then frees the read twice.
 */
#include <malloc.h>
#include <stdlib.h>

#include "fabtest.h"

/* More than the sockets hold. */
#define SIZE (64 << 20)
/* More than tcp reads ahead. */
#define ONE_POLL 10000
#define SEED 0x4a1f

static void await_first_bytes(struct ft_pair pair, const struct ft_buf *buf)
{
	pair.a->node->paused = pair.b->node->paused = true;
	FT_REPEAT((ft_drain(pair.b->node), ft_drain(pair.a->node)),
		  ft_is_filled(buf->data, 8, SEED));
	pair.a->node->paused = false;
}

static const struct ft_op *half_read(struct ft_pair pair)
{
	struct ft_buf *source = ft_buf_open(pair.b->node, SIZE);
	const struct ft_transfer read = { .kind = FT_READ,
					  .buf = ft_buf_open(pair.a->node,
							     SIZE),
					  .size = SIZE,
					  .remote = source->remote };
	const struct ft_op *op;

	ft_fill(source->data, FT_EAGER, SEED);
	op = ft_post(pair.a, &read);
	await_first_bytes(pair, read.buf);
	FT_CHECK(!op->done);
	return op;
}

static const struct ft_op *half_received(struct ft_pair pair)
{
	struct ft_buf *out = ft_buf_open(pair.b->node, SIZE);
	struct ft_buf *in = ft_buf_open(pair.a->node, SIZE);
	const struct ft_op *op = ft_recv(pair.a, in, SIZE);

	ft_fill(out->data, FT_EAGER, SEED);
	ft_send(pair.b, out, SIZE);
	await_first_bytes(pair, in);
	FT_CHECK(!op->done);
	return op;
}

/* Reads in flight together would be given the same entry of tcp's pool. */
static void read_again(struct ft_pair pair)
{
	struct ft_buf *buf = ft_buf_open(pair.a->node, FT_EAGER);
	const struct ft_op *reads[FT_BATCH];

	ft_carry_on(pair);
	for (int i = 0; i < FT_BATCH; i++)
		reads[i] = ft_post_remote(pair, FT_READ, buf);
	for (int i = 0; i < FT_BATCH; i++)
		ft_await(reads[i], 0);
}

static void closed(void)
{
	struct ft_pair pair = ft_cancel_pair();

	half_read(pair);
	FT_EQ(ft_settle(pair.a), 1);
}

static void closed_in_rendezvous(void)
{
	struct ft_pair pair = ft_cancel_pair();

	half_received(pair);
	FT_EQ(ft_settle(pair.a), 1);
}

static void canceled(void)
{
	struct ft_pair pair = ft_cancel_pair();
	const struct ft_op *read = half_read(pair);

	ft_cancel(pair.a, read);
	ft_await(read, FI_ECANCELED);
	if (ft_opts.type == FI_EP_MSG)
		pair.b = ft_link(pair.a = ft_ep_open(pair.a->node),
				 pair.b->node);
	read_again(pair);
}

static void cut_in_rendezvous(void)
{
	struct ft_pair pair = ft_cancel_pair();
	const struct ft_op *recv = half_received(pair);

	ft_disconnect(pair.a);
	ft_await(recv, FI_ECONNRESET);
	read_again(pair);
}

/* The socket has no peer any more, but still holds what came before. */
static void reset_behind_messages(int messages)
{
	struct ft_pair pair = ft_cancel_pair();
	struct ft_buf *source = ft_buf_open(pair.b->node, SIZE);
	struct ft_buf *target = ft_buf_open(pair.a->node, SIZE);
	const struct ft_transfer read = { .kind = FT_READ,
					  .buf = target,
					  .size = SIZE,
					  .remote = source->remote };
	const struct ft_op *op;

	pair.a->node->paused = true;
	pair.b->node->paused = false;
	for (int i = 0; i < messages; i++)
		ft_send(pair.b, source, ONE_POLL);
	op = ft_post(pair.a, &read);
	ft_progress_for(20);
	ft_node_close(pair.b->node);
	ft_send(pair.a, target, FT_EAGER);
	ft_disconnect(pair.a);
	pair.a->node->paused = false;
	ft_await(op, FI_ECONNRESET);
	ft_node_close(pair.a->node);
}

static void cut_after_reset(void)
{
	for (int messages = 0; messages < 8; messages++)
		reset_behind_messages(messages);
}

static void address_removed(void)
{
	struct ft_pair pair = ft_cancel_pair();
	const struct ft_name name = ft_name_of(&pair.b->ep->fid);
	const struct ft_op *read = half_read(pair);

	FT_OK(fi_av_remove(pair.a->node->av, &pair.a->dest, 1, 0));
	ft_await(read, FI_ECONNRESET);
	ft_aim(pair.a, &name);
	read_again(pair);
}

/* The data is all in the socket, so the receive succeeds in the cut. */
static void address_removed_when_answered(void)
{
	const size_t size = 20000;
	struct ft_pair pair;
	const struct ft_op *recv;

	FT_OK(setenv("FI_OFI_RXM_SAR_LIMIT", "16384", 1));
	/* So that a use of the closed endpoint shows. */
	mallopt(M_PERTURB, 0x5a);
	pair = ft_cancel_pair();
	ft_send(pair.b, ft_buf_open(pair.b->node, size), size);
	ft_progress_for(FT_GRACE_MS);
	recv = ft_recv(pair.a, ft_buf_open(pair.a->node, size), size);
	pair.a->node->paused = true;
	pair.b->node->paused = false;
	ft_progress_for(FT_GRACE_MS);
	FT_OK(fi_av_remove(pair.a->node->av, &pair.a->dest, 1, 0));
	pair.a->node->paused = false;
	ft_await(recv, 0);
	FT_EQ(recv->result.len, size);
}

static const struct ft_case cases[] = {
	{ "closed", closed, .types = FT_RELIABLE },
	{ "closed_in_rendezvous", closed_in_rendezvous, .types = FT_RDM },
	{ "canceled", canceled, .types = FT_RELIABLE },
	{ "cut_in_rendezvous", cut_in_rendezvous, .types = FT_RDM },
	{ "cut_after_reset", cut_after_reset, .types = FT_RDM },
	{ "address_removed", address_removed, .types = FT_RDM },
	{ "address_removed_when_answered", address_removed_when_answered,
	  .types = FT_RDM, .fresh = true },
};

int main(int argc, char **argv)
{
	FT_OK(setenv("FI_AV_REMOVE_CLEANUP", "1", 1));
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
