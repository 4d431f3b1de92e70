/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/mr.h"

#include "fabric/cntr.h"
#include "fabric/extension.h"
#include "rdm/domain.h"

struct rdm_mr {
	struct fid_mr fid;
	struct settle_rdm_domain *domain;
	struct settle_region region;
};

static int mr_close(struct fid *fid)
{
	struct rdm_mr *mr = (struct rdm_mr *)fid;
	int ret;

	settle_region_remove(&mr->domain->keys, &mr->region);
	ret = fi_close(&mr->region.core->fid);
	if (ret) {
		settle_region_add(&mr->domain->keys, &mr->region);
		return ret;
	}
	atomic_fetch_sub(&mr->domain->base.users, 1);
	free(mr);
	return 0;
}

static int mr_bind(struct fid *fid settle_unused, struct fid *other,
		   uint64_t flags settle_unused)
{
	return settle_ep_from(other) || settle_cntr_from(other) ? -FI_ENOSYS :
								  -FI_EINVAL;
}

static int mr_control(struct fid *fid, int command, void *arg)
{
	return fi_control(&((struct rdm_mr *)fid)->region.core->fid, command,
			  arg);
}

static struct fi_ops mr_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = mr_close,
	.bind = mr_bind,
	.control = mr_control,
	.ops_open = settle_no_ops_open,
};

/* What a region needs, for messages to go straight into or out of it. */
static uint64_t core_access(const struct settle_rdm_domain *domain,
			    uint64_t access)
{
	if (access & FI_SEND)
		access |= domain->config.send_access;
	if (access & FI_RECV)
		access |= domain->config.recv_access;
	return access;
}

static int mr_regv(struct fid *domain_fid, const struct iovec *iov,
		   size_t count, uint64_t access, uint64_t offset, uint64_t key,
		   uint64_t flags, struct fid_mr **fid, void *context)
{
	struct settle_rdm_domain *domain = settle_to_rdm_domain(domain_fid);
	struct rdm_mr *mr = calloc(1, sizeof(*mr));
	int ret;

	if (!mr)
		return -FI_ENOMEM;
	mr->domain = domain;
	mr->region.access = core_access(domain, access);
	mr->region.base = count ? iov->iov_base : NULL;
	mr->region.size = count ? iov->iov_len : 0;
	ret = fi_mr_regv(domain->keys.core, iov, count, mr->region.access,
			 offset, key, flags | settle_keys_flags(&domain->keys),
			 &mr->region.core, context);
	if (ret) {
		free(mr);
		return ret;
	}
	mr->fid = *mr->region.core;
	mr->fid.fid.context = context;
	mr->fid.fid.ops = &mr_fid_ops;
	mr->fid.mem_desc = &mr->region;
	settle_region_add(&domain->keys, &mr->region);
	atomic_fetch_add(&domain->base.users, 1);
	*fid = &mr->fid;
	return 0;
}

static int mr_reg(struct fid *domain, const void *buf, size_t len,
		  uint64_t access, uint64_t offset, uint64_t key,
		  uint64_t flags, struct fid_mr **fid, void *context)
{
	return mr_regv(domain, &(struct iovec){ (void *)buf, len }, 1, access,
		       offset, key, flags, fid, context);
}

/* The domain has only host memory, and the other attributes are not for it. */
static int mr_regattr(struct fid *domain, const struct fi_mr_attr *attr,
		      uint64_t flags, struct fid_mr **fid)
{
	if (!attr || flags & SETTLE_MR_DMABUF)
		return -FI_EINVAL;
	return mr_regv(domain, attr->mr_iov, attr->iov_count, attr->access,
		       attr->offset, attr->requested_key, flags, fid,
		       attr->context);
}

struct fi_ops_mr settle_rdm_mr_ops = {
	.size = sizeof(struct fi_ops_mr),
	.reg = mr_reg,
	.regv = mr_regv,
	.regattr = mr_regattr,
};
