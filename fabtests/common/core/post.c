/* SPDX-License-Identifier: BSD-2-Clause */
/* The posting calls that the tests and the layer use. */
#include "internal.h"

#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

/* The arguments of a post, apart from its buffers. */
struct call {
	void *context;
	uint64_t flags;
	uint64_t tag;
	uint64_t addr;
	uint64_t key;
	bool hidden;
};

size_t sp_work_size(const struct sp_work *work)
{
	size_t size = 0;

	for (size_t i = 0; i < work->iov_count; i++)
		size += work->iov[i].iov_len;
	return size;
}

static struct sp_work *enqueue(struct sp_ep *ep, const struct call *call,
			       const struct iovec *iov, size_t count)
{
	size_t copied = call->hidden ? iov->iov_len : 0;
	struct sp_work *work = sp_alloc(sizeof(*work) + copied);
	bool receives = call->flags & FI_RECV;

	FT_CHECK(count <= SP_IOV_LIMIT);
	work->context = call->context;
	work->flags = call->flags;
	work->tag = call->tag;
	work->addr = call->addr;
	work->key = call->key;
	work->hidden = call->hidden;
	work->iov_count = count;
	for (size_t i = 0; i < count; i++)
		work->iov[i] = iov[i];
	if (copied)
		work->iov->iov_base = memcpy(work->copy, iov->iov_base, copied);
	ep->send_count += !receives;
	settle_list_append(receives ? &ep->receives : &ep->sends, &work->link);
	return work;
}

static ssize_t accept_work(struct sp_ep *ep, const struct call *call,
			   const struct iovec *iov, size_t count)
{
	int ret = sp_verdict(SP_POST);
	struct sp_work *work;

	if (!(call->flags & FI_RECV) && sp_script.send_slots &&
	    ep->send_count >= sp_script.send_slots)
		return -FI_EAGAIN;
	work = enqueue(ep, call, iov, count);
	if (sp_script.completes_in_post && !ep->stopped)
		sp_complete(ep, work, ret ? FI_EIO : 0, 0, sp_work_size(work));
	else if (ret)
		sp_drop(ep, work);
	else if (ep->stopped)
		sp_stop(ep);
	return ret;
}

static inline ssize_t postv(struct fid_ep *fid, const struct call *call,
			    const struct iovec *iov, size_t count)
{
	struct sp_ep *ep = (struct sp_ep *)fid;

	if (!sp_script.null)
		return accept_work(ep, call, iov, count);
	if (!call->hidden)
		sp_null_post(ep, call->flags, call->tag, call->context);
	return 0;
}

static inline ssize_t post(struct fid_ep *fid, const struct call *call,
			   const void *buf, size_t len)
{
	return postv(fid, call, &(struct iovec){ (void *)buf, len }, 1);
}

static ssize_t msg_recv(struct fid_ep *ep, void *buf, size_t len,
			void *desc settle_unused,
			fi_addr_t source settle_unused, void *context)
{
	struct call call = { .flags = FI_MSG | FI_RECV, .context = context };

	return post(ep, &call, buf, len);
}

static ssize_t msg_recvmsg(struct fid_ep *ep, const struct fi_msg *msg,
			   uint64_t flags settle_unused)
{
	struct call call = { .flags = FI_MSG | FI_RECV,
			     .context = msg->context };

	return postv(ep, &call, msg->msg_iov, msg->iov_count);
}

static ssize_t msg_send(struct fid_ep *ep, const void *buf, size_t len,
			void *desc settle_unused, fi_addr_t dest settle_unused,
			void *context)
{
	struct call call = { .flags = FI_MSG | FI_SEND, .context = context };

	return post(ep, &call, buf, len);
}

static ssize_t msg_sendv(struct fid_ep *ep, const struct iovec *iov,
			 void **desc settle_unused, size_t count,
			 fi_addr_t dest settle_unused, void *context)
{
	struct call call = { .flags = FI_MSG | FI_SEND, .context = context };

	return postv(ep, &call, iov, count);
}

static ssize_t msg_sendmsg(struct fid_ep *ep, const struct fi_msg *msg,
			   uint64_t flags settle_unused)
{
	struct call call = { .flags = FI_MSG | FI_SEND,
			     .context = msg->context };

	return postv(ep, &call, msg->msg_iov, msg->iov_count);
}

static ssize_t msg_inject(struct fid_ep *ep, const void *buf, size_t len,
			  fi_addr_t dest settle_unused)
{
	struct call call = { .flags = FI_MSG | FI_SEND, .hidden = true };

	return post(ep, &call, buf, len);
}

