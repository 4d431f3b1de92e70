/* SPDX-License-Identifier: BSD-2-Clause */
/* One request, which can be posted through any form of a call. */
#ifndef API_FORMS_H
#define API_FORMS_H

#include "fabtest.h"

/* Receives, reads and fetches have only the forms up to MESSAGE. */
enum form {
	PLAIN,
	VECTOR,
	MESSAGE,
	INJECT_FLAG,
	INJECT,
	DATA,
	MESSAGE_DATA,
	INJECT_DATA,
	FORMS
};

struct request {
	struct fid_ep *ep;
	fi_addr_t addr;
	char *data;
	size_t size;
	size_t count;
	struct iovec iov[2];
	void *desc[2];
	uint64_t flags; /* for the fi_*msg call */
	struct ft_remote remote;
	struct ft_op *op; /* NULL for an inject call */
};

static inline bool carries_data(enum form form)
{
	return form >= DATA;
}

static inline struct request make_request(struct ft_ep *ep, enum form form,
					  struct ft_buf *buf, uint64_t expected)
{
	struct request request = { .ep = ep->ep,
				   .addr = ep->dest,
				   .data = buf->data,
				   .size = buf->size,
				   .count = 1,
				   .iov = { { buf->data, buf->size } },
				   .desc = { buf->desc, buf->desc },
				   .flags = FI_COMPLETION };

	if (form == VECTOR && ep->node->info->tx_attr->iov_limit > 1) {
		size_t half = buf->size / 2;

		request.count = 2;
		request.iov[0].iov_len = half;
		request.iov[1].iov_base = buf->data + half;
		request.iov[1].iov_len = buf->size - half;
	}
	if (form == INJECT_FLAG)
		request.flags |= FI_INJECT;
	if (form == MESSAGE_DATA)
		request.flags |= FI_REMOTE_CQ_DATA;
	if (form != INJECT && form != INJECT_DATA)
		request.op = ft_expect(&ep->node->ledger, expected, FT_TAG);
	return request;
}

/* Waits as the form requires, then spoils the buffer, which is ours again. */
static inline void finish_transmit(struct request *request, enum form form)
{
	if (request->op && form != INJECT_FLAG)
		ft_await(request->op, 0);
	ft_fill(request->data, request->size, ~0U);
	if (request->op)
		ft_await(request->op, 0);
}

#endif
