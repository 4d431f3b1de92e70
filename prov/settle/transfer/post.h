/* SPDX-License-Identifier: BSD-2-Clause */
/* The pair of calls around every post to the inner endpoint. */
#ifndef SETTLE_TRANSFER_POST_H
#define SETTLE_TRANSFER_POST_H

#include "objects/ep.h"
#include "transfer/transfer.h"

struct settle_post {
	enum settle_kind kind;
	void *context;
	size_t len;
	fi_addr_t addr;
	uint64_t tag;
	uint64_t ignore;
	/* Of a receive: its first buffer. */
	void *buf;
	/* A fi_*msg call has flags of its own; others use the default ones. */
	bool has_flags;
	uint64_t flags;

	/* Set by settle_post_begin: the context to pass down. */
	void *wr_id;
	struct settle_op *op;
};

/* If this returns 0, call the inner endpoint and then settle_post_end. */
ssize_t settle_post_begin(struct fid_ep *fid, struct settle_post *post);
ssize_t settle_post_end(struct fid_ep *fid, struct settle_post *post,
			ssize_t ret);

static inline size_t settle_iov_len(const struct iovec *iov, size_t count)
{
	size_t len = 0;

	for (size_t i = 0; i < count; i++)
		len += iov[i].iov_len;
	return len;
}

static inline void *settle_iov_base(const struct iovec *iov, size_t count)
{
	return count ? iov->iov_base : NULL;
}

#endif
