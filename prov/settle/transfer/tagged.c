/* SPDX-License-Identifier: BSD-2-Clause */
/* Tagged messages. */
#include "transfer/post.h"

static ssize_t tagged_recv(struct fid_ep *fid, void *buf, size_t len,
			   void *desc, fi_addr_t source, uint64_t tag,
			   uint64_t ignore, void *context)
{
	struct settle_post post = { .kind = SETTLE_TRECV,
				    .context = context,
				    .len = len,
				    .addr = source,
				    .tag = tag,
				    .ignore = ignore };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_trecv(settle_inner(fid), buf, len, desc,
					source, tag, ignore, post.wr_id));
}

static ssize_t tagged_recvv(struct fid_ep *fid, const struct iovec *iov,
			    void **desc, size_t count, fi_addr_t source,
			    uint64_t tag, uint64_t ignore, void *context)
{
	struct settle_post post = { .kind = SETTLE_TRECV,
				    .context = context,
				    .len = settle_iov_len(iov, count),
				    .addr = source,
				    .tag = tag,
				    .ignore = ignore };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_trecvv(settle_inner(fid), iov, desc, count,
					 source, tag, ignore, post.wr_id));
}

static ssize_t tagged_recvmsg(struct fid_ep *fid,
			      const struct fi_msg_tagged *msg, uint64_t flags)
{
	struct settle_post post = {
		.kind = SETTLE_TRECV,
		.context = msg->context,
		.len = settle_iov_len(msg->msg_iov, msg->iov_count),
		.addr = msg->addr,
		.tag = msg->tag,
		.ignore = msg->ignore,
		.buf = settle_iov_base(msg->msg_iov, msg->iov_count),
		.has_flags = true,
		.flags = flags
	};
	struct fi_msg_tagged inner = *msg;
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	inner.context = post.wr_id;
	return settle_post_end(fid, &post,
			       fi_trecvmsg(settle_inner(fid), &inner, flags));
}

static ssize_t tagged_send(struct fid_ep *fid, const void *buf, size_t len,
			   void *desc, fi_addr_t dest, uint64_t tag,
			   void *context)
{
	struct settle_post post = { .kind = SETTLE_TSEND,
				    .context = context,
				    .len = len,
				    .addr = dest,
				    .tag = tag };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_tsend(settle_inner(fid), buf, len, desc, dest,
					tag, post.wr_id));
}

static ssize_t tagged_sendv(struct fid_ep *fid, const struct iovec *iov,
			    void **desc, size_t count, fi_addr_t dest,
			    uint64_t tag, void *context)
{
	struct settle_post post = { .kind = SETTLE_TSEND,
				    .context = context,
				    .len = settle_iov_len(iov, count),
				    .addr = dest,
				    .tag = tag };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_tsendv(settle_inner(fid), iov, desc, count,
					 dest, tag, post.wr_id));
}

static ssize_t tagged_sendmsg(struct fid_ep *fid,
			      const struct fi_msg_tagged *msg, uint64_t flags)
{
	struct settle_post post = { .kind = SETTLE_TSEND,
				    .context = msg->context,
				    .len = settle_iov_len(msg->msg_iov,
							  msg->iov_count),
				    .addr = msg->addr,
				    .tag = msg->tag,
				    .has_flags = true,
				    .flags = flags };
	struct fi_msg_tagged inner = *msg;
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	inner.context = post.wr_id;
	return settle_post_end(fid, &post,
			       fi_tsendmsg(settle_inner(fid), &inner, flags));
}

static ssize_t tagged_senddata(struct fid_ep *fid, const void *buf, size_t len,
			       void *desc, uint64_t data, fi_addr_t dest,
			       uint64_t tag, void *context)
{
	struct settle_post post = { .kind = SETTLE_TSEND,
				    .context = context,
				    .len = len,
				    .addr = dest,
				    .tag = tag };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_tsenddata(settle_inner(fid), buf, len, desc,
					    data, dest, tag, post.wr_id));
}

static ssize_t tagged_inject(struct fid_ep *fid, const void *buf, size_t len,
			     fi_addr_t dest, uint64_t tag)
{
	return fi_tinject(settle_inner(fid), buf, len, dest, tag);
}

static ssize_t tagged_injectdata(struct fid_ep *fid, const void *buf,
				 size_t len, uint64_t data, fi_addr_t dest,
				 uint64_t tag)
{
	return fi_tinjectdata(settle_inner(fid), buf, len, data, dest, tag);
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
