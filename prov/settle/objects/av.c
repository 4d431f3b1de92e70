/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/av.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/patch.h"
#include "objects/domain.h"
#include "objects/eq.h"

struct settle_av {
	struct fi_ops fid_ops;
	struct fi_ops *real_fid_ops;
	struct settle_domain *domain;
	struct settle_eq *eq;
};

static struct settle_av *to_av(struct fid *fid)
{
	return settle_container(fid->ops, struct settle_av, fid_ops);
}

static int av_close(struct fid *fid)
{
	struct settle_av *av = to_av(fid);
	int ret = av->real_fid_ops->close(fid);

	if (ret)
		return ret;
	if (av->eq)
		atomic_fetch_sub(&av->eq->users, 1);
	atomic_fetch_sub(&av->domain->users, 1);
	free(av);
	return 0;
}

static int av_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct settle_av *av = to_av(fid);
	struct settle_eq *eq = settle_eq_from(other);
	int ret;

	if (!eq || av->eq)
		return -FI_EINVAL;
	ret = av->real_fid_ops->bind(fid, &eq->inner->fid, flags);
	if (ret)
		return ret;
	av->eq = eq;
	atomic_fetch_add(&eq->users, 1);
	return 0;
}

int settle_av_open(struct fid_domain *domain, struct fi_av_attr *attr,
		   struct fid_av **fid, void *context)
{
	struct settle_av *av;
	int ret;

	if (attr && attr->flags & SETTLE_PEER_OBJECT)
		return settle_refuse("a peer address vector");
	av = calloc(1, sizeof(*av));
	if (!av)
		return -FI_ENOMEM;
	av->domain = settle_to_domain(domain);
	ret = fi_av_open(av->domain->inner, attr, fid, context);
	if (ret) {
		free(av);
		return ret;
	}
	settle_patch((*fid)->fid.ops, av->real_fid_ops, av->fid_ops);
	av->fid_ops.close = av_close;
	av->fid_ops.bind = av_bind;
	atomic_fetch_add(&av->domain->users, 1);
	return 0;
}
