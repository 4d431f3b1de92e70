/* SPDX-License-Identifier: BSD-2-Clause */
#include "entry/bypass.h"

#include <rdma/fi_endpoint.h>

static struct fid_fabric *inner_of(struct fid_fabric *fid)
{
	return ((struct settle_fabric *)fid)->inner;
}

static _Thread_local int suspended;

void settle_hook_suspend(void)
{
	suspended++;
}

void settle_hook_resume(void)
{
	suspended--;
}

bool settle_hook_is_suspended(void)
{
	return suspended;
}

static int forward_domain(struct fid_fabric *fid, struct fi_info *info,
			  struct fid_domain **domain, void *context)
{
	int ret;

	settle_hook_suspend();
	ret = fi_domain(inner_of(fid), info, domain, context);
	settle_hook_resume();
	return ret;
}

static int forward_passive_ep(struct fid_fabric *fid, struct fi_info *info,
			      struct fid_pep **pep, void *context)
{
	return fi_passive_ep(inner_of(fid), info, pep, context);
}

static int forward_eq_open(struct fid_fabric *fid, struct fi_eq_attr *attr,
			   struct fid_eq **eq, void *context)
{
	return fi_eq_open(inner_of(fid), attr, eq, context);
}

static int forward_wait_open(struct fid_fabric *fid, struct fi_wait_attr *attr,
			     struct fid_wait **waitset)
{
	struct fid_fabric *inner = inner_of(fid);

	return inner->ops->wait_open(inner, attr, waitset);
}

static int forward_trywait(struct fid_fabric *fid, struct fid **fids, int count)
{
	return fi_trywait(inner_of(fid), fids, count);
}

static struct fi_ops_fabric forward_ops = {
	.size = offsetof(struct fi_ops_fabric, domain2),
	.domain = forward_domain,
	.passive_ep = forward_passive_ep,
	.eq_open = forward_eq_open,
	.wait_open = forward_wait_open,
	.trywait = forward_trywait,
};

/* rxm casts its core provider's objects, so it must get the real ones. */
void settle_fabric_bypass(struct settle_fabric *fabric)
{
	fabric->fid.ops = &forward_ops;
}
