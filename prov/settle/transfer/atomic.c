/* SPDX-License-Identifier: BSD-2-Clause */
#include "transfer/atomic.h"

#include "base/datatype.h"
#include "transfer/post.h"

/* What the plain and vector forms say about the target. */
struct target {
	fi_addr_t peer;
	uint64_t addr;
	uint64_t key;
	enum fi_datatype datatype;
	enum fi_op op;
};

static size_t element_count(const struct fi_ioc *iov, size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += iov[i].count;
	return total;
}

static ssize_t post_msg(struct fid_ep *fid, const struct fi_msg_atomic *msg,
			const struct settle_operands *with, uint64_t flags)
{
	size_t count = with->fetches ?
			       element_count(with->result, with->result_count) :
			       element_count(msg->msg_iov, msg->iov_count);
	struct settle_request request = {
		.kind = with->fetches ? SETTLE_FETCH : SETTLE_ATOMIC,
		.form = SETTLE_FORM_MSG,
		.flags = flags,
		.context = msg->context,
		.addr = msg->addr,
		.len = count * settle_datatype_size(msg->datatype),
		.atomic = msg,
		.operands = with,
	};

	return settle_post_general(settle_to_ep(fid), &request, NULL);
}

static ssize_t post_vector(struct fid_ep *fid, const struct fi_ioc *iov,
			   void **desc, size_t count, struct target target,
			   const struct settle_operands *with, void *context)
{
	struct fi_rma_ioc remote = {
		.addr = target.addr,
		.count = target.op == FI_ATOMIC_READ ?
				 element_count(with->result,
					       with->result_count) :
				 element_count(iov, count),
		.key = target.key,
	};
	struct fi_msg_atomic msg = {
		.msg_iov = iov,
		.desc = desc,
		.iov_count = count,
		.addr = target.peer,
		.rma_iov = &remote,
		.rma_iov_count = 1,
		.datatype = target.datatype,
		.op = target.op,
		.context = context,
	};

	return post_msg(fid, &msg, with, settle_to_ep(fid)->tx.default_flags);
}

static ssize_t atomic_writemsg(struct fid_ep *fid,
			       const struct fi_msg_atomic *msg, uint64_t flags)
{
	return post_msg(fid, msg, &(struct settle_operands){ 0 }, flags);
}

static ssize_t atomic_writev(struct fid_ep *fid, const struct fi_ioc *iov,
			     void **desc, size_t count, fi_addr_t peer,
			     uint64_t addr, uint64_t key,
			     enum fi_datatype datatype, enum fi_op op,
			     void *context)
{
	return post_vector(fid, iov, desc, count,
			   (struct target){ peer, addr, key, datatype, op },
			   &(struct settle_operands){ 0 }, context);
}

static ssize_t atomic_write(struct fid_ep *fid, const void *buf, size_t count,
			    void *desc, fi_addr_t peer, uint64_t addr,
			    uint64_t key, enum fi_datatype datatype,
			    enum fi_op op, void *context)
{
	return atomic_writev(fid, &(struct fi_ioc){ (void *)buf, count }, &desc,
			     1, peer, addr, key, datatype, op, context);
}

static ssize_t atomic_inject(struct fid_ep *fid, const void *buf, size_t count,
			     fi_addr_t peer, uint64_t addr, uint64_t key,
			     enum fi_datatype datatype, enum fi_op op)
{
	const struct fi_msg_atomic msg = {
		.msg_iov = &(struct fi_ioc){ (void *)buf, count },
		.iov_count = 1,
		.rma_iov = &(struct fi_rma_ioc){ addr, count, key },
		.rma_iov_count = 1,
		.datatype = datatype,
		.op = op,
	};
	struct settle_request request = {
		.kind = SETTLE_ATOMIC,
		.inject = true,
		.addr = peer,
		.atomic = &msg,
		.operands = &(struct settle_operands){ 0 },
	};

	return settle_post_general(settle_to_ep(fid), &request, NULL);
}

static ssize_t atomic_readwritemsg(struct fid_ep *fid,
				   const struct fi_msg_atomic *msg,
				   struct fi_ioc *result, void **result_desc,
				   size_t result_count, uint64_t flags)
{
	struct settle_operands with = { .fetches = true,
					.result = result,
					.result_desc = result_desc,
					.result_count = result_count };

	return post_msg(fid, msg, &with, flags);
}

static ssize_t atomic_readwritev(struct fid_ep *fid, const struct fi_ioc *iov,
				 void **desc, size_t count,
				 struct fi_ioc *result, void **result_desc,
				 size_t result_count, fi_addr_t peer,
				 uint64_t addr, uint64_t key,
				 enum fi_datatype datatype, enum fi_op op,
				 void *context)
{
	struct settle_operands with = { .fetches = true,
					.result = result,
					.result_desc = result_desc,
					.result_count = result_count };

	return post_vector(fid, iov, desc, count,
			   (struct target){ peer, addr, key, datatype, op },
			   &with, context);
}

