/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/fabric.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/settings.h"
#include "objects/cntr.h"
#include "objects/cq.h"
#include "objects/domain.h"
#include "objects/eq.h"
#include "objects/pep.h"

static struct settle_fabric *to_fabric(void *fid)
{
	return fid;
}

int settle_no_bind(struct fid *fid settle_unused,
		   struct fid *other settle_unused,
		   uint64_t flags settle_unused)
{
	return -FI_ENOSYS;
}

int settle_no_control(struct fid *fid settle_unused, int command settle_unused,
		      void *arg settle_unused)
{
	return -FI_ENOSYS;
}

int settle_no_ops_open(struct fid *fid settle_unused, const char *name,
		       uint64_t flags settle_unused, void **ops settle_unused,
		       void *context settle_unused)
{
	return settle_refuse(name ? name : "an extension");
}

struct fi_info *settle_fabric_inner_info(const struct settle_fabric *fabric,
					 const struct fi_info *info,
					 struct settle_inner_info *copy)
{
	copy->info = *info;
	copy->info.handle = settle_pep_unwrap(info->handle);
	if (fabric->named && info->fabric_attr) {
		copy->fabric_attr = *info->fabric_attr;
		copy->fabric_attr.prov_name = (char *)fabric->quirks.name;
		copy->fabric_attr.prov_version = 0;
		copy->info.fabric_attr = &copy->fabric_attr;
	}
	return &copy->info;
}

static int fabric_close(struct fid *fid)
{
	struct settle_fabric *fabric = to_fabric(fid);
	int ret;

	if (atomic_load(&fabric->users))
		return -FI_EBUSY;
	ret = fi_close(&fabric->inner->fid);
	if (!ret)
		free(fabric);
	return ret;
}

static int fabric_wait_open(struct fid_fabric *fid settle_unused,
			    struct fi_wait_attr *attr settle_unused,
			    struct fid_wait **waitset settle_unused)
{
	return settle_refuse("a wait set");
}

static int trywait_one(struct fid *fid)
{
	if (settle_cq_from(fid))
		return settle_cq_trywait(settle_cq_from(fid));
	if (settle_cntr_from(fid))
		return settle_cntr_trywait(settle_cntr_from(fid));
	if (settle_eq_from(fid))
		return settle_eq_trywait(settle_eq_from(fid));
	SETTLE_WARN(FABRIC,
		    "fi_trywait takes this fabric's queues and counters\n");
	return -FI_EINVAL;
}

static int fabric_trywait(struct fid_fabric *fid settle_unused,
			  struct fid **fids, int count)
{
	int ret = 0;

	for (int i = 0; i < count && !ret; i++)
		ret = trywait_one(fids[i]);
	return ret;
}

static int fabric_domain2(struct fid_fabric *fid, struct fi_info *info,
			  struct fid_domain **domain, uint64_t flags,
			  void *context)
{
	if (flags)
		return settle_refuse("a peer domain");
	return settle_domain_open(fid, info, domain, context);
}

static struct fi_ops fabric_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = fabric_close,
	.bind = settle_no_bind,
	.control = settle_no_control,
	.ops_open = settle_no_ops_open,
};

static struct fi_ops_fabric fabric_ops = {
	.size = sizeof(struct fi_ops_fabric),
	.domain = settle_domain_open,
	.passive_ep = settle_pep_open,
	.eq_open = settle_eq_open,
	.wait_open = fabric_wait_open,
	.trywait = fabric_trywait,
	.domain2 = fabric_domain2,
};

bool settle_is_fabric(const struct fid_fabric *fid)
{
	return fid->fid.ops == &fabric_fid_ops;
}

void settle_fabric_wrap(struct settle_fabric *fabric, struct fid_fabric *inner)
{
	settle_settings();
	fabric->inner = inner;
	fabric->fid.fid.fclass = FI_CLASS_FABRIC;
	fabric->fid.fid.context = inner->fid.context;
	fabric->fid.fid.ops = &fabric_fid_ops;
	fabric->fid.ops = &fabric_ops;
	fabric->fid.api_version = inner->api_version;
}
