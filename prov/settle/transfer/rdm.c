/* SPDX-License-Identifier: BSD-2-Clause */
#include "transfer/rdm.h"

#include "base/log.h"
#include "transfer/post.h"

ssize_t settle_transfer_rdm(struct fid_ep *fid, struct settle_request *request)
{
	struct settle_ep *ep = settle_to_ep(fid);
	const struct settle_direction *direction =
		settle_kind_receives(request->kind) ? &ep->rx : &ep->tx;
	ssize_t ret;

	if (settle_unlikely(request->flags & FI_TRIGGER))
		return settle_refuse("FI_TRIGGER");
	if (request->kind == SETTLE_RECV && request->flags & FI_MULTI_RECV)
		request->kind = SETTLE_MULTI_RECV;
	request->silent =
		direction->selective && !(request->flags & FI_COMPLETION);
	settle_group_lock(&ep->member);
	if (settle_unlikely((ep->dormant && !request->inject) ||
			    settle_peek(&ep->alerted)))
		settle_post_attend(ep);
	ret = settle_rdm_post(ep->guard.rdm, request);
	settle_group_unlock(&ep->member);
	return ret;
}

/* The flags of the calls that take none. */
static uint64_t tx_flags(struct fid_ep *fid)
{
	return settle_to_ep(fid)->tx.default_flags;
}

static uint64_t rx_flags(struct fid_ep *fid)
{
	return settle_to_ep(fid)->rx.default_flags;
}

/* Marks the fi_inject calls. libfabric leaves this bit to providers. */
#define INJECT_CALL (1ULL << 63)

static inline struct settle_request
request_for(enum settle_kind kind, const struct iovec *iov, void **desc,
	    size_t count, fi_addr_t addr, void *context, uint64_t flags)
{
	return (struct settle_request){ .kind = kind,
					.inject = flags & INJECT_CALL,
					.flags = flags,
					.context = context,
					.addr = addr,
					.iov = iov,
					.desc = desc,
					.count = count,
					.len = settle_iov_len(iov, count) };
}

static inline ssize_t post_message(struct fid_ep *fid, enum settle_kind kind,
				   const struct fi_msg_tagged *msg,
				   uint64_t flags)
{
	struct settle_request request =
		request_for(kind, msg->msg_iov, msg->desc, msg->iov_count,
			    msg->addr, msg->context, flags);

	request.tag = msg->tag;
	request.ignore = msg->ignore;
	request.data = msg->data;
	return settle_transfer_rdm(fid, &request);
}

/* The message has all but its buffer. */
static inline ssize_t post_buffer(struct fid_ep *fid, enum settle_kind kind,
				  const void *buf, size_t len, void *desc,
				  struct fi_msg_tagged msg, uint64_t flags)
{
	struct iovec iov = { (void *)buf, len };

	msg.msg_iov = &iov;
	msg.desc = &desc;
	msg.iov_count = 1;
	return post_message(fid, kind, &msg, flags);
}

static ssize_t post_plain(struct fid_ep *fid, enum settle_kind kind,
			  const struct fi_msg *msg, uint64_t flags)
{
	return post_message(
		fid, kind,
		&(struct fi_msg_tagged){ .msg_iov = msg->msg_iov,
					 .desc = msg->desc,
					 .iov_count = msg->iov_count,
					 .addr = msg->addr,
					 .context = msg->context,
					 .data = msg->data },
		flags & ~INJECT_CALL);
}

static ssize_t msg_recvmsg(struct fid_ep *fid, const struct fi_msg *msg,
			   uint64_t flags)
{
	return post_plain(fid, SETTLE_RECV, msg, flags);
}

static ssize_t msg_recvv(struct fid_ep *fid, const struct iovec *iov,
			 void **desc, size_t count, fi_addr_t source,
			 void *context)
{
	const struct fi_msg msg = { iov, desc, count, source, context, 0 };

	return post_plain(fid, SETTLE_RECV, &msg, rx_flags(fid));
}