static ssize_t atomic_readwrite(struct fid_ep *fid, const void *buf,
				size_t count, void *desc, void *result,
				void *result_desc, fi_addr_t peer,
				uint64_t addr, uint64_t key,
				enum fi_datatype datatype, enum fi_op op,
				void *context)
{
	return atomic_readwritev(fid, &(struct fi_ioc){ (void *)buf, count },
				 &desc, 1, &(struct fi_ioc){ result, count },
				 &result_desc, 1, peer, addr, key, datatype, op,
				 context);
}

static ssize_t atomic_compwritemsg(struct fid_ep *fid,
				   const struct fi_msg_atomic *msg,
				   const struct fi_ioc *compare,
				   void **compare_desc, size_t compare_count,
				   struct fi_ioc *result, void **result_desc,
				   size_t result_count, uint64_t flags)
{
	struct settle_operands with = { true,	      true,	     compare,
					compare_desc, compare_count, result,
					result_desc,  result_count };

	return post_msg(fid, msg, &with, flags);
}

static ssize_t atomic_compwritev(
	struct fid_ep *fid, const struct fi_ioc *iov, void **desc, size_t count,
	const struct fi_ioc *compare, void **compare_desc, size_t compare_count,
	struct fi_ioc *result, void **result_desc, size_t result_count,
	fi_addr_t peer, uint64_t addr, uint64_t key, enum fi_datatype datatype,
	enum fi_op op, void *context)
{
	struct settle_operands with = { true,	      true,	     compare,
					compare_desc, compare_count, result,
					result_desc,  result_count };

	return post_vector(fid, iov, desc, count,
			   (struct target){ peer, addr, key, datatype, op },
			   &with, context);
}

static ssize_t
atomic_compwrite(struct fid_ep *fid, const void *buf, size_t count, void *desc,
		 const void *compare, void *compare_desc, void *result,
		 void *result_desc, fi_addr_t peer, uint64_t addr, uint64_t key,
		 enum fi_datatype datatype, enum fi_op op, void *context)
{
	return atomic_compwritev(
		fid, &(struct fi_ioc){ (void *)buf, count }, &desc, 1,
		&(struct fi_ioc){ (void *)compare, count }, &compare_desc, 1,
		&(struct fi_ioc){ result, count }, &result_desc, 1, peer, addr,
		key, datatype, op, context);
}

static int own_limit(struct fid_ep *fid, enum fi_datatype datatype,
		     enum fi_op op, uint64_t flags, size_t *count)
{
	struct fi_atomic_attr attr;
	int ret = fi_query_atomic(&settle_to_ep(fid)->domain->fid, datatype, op,
				  &attr, flags);

	if (!ret)
		*count = attr.count;
	return ret;
}

static int atomic_writevalid(struct fid_ep *fid, enum fi_datatype datatype,
			     enum fi_op op, size_t *count)
{
	if (!settle_to_ep(fid)->inner)
		return own_limit(fid, datatype, op, 0, count);
	return fi_atomicvalid(settle_to_ep(fid)->inner, datatype, op, count);
}

static int atomic_readwritevalid(struct fid_ep *fid, enum fi_datatype datatype,
				 enum fi_op op, size_t *count)
{
	if (!settle_to_ep(fid)->inner)
		return own_limit(fid, datatype, op, FI_FETCH_ATOMIC, count);
	return fi_fetch_atomicvalid(settle_to_ep(fid)->inner, datatype, op,
				    count);
}

static int atomic_compwritevalid(struct fid_ep *fid, enum fi_datatype datatype,
				 enum fi_op op, size_t *count)
{
	if (!settle_to_ep(fid)->inner)
		return own_limit(fid, datatype, op, FI_COMPARE_ATOMIC, count);
	return fi_compare_atomicvalid(settle_to_ep(fid)->inner, datatype, op,
				      count);
}

struct fi_ops_atomic settle_atomic_ops = {
	.size = sizeof(struct fi_ops_atomic),
	.write = atomic_write,
	.writev = atomic_writev,
	.writemsg = atomic_writemsg,
	.inject = atomic_inject,
	.readwrite = atomic_readwrite,
	.readwritev = atomic_readwritev,
	.readwritemsg = atomic_readwritemsg,
	.compwrite = atomic_compwrite,
	.compwritev = atomic_compwritev,
	.compwritemsg = atomic_compwritemsg,
	.writevalid = atomic_writevalid,
	.readwritevalid = atomic_readwritevalid,
	.compwritevalid = atomic_compwritevalid,
};
