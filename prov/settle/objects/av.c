/* SPDX-License-Identifier: BSD-2-Clause */
#include "objects/av.h"

#include "base/log.h"
#include "objects/av_table.h"

static struct fid_av *inner_of(struct fid_av *fid)
{
	return settle_to_av(fid)->inner;
}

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
	if (!av->inner)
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

static int av_insert(struct fid_av *fid, const void *names, size_t count,
		     fi_addr_t *addrs, uint64_t flags, void *context)
{
	return fi_av_insert(inner_of(fid), names, count, addrs, flags, context);
}

static int av_insertsvc(struct fid_av *fid, const char *node,
			const char *service, fi_addr_t *addr, uint64_t flags,
			void *context)
{
	return fi_av_insertsvc(inner_of(fid), node, service, addr, flags,
			       context);
}

static int av_insertsym(struct fid_av *fid, const char *node, size_t nodes,
			const char *service, size_t services, fi_addr_t *addrs,
			uint64_t flags, void *context)
{
	return fi_av_insertsym(inner_of(fid), node, nodes, service, services,
			       addrs, flags, context);
}

static int av_remove(struct fid_av *fid, fi_addr_t *addrs, size_t count,
		     uint64_t flags)
{
	return fi_av_remove(inner_of(fid), addrs, count, flags);
}

static int av_lookup(struct fid_av *fid, fi_addr_t addr, void *name,
		     size_t *size)
{
	return fi_av_lookup(inner_of(fid), addr, name, size);
}

static const char *av_straddr(struct fid_av *fid, const void *name, char *buf,
			      size_t *size)
{
	return fi_av_straddr(inner_of(fid), name, buf, size);
}

static int av_set_user_id(struct fid_av *fid, fi_addr_t addr, fi_addr_t user_id,
			  uint64_t flags)
{
	const struct settle_ops_av *ops = (void *)inner_of(fid)->ops;

	if (!FI_CHECK_OP(ops, struct settle_ops_av, set_user_id))
		return -FI_ENOSYS;
	return ops->set_user_id(inner_of(fid), addr, user_id, flags);
}

static struct fi_ops av_fid_ops = {
	.size = sizeof(struct fi_ops),
	.close = av_close,
	.bind = av_bind,
	.control = settle_no_control,
	.ops_open = settle_no_ops_open,
};

static struct settle_ops_av forwarding_ops = {
	.size = sizeof(struct settle_ops_av),
	.insert = av_insert,
	.insertsvc = av_insertsvc,
	.insertsym = av_insertsym,
	.remove = av_remove,
	.lookup = av_lookup,
	.straddr = av_straddr,
	.av_set = settle_av_no_set,
	.insert_auth_key = settle_av_no_insert_key,
	.lookup_auth_key = settle_av_no_lookup_key,
	.set_user_id = av_set_user_id,
};

struct settle_av *settle_av_from(struct fid *fid)
{
	return fid && fid->ops == &av_fid_ops ? settle_to_av(fid) : NULL;
}

static int open_table(struct settle_av *av, struct fi_av_attr *attr)
{
	if (attr->name) {
		SETTLE_WARN(AV, "processes cannot share an address vector\n");
		return -FI_ENOSYS;
	}
	if (attr->type > FI_AV_TABLE ||
	    attr->flags & ~(SETTLE_AV_EVENT | FI_READ | FI_SYMMETRIC |
			    FI_AV_USER_ID)) {
		SETTLE_WARN(AV, "unknown type or flags of an address vector\n");
		return -FI_EINVAL;
	}
	if (attr->type == FI_AV_UNSPEC)
		attr->type = FI_AV_TABLE;
	av->flags = attr->flags;
	return settle_av_table_init(&av->table);
}

int settle_av_open(struct fid_domain *domain, struct fi_av_attr *attr,
		   struct fid_av **fid, void *context)
{
	struct settle_av *av;
	int ret;

	if (!attr)
		return -FI_EINVAL;
	if (attr->flags & SETTLE_PEER_OBJECT)
		return settle_refuse("a peer address vector");
	av = calloc(1, sizeof(*av));
	if (!av)
		return -FI_ENOMEM;
	av->domain = settle_to_domain(domain);
	ret = av->domain->rdm ?
		      open_table(av, attr) :
		      fi_av_open(av->domain->inner, attr, &av->inner, context);
	if (ret) {
		free(av);
		return ret;
	}
	settle_list_init(&av->endpoints);
	av->events.outer = &av->fid.fid;
	av->fid.fid.fclass = FI_CLASS_AV;
	av->fid.fid.context = context;
	av->fid.fid.ops = &av_fid_ops;
	av->fid.ops =
		(void *)(av->inner ? &forwarding_ops : &settle_av_table_ops);
	atomic_fetch_add(&av->domain->users, 1);
	*fid = &av->fid;
	return 0;
}