static ssize_t msg_recv(struct fid_ep *fid, void *buf, size_t len, void *desc,
			fi_addr_t source, void *context)
{
	const struct fi_msg_tagged msg = { .addr = source, .context = context };

	return post_buffer(fid, SETTLE_RECV, buf, len, desc, msg,
			   rx_flags(fid));
}

static ssize_t msg_sendmsg(struct fid_ep *fid, const struct fi_msg *msg,
			   uint64_t flags)
{
	return post_plain(fid, SETTLE_SEND, msg, flags);
}

static ssize_t msg_sendv(struct fid_ep *fid, const struct iovec *iov,
			 void **desc, size_t count, fi_addr_t dest,
			 void *context)
{
	const struct fi_msg msg = { iov, desc, count, dest, context, 0 };

	return post_plain(fid, SETTLE_SEND, &msg, tx_flags(fid));
}

static ssize_t msg_send(struct fid_ep *fid, const void *buf, size_t len,
			void *desc, fi_addr_t dest, void *context)
{
	const struct fi_msg_tagged msg = { .addr = dest, .context = context };

	return post_buffer(fid, SETTLE_SEND, buf, len, desc, msg,
			   tx_flags(fid));
}

static ssize_t msg_senddata(struct fid_ep *fid, const void *buf, size_t len,
			    void *desc, uint64_t data, fi_addr_t dest,
			    void *context)
{
	const struct fi_msg_tagged msg = { .addr = dest,
					   .context = context,
					   .data = data };

	return post_buffer(fid, SETTLE_SEND, buf, len, desc, msg,
			   tx_flags(fid) | FI_REMOTE_CQ_DATA);
}

static ssize_t msg_inject(struct fid_ep *fid, const void *buf, size_t len,
			  fi_addr_t dest)
{
	const struct fi_msg_tagged msg = { .addr = dest };

	return post_buffer(fid, SETTLE_SEND, buf, len, NULL, msg, INJECT_CALL);
}

static ssize_t msg_injectdata(struct fid_ep *fid, const void *buf, size_t len,
			      uint64_t data, fi_addr_t dest)
{
	const struct fi_msg_tagged msg = { .addr = dest, .data = data };

	return post_buffer(fid, SETTLE_SEND, buf, len, NULL, msg,
			   INJECT_CALL | FI_REMOTE_CQ_DATA);
}

static ssize_t tagged_recvmsg(struct fid_ep *fid,
			      const struct fi_msg_tagged *msg, uint64_t flags)
{
	struct fi_msg_tagged copy = *msg;

	/* Programs leave the buffers of a peek or a discard unset. */
	if (flags & (FI_PEEK | FI_DISCARD))
		copy.iov_count = 0;
	return post_message(fid, SETTLE_TRECV, &copy, flags & ~INJECT_CALL);
}

static ssize_t tagged_recvv(struct fid_ep *fid, const struct iovec *iov,
			    void **desc, size_t count, fi_addr_t source,
			    uint64_t tag, uint64_t ignore, void *context)
{
	const struct fi_msg_tagged msg = { iov, desc,	count,	 source,
					   tag, ignore, context, 0 };

	return post_message(fid, SETTLE_TRECV, &msg, rx_flags(fid));
}

static ssize_t tagged_recv(struct fid_ep *fid, void *buf, size_t len,
			   void *desc, fi_addr_t source, uint64_t tag,
			   uint64_t ignore, void *context)
{
	const struct fi_msg_tagged msg = {
		.addr = source, .tag = tag, .ignore = ignore, .context = context
	};

	return post_buffer(fid, SETTLE_TRECV, buf, len, desc, msg,
			   rx_flags(fid));
}

static ssize_t tagged_sendmsg(struct fid_ep *fid,
			      const struct fi_msg_tagged *msg, uint64_t flags)
{
	return post_message(fid, SETTLE_TSEND, msg, flags & ~INJECT_CALL);
}

