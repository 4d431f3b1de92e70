/* SPDX-License-Identifier: BSD-2-Clause */
/* A fabric of ours that only forwards, beneath or above another provider. */
#include "objects/fabric.h"

#include <rdma/fi_endpoint.h>

static struct fid_fabric *inner_of(struct fid_fabric *fid)
{
	return ((struct settle_fabric *)fid)->inner;
}

static _Thread_local int hidden;

void settle_fabric_hide(void)
{
	hidden++;
}

void settle_fabric_reveal(void)
{
	hidden--;
}

bool settle_fabric_is_hidden(void)
{
	return hidden;
}

static int plain_domain(struct fid_fabric *fid, struct fi_info *info,
			struct fid_domain **domain, void *context)
{
	int ret;

	settle_fabric_hide();
	ret = fi_domain(inner_of(fid), info, domain, context);
	settle_fabric_reveal();
	return ret;
}

static int plain_passive_ep(struct fid_fabric *fid, struct fi_info *info,
			    struct fid_pep **pep, void *context)
{
	return fi_passive_ep(inner_of(fid), info, pep, context);
}

static int plain_eq_open(struct fid_fabric *fid, struct fi_eq_attr *attr,
			 struct fid_eq **eq, void *context)
{
	return fi_eq_open(inner_of(fid), attr, eq, context);
}

static int plain_wait_open(struct fid_fabric *fid, struct fi_wait_attr *attr,
			   struct fid_wait **waitset)
{
	struct fid_fabric *inner = inner_of(fid);

	return inner->ops->wait_open(inner, attr, waitset);
}

static int plain_trywait(struct fid_fabric *fid, struct fid **fids, int count)
{
	return fi_trywait(inner_of(fid), fids, count);
}

static struct fi_ops_fabric plain_ops = {
	.size = offsetof(struct fi_ops_fabric, domain2),
	.domain = plain_domain,
	.passive_ep = plain_passive_ep,
	.eq_open = plain_eq_open,
	.wait_open = plain_wait_open,
	.trywait = plain_trywait,
};

/* rxm casts its core provider's objects, so it must get the real ones. */
void settle_fabric_step_aside(struct settle_fabric *fabric)
{
	fabric->fid.ops = &plain_ops;
}