struct fi_ops_msg sp_msg_ops = {
	.size = sizeof(sp_msg_ops),
	.recv = msg_recv,
	.recvmsg = msg_recvmsg,
	.send = msg_send,
	.sendv = msg_sendv,
	.sendmsg = msg_sendmsg,
	.inject = msg_inject,
};

static ssize_t tagged_recv(struct fid_ep *ep, void *buf, size_t len,
			   void *desc settle_unused,
			   fi_addr_t source settle_unused, uint64_t tag,
			   uint64_t ignore settle_unused, void *context)
{
	struct call call = { .flags = FI_TAGGED | FI_RECV,
			     .tag = tag,
			     .context = context };

	return post(ep, &call, buf, len);
}

static ssize_t tagged_recvmsg(struct fid_ep *ep,
			      const struct fi_msg_tagged *msg,
			      uint64_t flags settle_unused)
{
	struct call call = { .flags = FI_TAGGED | FI_RECV,
			     .tag = msg->tag,
			     .context = msg->context };

	return postv(ep, &call, msg->msg_iov, msg->iov_count);
}

static ssize_t tagged_send(struct fid_ep *ep, const void *buf, size_t len,
			   void *desc settle_unused,
			   fi_addr_t dest settle_unused, uint64_t tag,
			   void *context)
{
	struct call call = { .flags = FI_TAGGED | FI_SEND,
			     .tag = tag,
			     .context = context };

	return post(ep, &call, buf, len);
}

static ssize_t tagged_sendmsg(struct fid_ep *ep,
			      const struct fi_msg_tagged *msg,
			      uint64_t flags settle_unused)
{
	struct call call = { .flags = FI_TAGGED | FI_SEND,
			     .tag = msg->tag,
			     .context = msg->context };

	return postv(ep, &call, msg->msg_iov, msg->iov_count);
}

static ssize_t tagged_inject(struct fid_ep *ep, const void *buf, size_t len,
			     fi_addr_t dest settle_unused, uint64_t tag)
{
	struct call call = { .flags = FI_TAGGED | FI_SEND,
			     .tag = tag,
			     .hidden = true };

	return post(ep, &call, buf, len);
}

struct fi_ops_tagged sp_tagged_ops = {
	.size = sizeof(sp_tagged_ops),
	.recv = tagged_recv,
	.recvmsg = tagged_recvmsg,
	.send = tagged_send,
	.sendmsg = tagged_sendmsg,
	.inject = tagged_inject,
};

static ssize_t rma_readv(struct fid_ep *ep, const struct iovec *iov,
			 void **desc settle_unused, size_t count,
			 fi_addr_t source settle_unused, uint64_t addr,
			 uint64_t key, void *context)
{
	struct call call = { .flags = FI_RMA | FI_READ,
			     .addr = addr,
			     .key = key,
			     .context = context };

	return postv(ep, &call, iov, count);
}

static ssize_t rma_read(struct fid_ep *ep, void *buf, size_t len,
			void *desc settle_unused,
			fi_addr_t source settle_unused, uint64_t addr,
			uint64_t key, void *context)
{
	struct call call = { .flags = FI_RMA | FI_READ,
			     .addr = addr,
			     .key = key,
			     .context = context };

	return post(ep, &call, buf, len);
}

static ssize_t rma_write(struct fid_ep *ep, const void *buf, size_t len,
			 void *desc settle_unused, fi_addr_t dest settle_unused,
			 uint64_t addr, uint64_t key, void *context)
{
	struct call call = { .flags = FI_RMA | FI_WRITE,
			     .addr = addr,
			     .key = key,
			     .context = context };

	return post(ep, &call, buf, len);
}

static ssize_t rma_msg(struct fid_ep *ep, const struct fi_msg_rma *msg,
		       uint64_t direction)
{
	struct call call = { .flags = FI_RMA | direction,
			     .addr = msg->rma_iov->addr,
			     .key = msg->rma_iov->key,
			     .context = msg->context };

	return postv(ep, &call, msg->msg_iov, msg->iov_count);
}

static ssize_t rma_readmsg(struct fid_ep *ep, const struct fi_msg_rma *msg,
			   uint64_t flags settle_unused)
{
	return rma_msg(ep, msg, FI_READ);
}

static ssize_t rma_writemsg(struct fid_ep *ep, const struct fi_msg_rma *msg,
			    uint64_t flags settle_unused)
{
	return rma_msg(ep, msg, FI_WRITE);
}

struct fi_ops_rma sp_rma_ops = {
	.size = sizeof(sp_rma_ops),
	.read = rma_read,
	.readv = rma_readv,
	.readmsg = rma_readmsg,
	.write = rma_write,
	.writemsg = rma_writemsg,
};
