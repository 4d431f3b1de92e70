/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * DiSNI keeps one request object and one completion object, and reuses them.
 * Here one fi_msg, one context and one CQ buffer are overwritten as soon as
 * each call returns. Every result must still be right.
 */
#include <string.h>

#include "fabtest.h"

#define SLOT 512
#define POISON 0xa5

static struct {
	struct fi_msg msg;
	struct iovec iov;
	void *desc;
} request;
static struct fi_context2 context;
static struct fi_cq_tagged_entry completion;

static struct ft_op *post(struct ft_ep *ep, uint64_t direction,
			  struct ft_buf *buf, size_t slot, size_t size)
{
	struct ft_op *op = ft_expect(&ep->node->ledger, FI_MSG | direction, 0);

	op->context = &context;
	request.iov = (struct iovec){ buf->data + slot * SLOT, size };
	request.desc = buf->desc;
	request.msg = (struct fi_msg){ .msg_iov = &request.iov,
				       .desc = &request.desc,
				       .iov_count = 1,
				       .addr = ep->dest,
				       .context = &context };
	if (direction == FI_SEND)
		FT_POST(fi_sendmsg(ep->ep, &request.msg, FI_COMPLETION));
	else
		FT_POST(fi_recvmsg(ep->ep, &request.msg, FI_COMPLETION));
	memset(&request, POISON, sizeof(request));
	return op;
}

static void read_one(struct ft_node *node)
{
	ft_record_read(node, node->tx_cq,
		       fi_cq_read(node->tx_cq, &completion, 1), &completion);
	memset(&completion, POISON, sizeof(completion));
}

static void read_both(struct ft_pair pair)
{
	read_one(pair.a->node);
	read_one(pair.b->node);
}

static size_t length_of(unsigned int seed)
{
	return 1 + seed * 37 % SLOT;
}

static void exchange(struct ft_pair pair, struct ft_buf *out, struct ft_buf *in,
		     unsigned int seed)
{
	struct ft_op *recvs[FT_BATCH];
	struct ft_op *send;

	for (size_t i = 0; i < FT_BATCH; i++) {
		ft_fill(out->data + i * SLOT, SLOT, seed + i);
		recvs[i] = post(pair.b, FI_RECV, in, i, SLOT);
		send = post(pair.a, FI_SEND, out, i, length_of(seed + i));
	}
	FT_REPEAT(read_both(pair), send->done && recvs[FT_BATCH - 1]->done);
	for (size_t i = 0; i < FT_BATCH; i++) {
		size_t length = length_of(seed + i);

		FT_EQ(recvs[i]->result.len, length);
		FT_CHECK(ft_is_filled(in->data + i * SLOT, length, seed + i));
	}
}

static void reuse(void)
{
	struct ft_pair pair = ft_pair_open(NULL);
	struct ft_buf *out = ft_buf_open(pair.a->node, (size_t)FT_BATCH * SLOT);
	struct ft_buf *in = ft_buf_open(pair.b->node, out->size);

	ft_ping(pair.a, pair.b);
	for (int i = 0; i < ft_iterations(20); i++)
		exchange(pair, out, in, i * FT_BATCH);
	for (size_t i = 0; i < FT_BATCH; i++)
		post(pair.b, FI_RECV, in, i, SLOT);
	FT_EQ(ft_settle(pair.b), FT_BATCH);
	FT_EQ(ft_settle(pair.a), 0);
}

static const struct ft_case cases[] = {
	{ .name = "reuse", .run = reuse, .types = FT_RELIABLE },
};

int main(int argc, char **argv)
{
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
