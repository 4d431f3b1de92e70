/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/pep.h"

#include <stdlib.h>

#include <rdma/fi_cm.h>

#include "base/log.h"
#include "fabric/ep.h"
#include "fabric/source.h"

struct settle_pep {
	struct fid_pep fid;
	struct fid_pep *inner;
	struct settle_fabric *fabric;
	struct settle_eq_source events;
};

static struct settle_pep *to_pep(void *fid)
{
	return fid;
}

static int pep_close(struct fid *fid)
{
	struct settle_pep *pep = to_pep(fid);
	int ret = settle_eq_close_source(&pep->events, &pep->inner->fid);

	if (ret)
		return ret;
	atomic_fetch_sub(&pep->fabric->users, 1);
	free(pep);
	return 0;
}

static int pep_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct settle_pep *pep = to_pep(fid);
	struct settle_eq *eq = settle_eq_from(other);

	if (!eq) {
		SETTLE_WARN(EP_CTRL,
			    "a passive endpoint binds to an event queue\n");
		return -FI_EINVAL;
	}
	return settle_eq_bind_source(eq, &pep->events, &pep->inner->fid, flags);
}

static int pep_control(struct fid *fid, int command, void *arg)
{
	if (command == FI_ALIAS)
		return settle_refuse("an alias");
	return fi_control(&to_pep(fid)->inner->fid, command, arg);
}

static int pep_getopt(struct fid *fid, int level, int name, void *value,
		      size_t *len)
{
	return fi_getopt(&to_pep(fid)->inner->fid, level, name, value, len);
}

static int pep_setopt(struct fid *fid, int level, int name, const void *value,
		      size_t len)
{
	return fi_setopt(&to_pep(fid)->inner->fid, level, name, value, len);
}

static int pep_setname(struct fid *fid, void *addr, size_t len)
{
	return fi_setname(&to_pep(fid)->inner->fid, addr, len);
}

static int pep_getname(struct fid *fid, void *addr, size_t *len)
{
	return fi_getname(&to_pep(fid)->inner->fid, addr, len);
}

static int pep_listen(struct fid_pep *fid)
{
	return fi_listen(to_pep(fid)->inner);
}

static int pep_reject(struct fid_pep *fid, struct fid *handle,
		      const void *param, size_t len)
{
	return fi_reject(to_pep(fid)->inner, handle, param, len);
}

static struct fi_ops pep_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = pep_close,
	.bind = pep_bind,
	.control = pep_control,
	.ops_open = settle_no_ops_open,
};

static ssize_t pep_cancel(struct fid *fid settle_unused,
			  void *context settle_unused)
{
	return -FI_ENOSYS;
}

static struct fi_ops_ep pep_ops = {
	.size = offsetof(struct fi_ops_ep, tx_ctx),
	.cancel = pep_cancel,
	.getopt = pep_getopt,
	.setopt = pep_setopt,
};

static struct fi_ops_cm pep_cm_ops = {
	.size = offsetof(struct fi_ops_cm, join),
	.setname = pep_setname,
	.getname = pep_getname,
	.getpeer = (void *)settle_ep_unsupported,
	.connect = (void *)settle_ep_unsupported,
	.listen = pep_listen,
	.accept = (void *)settle_ep_unsupported,
	.reject = pep_reject,
	.shutdown = (void *)settle_ep_unsupported,
};

struct fid *settle_pep_unwrap(struct fid *handle)
{
	if (handle && handle->ops == &pep_fid_ops)
		return &to_pep(handle)->inner->fid;
	return handle;
}

struct fi_info *settle_inner_info(const struct settle_fabric *fabric,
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

int settle_pep_open(struct fid_fabric *fabric, struct fi_info *info,
		    struct fid_pep **fid, void *context)
{
	struct settle_inner_info copy;
	struct settle_pep *pep;
	int ret;

	if (!info)
		return -FI_EINVAL;
	pep = calloc(1, sizeof(*pep));
	if (!pep)
		return -FI_ENOMEM;
	pep->fabric = (struct settle_fabric *)fabric;
	ret = fi_passive_ep(pep->fabric->inner,
			    settle_inner_info(pep->fabric, info, &copy),
			    &pep->inner, context);
	if (ret) {
		free(pep);
		return ret;
	}
	pep->fid.fid.fclass = FI_CLASS_PEP;
	pep->fid.fid.context = context;
	pep->fid.fid.ops = &pep_fid_ops;
	pep->fid.ops = &pep_ops;
	pep->fid.cm = &pep_cm_ops;
	pep->events.outer = &pep->fid.fid;
	atomic_fetch_add(&pep->fabric->users, 1);
	*fid = &pep->fid;
	return 0;
}
