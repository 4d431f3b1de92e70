/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabtest.h"

#define PING_SIZE 128
#define PING_SEED 0x70696e67

static const uint64_t completion_flags[] = {
	[FT_SEND] = FI_MSG | FI_SEND,
	[FT_RECV] = FI_MSG | FI_RECV,
	[FT_TSEND] = FI_TAGGED | FI_SEND,
	[FT_TRECV] = FI_TAGGED | FI_RECV,
	[FT_DIRECTED_RECV] = FI_TAGGED | FI_RECV,
	[FT_MULTI_RECV] = FI_MSG | FI_RECV | FI_MULTI_RECV,
	[FT_WRITE] = FI_RMA | FI_WRITE,
	[FT_READ] = FI_RMA | FI_READ,
	[FT_ATOMIC] = FI_ATOMIC | FI_WRITE,
	[FT_FETCH_ATOMIC] = FI_ATOMIC | FI_READ,
	[FT_UNTAGGED_DIRECTED_RECV] = FI_MSG | FI_RECV,
};

static ssize_t post_multi_recv(struct fid_ep *ep, struct iovec iov, void *desc,
			       void *context)
{
	const struct fi_msg msg = { .msg_iov = &iov,
				    .desc = &desc,
				    .iov_count = 1,
				    .addr = FI_ADDR_UNSPEC,
				    .context = context };

	return fi_recvmsg(ep, &msg, FI_MULTI_RECV | FI_COMPLETION);
}

uint64_t ft_flags_of(enum ft_kind kind)
{
	return completion_flags[kind];
}

ssize_t ft_call(const struct ft_ep *from, const struct ft_transfer *t,
		void *context)
{
	struct fid_ep *ep = from->ep;
	struct fid_ep *rx = from->node->srx ? from->node->srx : ep;
	char *data = t->buf->data + t->offset;
	size_t words = t->size / sizeof(uint64_t);
	void *desc = t->buf->desc;
	fi_addr_t dest = from->dest;

	switch (t->kind) {
	case FT_SEND:
		return fi_send(ep, data, t->size, desc, dest, context);
	case FT_RECV:
		return fi_recv(rx, data, t->size, desc, FI_ADDR_UNSPEC,
			       context);
	case FT_TSEND:
		return fi_tsend(ep, data, t->size, desc, dest, t->tag, context);
	case FT_TRECV:
		return fi_trecv(rx, data, t->size, desc, FI_ADDR_UNSPEC, t->tag,
				0, context);
	case FT_DIRECTED_RECV:
		return fi_trecv(rx, data, t->size, desc, dest, t->tag, 0,
				context);
	case FT_UNTAGGED_DIRECTED_RECV:
		return fi_recv(rx, data, t->size, desc, dest, context);
	case FT_MULTI_RECV:
		return post_multi_recv(rx, (struct iovec){ data, t->size },
				       desc, context);
	case FT_WRITE:
		return fi_write(ep, data, t->size, desc, dest, t->remote.addr,
				t->remote.key, context);
	case FT_READ:
		return fi_read(ep, data, t->size, desc, dest, t->remote.addr,
			       t->remote.key, context);
	case FT_ATOMIC:
		return fi_atomic(ep, data, words, desc, dest, t->remote.addr,
				 t->remote.key, FI_UINT64, FI_SUM, context);
	case FT_FETCH_ATOMIC:
		return fi_fetch_atomic(ep, data, words, desc, data, desc, dest,
				       t->remote.addr, t->remote.key, FI_UINT64,
				       FI_SUM, context);
	}
	FT_FAIL("unknown kind of transfer %d", t->kind);
}

struct ft_op *ft_try_post(struct ft_ep *ep, const struct ft_transfer *transfer)
{
	struct ft_ledger *ledger = &ep->node->ledger;
	struct ft_op *op = ft_expect(ledger, completion_flags[transfer->kind],
				     transfer->tag);
	ssize_t post_result = ft_call(ep, transfer, op);

	if (post_result == -FI_EAGAIN) {
		ft_retract(ledger, op);
		return NULL;
	}
	FT_OK(post_result);
	return op;
}

struct ft_op *ft_post(struct ft_ep *ep, const struct ft_transfer *transfer)
{
	struct ft_op *op;

	FT_UNTIL((op = ft_try_post(ep, transfer)));
	return op;
}

struct ft_op *ft_send(struct ft_ep *ep, struct ft_buf *buf, size_t size)
{
	return ft_post(ep, &(struct ft_transfer){
				   .kind = FT_SEND, .buf = buf, .size = size });
}

struct ft_op *ft_recv(struct ft_ep *ep, struct ft_buf *buf, size_t size)
{
	return ft_post(ep, &(struct ft_transfer){
				   .kind = FT_RECV, .buf = buf, .size = size });
}

void ft_ping_send(struct ft_ep *ep)
{
	struct ft_buf *buf = ft_buf_open(ep->node, PING_SIZE);

	ft_fill(buf->data, PING_SIZE, PING_SEED);
	ft_await(ft_send(ep, buf, buf->size), 0);
}

/* Sends the ping as well if from is not NULL. */
static void receive_ping(struct ft_ep *from, struct ft_ep *to)
{
	/* verbs puts a routing header before each datagram that it receives. */
	size_t prefix = to->node->info->ep_attr->msg_prefix_size;
	struct ft_buf *buf = ft_buf_open(to->node, prefix + PING_SIZE);
	const struct ft_op *recv = ft_recv(to, buf, buf->size);

	if (from)
		ft_ping_send(from);
	ft_await(recv, 0);
	FT_CHECK(ft_is_filled(buf->data + prefix, PING_SIZE, PING_SEED));
}

void ft_ping_recv(struct ft_ep *ep)
{
	receive_ping(NULL, ep);
}

void ft_ping(struct ft_ep *from, struct ft_ep *to)
{
	receive_ping(from, to);
}
