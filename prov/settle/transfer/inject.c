/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Injects that take the group's lock, for the threading models in which the
 * lower endpoint has none. Our service may drive that endpoint from a thread
 * that the application has no reason to hold back.
 */
#include "transfer/post.h"

static struct fid_ep *lock(struct fid_ep *fid)
{
	settle_group_lock(&settle_to_ep(fid)->member);
	return fid;
}

static ssize_t unlock(struct fid_ep *fid, ssize_t ret)
{
	settle_group_unlock(&settle_to_ep(fid)->member);
	return ret;
}

static ssize_t locked_inject(struct fid_ep *fid, const void *buf, size_t len,
			     fi_addr_t dest)
{
	return unlock(fid, settle_msg_ops.inject(lock(fid), buf, len, dest));
}

static ssize_t locked_injectdata(struct fid_ep *fid, const void *buf,
				 size_t len, uint64_t data, fi_addr_t dest)
{
	return unlock(fid, settle_msg_ops.injectdata(lock(fid), buf, len, data,
						     dest));
}

static ssize_t locked_tinject(struct fid_ep *fid, const void *buf, size_t len,
			      fi_addr_t dest, uint64_t tag)
{
	return unlock(fid,
		      settle_tagged_ops.inject(lock(fid), buf, len, dest, tag));
}

static ssize_t locked_tinjectdata(struct fid_ep *fid, const void *buf,
				  size_t len, uint64_t data, fi_addr_t dest,
				  uint64_t tag)
{
	return unlock(fid, settle_tagged_ops.injectdata(lock(fid), buf, len,
							data, dest, tag));
}

static ssize_t locked_inject_write(struct fid_ep *fid, const void *buf,
				   size_t len, fi_addr_t peer, uint64_t addr,
				   uint64_t key)
{
	return unlock(fid, settle_rma_ops.inject(lock(fid), buf, len, peer,
						 addr, key));
}

static ssize_t locked_inject_writedata(struct fid_ep *fid, const void *buf,
				       size_t len, uint64_t data,
				       fi_addr_t peer, uint64_t addr,
				       uint64_t key)
{
	return unlock(fid, settle_rma_ops.injectdata(lock(fid), buf, len, data,
						     peer, addr, key));
}

static ssize_t locked_inject_atomic(struct fid_ep *fid, const void *buf,
				    size_t count, fi_addr_t peer, uint64_t addr,
				    uint64_t key, enum fi_datatype datatype,
				    enum fi_op op)
{
	return unlock(fid, settle_atomic_ops.inject(lock(fid), buf, count, peer,
						    addr, key, datatype, op));
}

void settle_transfer_lock_injects(struct settle_transfer_ops *ops)
{
	ops->msg.inject = locked_inject;
	ops->msg.injectdata = locked_injectdata;
	ops->tagged.inject = locked_tinject;
	ops->tagged.injectdata = locked_tinjectdata;
	ops->rma.inject = locked_inject_write;
	ops->rma.injectdata = locked_inject_writedata;
	ops->atomic.inject = locked_inject_atomic;
}
