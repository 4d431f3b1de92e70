/* SPDX-License-Identifier: BSD-2-Clause */
#include "null.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rdma/fi_cm.h>
#include <rdma/fi_tagged.h>
#include <rdma/providers/fi_prov.h>

#include "check.h"

#define CQ_SIZE 64
#define CACHE_LINE 64
#define UNUSED __attribute__((unused))

struct ft_null_cq {
	struct fid_cq fid;
	size_t read, written;
	/* Comes after the entries, and there is room for one. */
	void *failed;
	int err;
	void **held;
	struct fi_cq_tagged_entry entries[CQ_SIZE];
};

struct null_ep {
	struct fid_ep fid;
	struct ft_null_cq *cq;
};

static struct ft_null_cq *newest_cq;

static struct ft_null_cq *cq_of(void *ep)
{
	return ((struct null_ep *)ep)->cq;
}

static int object_close(struct fid *fid)
{
	free(fid);
	return 0;
}

static int object_bind(struct fid *fid, struct fid *other,
		       uint64_t flags UNUSED)
{
	if (fid->fclass != FI_CLASS_EP || other->fclass != FI_CLASS_CQ)
		return -FI_ENOSYS;
	((struct null_ep *)fid)->cq = (struct ft_null_cq *)other;
	return 0;
}

static int object_control(struct fid *fid UNUSED, int command, void *arg UNUSED)
{
	return command == FI_ENABLE ? 0 : -FI_ENOSYS;
}

/* On cache lines of its own, so that any sharing is the layer's. */
static void *new_object(size_t size, size_t fclass, void *context)
{
	static struct fi_ops ops = { .size = sizeof(ops),
				     .close = object_close,
				     .bind = object_bind,
				     .control = object_control };
	size_t rounded = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
	struct fid *fid = aligned_alloc(CACHE_LINE, rounded);

	FT_CHECK(fid);
	memset(fid, 0, rounded);
	*fid = (struct fid){ fclass, context, &ops };
	return fid;
}

static ssize_t complete(struct ft_null_cq *cq, void *context, uint64_t flags)
{
	if (cq->written - cq->read == CQ_SIZE)
		return -FI_EAGAIN;
	cq->entries[cq->written++ % CQ_SIZE] =
		(struct fi_cq_tagged_entry){ .op_context = context,
					     .flags = FI_TAGGED | flags };
	return 0;
}

static ssize_t cq_read(struct fid_cq *fid, void *buf, size_t count)
{
	struct ft_null_cq *cq = (struct ft_null_cq *)fid;
	struct fi_cq_tagged_entry *entries = buf;
	size_t done = 0;

	if (cq->read == cq->written)
		return cq->failed ? -FI_EAVAIL : -FI_EAGAIN;
	while (done < count && cq->read != cq->written)
		entries[done++] = cq->entries[cq->read++ % CQ_SIZE];
	return (ssize_t)done;
}

static ssize_t cq_readfrom(struct fid_cq *fid, void *buf, size_t count,
			   fi_addr_t *sources)
{
	ssize_t done = cq_read(fid, buf, count);

	for (ssize_t i = 0; i < done; i++)
		sources[i] = FI_ADDR_NOTAVAIL;
	return done;
}

static ssize_t cq_readerr(struct fid_cq *fid, struct fi_cq_err_entry *error,
			  uint64_t flags UNUSED)
{
	struct ft_null_cq *cq = (struct ft_null_cq *)fid;

	if (!cq->failed)
		return -FI_EAGAIN;
	error->op_context = cq->failed;
	error->flags = FI_TAGGED | FI_RECV;
	error->err = cq->err;
	error->err_data_size = 0;
	cq->failed = NULL;
	return 1;
}

static int cq_open(struct fid_domain *domain UNUSED, struct fi_cq_attr *attr,
		   struct fid_cq **fid, void *context)
{
	static struct fi_ops_cq ops = { .size = sizeof(ops),
					.read = cq_read,
					.readfrom = cq_readfrom,
					.readerr = cq_readerr };

	if (attr->format != FI_CQ_FORMAT_TAGGED ||
	    attr->wait_obj != FI_WAIT_NONE)
		return -FI_ENOSYS;
	newest_cq = new_object(sizeof(*newest_cq), FI_CLASS_CQ, context);
	newest_cq->fid.ops = &ops;
	*fid = &newest_cq->fid;
	return 0;
}

