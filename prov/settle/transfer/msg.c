/* SPDX-License-Identifier: BSD-2-Clause */
/* Untagged messages. */
#include "transfer/post.h"

static ssize_t msg_recv(struct fid_ep *fid, void *buf, size_t len, void *desc,
			fi_addr_t source, void *context)
{
	struct settle_post post = { .kind = SETTLE_RECV,
				    .context = context,
				    .len = len,
				    .addr = source,
				    .buf = buf };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(
		fid, &post,
		fi_recv(settle_inner(fid), buf, len, desc, source, post.wr_id));
}

static ssize_t msg_recvv(struct fid_ep *fid, const struct iovec *iov,
			 void **desc, size_t count, fi_addr_t source,
			 void *context)
{
	struct settle_post post = { .kind = SETTLE_RECV,
				    .context = context,
				    .len = settle_iov_len(iov, count),
				    .addr = source,
				    .buf = settle_iov_base(iov, count) };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_recvv(settle_inner(fid), iov, desc, count,
					source, post.wr_id));
}

static ssize_t msg_recvmsg(struct fid_ep *fid, const struct fi_msg *msg,
			   uint64_t flags)
{
	struct settle_post post = {
		.kind = SETTLE_RECV,
		.context = msg->context,
		.len = settle_iov_len(msg->msg_iov, msg->iov_count),
		.addr = msg->addr,
		.buf = settle_iov_base(msg->msg_iov, msg->iov_count),
		.has_flags = true,
		.flags = flags
	};
	struct fi_msg inner = *msg;
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	inner.context = post.wr_id;
	return settle_post_end(fid, &post,
			       fi_recvmsg(settle_inner(fid), &inner, flags));
}

static ssize_t msg_send(struct fid_ep *fid, const void *buf, size_t len,
			void *desc, fi_addr_t dest, void *context)
{
	struct settle_post post = { .kind = SETTLE_SEND,
				    .context = context,
				    .len = len,
				    .addr = dest };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(
		fid, &post,
		fi_send(settle_inner(fid), buf, len, desc, dest, post.wr_id));
}

static ssize_t msg_sendv(struct fid_ep *fid, const struct iovec *iov,
			 void **desc, size_t count, fi_addr_t dest,
			 void *context)
{
	struct settle_post post = { .kind = SETTLE_SEND,
				    .context = context,
				    .len = settle_iov_len(iov, count),
				    .addr = dest };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_sendv(settle_inner(fid), iov, desc, count,
					dest, post.wr_id));
}

static ssize_t msg_sendmsg(struct fid_ep *fid, const struct fi_msg *msg,
			   uint64_t flags)
{
	struct settle_post post = { .kind = SETTLE_SEND,
				    .context = msg->context,
				    .len = settle_iov_len(msg->msg_iov,
							  msg->iov_count),
				    .addr = msg->addr,
				    .has_flags = true,
				    .flags = flags };
	struct fi_msg inner = *msg;
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	inner.context = post.wr_id;
	return settle_post_end(fid, &post,
			       fi_sendmsg(settle_inner(fid), &inner, flags));
}

static ssize_t msg_senddata(struct fid_ep *fid, const void *buf, size_t len,
			    void *desc, uint64_t data, fi_addr_t dest,
			    void *context)
{
	struct settle_post post = { .kind = SETTLE_SEND,
				    .context = context,
				    .len = len,
				    .addr = dest };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_senddata(settle_inner(fid), buf, len, desc,
					   data, dest, post.wr_id));
}

static ssize_t msg_inject(struct fid_ep *fid, const void *buf, size_t len,
			  fi_addr_t dest)
{
	return fi_inject(settle_inner(fid), buf, len, dest);
}

static ssize_t msg_injectdata(struct fid_ep *fid, const void *buf, size_t len,
			      uint64_t data, fi_addr_t dest)
{
	return fi_injectdata(settle_inner(fid), buf, len, data, dest);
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
