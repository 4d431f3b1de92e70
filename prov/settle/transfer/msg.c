/* SPDX-License-Identifier: BSD-2-Clause */
#include "transfer/msg.h"

#include "transfer/post.h"

static ssize_t msg_recv(struct fid_ep *fid, void *buf, size_t len, void *desc,
			fi_addr_t source, void *context)
{
	struct settle_request request = { .kind = SETTLE_RECV,
					  .addr = source,
					  .context = context };

	return settle_post_buffer(fid, buf, len, desc, &request);
}

static ssize_t msg_recvv(struct fid_ep *fid, const struct iovec *iov,
			 void **desc, size_t count, fi_addr_t source,
			 void *context)
{
	struct settle_request request = { .kind = SETTLE_RECV,
					  .addr = source,
					  .context = context };

	return settle_post_vector(fid, iov, desc, count, &request);
}

static ssize_t msg_recvmsg(struct fid_ep *fid, const struct fi_msg *msg,
			   uint64_t flags)
{
	struct settle_request request = { .kind = SETTLE_RECV,
					  .form = SETTLE_FORM_MSG,
					  .flags = flags,
					  .addr = msg->addr,
					  .context = msg->context,
					  .data = msg->data };

	return settle_post_vector(fid, msg->msg_iov, msg->desc, msg->iov_count,
				  &request);
}

static ssize_t msg_send(struct fid_ep *fid, const void *buf, size_t len,
			void *desc, fi_addr_t dest, void *context)
{
	struct settle_request request = { .kind = SETTLE_SEND,
					  .addr = dest,
					  .context = context };

	return settle_post_buffer(fid, buf, len, desc, &request);
}

static ssize_t msg_sendv(struct fid_ep *fid, const struct iovec *iov,
			 void **desc, size_t count, fi_addr_t dest,
			 void *context)
{
	struct settle_request request = { .kind = SETTLE_SEND,
					  .addr = dest,
					  .context = context };

	return settle_post_vector(fid, iov, desc, count, &request);
}

static ssize_t msg_sendmsg(struct fid_ep *fid, const struct fi_msg *msg,
			   uint64_t flags)
{
	struct settle_request request = { .kind = SETTLE_SEND,
					  .form = SETTLE_FORM_MSG,
					  .flags = flags,
					  .addr = msg->addr,
					  .context = msg->context,
					  .data = msg->data };

	return settle_post_vector(fid, msg->msg_iov, msg->desc, msg->iov_count,
				  &request);
}

static ssize_t msg_senddata(struct fid_ep *fid, const void *buf, size_t len,
			    void *desc, uint64_t data, fi_addr_t dest,
			    void *context)
{
	struct settle_request request = { .kind = SETTLE_SEND,
					  .addr = dest,
					  .data = data,
					  .flags = FI_REMOTE_CQ_DATA,
					  .context = context };

	return settle_post_buffer(fid, buf, len, desc, &request);
}

static ssize_t msg_inject(struct fid_ep *fid, const void *buf, size_t len,
			  fi_addr_t dest)
{
	struct settle_request request = { .kind = SETTLE_SEND,
					  .inject = true,
					  .addr = dest };

	return settle_post_buffer(fid, buf, len, NULL, &request);
}

static ssize_t msg_injectdata(struct fid_ep *fid, const void *buf, size_t len,
			      uint64_t data, fi_addr_t dest)
{
	struct settle_request request = { .kind = SETTLE_SEND,
					  .inject = true,
					  .addr = dest,
					  .data = data,
					  .flags = FI_REMOTE_CQ_DATA };

	return settle_post_buffer(fid, buf, len, NULL, &request);
}

struct fi_ops_msg settle_msg_ops = {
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
