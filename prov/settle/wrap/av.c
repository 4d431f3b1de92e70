/* SPDX-License-Identifier: BSD-2-Clause */
#include "wrap/av.h"

#include "fabric/av.h"

static struct fid_av *inner_of(struct fid_av *fid)
{
	return settle_to_av(fid)->inner;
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

static struct settle_ops_av av_ops = {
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

int settle_wrap_av_open(struct fid_domain *domain, struct fi_av_attr *attr,
			struct fid_av **fid, void *context)
{
	struct fid_av *inner;
	struct settle_av *av;
	int ret = settle_av_create(domain, attr, &av_ops, context, &av);

	if (ret)
		return ret;
	ret = fi_av_open(av->domain->inner, attr, &inner, context);
	if (ret) {
		fi_close(&av->fid.fid);
		return ret;
	}
	av->inner = inner;
	*fid = &av->fid;
	return 0;
}