static ssize_t tagged_sendv(struct fid_ep *fid, const struct iovec *iov,
			    void **desc, size_t count, fi_addr_t dest,
			    uint64_t tag, void *context)
{
	const struct fi_msg_tagged msg = { iov, desc, count,   dest,
					   tag, 0,    context, 0 };

	return post_message(fid, SETTLE_TSEND, &msg, tx_flags(fid));
}

static ssize_t tagged_send(struct fid_ep *fid, const void *buf, size_t len,
			   void *desc, fi_addr_t dest, uint64_t tag,
			   void *context)
{
	const struct fi_msg_tagged msg = { .addr = dest,
					   .tag = tag,
					   .context = context };

	return post_buffer(fid, SETTLE_TSEND, buf, len, desc, msg,
			   tx_flags(fid));
}

static ssize_t tagged_senddata(struct fid_ep *fid, const void *buf, size_t len,
			       void *desc, uint64_t data, fi_addr_t dest,
			       uint64_t tag, void *context)
{
	const struct fi_msg_tagged msg = {
		.addr = dest, .tag = tag, .context = context, .data = data
	};

	return post_buffer(fid, SETTLE_TSEND, buf, len, desc, msg,
			   tx_flags(fid) | FI_REMOTE_CQ_DATA);
}

static ssize_t tagged_inject(struct fid_ep *fid, const void *buf, size_t len,
			     fi_addr_t dest, uint64_t tag)
{
	const struct fi_msg_tagged msg = { .addr = dest, .tag = tag };

	return post_buffer(fid, SETTLE_TSEND, buf, len, NULL, msg, INJECT_CALL);
}

static ssize_t tagged_injectdata(struct fid_ep *fid, const void *buf,
				 size_t len, uint64_t data, fi_addr_t dest,
				 uint64_t tag)
{
	const struct fi_msg_tagged msg = { .addr = dest,
					   .tag = tag,
					   .data = data };

	return post_buffer(fid, SETTLE_TSEND, buf, len, NULL, msg,
			   INJECT_CALL | FI_REMOTE_CQ_DATA);
}

static ssize_t post_rma(struct fid_ep *fid, enum settle_kind kind,
			const struct fi_msg_rma *msg, uint64_t flags)
{
	struct settle_request request =
		request_for(kind, msg->msg_iov, msg->desc, msg->iov_count,
			    msg->addr, msg->context, flags);

	request.remote = msg->rma_iov;
	request.remote_count = msg->rma_iov_count;
	request.data = msg->data;
	return settle_transfer_rdm(fid, &request);
}

/* The message has all but its one remote region. */
static ssize_t post_region(struct fid_ep *fid, enum settle_kind kind,
			   struct fi_msg_rma msg, uint64_t addr, uint64_t key,
			   uint64_t flags)
{
	struct fi_rma_iov region = { addr,
				     settle_iov_len(msg.msg_iov, msg.iov_count),
				     key };

	msg.rma_iov = &region;
	msg.rma_iov_count = 1;
	return post_rma(fid, kind, &msg, flags);
}

static ssize_t rma_readmsg(struct fid_ep *fid, const struct fi_msg_rma *msg,
			   uint64_t flags)
{
	return post_rma(fid, SETTLE_READ, msg, flags & ~INJECT_CALL);
}

static ssize_t rma_readv(struct fid_ep *fid, const struct iovec *iov,
			 void **desc, size_t count, fi_addr_t peer,
			 uint64_t addr, uint64_t key, void *context)
{
	const struct fi_msg_rma msg = { iov, desc, count, peer,
					.context = context };

	return post_region(fid, SETTLE_READ, msg, addr, key, tx_flags(fid));
}

static ssize_t rma_read(struct fid_ep *fid, void *buf, size_t len, void *desc,
			fi_addr_t peer, uint64_t addr, uint64_t key,
			void *context)
{
	return rma_readv(fid, &(struct iovec){ buf, len }, &desc, 1, peer, addr,
			 key, context);
}

