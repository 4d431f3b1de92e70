/* SPDX-License-Identifier: BSD-2-Clause */
/* Any of the data transfer calls, in one form. */
#ifndef SETTLE_TRACK_REQUEST_H
#define SETTLE_TRACK_REQUEST_H

#include "track/op.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>

/* As fi_send, fi_sendv or fi_sendmsg. Only the last has flags of its own. */
enum settle_form {
	SETTLE_FORM_BUFFER,
	SETTLE_FORM_VECTOR,
	SETTLE_FORM_MSG,
};

/* The vectors of a fetch or compare; a plain atomic has neither. */
struct settle_operands {
	bool fetches;
	bool compares;
	const struct fi_ioc *compare;
	void **compare_desc;
	size_t compare_count;
	struct fi_ioc *result;
	void **result_desc;
	size_t result_count;
};

struct settle_request {
	enum settle_kind kind;
	enum settle_form form;
	/* One of the fi_inject calls, which have no context and no entry. */
	bool inject;
	/* Set by the endpoint: its success is not to be reported. */
	bool silent;
	uint64_t flags;
	void *context;
	fi_addr_t addr;
	const struct iovec *iov;
	void **desc;
	size_t count;
	size_t len;
	uint64_t tag;
	uint64_t ignore;
	uint64_t data;
	const struct fi_rma_iov *remote;
	size_t remote_count;
	const struct fi_msg_atomic *atomic;
	const struct settle_operands *operands;
};

/* Makes a free entry describe the request. Its length must fit 32 bits. */
static settle_inline void settle_op_fill(struct settle_op *op,
					 const struct settle_request *request)
{
	op->kind = (uint8_t)request->kind;
	op->len = (uint32_t)request->len;
	op->addr = (uint32_t)request->addr;
	op->tag = request->tag;
	op->context = request->context;
	if (request->kind == SETTLE_TRECV)
		op->ignore = request->ignore;
}

/* The same for any request. */
static inline void settle_op_describe(struct settle_op *op,
				      const struct settle_request *request)
{
	settle_op_fill(op, request);
	if (settle_unlikely(request->len > UINT32_MAX)) {
		op->len = (uint32_t)(request->len >> 10);
		settle_op_mark(op, SETTLE_OP_HUGE);
	}
	if (request->silent)
		settle_op_mark(op, SETTLE_OP_SILENT);
}

#endif
