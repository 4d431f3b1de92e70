/* SPDX-License-Identifier: BSD-2-Clause */
/* The posting calls that the tests and the layer use. */
#include "internal.h"

#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

size_t sp_work_size(const struct sp_work *work)
{
	size_t size = 0;

	for (size_t i = 0; i < work->iov_count; i++)
		size += work->iov[i].iov_len;
	return size;
}

static struct sp_work *enqueue(struct sp_ep *ep, const struct sp_work *model,
			       const struct iovec *iov, size_t count)
{
	size_t copied = model->hidden ? iov->iov_len : 0;
	struct sp_work *work = sp_alloc(sizeof(*work) + copied);
	bool receives = model->flags & FI_RECV;

	FT_CHECK(count <= SP_IOV_LIMIT);
	*work = *model;
	work->iov_count = count;
	for (size_t i = 0; i < count; i++)
		work->iov[i] = iov[i];
	if (copied)
		work->iov->iov_base = memcpy(work->copy, iov->iov_base, copied);
	ep->send_count += !receives;
	settle_list_append(receives ? &ep->receives : &ep->sends, &work->link);
	return work;
}

static ssize_t postv(struct fid_ep *fid, struct sp_work model,
		     const struct iovec *iov, size_t count)
{
	struct sp_ep *ep = (struct sp_ep *)fid;
	int ret = sp_verdict(SP_POST);
	struct sp_work *work;

	if (!(model.flags & FI_RECV) && sp_script.send_slots &&
	    ep->send_count >= sp_script.send_slots)
		return -FI_EAGAIN;
	work = enqueue(ep, &model, iov, count);
	if (sp_script.completes_in_post && !ep->stopped)
		sp_complete(ep, work, ret ? FI_EIO : 0, 0, sp_work_size(work));
	else if (ret)
		sp_drop(ep, work);
	else if (ep->stopped)
		sp_stop(ep);
	return ret;
}

static ssize_t post(struct fid_ep *fid, struct sp_work model, const void *buf,
		    size_t len)
{
	return postv(fid, model, &(struct iovec){ (void *)buf, len }, 1);
}

static struct sp_work message(uint64_t direction, void *context)
{
	return (struct sp_work){ .flags = FI_MSG | direction,
				 .context = context };
}

static ssize_t msg_recv(struct fid_ep *ep, void *buf, size_t len,
			void *desc settle_unused,
			fi_addr_t source settle_unused, void *context)
{
	return post(ep, message(FI_RECV, context), buf, len);
}

static ssize_t msg_recvmsg(struct fid_ep *ep, const struct fi_msg *msg,
			   uint64_t flags settle_unused)
{
	return postv(ep, message(FI_RECV, msg->context), msg->msg_iov,
		     msg->iov_count);
}

static ssize_t msg_send(struct fid_ep *ep, const void *buf, size_t len,
			void *desc settle_unused, fi_addr_t dest settle_unused,
			void *context)
{
	return post(ep, message(FI_SEND, context), buf, len);
}

static ssize_t msg_sendv(struct fid_ep *ep, const struct iovec *iov,
			 void **desc settle_unused, size_t count,
			 fi_addr_t dest settle_unused, void *context)
{
	return postv(ep, message(FI_SEND, context), iov, count);
}

static ssize_t msg_sendmsg(struct fid_ep *ep, const struct fi_msg *msg,
			   uint64_t flags settle_unused)
{
	return postv(ep, message(FI_SEND, msg->context), msg->msg_iov,
		     msg->iov_count);
}

static ssize_t msg_inject(struct fid_ep *ep, const void *buf, size_t len,
			  fi_addr_t dest settle_unused)
{
	struct sp_work work = { .flags = FI_MSG | FI_SEND, .hidden = true };

	return post(ep, work, buf, len);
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

static struct sp_work tagged(uint64_t direction, uint64_t tag, void *context)
{
	return (struct sp_work){ .flags = FI_TAGGED | direction,
				 .tag = tag,
				 .context = context };
}

static ssize_t tagged_recv(struct fid_ep *ep, void *buf, size_t len,
			   void *desc settle_unused,
			   fi_addr_t source settle_unused, uint64_t tag,
			   uint64_t ignore settle_unused, void *context)
{
	return post(ep, tagged(FI_RECV, tag, context), buf, len);
}

static ssize_t tagged_recvmsg(struct fid_ep *ep,
			      const struct fi_msg_tagged *msg,
			      uint64_t flags settle_unused)
{
	return postv(ep, tagged(FI_RECV, msg->tag, msg->context), msg->msg_iov,
		     msg->iov_count);
}

static ssize_t tagged_send(struct fid_ep *ep, const void *buf, size_t len,
			   void *desc settle_unused,
			   fi_addr_t dest settle_unused, uint64_t tag,
			   void *context)
{
	return post(ep, tagged(FI_SEND, tag, context), buf, len);
}

static ssize_t tagged_sendmsg(struct fid_ep *ep,
			      const struct fi_msg_tagged *msg,
			      uint64_t flags settle_unused)
{
	return postv(ep, tagged(FI_SEND, msg->tag, msg->context), msg->msg_iov,
		     msg->iov_count);
}

static ssize_t tagged_inject(struct fid_ep *ep, const void *buf, size_t len,
			     fi_addr_t dest settle_unused, uint64_t tag)
{
	struct sp_work work = tagged(FI_SEND, tag, NULL);

	work.hidden = true;
	return post(ep, work, buf, len);
}

struct fi_ops_tagged sp_tagged_ops = {
	.size = sizeof(sp_tagged_ops),
	.recv = tagged_recv,
	.recvmsg = tagged_recvmsg,
	.send = tagged_send,
	.sendmsg = tagged_sendmsg,
	.inject = tagged_inject,
};

static struct sp_work rma(uint64_t direction, uint64_t addr, uint64_t key,
			  void *context)
{
	return (struct sp_work){ .flags = FI_RMA | direction,
				 .addr = addr,
				 .key = key,
				 .context = context };
}

static ssize_t rma_readv(struct fid_ep *ep, const struct iovec *iov,
			 void **desc settle_unused, size_t count,
			 fi_addr_t source settle_unused, uint64_t addr,
			 uint64_t key, void *context)
{
	return postv(ep, rma(FI_READ, addr, key, context), iov, count);
}

static ssize_t rma_read(struct fid_ep *ep, void *buf, size_t len,
			void *desc settle_unused,
			fi_addr_t source settle_unused, uint64_t addr,
			uint64_t key, void *context)
{
	return post(ep, rma(FI_READ, addr, key, context), buf, len);
}

static ssize_t rma_write(struct fid_ep *ep, const void *buf, size_t len,
			 void *desc settle_unused, fi_addr_t dest settle_unused,
			 uint64_t addr, uint64_t key, void *context)
{
	return post(ep, rma(FI_WRITE, addr, key, context), buf, len);
}

static ssize_t rma_msg(struct fid_ep *ep, const struct fi_msg_rma *msg,
		       uint64_t direction)
{
	return postv(ep,
		     rma(direction, msg->rma_iov->addr, msg->rma_iov->key,
			 msg->context),
		     msg->msg_iov, msg->iov_count);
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
