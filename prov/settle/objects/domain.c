/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/domain.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "objects/av.h"
#include "objects/cntr.h"
#include "objects/cq.h"
#include "objects/ep.h"
#include "objects/eq.h"
#include "objects/mr.h"
#include "objects/poll.h"

static void destroy(struct settle_domain *domain)
{
	settle_groups_destroy(&domain->groups);
	settle_pool_destroy(&domain->pool);
	free(domain);
}

static int domain_close(struct fid *fid)
{
	struct settle_domain *domain = settle_to_domain(fid);
	int ret;

	if (atomic_load(&domain->users))
		return -FI_EBUSY;
	ret = domain->rdm ? settle_rdm_domain_close(domain->rdm) :
			    fi_close(&domain->inner->fid);
	if (ret)
		return ret;
	if (domain->eq)
		atomic_fetch_sub(&domain->eq->users, 1);
	atomic_fetch_sub(&domain->fabric->users, 1);
	destroy(domain);
	return 0;
}

static int domain_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct settle_domain *domain = settle_to_domain(fid);
	struct settle_eq *eq = settle_eq_from(other);
	int ret;

	if (!eq || domain->eq) {
		SETTLE_WARN(DOMAIN, "a domain binds to one event queue\n");
		return -FI_EINVAL;
	}
	/* As with rxm, registration is never asynchronous. */
	ret = domain->rdm ?
		      -FI_ENOSYS :
		      fi_domain_bind(domain->inner, &eq->inner->fid, flags);
	if (ret)
		return ret;
	domain->eq = eq;
	atomic_fetch_add(&eq->users, 1);
	return 0;
}

static int domain_control(struct fid *fid, int command, void *arg)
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

static int domain_ops_set(struct fid *fid, const char *name, uint64_t flags,
			  void *ops, void *context)
{
	if (!name || strcmp(name, FI_SET_OPS_HMEM_OVERRIDE) != 0)
		return settle_refuse(name ? name : "an extension");
	return fi_set_ops(&settle_to_domain(fid)->inner->fid, name, flags, ops,
			  context);
}

static int domain_scalable_ep(struct fid_domain *fid settle_unused,
			      struct fi_info *info settle_unused,
			      struct fid_ep **ep settle_unused,
			      void *context settle_unused)
{
	return settle_refuse("a scalable endpoint");
}

static int domain_stx_ctx(struct fid_domain *fid settle_unused,
			  struct fi_tx_attr *attr settle_unused,
			  struct fid_stx **stx settle_unused,
			  void *context settle_unused)
{
	return settle_refuse("a shared transmit context");
}

static int domain_query_atomic(struct fid_domain *fid,
			       enum fi_datatype datatype, enum fi_op op,
			       struct fi_atomic_attr *attr, uint64_t flags)
{
	struct fid_domain *inner = settle_to_domain(fid)->inner;

	if (settle_to_domain(fid)->rdm)
		return settle_rdm_query_atomic(settle_to_domain(fid)->rdm,
					       datatype, op, attr, flags);
	if (!FI_CHECK_OP(inner->ops, struct fi_ops_domain, query_atomic))
		return -FI_ENOSYS;
	return inner->ops->query_atomic(inner, datatype, op, attr, flags);
}

static int
domain_query_collective(struct fid_domain *fid settle_unused,
			enum fi_collective_op op settle_unused,
			struct fi_collective_attr *attr settle_unused,
			uint64_t flags settle_unused)
{
	return settle_refuse("a collective operation");
}

static int domain_endpoint2(struct fid_domain *fid, struct fi_info *info,
			    struct fid_ep **ep, uint64_t flags, void *context)
{
	if (flags)
		return settle_refuse("a peer endpoint");
	return settle_ep_open(fid, info, ep, context);
}

static struct fi_ops domain_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = domain_close,
	.bind = domain_bind,
	.control = domain_control,
	.ops_open = settle_no_ops_open,
	.ops_set = domain_ops_set,
};

