/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/domain.h"

#include "base/log.h"

int settle_domain_init(struct settle_domain *domain, struct fid_fabric *fabric,
		       const struct settle_transfer_ops *transfer,
		       size_t entry_size, void *context)
{
	int ret = settle_pool_init(&domain->pool, entry_size);

	if (ret)
		return ret;
	settle_progress_pool_init(&domain->progress_pool);
	domain->fid.fid.fclass = FI_CLASS_DOMAIN;
	domain->fid.fid.context = context;
	domain->transfer = *transfer;
	domain->fabric = (struct settle_fabric *)fabric;
	atomic_fetch_add(&domain->fabric->users, 1);
	return 0;
}

void settle_domain_destroy(struct settle_domain *domain)
{
	if (domain->eq)
		atomic_fetch_sub(&domain->eq->users, 1);
	atomic_fetch_sub(&domain->fabric->users, 1);
	settle_progress_pool_destroy(&domain->progress_pool);
	settle_pool_destroy(&domain->pool);
}

int settle_domain_control(struct fid *fid, int command, void *arg)
{
	switch (command) {
	case FI_MAP_RAW_MR:
	case FI_UNMAP_KEY:
	case FI_GET_VAL:
	case FI_SET_VAL:
		return fi_control(&settle_to_domain(fid)->inner->fid, command,
				  arg);
	default:
		return settle_refuse("deferred work, or an unknown command,");
	}
}

int settle_domain_ops_set(struct fid *fid, const char *name, uint64_t flags,
			  void *ops, void *context)
{
	if (!name || strcmp(name, FI_SET_OPS_HMEM_OVERRIDE) != 0)
		return settle_refuse(name ? name : "an extension");
	return fi_set_ops(&settle_to_domain(fid)->inner->fid, name, flags, ops,
			  context);
}

int settle_domain_scalable_ep(struct fid_domain *fid settle_unused,
			      struct fi_info *info settle_unused,
			      struct fid_ep **ep settle_unused,
			      void *context settle_unused)
{
	return settle_refuse("a scalable endpoint");
}

int settle_domain_stx_ctx(struct fid_domain *fid settle_unused,
			  struct fi_tx_attr *attr settle_unused,
			  struct fid_stx **stx settle_unused,
			  void *context settle_unused)
{
	return settle_refuse("a shared transmit context");
}

int settle_domain_query_collective(struct fid_domain *fid settle_unused,
				   enum fi_collective_op op settle_unused,
				   struct fi_collective_attr *attr
					   settle_unused,
				   uint64_t flags settle_unused)
{
	return settle_refuse("a collective operation");
}

int settle_domain_endpoint2(struct fid_domain *fid, struct fi_info *info,
			    struct fid_ep **ep, uint64_t flags, void *context)
{
	if (flags)
		return settle_refuse("a peer endpoint");
	return fi_endpoint(fid, info, ep, context);
}
