/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabtest.h"

#define PING_SIZE 128
#define PING_SEED 0x70696e67
#define FLUSH_TAG 0x3a4c3a4c3a4cULL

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

struct ft_op *ft_post_tagged(struct ft_ep *ep, enum ft_kind kind,
			     struct ft_buf *buf, uint64_t tag)
{
	return ft_post(ep, &(struct ft_transfer){ .kind = kind,
						  .buf = buf,
						  .size = buf->size,
						  .tag = tag });
}

struct ft_op *ft_post_remote(struct ft_pair pair, enum ft_kind kind,
			     struct ft_buf *local)
{
	struct ft_buf *target = ft_buf_open(pair.b->node, local->size);

	return ft_post(pair.a,
		       &(struct ft_transfer){ .kind = kind,
					      .buf = local,
					      .size = local->size,
					      .remote = target->remote });
}

struct ft_buf *ft_filled_buf(struct ft_ep *ep, size_t size, unsigned int seed)
{
	struct ft_buf *buf = ft_buf_open(ep->node, size);

	ft_fill(buf->data, size, seed);
	return buf;
}

struct ft_op *ft_send_filled(struct ft_ep *ep, size_t size, unsigned int seed)
{
	return ft_send(ep, ft_filled_buf(ep, size, seed), size);
}

struct ft_op *ft_tsend_filled(struct ft_ep *ep, size_t size, uint64_t tag,
			      unsigned int seed)
{
	return ft_post_tagged(ep, FT_TSEND, ft_filled_buf(ep, size, seed), tag);
}

struct ft_op *ft_recv_small(struct ft_ep *ep)
{
	return ft_recv(ep, ft_buf_open(ep->node, FT_SMALL), FT_SMALL);
}

struct ft_op *ft_trecvmsg(struct ft_ep *ep, struct ft_buf *buf, void *context,
			  uint64_t flags)
{
	struct ft_op *op =
		ft_expect(&ep->node->ledger, FI_TAGGED | FI_RECV, FT_TAG);
	struct fi_msg_tagged msg = { .addr = FI_ADDR_UNSPEC, .tag = FT_TAG };
	struct iovec iov;

	if (context)
		op->context = context;
	msg.context = op->context;
	if (buf) {
		iov = (struct iovec){ buf->data, buf->size };
		msg.msg_iov = &iov;
		msg.desc = &buf->desc;
		msg.iov_count = 1;
	}
	FT_POST(fi_trecvmsg(ep->ep, &msg, flags));
	return op;
}

void ft_check_truncated(const struct ft_op *op, size_t excess)
{
	FT_EQ(op->result.err, FI_ETRUNC);
	/* On MSG over tcp, libfabric 1.x itself leaves olen at zero. */
	if (op->result.olen || FI_MAJOR(fi_version()) > 1 ||
	    !ft_provider_has("tcp") || ft_opts.type == FI_EP_RDM)
		FT_EQ(op->result.olen, excess);
}

void ft_ping_send(struct ft_ep *ep)
{
	ft_await(ft_send_filled(ep, PING_SIZE, PING_SEED), 0);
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

void ft_flush(struct ft_ep *a, struct ft_ep *b)
{
	const struct ft_op *send = NULL;

	if (a)
		send = ft_tsend_filled(a, 8, FLUSH_TAG, 0);
	if (b)
		ft_await(ft_post_tagged(b, FT_TRECV, ft_buf_open(b->node, 8),
					FLUSH_TAG),
			 0);
	if (a)
		ft_await(send, 0);
}