static struct fi_ops_domain domain_ops = {
	.size = sizeof(struct fi_ops_domain),
	.av_open = settle_av_open,
	.cq_open = settle_cq_open,
	.endpoint = settle_ep_open,
	.scalable_ep = domain_scalable_ep,
	.cntr_open = settle_cntr_open,
	.poll_open = settle_poll_open,
	.stx_ctx = domain_stx_ctx,
	.srx_ctx = settle_srx_open,
	.query_atomic = domain_query_atomic,
	.query_collective = domain_query_collective,
	.endpoint2 = domain_endpoint2,
};

static void fit_threading(struct settle_domain *domain, enum fi_threading model)
{
	domain->locked = model != FI_THREAD_DOMAIN || domain->rdm;
	domain->transfer = (struct settle_transfer_ops){
		.msg = settle_msg_ops,
		.tagged = settle_tagged_ops,
		.rma = settle_rma_ops,
		.atomic = settle_atomic_ops,
	};
	if (domain->rdm)
		settle_transfer_use_rdm(&domain->transfer);
	else if (model == FI_THREAD_DOMAIN)
		settle_transfer_quicken_posts(&domain->transfer);
	else if (model != FI_THREAD_SAFE)
		settle_transfer_lock_injects(&domain->transfer);
}

/* Under the hook, plain tcp has an RDM endpoint of its own. */
static bool has_own_rdm(const struct settle_fabric *fabric,
			const struct fi_info *info)
{
	return (fabric->quirks.rxm || fabric->named) && settle_rdm_serves(info);
}

static int open_rdm(struct settle_domain *domain, const struct fi_info *info)
{
	struct settle_fabric *fabric = domain->fabric;
	int ret = settle_pool_init(&domain->pool, settle_rdm_entry_size);

	if (ret)
		return ret;
	settle_fabric_hide();
	ret = settle_rdm_domain_open(&fabric->quirks, fabric->fid.api_version,
				     info, &domain->rdm);
	settle_fabric_reveal();
	if (ret)
		return ret;
	domain->inner = domain->rdm->keys.core;
	domain->progress_thread =
		domain->rdm->config.progress_thread ||
		(info->domain_attr &&
		 info->domain_attr->data_progress == FI_PROGRESS_AUTO);
	if (info->src_addr)
		domain->address_family =
			((struct sockaddr *)info->src_addr)->sa_family;
	return 0;
}

static int open_inner(struct settle_domain *domain, const struct fi_info *info,
		      void *context)
{
	struct settle_inner_info copy;
	int ret = settle_pool_init(&domain->pool, sizeof(struct settle_op));

	return ret ? ret :
		     fi_domain(domain->fabric->inner,
			       settle_fabric_inner_info(domain->fabric, info,
							&copy),
			       &domain->inner, context);
}

int settle_domain_open(struct fid_fabric *fabric, struct fi_info *info,
		       struct fid_domain **fid, void *context)
{
	struct settle_domain *domain;
	int ret;

	if (!info)
		return -FI_EINVAL;
	domain = settle_alloc_lines(sizeof(*domain));
	if (!domain)
		return -FI_ENOMEM;
	domain->fabric = (struct settle_fabric *)fabric;
	settle_groups_init(&domain->groups);
	ret = has_own_rdm(domain->fabric, info) ?
		      open_rdm(domain, info) :
		      open_inner(domain, info, context);
	if (ret) {
		destroy(domain);
		return ret;
	}
	fit_threading(domain, info->domain_attr ? info->domain_attr->threading :
						  FI_THREAD_UNSPEC);
	domain->fid.fid.fclass = FI_CLASS_DOMAIN;
	domain->fid.fid.context = context;
	domain->fid.fid.ops = &domain_fid_ops;
	domain->fid.ops = &domain_ops;
	domain->fid.mr = &settle_mr_ops;
	atomic_fetch_add(&domain->fabric->users, 1);
	*fid = &domain->fid;
	return 0;
}