static ssize_t rma_writemsg(struct fid_ep *fid, const struct fi_msg_rma *msg,
			    uint64_t flags)
{
	return post_rma(fid, SETTLE_WRITE, msg, flags & ~INJECT_CALL);
}

static ssize_t rma_writev(struct fid_ep *fid, const struct iovec *iov,
			  void **desc, size_t count, fi_addr_t peer,
			  uint64_t addr, uint64_t key, void *context)
{
	const struct fi_msg_rma msg = { iov, desc, count, peer,
					.context = context };

	return post_region(fid, SETTLE_WRITE, msg, addr, key, tx_flags(fid));
}

static ssize_t write_buffer(struct fid_ep *fid, const void *buf, size_t len,
			    void *desc, uint64_t data, fi_addr_t peer,
			    uint64_t addr, uint64_t key, void *context,
			    uint64_t flags)
{
	const struct fi_msg_rma msg = { &(struct iovec){ (void *)buf, len },
					&desc,
					1,
					peer,
					.context = context,
					.data = data };

	return post_region(fid, SETTLE_WRITE, msg, addr, key, flags);
}

static ssize_t rma_write(struct fid_ep *fid, const void *buf, size_t len,
			 void *desc, fi_addr_t peer, uint64_t addr,
			 uint64_t key, void *context)
{
	return write_buffer(fid, buf, len, desc, 0, peer, addr, key, context,
			    tx_flags(fid));
}

static ssize_t rma_writedata(struct fid_ep *fid, const void *buf, size_t len,
			     void *desc, uint64_t data, fi_addr_t peer,
			     uint64_t addr, uint64_t key, void *context)
{
	return write_buffer(fid, buf, len, desc, data, peer, addr, key, context,
			    tx_flags(fid) | FI_REMOTE_CQ_DATA);
}

static ssize_t rma_inject(struct fid_ep *fid, const void *buf, size_t len,
			  fi_addr_t peer, uint64_t addr, uint64_t key)
{
	return write_buffer(fid, buf, len, NULL, 0, peer, addr, key, NULL,
			    INJECT_CALL);
}

static ssize_t rma_injectdata(struct fid_ep *fid, const void *buf, size_t len,
			      uint64_t data, fi_addr_t peer, uint64_t addr,
			      uint64_t key)
{
	return write_buffer(fid, buf, len, NULL, data, peer, addr, key, NULL,
			    INJECT_CALL | FI_REMOTE_CQ_DATA);
}

void settle_transfer_use_rdm(struct settle_transfer_ops *ops)
{
	ops->msg = (struct fi_ops_msg){
		.size = sizeof(struct fi_ops_msg),
		.recv = msg_recv,
		.recvv = msg_recvv,
		.recvmsg = msg_recvmsg,
		.send = msg_send,
		.sendv = msg_sendv,
		.sendmsg = msg_sendmsg,
		.inject = msg_inject,
		.senddata = msg_senddata,
		.injectdata = msg_injectdata,
	};
	ops->tagged = (struct fi_ops_tagged){
		.size = sizeof(struct fi_ops_tagged),
		.recv = tagged_recv,
		.recvv = tagged_recvv,
		.recvmsg = tagged_recvmsg,
		.send = tagged_send,
		.sendv = tagged_sendv,
		.sendmsg = tagged_sendmsg,
		.inject = tagged_inject,
		.senddata = tagged_senddata,
		.injectdata = tagged_injectdata,
	};
	ops->rma = (struct fi_ops_rma){
		.size = sizeof(struct fi_ops_rma),
		.read = rma_read,
		.readv = rma_readv,
		.readmsg = rma_readmsg,
		.write = rma_write,
		.writev = rma_writev,
		.writemsg = rma_writemsg,
		.inject = rma_inject,
		.writedata = rma_writedata,
		.injectdata = rma_injectdata,
	};
}
