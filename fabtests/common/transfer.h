/* SPDX-License-Identifier: BSD-2-Clause */
/* Posting an operation and entering it in the ledger, in one step. */
#ifndef FT_TRANSFER_H
#define FT_TRANSFER_H

#include "endpoint.h"

enum ft_kind {
	FT_SEND,
	FT_RECV, /* on the shared receive context, if the node has one */
	FT_TSEND,
	FT_TRECV,
	FT_DIRECTED_RECV, /* tagged, from ep->dest */
	FT_MULTI_RECV,
	FT_WRITE,
	FT_READ,
	FT_ATOMIC, /* these two add 64-bit integers */
	FT_FETCH_ATOMIC,
	FT_UNTAGGED_DIRECTED_RECV,
};

struct ft_transfer {
	enum ft_kind kind;
	struct ft_buf *buf;
	size_t offset;
	size_t size;
	uint64_t tag;
	struct ft_remote remote;
};

/* The flags of a completion, and a post that the ledger is not told of. */
uint64_t ft_flags_of(enum ft_kind kind);
ssize_t ft_call(const struct ft_ep *from, const struct ft_transfer *t,
		void *context);

/* NULL for -FI_EAGAIN. Makes no progress. */
struct ft_op *ft_try_post(struct ft_ep *ep, const struct ft_transfer *transfer);
struct ft_op *ft_post(struct ft_ep *ep, const struct ft_transfer *transfer);

struct ft_op *ft_send(struct ft_ep *ep, struct ft_buf *buf, size_t size);
struct ft_op *ft_recv(struct ft_ep *ep, struct ft_buf *buf, size_t size);

/* Sends one message and checks it. On RDM this also makes the connection. */
void ft_ping(struct ft_ep *from, struct ft_ep *to);
/* Its halves, for endpoints in different processes. */
void ft_ping_send(struct ft_ep *ep);
void ft_ping_recv(struct ft_ep *ep);

#endif
