/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Makes the application's call on the lower endpoint, with another context. It
 * keeps its form, since providers apply default flags to some forms only.
 * Where the request's kind and form are constants, one call is all that is
 * left.
 */
#ifndef SETTLE_WRAP_FORWARD_H
#define SETTLE_WRAP_FORWARD_H

#include "track/request.h"

#include <rdma/fi_tagged.h>

static settle_inline ssize_t settle_forward_msg(struct fid_ep *ep,
						const struct settle_request *r,
						void *context)
{
	bool sends = r->kind == SETTLE_SEND,
	     data = r->flags & FI_REMOTE_CQ_DATA;
	void *buf;

	if (r->form == SETTLE_FORM_MSG) {
		struct fi_msg msg = { r->iov,  r->desc, r->count,
				      r->addr, context, r->data };

		return sends ? fi_sendmsg(ep, &msg, r->flags) :
			       fi_recvmsg(ep, &msg, r->flags);
	}
	if (r->form == SETTLE_FORM_VECTOR)
		return sends ? fi_sendv(ep, r->iov, r->desc, r->count, r->addr,
					context) :
			       fi_recvv(ep, r->iov, r->desc, r->count, r->addr,
					context);
	buf = r->iov->iov_base;
	if (!sends)
		return fi_recv(ep, buf, r->len, *r->desc, r->addr, context);
	if (r->inject)
		return data ? fi_injectdata(ep, buf, r->len, r->data, r->addr) :
			      fi_inject(ep, buf, r->len, r->addr);
	return data ? fi_senddata(ep, buf, r->len, *r->desc, r->data, r->addr,
				  context) :
		      fi_send(ep, buf, r->len, *r->desc, r->addr, context);
}

static settle_inline ssize_t settle_forward_tagged(
	struct fid_ep *ep, const struct settle_request *r, void *context)
{
	bool sends = r->kind == SETTLE_TSEND,
	     data = r->flags & FI_REMOTE_CQ_DATA;
	void *buf;

	if (r->form == SETTLE_FORM_MSG) {
		struct fi_msg_tagged msg = { r->iov,  r->desc, r->count,
					     r->addr, r->tag,  r->ignore,
					     context, r->data };

		return sends ? fi_tsendmsg(ep, &msg, r->flags) :
			       fi_trecvmsg(ep, &msg, r->flags);
	}
	if (r->form == SETTLE_FORM_VECTOR)
		return sends ? fi_tsendv(ep, r->iov, r->desc, r->count, r->addr,
					 r->tag, context) :
			       fi_trecvv(ep, r->iov, r->desc, r->count, r->addr,
					 r->tag, r->ignore, context);
	buf = r->iov->iov_base;
	if (!sends)
		return fi_trecv(ep, buf, r->len, *r->desc, r->addr, r->tag,
				r->ignore, context);
	if (r->inject)
		return data ? fi_tinjectdata(ep, buf, r->len, r->data, r->addr,
					     r->tag) :
			      fi_tinject(ep, buf, r->len, r->addr, r->tag);
	return data ? fi_tsenddata(ep, buf, r->len, *r->desc, r->data, r->addr,
				   r->tag, context) :
		      fi_tsend(ep, buf, r->len, *r->desc, r->addr, r->tag,
			       context);
}

static settle_inline ssize_t settle_forward_rma(struct fid_ep *ep,
						const struct settle_request *r,
						void *context)
{
	bool reads = r->kind == SETTLE_READ,
	     data = r->flags & FI_REMOTE_CQ_DATA;
	const struct fi_rma_iov *to = r->remote;
	void *buf;

	if (r->form == SETTLE_FORM_MSG) {
		struct fi_msg_rma msg = { r->iov,  r->desc, r->count,
					  r->addr, to,	    r->remote_count,
					  context, r->data };

		return reads ? fi_readmsg(ep, &msg, r->flags) :
			       fi_writemsg(ep, &msg, r->flags);
	}
	if (r->form == SETTLE_FORM_VECTOR)
		return reads ? fi_readv(ep, r->iov, r->desc, r->count, r->addr,
					to->addr, to->key, context) :
			       fi_writev(ep, r->iov, r->desc, r->count, r->addr,
					 to->addr, to->key, context);
	buf = r->iov->iov_base;
	if (reads)
		return fi_read(ep, buf, r->len, *r->desc, r->addr, to->addr,
			       to->key, context);
	if (r->inject)
		return data ? fi_inject_writedata(ep, buf, r->len, r->data,
						  r->addr, to->addr, to->key) :
			      fi_inject_write(ep, buf, r->len, r->addr,
					      to->addr, to->key);
	return data ? fi_writedata(ep, buf, r->len, *r->desc, r->data, r->addr,
				   to->addr, to->key, context) :
		      fi_write(ep, buf, r->len, *r->desc, r->addr, to->addr,
			       to->key, context);
}

/* For any request but an atomic. */
static settle_inline ssize_t settle_forward(
	struct fid_ep *ep, const struct settle_request *request, void *context)
{
	if (request->kind == SETTLE_SEND || request->kind == SETTLE_RECV)
		return settle_forward_msg(ep, request, context);
	if (request->kind == SETTLE_TSEND || request->kind == SETTLE_TRECV)
		return settle_forward_tagged(ep, request, context);
	return settle_forward_rma(ep, request, context);
}

#endif
