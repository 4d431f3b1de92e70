/* SPDX-License-Identifier: BSD-2-Clause */
/* Registered memory. verbs picks keys and uses addresses; tcp does neither. */
#include "internal.h"

#define MOST_BYTES ((size_t)1 << 40)

struct region {
	struct fid_mr fid;
	struct settle_list link;
	const struct sp_domain *domain;
	struct iovec iov;
	uint64_t access;
};

static struct settle_list regions = { &regions, &regions };

bool sp_overlap(const struct iovec *iov, const void *buf, size_t len)
{
	uintptr_t start = (uintptr_t)iov->iov_base;

	return start < (uintptr_t)buf + len &&
	       (uintptr_t)buf < start + iov->iov_len;
}

bool sp_exposes(const void *buf, size_t len)
{
	struct region *region;

	settle_list_for_each(&regions, struct region, region, link) {
		if ((region->access == FI_REMOTE_READ ||
		     region->access == FI_REMOTE_WRITE) &&
		    sp_overlap(&region->iov, buf, len))
			return true;
	}
	return false;
}

size_t sp_close_regions(void)
{
	struct region *region;
	size_t count = 0;

	settle_list_for_each_safe(&regions, struct region, region, link)
		count += !fi_close(&region->fid.fid);
	return count;
}

static struct region *find(const struct sp_domain *domain, uint64_t key)
{
	struct region *region;

	settle_list_for_each(&regions, struct region, region, link) {
		if (region->domain == domain && region->fid.key == key)
			return region;
	}
	return NULL;
}

char *sp_region_resolve(const struct sp_domain *domain,
			const struct sp_work *work)
{
	struct region *region = find(domain, work->key);
	uint64_t offset = work->addr;

	if (!region ||
	    !(region->access &
	      (work->flags & FI_READ ? FI_REMOTE_READ : FI_REMOTE_WRITE)))
		return NULL;
	if (domain->verbs)
		offset -= (uintptr_t)region->iov.iov_base;
	if (offset > region->iov.iov_len ||
	    sp_work_size(work) > region->iov.iov_len - offset)
		return NULL;
	return (char *)region->iov.iov_base + offset;
}

static int region_close(struct fid *fid)
{
	settle_list_remove(&((struct region *)fid)->link);
	return sp_release(fid);
}

static int mr_reg(struct fid *fid, const void *buf, size_t len, uint64_t access,
		  uint64_t offset settle_unused, uint64_t key,
		  uint64_t flags settle_unused, struct fid_mr **mr,
		  void *context)
{
	static struct fi_ops ops = { .size = sizeof(ops),
				     .close = region_close };
	static uint64_t last_key;
	struct sp_domain *domain = (struct sp_domain *)fid;
	int ret = len > MOST_BYTES ? -FI_EFAULT : sp_verdict(SP_REGISTER);
	struct region *region;

	if (domain->verbs)
		key = ++last_key;
	if (ret || find(domain, key))
		return ret ? ret : -FI_ENOKEY;
	region = sp_object(sizeof(*region), FI_CLASS_MR, &ops, context);
	region->fid.key = key;
	region->fid.mem_desc = region;
	region->domain = domain;
	region->iov = (struct iovec){ (void *)buf, len };
	region->access = access;
	settle_list_append(&regions, &region->link);
	*mr = &region->fid;
	return 0;
}

static int mr_regv(struct fid *fid, const struct iovec *iov, size_t count,
		   uint64_t access, uint64_t offset, uint64_t key,
		   uint64_t flags, struct fid_mr **mr, void *context)
{
	FT_EQ(count, 1);
	return mr_reg(fid, iov->iov_base, iov->iov_len, access, offset, key,
		      flags, mr, context);
}

static int mr_regattr(struct fid *fid, const struct fi_mr_attr *attr,
		      uint64_t flags, struct fid_mr **mr)
{
	return mr_regv(fid, attr->mr_iov, attr->iov_count, attr->access,
		       attr->offset, attr->requested_key, flags, mr,
		       attr->context);
}

struct fi_ops_mr sp_mr_ops = {
	.size = sizeof(sp_mr_ops),
	.reg = mr_reg,
	.regv = mr_regv,
	.regattr = mr_regattr,
};
