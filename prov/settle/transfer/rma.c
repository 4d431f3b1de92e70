/* SPDX-License-Identifier: BSD-2-Clause */
#include "transfer/rma.h"

#include "transfer/post.h"

static ssize_t rma_read(struct fid_ep *fid, void *buf, size_t len, void *desc,
			fi_addr_t peer, uint64_t addr, uint64_t key,
			void *context)
{
	const struct fi_rma_iov region = { .addr = addr, .key = key };
	struct settle_request request = { .kind = SETTLE_READ,
					  .addr = peer,
					  .remote = &region,
					  .remote_count = 1,
					  .context = context };

	return settle_post_buffer(fid, buf, len, desc, &request);
}

static ssize_t rma_readv(struct fid_ep *fid, const struct iovec *iov,
			 void **desc, size_t count, fi_addr_t peer,
			 uint64_t addr, uint64_t key, void *context)
{
	const struct fi_rma_iov region = { .addr = addr, .key = key };
	struct settle_request request = { .kind = SETTLE_READ,
					  .addr = peer,
					  .remote = &region,
					  .remote_count = 1,
					  .context = context };

	return settle_post_vector(fid, iov, desc, count, &request);
}

static ssize_t rma_readmsg(struct fid_ep *fid, const struct fi_msg_rma *msg,
			   uint64_t flags)
{
	struct settle_request request = { .kind = SETTLE_READ,
					  .form = SETTLE_FORM_MSG,
					  .flags = flags,
					  .addr = msg->addr,
					  .context = msg->context,
					  .data = msg->data,
					  .remote = msg->rma_iov,
					  .remote_count = msg->rma_iov_count };

	return settle_post_vector(fid, msg->msg_iov, msg->desc, msg->iov_count,
				  &request);
}

static ssize_t rma_write(struct fid_ep *fid, const void *buf, size_t len,
			 void *desc, fi_addr_t peer, uint64_t addr,
			 uint64_t key, void *context)
{
	const struct fi_rma_iov region = { .addr = addr, .key = key };
	struct settle_request request = { .kind = SETTLE_WRITE,
					  .addr = peer,
					  .remote = &region,
					  .remote_count = 1,
					  .context = context };

	return settle_post_buffer(fid, buf, len, desc, &request);
}

static ssize_t rma_writev(struct fid_ep *fid, const struct iovec *iov,
			  void **desc, size_t count, fi_addr_t peer,
			  uint64_t addr, uint64_t key, void *context)
{
	const struct fi_rma_iov region = { .addr = addr, .key = key };
	struct settle_request request = { .kind = SETTLE_WRITE,
					  .addr = peer,
					  .remote = &region,
					  .remote_count = 1,
					  .context = context };

	return settle_post_vector(fid, iov, desc, count, &request);
}

static ssize_t rma_writemsg(struct fid_ep *fid, const struct fi_msg_rma *msg,
			    uint64_t flags)
{
	struct settle_request request = { .kind = SETTLE_WRITE,
					  .form = SETTLE_FORM_MSG,
					  .flags = flags,
					  .addr = msg->addr,
					  .context = msg->context,
					  .data = msg->data,
					  .remote = msg->rma_iov,
					  .remote_count = msg->rma_iov_count };

	return settle_post_vector(fid, msg->msg_iov, msg->desc, msg->iov_count,
				  &request);
}

static ssize_t rma_writedata(struct fid_ep *fid, const void *buf, size_t len,
			     void *desc, uint64_t data, fi_addr_t peer,
			     uint64_t addr, uint64_t key, void *context)
{
	const struct fi_rma_iov region = { .addr = addr, .key = key };
	struct settle_request request = { .kind = SETTLE_WRITE,
					  .addr = peer,
					  .remote = &region,
					  .remote_count = 1,
					  .data = data,
					  .flags = FI_REMOTE_CQ_DATA,
					  .context = context };

	return settle_post_buffer(fid, buf, len, desc, &request);
}

static ssize_t rma_inject(struct fid_ep *fid, const void *buf, size_t len,
			  fi_addr_t peer, uint64_t addr, uint64_t key)
{
	const struct fi_rma_iov region = { .addr = addr, .key = key };
	struct settle_request request = { .kind = SETTLE_WRITE,
					  .inject = true,
					  .addr = peer,
					  .remote = &region,
					  .remote_count = 1 };

	return settle_post_buffer(fid, buf, len, NULL, &request);
}

static ssize_t rma_injectdata(struct fid_ep *fid, const void *buf, size_t len,
			      uint64_t data, fi_addr_t peer, uint64_t addr,
			      uint64_t key)
{
	const struct fi_rma_iov region = { .addr = addr, .key = key };
	struct settle_request request = { .kind = SETTLE_WRITE,
					  .inject = true,
					  .addr = peer,
					  .remote = &region,
					  .remote_count = 1,
					  .data = data,
					  .flags = FI_REMOTE_CQ_DATA };

	return settle_post_buffer(fid, buf, len, NULL, &request);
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
