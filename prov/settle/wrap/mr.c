/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/mr.h"

#include "fabric/cntr.h"
#include "fabric/extension.h"
#include "fabric/source.h"

struct settle_mr {
	struct fid_mr fid;
	struct fid_mr *inner;
	struct settle_domain *domain;
	struct settle_eq_source events;
};

static struct settle_mr *to_mr(void *fid)
{
	return fid;
}

static int mr_close(struct fid *fid)
{
	struct settle_mr *mr = to_mr(fid);
	int ret = settle_eq_close_source(&mr->events, &mr->inner->fid);

	if (ret)
		return ret;
	atomic_fetch_sub(&mr->domain->users, 1);
	free(mr);
	return 0;
}

static int mr_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	if (!settle_ep_from(other) && !settle_cntr_from(other))
		return -FI_EINVAL;
	if (settle_ep_from(other))
		other = &settle_ep_from(other)->inner->fid;
	else
		other = &settle_cntr_from(other)->counter.inner->fid;
	return fi_mr_bind(to_mr(fid)->inner, other, flags);
}

static int mr_control(struct fid *fid, int command, void *arg)
{
	struct settle_mr *mr = to_mr(fid);
	int ret = fi_control(&mr->inner->fid, command, arg);

	if (!ret && command == FI_ENABLE)
		mr->fid.key = mr->inner->key;
	return ret;
}

static struct fi_ops mr_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = mr_close,
	.bind = mr_bind,
	.control = mr_control,
	.ops_open = settle_no_ops_open,
};

/* The event queue stays locked until it knows whom a new event names. */
static struct settle_mr *begin(struct fid *domain)
{
	struct settle_mr *mr = calloc(1, sizeof(*mr));

	if (!mr)
		return NULL;
	mr->domain = settle_to_domain(domain);
	if (mr->domain->eq)
		settle_lock(&mr->domain->eq->lock);
	return mr;
}

static int end(struct settle_mr *mr, struct fid_mr **fid, void *context,
	       int ret)
{
	struct settle_eq *eq = mr->domain->eq;

	if (!ret) {
		mr->fid = *mr->inner;
		mr->fid.fid.context = context;
		mr->fid.fid.ops = &mr_fid_ops;
		mr->events.outer = &mr->fid.fid;
		if (eq)
			settle_eq_add_source_locked(eq, &mr->events,
						    &mr->inner->fid);
		atomic_fetch_add(&mr->domain->users, 1);
		*fid = &mr->fid;
	}
	if (eq)
		settle_unlock(&eq->lock);
	if (ret)
		free(mr);
	return ret;
}

static int mr_reg(struct fid *domain, const void *buf, size_t len,
		  uint64_t access, uint64_t offset, uint64_t key,
		  uint64_t flags, struct fid_mr **fid, void *context)
{
	struct settle_mr *mr = begin(domain);

	if (!mr)
		return -FI_ENOMEM;
	return end(mr, fid, context,
		   fi_mr_reg(mr->domain->inner, buf, len, access, offset, key,
			     flags, &mr->inner, context));
}

static int mr_regv(struct fid *domain, const struct iovec *iov, size_t count,
		   uint64_t access, uint64_t offset, uint64_t key,
		   uint64_t flags, struct fid_mr **fid, void *context)
{
	struct settle_mr *mr = begin(domain);

	if (!mr)
		return -FI_ENOMEM;
	return end(mr, fid, context,
		   fi_mr_regv(mr->domain->inner, iov, count, access, offset,
			      key, flags, &mr->inner, context));
}

static int mr_regattr(struct fid *domain, const struct fi_mr_attr *attr,
		      uint64_t flags, struct fid_mr **fid)
{
	struct settle_mr *mr;

	if (!attr)
		return -FI_EINVAL;
	mr = begin(domain);
	if (!mr)
		return -FI_ENOMEM;
	return end(mr, fid, attr->context,
		   fi_mr_regattr(mr->domain->inner, attr, flags, &mr->inner));
}

struct fi_ops_mr settle_wrap_mr_ops = {
	.size = sizeof(struct fi_ops_mr),
	.reg = mr_reg,
	.regv = mr_regv,
	.regattr = mr_regattr,
};
