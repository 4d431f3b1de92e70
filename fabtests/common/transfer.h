/* SPDX-License-Identifier: BSD-2-Clause */
/* Posting an operation and entering it in the ledger, in one step. */
#ifndef FT_TRANSFER_H
#define FT_TRANSFER_H

#include "endpoint.h"

/* With the default limits, a size for each protocol of an RDM endpoint. */
#define FT_EAGER 1024
#define FT_SEGMENTED (64 << 10)
#define FT_RENDEZVOUS (1 << 20)
/* One that can be injected, and a cheaper one that needs a rendezvous. */
#define FT_SMALL 64
#define FT_LARGE (256 * 1024UL)

#define FT_TAG 0x1234567890ULL
#define FT_CQ_DATA 0x5eed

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

/* These use all of the buffer; the second goes from a to new memory of b. */
struct ft_op *ft_post_tagged(struct ft_ep *ep, enum ft_kind kind,
			     struct ft_buf *buf, uint64_t tag);
struct ft_op *ft_post_remote(struct ft_pair pair, enum ft_kind kind,
			     struct ft_buf *local);

/* These have new buffers, which ft_fill() fills from the seed. */
struct ft_buf *ft_filled_buf(struct ft_ep *ep, size_t size, unsigned int seed);
struct ft_op *ft_send_filled(struct ft_ep *ep, size_t size, unsigned int seed);
struct ft_op *ft_tsend_filled(struct ft_ep *ep, size_t size, uint64_t tag,
			      unsigned int seed);
/* A receive into a buffer that the test does not look at. */
struct ft_op *ft_recv_small(struct ft_ep *ep);
/* For FT_TAG. A peek needs no buffer, and only a claim needs a context. */
struct ft_op *ft_trecvmsg(struct ft_ep *ep, struct ft_buf *buf, void *context,
			  uint64_t flags);
void ft_check_truncated(const struct ft_op *op, size_t excess);

/* Sends one message and checks it. On RDM this also makes the connection. */
void ft_ping(struct ft_ep *from, struct ft_ep *to);
/* Its halves, for endpoints in different processes. */
void ft_ping_send(struct ft_ep *ep);
void ft_ping_recv(struct ft_ep *ep);

/* RDM: returns once all that a has sent is at b. NULL is in another process. */
void ft_flush(struct ft_ep *a, struct ft_ep *b);

#endif
