/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/domain_ops.h"

#include "fabric/cntr.h"
#include "fabric/poll_set.h"
#include "fabric/polling.h"
#include "rdm/av.h"
#include "rdm/cq.h"
#include "rdm/ep_ops.h"
#include "rdm/mr.h"
#include "rdm/rdm.h"
#include "rdm/fast.h"

/* It is no user of the domain. */
static int open_anchor(struct settle_rdm_domain *domain)
{
	enum fi_wait_obj kind = FI_WAIT_NONE;
	int ret;

	settle_waiter_init(&domain->anchor.waiter, &kind);
	ret = settle_pollable_open(&domain->anchor, &domain->base, NULL);
	atomic_store(&domain->base.users, 0);
	return ret;
}

static int domain_close(struct fid *fid)
{
	struct settle_rdm_domain *domain = settle_to_rdm_domain(fid);
	int ret = atomic_load(&domain->base.users) ?
			  -FI_EBUSY :
			  settle_rdm_domain_close_core(domain);

	if (ret)
		return ret;
	settle_pollable_close(&domain->anchor);
	settle_domain_destroy(&domain->base);
	free(domain);
	return 0;
}

/* As with rxm, registration is never asynchronous. */
static int domain_bind(struct fid *fid settle_unused, struct fid *other,
		       uint64_t flags settle_unused)
{
	return settle_eq_from(other) ? -FI_ENOSYS : -FI_EINVAL;
}

static int domain_cntr_open(struct fid_domain *domain,
			    struct fi_cntr_attr *attr, struct fid_cntr **fid,
			    void *context)
{
	struct fi_cntr_attr checked;
	struct settle_cntr *cntr;
	int ret = settle_cntr_create(attr, &checked, &cntr);

	if (ret)
		return ret;
	if (checked.flags || checked.events != FI_CNTR_EVENTS_COMP)
		ret = -FI_EINVAL;
	return settle_cntr_publish(cntr, domain, fid, context, ret);
}

static int domain_srx_ctx(struct fid_domain *domain settle_unused,
			  struct fi_rx_attr *attr,
			  struct fid_ep **fid settle_unused,
			  void *context settle_unused)
{
	int ret = settle_ep_check_srx(attr);

	return ret ? ret : -FI_ENOSYS;
}

static int domain_query_atomic(struct fid_domain *fid,
			       enum fi_datatype datatype, enum fi_op op,
			       struct fi_atomic_attr *attr, uint64_t flags)
{
	return settle_rdm_query_atomic(settle_to_rdm_domain(fid), datatype, op,
				       attr, flags);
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
	.av_open = settle_rdm_av_open,
	.cq_open = settle_rdm_cq_open,
	.endpoint = settle_rdm_ep_open,
	.scalable_ep = settle_domain_scalable_ep,
	.cntr_open = domain_cntr_open,
	.poll_open = settle_poll_open,
	.stx_ctx = settle_domain_stx_ctx,
	.srx_ctx = domain_srx_ctx,
	.query_atomic = domain_query_atomic,
	.query_collective = settle_domain_query_collective,
	.endpoint2 = settle_domain_endpoint2,
};

int settle_rdm_domain_open(struct fid_fabric *fabric, struct fi_info *info,
			   const struct settle_protocol *protocol,
			   const struct settle_transfer_ops *transfer,
			   struct fid_domain **fid, void *context)
{
	struct settle_rdm_domain *domain = settle_alloc_lines(sizeof(*domain));
	int ret;

	if (!domain)
		return -FI_ENOMEM;
	ret = settle_domain_init(&domain->base, fabric, transfer,
				 sizeof(struct settle_rdm_op), context);
	if (ret)
		goto free_memory;
	domain->protocol = protocol;
	ret = open_anchor(domain);
	if (ret)
		goto destroy_domain;
	ret = settle_rdm_domain_open_core(domain, info);
	if (ret)
		goto close_anchor;
	settle_fast_install(domain);
	domain->base.locked = true;
	domain->base.fid.fid.ops = &fid_ops;
	domain->base.fid.ops = &domain_ops;
	domain->base.fid.mr = &settle_rdm_mr_ops;
	*fid = &domain->base.fid;
	return 0;

close_anchor:
	settle_pollable_close(&domain->anchor);
destroy_domain:
	settle_domain_destroy(&domain->base);
free_memory:
	free(domain);
	return ret;
}
