/* SPDX-License-Identifier: BSD-2-Clause */
#include "call.h"

static ssize_t send_plain(struct fid_ep *ep, const struct call *c,
			  const struct fi_msg *m)
{
	bool data = c->flags & FI_REMOTE_CQ_DATA;
	const struct span *s = &c->span;

	if (c->form == MESSAGE)
		return fi_sendmsg(ep, m, c->flags);
	if (c->form == VECTOR)
		return fi_sendv(ep, m->msg_iov, m->desc, m->iov_count, c->addr,
				c->context);
	if (c->form == INJECT)
		return data ? fi_injectdata(ep, s->base, s->size, c->data,
					    c->addr) :
			      fi_inject(ep, s->base, s->size, c->addr);
	return data ? fi_senddata(ep, s->base, s->size, c->desc, c->data,
				  c->addr, c->context) :
		      fi_send(ep, s->base, s->size, c->desc, c->addr,
			      c->context);
}

static struct fi_msg_tagged with_tag(const struct call *c,
				     const struct fi_msg *m)
{
	return (struct fi_msg_tagged){ m->msg_iov, m->desc, m->iov_count,
				       c->addr,	   c->tag,  c->ignore,
				       c->context, c->data };
}

static ssize_t send_tagged(struct fid_ep *ep, const struct call *c,
			   const struct fi_msg *m)
{
	struct fi_msg_tagged tagged = with_tag(c, m);
	bool data = c->flags & FI_REMOTE_CQ_DATA;
	const struct span *s = &c->span;

	if (c->form == MESSAGE)
		return fi_tsendmsg(ep, &tagged, c->flags);
	if (c->form == VECTOR)
		return fi_tsendv(ep, m->msg_iov, m->desc, m->iov_count, c->addr,
				 c->tag, c->context);
	if (c->form == INJECT)
		return data ? fi_tinjectdata(ep, s->base, s->size, c->data,
					     c->addr, c->tag) :
			      fi_tinject(ep, s->base, s->size, c->addr, c->tag);
	return data ? fi_tsenddata(ep, s->base, s->size, c->desc, c->data,
				   c->addr, c->tag, c->context) :
		      fi_tsend(ep, s->base, s->size, c->desc, c->addr, c->tag,
			       c->context);
}

static ssize_t receive(struct fid_ep *ep, const struct call *c,
		       const struct fi_msg *m)
{
	struct fi_msg_tagged tagged = with_tag(c, m);
	const struct span *s = &c->span;

	if (c->form == MESSAGE)
		return c->tagged ? fi_trecvmsg(ep, &tagged, c->flags) :
				   fi_recvmsg(ep, m, c->flags);
	if (c->form == VECTOR)
		return c->tagged ? fi_trecvv(ep, m->msg_iov, m->desc,
					     m->iov_count, c->addr, c->tag,
					     c->ignore, c->context) :
				   fi_recvv(ep, m->msg_iov, m->desc,
					    m->iov_count, c->addr, c->context);
	return c->tagged ? fi_trecv(ep, s->base, s->size, c->desc, c->addr,
				    c->tag, c->ignore, c->context) :
			   fi_recv(ep, s->base, s->size, c->desc, c->addr,
				   c->context);
}

static ssize_t rma_message(struct fid_ep *ep, const struct call *c,
			   const struct fi_msg *m)
{
	const struct span shape = { c->span.base, c->span.size,
				    c->remote_pieces };
	struct fi_rma_iov regions[MOST_PIECES];
	struct iovec iov[MOST_PIECES];
	struct fi_msg_rma rma = { m->msg_iov, m->desc, m->iov_count,
				  c->addr,    regions, span_iov(&shape, iov),
				  c->context, c->data };

	for (size_t i = 0; i < rma.rma_iov_count; i++)
		regions[i] = (struct fi_rma_iov){
			c->remote.addr + ((char *)iov[i].iov_base - shape.base),
			iov[i].iov_len, c->remote.key
		};
	return c->verb == READ ? fi_readmsg(ep, &rma, c->flags) :
				 fi_writemsg(ep, &rma, c->flags);
}

static ssize_t rma(struct fid_ep *ep, const struct call *c,
		   const struct fi_msg *m)
{
	uint64_t at = c->remote.addr, key = c->remote.key;
	bool data = c->flags & FI_REMOTE_CQ_DATA;
	const struct span *s = &c->span;

	if (c->form == MESSAGE)
		return rma_message(ep, c, m);
	if (c->form == VECTOR)
		return (c->verb == READ ? fi_readv : fi_writev)(
			ep, m->msg_iov, m->desc, m->iov_count, c->addr, at, key,
			c->context);
	if (c->verb == READ)
		return fi_read(ep, s->base, s->size, c->desc, c->addr, at, key,
			       c->context);
	if (c->form == INJECT)
		return data ? fi_inject_writedata(ep, s->base, s->size, c->data,
						  c->addr, at, key) :
			      fi_inject_write(ep, s->base, s->size, c->addr, at,
					      key);
	return data ? fi_writedata(ep, s->base, s->size, c->desc, c->data,
				   c->addr, at, key, c->context) :
		      fi_write(ep, s->base, s->size, c->desc, c->addr, at, key,
			       c->context);
}

ssize_t call_post(struct fid_ep *ep, const struct call *call)
{
	void *desc[MOST_PIECES] = { call->desc, call->desc, call->desc,
				    call->desc };
	struct iovec iov[MOST_PIECES];
	const struct fi_msg msg = {
		iov,	    desc,	   span_iov(&call->span, iov),
		call->addr, call->context, call->data
	};

	if (call->verb == RECV)
		return receive(ep, call, &msg);
	if (call->verb != SEND)
		return rma(ep, call, &msg);
	return call->tagged ? send_tagged(ep, call, &msg) :
			      send_plain(ep, call, &msg);
}

bool call_injects(const struct call *call)
{
	return call->form == INJECT || call->flags & FI_INJECT;
}

uint64_t call_flags(const struct call *call)
{
	if (call->verb == WRITE || call->verb == READ)
		return FI_RMA | (call->verb == READ ? FI_READ : FI_WRITE);
	return (call->verb == SEND ? FI_SEND : FI_RECV) |
	       (call->tagged ? FI_TAGGED : FI_MSG);
}
