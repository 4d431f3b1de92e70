/* SPDX-License-Identifier: BSD-2-Clause */
#include "transfer/tagged.h"

#include "transfer/post.h"

static ssize_t tagged_recv(struct fid_ep *fid, void *buf, size_t len,
			   void *desc, fi_addr_t source, uint64_t tag,
			   uint64_t ignore, void *context)
{
	struct settle_request request = { .kind = SETTLE_TRECV,
					  .addr = source,
					  .tag = tag,
					  .ignore = ignore,
					  .context = context };

	return settle_post_buffer(fid, buf, len, desc, &request);
}

static ssize_t tagged_recvv(struct fid_ep *fid, const struct iovec *iov,
			    void **desc, size_t count, fi_addr_t source,
			    uint64_t tag, uint64_t ignore, void *context)
{
	struct settle_request request = { .kind = SETTLE_TRECV,
					  .addr = source,
					  .tag = tag,
					  .ignore = ignore,
					  .context = context };

	return settle_post_vector(fid, iov, desc, count, &request);
}

static ssize_t tagged_recvmsg(struct fid_ep *fid,
			      const struct fi_msg_tagged *msg, uint64_t flags)
{
	/* Programs leave the buffers of a peek or a discard unset. */
	bool unset =
		flags & (FI_PEEK | FI_DISCARD) && !settle_to_ep(fid)->inner;
	size_t count = unset ? 0 : msg->iov_count;
	struct settle_request request = { .kind = SETTLE_TRECV,
					  .form = SETTLE_FORM_MSG,
					  .flags = flags,
					  .addr = msg->addr,
					  .context = msg->context,
					  .data = msg->data,
					  .tag = msg->tag,
					  .ignore = msg->ignore };

	return settle_post_vector(fid, msg->msg_iov, msg->desc, count,
				  &request);
}

static ssize_t tagged_send(struct fid_ep *fid, const void *buf, size_t len,
			   void *desc, fi_addr_t dest, uint64_t tag,
			   void *context)
{
	struct settle_request request = { .kind = SETTLE_TSEND,
					  .addr = dest,
					  .tag = tag,
					  .context = context };

	return settle_post_buffer(fid, buf, len, desc, &request);
}

static ssize_t tagged_sendv(struct fid_ep *fid, const struct iovec *iov,
			    void **desc, size_t count, fi_addr_t dest,
			    uint64_t tag, void *context)
{
	struct settle_request request = { .kind = SETTLE_TSEND,
					  .addr = dest,
					  .tag = tag,
					  .context = context };

	return settle_post_vector(fid, iov, desc, count, &request);
}

static ssize_t tagged_sendmsg(struct fid_ep *fid,
			      const struct fi_msg_tagged *msg, uint64_t flags)
{
	struct settle_request request = { .kind = SETTLE_TSEND,
					  .form = SETTLE_FORM_MSG,
					  .flags = flags,
					  .addr = msg->addr,
					  .context = msg->context,
					  .data = msg->data,
					  .tag = msg->tag };

	return settle_post_vector(fid, msg->msg_iov, msg->desc, msg->iov_count,
				  &request);
}

static ssize_t tagged_senddata(struct fid_ep *fid, const void *buf, size_t len,
			       void *desc, uint64_t data, fi_addr_t dest,
			       uint64_t tag, void *context)
{
	struct settle_request request = { .kind = SETTLE_TSEND,
					  .addr = dest,
					  .tag = tag,
					  .data = data,
					  .flags = FI_REMOTE_CQ_DATA,
					  .context = context };

	return settle_post_buffer(fid, buf, len, desc, &request);
}

static ssize_t tagged_inject(struct fid_ep *fid, const void *buf, size_t len,
			     fi_addr_t dest, uint64_t tag)
{
	struct settle_request request = {
		.kind = SETTLE_TSEND, .inject = true, .addr = dest, .tag = tag
	};

	return settle_post_buffer(fid, buf, len, NULL, &request);
}

static ssize_t tagged_injectdata(struct fid_ep *fid, const void *buf,
				 size_t len, uint64_t data, fi_addr_t dest,
				 uint64_t tag)
{
	struct settle_request request = { .kind = SETTLE_TSEND,
					  .inject = true,
					  .addr = dest,
					  .tag = tag,
					  .data = data,
					  .flags = FI_REMOTE_CQ_DATA };

	return settle_post_buffer(fid, buf, len, NULL, &request);
}

struct fi_ops_tagged settle_tagged_ops = {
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