static ssize_t ep_recv(struct fid_ep *ep, void *buf UNUSED, size_t len UNUSED,
		       void *desc UNUSED, fi_addr_t source UNUSED, uint64_t tag,
		       uint64_t ignore UNUSED, void *context)
{
	if (!cq_of(ep)->held)
		return complete(cq_of(ep), context, FI_RECV);
	cq_of(ep)->held[tag] = context;
	return 0;
}

static ssize_t ep_send(struct fid_ep *ep, const void *buf UNUSED,
		       size_t len UNUSED, void *desc UNUSED,
		       fi_addr_t dest UNUSED, uint64_t tag UNUSED,
		       void *context)
{
	return complete(cq_of(ep), context, FI_SEND);
}

static ssize_t ep_inject(struct fid_ep *ep UNUSED, const void *buf UNUSED,
			 size_t len UNUSED, fi_addr_t dest UNUSED,
			 uint64_t tag UNUSED)
{
	return 0;
}

/* It keeps no list, and so believes that the context is a held receive's. */
static ssize_t ep_cancel(struct fid *ep, void *context)
{
	if (cq_of(ep)->failed)
		return -FI_EAGAIN;
	ft_null_fail_receive(cq_of(ep), context, FI_ECANCELED);
	return 0;
}

static int ep_shutdown(struct fid_ep *ep UNUSED, uint64_t flags UNUSED)
{
	return 0;
}

static int ep_open(struct fid_domain *domain UNUSED,
		   struct fi_info *info UNUSED, struct fid_ep **fid,
		   void *context)
{
	static struct fi_ops_ep ops = { .size = sizeof(ops),
					.cancel = ep_cancel };
	static struct fi_ops_cm cm = { .size = sizeof(cm),
				       .shutdown = ep_shutdown };
	static struct fi_ops_tagged tagged = { .size = sizeof(tagged),
					       .recv = ep_recv,
					       .send = ep_send,
					       .inject = ep_inject };

	*fid = new_object(sizeof(struct null_ep), FI_CLASS_EP, context);
	(*fid)->ops = &ops;
	(*fid)->cm = &cm;
	(*fid)->tagged = &tagged;
	return 0;
}

static int domain_open(struct fid_fabric *fabric UNUSED,
		       struct fi_info *info UNUSED, struct fid_domain **fid,
		       void *context)
{
	static struct fi_ops_domain ops = { .size = sizeof(ops),
					    .cq_open = cq_open,
					    .endpoint = ep_open };

	*fid = new_object(sizeof(**fid), FI_CLASS_DOMAIN, context);
	(*fid)->ops = &ops;
	return 0;
}

static struct fi_provider *load_hook(void)
{
	const char *directory = getenv("FI_PROVIDER_PATH");
	struct fi_provider *(*entry)(void);
	char path[PATH_MAX];
	void *plugin;

	if (!directory)
		FT_FAIL("set FI_PROVIDER_PATH to the plugins' directory");
	snprintf(path, sizeof(path), "%s/libsettle_hook-fi.so", directory);
	plugin = dlopen(path, RTLD_NOW);
	if (!plugin)
		FT_FAIL("%s", dlerror());
	entry = dlsym(plugin, "fi_prov_ini");
	FT_CHECK(entry);
	return entry();
}

struct fid_fabric *ft_null_fabric(bool with_layer)
{
	static struct fi_ops_fabric ops = { .size = sizeof(ops),
					    .domain = domain_open };
	/* The layer wraps only the providers that it knows by name. */
	static struct fi_provider provider = { .name = "tcp" };
	struct fid_fabric *fabric =
		new_object(sizeof(*fabric), FI_CLASS_FABRIC, NULL);
	struct fi_fabric_attr attr = { .fabric = fabric };

	fabric->ops = &ops;
	fabric->api_version = FI_VERSION(1, 17);
	if (with_layer)
		FT_OK(load_hook()->fabric(&attr, &fabric, &provider));
	return fabric;
}

struct ft_null_cq *ft_null_newest_cq(void)
{
	return newest_cq;
}

void ft_null_hold_receives(struct ft_null_cq *cq, void **contexts)
{
	cq->held = contexts;
}

void ft_null_complete_receive(struct ft_null_cq *cq, void *context)
{
	FT_OK(complete(cq, context, FI_RECV));
}

void ft_null_fail_receive(struct ft_null_cq *cq, void *context, int err)
{
	FT_CHECK(!cq->failed);
	cq->failed = context;
	cq->err = err;
}
