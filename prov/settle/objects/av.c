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
	struct settle_directory directory;
	struct fi_ops_av *real_ops;
	/* The table has grown since the oldest headers that we build with. */
	union {
		struct fi_ops_av ops;
		void *room[32];
	} copy;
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
	settle_directory_destroy(&av->directory);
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

/* rxm would follow the address of an entry that it had refused. */
static void take_back(struct fid_av *fid, fi_addr_t *addrs, size_t count)
{
	while (count--) {
		if (addrs[count] != FI_ADDR_NOTAVAIL)
			fi_av_remove(fid, &addrs[count], 1, 0);
		addrs[count] = FI_ADDR_NOTAVAIL;
	}
}

/* Returns the inner result, unless memory runs out. */
static int list_inserted(struct fid_av *fid, fi_addr_t *addrs, fi_addr_t *own,
			 size_t count, int ret)
{
	struct settle_av *av = to_av(&fid->fid);

	for (size_t i = 0; i < count && ret >= 0; i++) {
		struct sockaddr_storage sockaddr = { 0 };
		size_t size = sizeof(sockaddr);
		struct settle_name name;

		if (addrs[i] != FI_ADDR_NOTAVAIL &&
		    !fi_av_lookup(fid, addrs[i], &sockaddr, &size) &&
		    settle_name_from(&name, &sockaddr) &&
		    settle_directory_set(&av->directory, addrs[i], &name)) {
			take_back(fid, addrs, count);
			ret = -FI_ENOMEM;
		}
	}
	free(own);
	return ret;
}

/* With FI_AV_TABLE, the caller need not ask for the addresses. */
static bool find_room(fi_addr_t **addrs, fi_addr_t **own, size_t count)
{
	*own = *addrs ? NULL : calloc(count + 1, sizeof(**own));
	if (*own)
		*addrs = *own;
	return *addrs;
}

static int av_insert(struct fid_av *fid, const void *names, size_t count,
		     fi_addr_t *addrs, uint64_t flags, void *context)
{
	fi_addr_t *own;

	if (!find_room(&addrs, &own, count))
		return -FI_ENOMEM;
	return list_inserted(fid, addrs, own, count,
			     to_av(&fid->fid)->real_ops->insert(
				     fid, names, count, addrs, flags, context));
}

static int av_insertsym(struct fid_av *fid, const char *node, size_t nodes,
			const char *service, size_t services, fi_addr_t *addrs,
			uint64_t flags, void *context)
{
	fi_addr_t *own;

	if (!find_room(&addrs, &own, nodes * services))
		return -FI_ENOMEM;
	return list_inserted(fid, addrs, own, nodes * services,
			     to_av(&fid->fid)->real_ops->insertsym(
				     fid, node, nodes, service, services, addrs,
				     flags, context));
}

static int av_insertsvc(struct fid_av *fid, const char *node,
			const char *service, fi_addr_t *addr, uint64_t flags,
			void *context)
{
	return av_insertsym(fid, node, 1, service, 1, addr, flags, context);
}

static void watch_inserts(struct settle_av *av, struct fid_av *fid)
{
	av->real_ops = fid->ops;
	settle_copy_ops(&av->copy, sizeof(av->copy), fid->ops);
	av->copy.ops.insert = av_insert;
	av->copy.ops.insertsvc = av_insertsvc;
	av->copy.ops.insertsym = av_insertsym;
	fid->ops = &av->copy.ops;
}

struct settle_directory *settle_av_directory(struct fid *fid)
{
	return fid->ops->close == av_close && to_av(fid)->directory.names ?
		       &to_av(fid)->directory :
		       NULL;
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
	ret = av->domain->fabric->tapped ?
		      settle_directory_init(&av->directory) :
		      0;
	if (!ret)
		ret = fi_av_open(av->domain->inner, attr, fid, context);
	if (ret) {
		settle_directory_destroy(&av->directory);
		free(av);
		return ret;
	}
	settle_patch((*fid)->fid.ops, av->real_fid_ops, av->fid_ops);
	av->fid_ops.close = av_close;
	av->fid_ops.bind = av_bind;
	if (av->domain->fabric->tapped)
		watch_inserts(av, *fid);
	atomic_fetch_add(&av->domain->users, 1);
	return 0;
}
