/* SPDX-License-Identifier: BSD-2-Clause */
/* Remote reads and writes. */
#include "transfer/post.h"

static ssize_t rma_read(struct fid_ep *fid, void *buf, size_t len, void *desc,
			fi_addr_t peer, uint64_t addr, uint64_t key,
			void *context)
{
	struct settle_post post = { .kind = SETTLE_READ,
				    .context = context,
				    .len = len,
				    .addr = peer };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_read(settle_inner(fid), buf, len, desc, peer,
				       addr, key, post.wr_id));
}

static ssize_t rma_readv(struct fid_ep *fid, const struct iovec *iov,
			 void **desc, size_t count, fi_addr_t peer,
			 uint64_t addr, uint64_t key, void *context)
{
	struct settle_post post = { .kind = SETTLE_READ,
				    .context = context,
				    .len = settle_iov_len(iov, count),
				    .addr = peer };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_readv(settle_inner(fid), iov, desc, count,
					peer, addr, key, post.wr_id));
}

static ssize_t rma_readmsg(struct fid_ep *fid, const struct fi_msg_rma *msg,
			   uint64_t flags)
{
	struct settle_post post = { .kind = SETTLE_READ,
				    .context = msg->context,
				    .len = settle_iov_len(msg->msg_iov,
							  msg->iov_count),
				    .addr = msg->addr,
				    .has_flags = true,
				    .flags = flags };
	struct fi_msg_rma inner = *msg;
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	inner.context = post.wr_id;
	return settle_post_end(fid, &post,
			       fi_readmsg(settle_inner(fid), &inner, flags));
}

static ssize_t rma_write(struct fid_ep *fid, const void *buf, size_t len,
			 void *desc, fi_addr_t peer, uint64_t addr,
			 uint64_t key, void *context)
{
	struct settle_post post = { .kind = SETTLE_WRITE,
				    .context = context,
				    .len = len,
				    .addr = peer };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_write(settle_inner(fid), buf, len, desc, peer,
					addr, key, post.wr_id));
}

static ssize_t rma_writev(struct fid_ep *fid, const struct iovec *iov,
			  void **desc, size_t count, fi_addr_t peer,
			  uint64_t addr, uint64_t key, void *context)
{
	struct settle_post post = { .kind = SETTLE_WRITE,
				    .context = context,
				    .len = settle_iov_len(iov, count),
				    .addr = peer };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_writev(settle_inner(fid), iov, desc, count,
					 peer, addr, key, post.wr_id));
}

static ssize_t rma_writemsg(struct fid_ep *fid, const struct fi_msg_rma *msg,
			    uint64_t flags)
{
	struct settle_post post = { .kind = SETTLE_WRITE,
				    .context = msg->context,
				    .len = settle_iov_len(msg->msg_iov,
							  msg->iov_count),
				    .addr = msg->addr,
				    .has_flags = true,
				    .flags = flags };
	struct fi_msg_rma inner = *msg;
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	inner.context = post.wr_id;
	return settle_post_end(fid, &post,
			       fi_writemsg(settle_inner(fid), &inner, flags));
}

static ssize_t rma_writedata(struct fid_ep *fid, const void *buf, size_t len,
			     void *desc, uint64_t data, fi_addr_t peer,
			     uint64_t addr, uint64_t key, void *context)
{
	struct settle_post post = { .kind = SETTLE_WRITE,
				    .context = context,
				    .len = len,
				    .addr = peer };
	ssize_t ret = settle_post_begin(fid, &post);

	if (ret)
		return ret;
	return settle_post_end(fid, &post,
			       fi_writedata(settle_inner(fid), buf, len, desc,
					    data, peer, addr, key, post.wr_id));
}

static ssize_t rma_inject(struct fid_ep *fid, const void *buf, size_t len,
			  fi_addr_t peer, uint64_t addr, uint64_t key)
{
	return fi_inject_write(settle_inner(fid), buf, len, peer, addr, key);
}

static ssize_t rma_injectdata(struct fid_ep *fid, const void *buf, size_t len,
			      uint64_t data, fi_addr_t peer, uint64_t addr,
			      uint64_t key)
{
	return fi_inject_writedata(settle_inner(fid), buf, len, data, peer,
				   addr, key);
}

struct fi_ops_rma settle_rma_ops = {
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
