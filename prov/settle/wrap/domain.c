/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/domain.h"

#include "base/log.h"
#include "fabric/cntr.h"
#include "fabric/poll_set.h"
#include "wrap/av.h"
#include "wrap/cq.h"
#include "wrap/ep.h"
#include "wrap/inject.h"
#include "wrap/mr.h"
#include "wrap/pep.h"

static int domain_close(struct fid *fid)
{
	struct settle_domain *domain = settle_to_domain(fid);
	int ret = atomic_load(&domain->users) ? -FI_EBUSY :
						fi_close(&domain->inner->fid);

	if (ret)
		return ret;
	fi_freeinfo(domain->info);
	settle_domain_destroy(domain);
	free(domain);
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
	ret = fi_domain_bind(domain->inner, &eq->inner->fid, flags);
	if (ret)
		return ret;
	domain->eq = eq;
	atomic_fetch_add(&eq->users, 1);
	return 0;
}

static int domain_cntr_open(struct fid_domain *domain,
			    struct fi_cntr_attr *attr, struct fid_cntr **fid,
			    void *context)
{
	struct fid_domain *inner = settle_to_domain(domain)->inner;
	struct fi_cntr_attr inner_attr;
	struct settle_cntr *cntr;
	int ret = settle_cntr_create(attr, &inner_attr, &cntr);

	if (ret)
		return ret;
	ret = FI_CHECK_OP(inner->ops, struct fi_ops_domain, cntr_open) ?
		      fi_cntr_open(inner, &inner_attr, &cntr->counter.inner,
				   context) :
		      -FI_ENOSYS;
	return settle_cntr_publish(cntr, domain, fid, context, ret);
}

static int domain_query_atomic(struct fid_domain *fid,
			       enum fi_datatype datatype, enum fi_op op,
			       struct fi_atomic_attr *attr, uint64_t flags)
{
	struct fid_domain *inner = settle_to_domain(fid)->inner;

	if (!FI_CHECK_OP(inner->ops, struct fi_ops_domain, query_atomic))
		return -FI_ENOSYS;
	return inner->ops->query_atomic(inner, datatype, op, attr, flags);
}

static struct fi_ops fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = domain_close,
	.bind = domain_bind,
	.control = settle_domain_control,
	.ops_open = settle_no_ops_open,
	.ops_set = settle_domain_ops_set,
};

static struct fi_ops_domain domain_ops = {
	.size = sizeof(struct fi_ops_domain),
	.av_open = settle_wrap_av_open,
	.cq_open = settle_wrap_cq_open,
	.endpoint = settle_wrap_ep_open,
	.scalable_ep = settle_domain_scalable_ep,
	.cntr_open = domain_cntr_open,
	.poll_open = settle_poll_open,
	.stx_ctx = settle_domain_stx_ctx,
	.srx_ctx = settle_wrap_srx_open,
	.query_atomic = domain_query_atomic,
	.query_collective = settle_domain_query_collective,
	.endpoint2 = settle_domain_endpoint2,
};

/*
 * In the other models the lower endpoint has no lock, and our timers may drive
 * it from a thread that the application has no reason to hold back.
 */
static void fit_threading(struct settle_domain *domain, enum fi_threading model)
{
	domain->locked = model != FI_THREAD_DOMAIN;
	if (model == FI_THREAD_DOMAIN || model == FI_THREAD_SAFE)
		settle_wrap_pass_injects(&domain->transfer);
}

int settle_wrap_domain_open(struct fid_fabric *fabric, struct fi_info *info,
			    const struct settle_transfer_ops *transfer,
			    struct fid_domain **fid, void *context)
{
	struct settle_domain *domain = settle_alloc_lines(sizeof(*domain));
	struct settle_inner_info copy;
	struct fi_info *inner_info;
	int ret;

	if (!domain)
		return -FI_ENOMEM;
	ret = settle_domain_init(domain, fabric, transfer,
				 sizeof(struct settle_op), context);
	if (ret)
		goto free_memory;
	inner_info = settle_inner_info(domain->fabric, info, &copy);
	if (domain->fabric->quirks.verbs)
		domain->info = fi_dupinfo(inner_info);
	ret = domain->fabric->quirks.verbs && !domain->info ?
		      -FI_ENOMEM :
		      fi_domain(domain->fabric->inner, inner_info,
				&domain->inner, context);
	if (ret)
		goto destroy_domain;
	fit_threading(domain, info->domain_attr ? info->domain_attr->threading :
						  FI_THREAD_UNSPEC);
	domain->fid.fid.ops = &fid_ops;
	domain->fid.ops = &domain_ops;
	domain->fid.mr = &settle_wrap_mr_ops;
	*fid = &domain->fid;
	return 0;

destroy_domain:
	fi_freeinfo(domain->info);
	settle_domain_destroy(domain);
free_memory:
	free(domain);
	return ret;
}
