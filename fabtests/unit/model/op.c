/* SPDX-License-Identifier: BSD-2-Clause */
/* The application's operations, and the calls that post them. */
#include <rdma/fi_atomic.h>
#include <rdma/fi_tagged.h>

#include "model.h"

static const struct {
	const char *name;
	uint64_t flags;
} kinds[OP_KINDS] = {
	[OP_SEND] = { "send", FI_MSG | FI_SEND },
	[OP_TSEND] = { "tsend", FI_TAGGED | FI_SEND },
	[OP_WRITE] = { "write", FI_RMA | FI_WRITE },
	[OP_READ] = { "read", FI_RMA | FI_READ },
	[OP_RECV] = { "recv", FI_MSG | FI_RECV },
	[OP_TRECV] = { "trecv", FI_TAGGED | FI_RECV },
	[OP_ATOMIC] = { "atomic", FI_ATOMIC | FI_WRITE },
	[OP_FETCH] = { "fetch", FI_ATOMIC | FI_READ },
	[OP_MULTI_RECV] = { "multi_recv", FI_MSG | FI_RECV },
};

void op_fail(const struct op *op, const char *complaint)
{
	FT_FAIL("operation %u (%s of %zu bytes by endpoint %u, result %d): %s",
		op->id, kinds[op->kind].name, op->len, op->owner->slot, op->err,
		complaint);
}

uint64_t op_flags(const struct op *op)
{
	return kinds[op->kind].flags;
}

bool op_receives(const struct op *op)
{
	return op_flags(op) & FI_RECV;
}

bool op_tagged(const struct op *op)
{
	return op_flags(op) & FI_TAGGED;
}

bool op_pending(const struct op *op)
{
	return op->accepted && !op->reported && op->owner->ep;
}

/* A message starts with its sender's id. No other byte is a scribble. */
char op_pattern(unsigned int id, size_t offset)
{
	if (offset < sizeof(id))
		return (char)(id >> offset * 8);
	return (char)((id * 31 + offset + offset / 127) & 0x7f);
}

struct op *op_create(struct actor *owner, enum op_kind kind, size_t len)
{
	struct op *op;

	if (model.op_count == MOST_OPS)
		return NULL;
	op = calloc(1, sizeof(*op) + len);
	FT_CHECK(op);
	op->id = model.op_count;
	op->kind = kind;
	op->owner = owner;
	op->peer = ANYONE;
	op->below = op->err = NO_RESULT;
	op->len = len;
	for (size_t i = 0; i < len && !op_receives(op); i++)
		op->buf[i] = op_pattern(op->id, i);
	model.ops[model.op_count++] = op;
	return op;
}

void op_destroy(struct op *op)
{
	if (op->mr)
		close_for_sure(op->mr);
	free(op);
}

struct op *op_of_buffer(const void *buf)
{
	for (unsigned int i = model.op_count; i--;) {
		if (model.ops[i]->buf == buf)
			return model.ops[i];
	}
	return NULL;
}

#define PIECES 3

struct call {
	struct fid_ep *ep;
	struct iovec iov[PIECES];
	void *descs[PIECES];
	size_t count;
	fi_addr_t peer;
	struct fi_rma_iov remote;
};

static struct fi_rma_iov remote_memory(const struct op *op)
{
	const struct site *site =
		&model.sites[has_option(OPTION_ONE_DOMAIN) ? 0 :
							     op->peer % ACTORS];
	struct fi_rma_iov remote = { .len = op->len };

	if (op->kind == OP_READ)
		remote.addr = offsetof(struct target, readable);
	else if (op->kind == OP_WRITE)
		remote.addr = offsetof(struct target, writable);
	if (has_option(OPTION_VERBS))
		remote.addr += (uintptr_t)&site->target;
	remote.key = site->mr ? fi_mr_key(site->mr) : 0;
	return remote;
}

static ssize_t post_plainly(struct op *op, struct call *call)
{
	static const uint64_t one = 1;
	uint64_t addr = call->remote.addr, key = call->remote.key;

	switch (op->kind) {
	case OP_SEND:
		return fi_send(call->ep, op->buf, op->len, *call->descs,
			       call->peer, op);
	case OP_TSEND:
		return fi_tsend(call->ep, op->buf, op->len, *call->descs,
				call->peer, op->tag, op);
	case OP_WRITE:
		return fi_write(call->ep, op->buf, op->len, *call->descs,
				call->peer, addr, key, op);
	case OP_READ:
		return fi_read(call->ep, op->buf, op->len, *call->descs,
			       call->peer, addr, key, op);
	case OP_RECV:
		return fi_recv(call->ep, op->buf, op->len, *call->descs,
			       call->peer, op);
	case OP_TRECV:
		return fi_trecv(call->ep, op->buf, op->len, *call->descs,
				call->peer, op->tag, 0, op);
	case OP_ATOMIC:
		return fi_atomic(call->ep, &one, 1, NULL, call->peer, addr, key,
				 FI_UINT64, FI_SUM, op);
	default:
		return fi_fetch_atomic(call->ep, &one, 1, NULL, op->buf,
				       *call->descs, call->peer, addr, key,
				       FI_UINT64, FI_SUM, op);
	}
}

static ssize_t post_with_flags(struct op *op, struct call *call, uint64_t flags)
{
	struct fi_msg msg = { call->iov,  call->descs, call->count,
			      call->peer, op,	       0 };
	struct fi_msg_tagged tagged = { call->iov,   call->descs,
					call->count, call->peer,
					op->tag,     0,
					op,	     0 };
	struct fi_msg_rma rma = {
		call->iov,     call->descs, call->count, call->peer,
		&call->remote, 1,	    op,		 0
	};

	switch (op->kind) {
	case OP_SEND:
		return fi_sendmsg(call->ep, &msg, flags);
	case OP_TSEND:
		return fi_tsendmsg(call->ep, &tagged, flags);
	case OP_WRITE:
		return fi_writemsg(call->ep, &rma, flags);
	case OP_READ:
		return fi_readmsg(call->ep, &rma, flags);
	case OP_RECV:
		return fi_recvmsg(call->ep, &msg, flags);
	case OP_TRECV:
		return fi_trecvmsg(call->ep, &tagged, flags);
	default:
		return fi_recvmsg(call->ep, &msg, flags | FI_MULTI_RECV);
	}
}

ssize_t op_post(struct op *op, const uint64_t *flags)
{
	struct call call = {
		.ep = op->owner->ep,
		.count = op->in_pieces ? PIECES : 1,
		.peer = op->peer == ANYONE ? FI_ADDR_UNSPEC : op->peer,
		.remote = remote_memory(op),
	};
	ssize_t ret;

	for (size_t i = 0, size = op->len / call.count; i < call.count; i++) {
		call.iov[i] = (struct iovec){ op->buf + i * size, size };
		call.descs[i] = op->mr ? fi_mr_desc(op->mr) : NULL;
	}
	op->silent = has_option(OPTION_SELECTIVE) &&
		     !(flags && *flags & FI_COMPLETION);
	op->posted_at = host_now();
	ret = flags ? post_with_flags(op, &call, *flags) :
		      post_plainly(op, &call);
	OP_CHECK(op, ret <= 0, "its post returned a positive code");
	op->accepted = !ret;
	op->serial = op->owner->posted += !ret;
	return ret;
}
