/* SPDX-License-Identifier: BSD-2-Clause */
#include "fabric/av.h"

#include "base/log.h"
#include "fabric/source.h"

static int av_close(struct fid *fid)
{
	struct settle_av *av = settle_to_av(fid);
	int ret;

	settle_lock(&av->lock);
	ret = settle_list_empty(&av->endpoints) ? 0 : -FI_EBUSY;
	settle_unlock(&av->lock);
	if (!ret && av->inner)
		ret = settle_eq_close_source(&av->events, &av->inner->fid);
	if (ret)
		return ret;
	if (av->table.names)
		settle_av_table_destroy(&av->table);
	if (av->eq)
		atomic_fetch_sub(&av->eq->users, 1);
	atomic_fetch_sub(&av->domain->users, 1);
	free(av);
	return 0;
}

static int av_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct settle_av *av = settle_to_av(fid);
	struct settle_eq *eq = settle_eq_from(other);

	if (!eq || av->eq || av->events.eq)
		return -FI_EINVAL;
	if (av->inner)
		return settle_eq_bind_source(eq, &av->events, &av->inner->fid,
					     flags);
	if (flags)
		return -FI_EINVAL;
	av->eq = eq;
	atomic_fetch_add(&eq->users, 1);
	return 0;
}

static struct fi_ops av_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = av_close,
	.bind = av_bind,
	.control = settle_no_control,
	.ops_open = settle_no_ops_open,
};

struct settle_av *settle_av_from(struct fid *fid)
{
	return fid && fid->ops == &av_fid_ops ? settle_to_av(fid) : NULL;
}

int settle_av_create(struct fid_domain *domain, const struct fi_av_attr *attr,
		     struct settle_ops_av *ops, void *context,
		     struct settle_av **result)
{
	struct settle_av *av;

	if (!attr)
		return -FI_EINVAL;
	if (attr->flags & SETTLE_PEER_OBJECT)
		return settle_refuse("a peer address vector");
	av = calloc(1, sizeof(*av));
	if (!av)
		return -FI_ENOMEM;
	av->domain = settle_to_domain(domain);
	av->flags = attr->flags;
	settle_list_init(&av->endpoints);
	av->events.outer = &av->fid.fid;
	av->fid.fid.fclass = FI_CLASS_AV;
	av->fid.fid.context = context;
	av->fid.fid.ops = &av_fid_ops;
	av->fid.ops = (void *)ops;
	atomic_fetch_add(&av->domain->users, 1);
	*result = av;
	return 0;
}

int settle_av_no_set(struct fid_av *fid settle_unused,
		     struct fi_av_set_attr *attr settle_unused,
		     struct fid_av_set **set settle_unused,
		     void *context settle_unused)
{
	return settle_refuse("an address set, for collectives,");
}

int settle_av_no_insert_key(struct fid_av *fid settle_unused,
			    const void *key settle_unused,
			    size_t size settle_unused,
			    fi_addr_t *addr settle_unused,
			    uint64_t flags settle_unused)
{
	return -FI_ENOSYS;
}

int settle_av_no_lookup_key(struct fid_av *fid settle_unused,
			    fi_addr_t addr settle_unused,
			    void *key settle_unused, size_t *size settle_unused)
{
	return -FI_ENOSYS;
}
