/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/inject.h"

#include "fabric/ep.h"

static ssize_t msg_inject(struct fid_ep *fid, const void *buf, size_t len,
			  fi_addr_t dest)
{
	return fi_inject(settle_to_ep(fid)->inner, buf, len, dest);
}

static ssize_t msg_injectdata(struct fid_ep *fid, const void *buf, size_t len,
			      uint64_t data, fi_addr_t dest)
{
	return fi_injectdata(settle_to_ep(fid)->inner, buf, len, data, dest);
}

static ssize_t tagged_inject(struct fid_ep *fid, const void *buf, size_t len,
			     fi_addr_t dest, uint64_t tag)
{
	return fi_tinject(settle_to_ep(fid)->inner, buf, len, dest, tag);
}

static ssize_t tagged_injectdata(struct fid_ep *fid, const void *buf,
				 size_t len, uint64_t data, fi_addr_t dest,
				 uint64_t tag)
{
	return fi_tinjectdata(settle_to_ep(fid)->inner, buf, len, data, dest,
			      tag);
}

static ssize_t rma_inject(struct fid_ep *fid, const void *buf, size_t len,
			  fi_addr_t peer, uint64_t addr, uint64_t key)
{
	return fi_inject_write(settle_to_ep(fid)->inner, buf, len, peer, addr,
			       key);
}

static ssize_t rma_injectdata(struct fid_ep *fid, const void *buf, size_t len,
			      uint64_t data, fi_addr_t peer, uint64_t addr,
			      uint64_t key)
{
	return fi_inject_writedata(settle_to_ep(fid)->inner, buf, len, data,
				   peer, addr, key);
}

static ssize_t atomic_inject(struct fid_ep *fid, const void *buf, size_t count,
			     fi_addr_t peer, uint64_t addr, uint64_t key,
			     enum fi_datatype datatype, enum fi_op op)
{
	return fi_inject_atomic(settle_to_ep(fid)->inner, buf, count, peer,
				addr, key, datatype, op);
}

void settle_wrap_pass_injects(struct settle_transfer_ops *ops)
{
	ops->msg.inject = msg_inject;
	ops->msg.injectdata = msg_injectdata;
	ops->tagged.inject = tagged_inject;
	ops->tagged.injectdata = tagged_injectdata;
	ops->rma.inject = rma_inject;
	ops->rma.injectdata = rma_injectdata;
	ops->atomic.inject = atomic_inject;
}
