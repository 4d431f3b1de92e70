/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/trial.h"

#include <dlfcn.h>

#include <rdma/fi_domain.h>
#include <rdma/fi_ext_settle.h>

#include "tool/tool.h"

const char *libfabric_load(struct libfabric *library)
{
	void *handle = dlopen("libfabric.so.1", RTLD_NOW | RTLD_GLOBAL);
	Dl_info where;

	if (!handle)
		handle = dlopen(SETTLE_FABRIC_LIB_DIR "/libfabric.so.1",
				RTLD_NOW | RTLD_GLOBAL);
	if (!handle)
		return dlerror();
	library->version = dlsym(handle, "fi_version");
	library->getinfo = dlsym(handle, "fi_getinfo");
	library->dupinfo = dlsym(handle, "fi_dupinfo");
	library->freeinfo = dlsym(handle, "fi_freeinfo");
	library->fabric = dlsym(handle, "fi_fabric");
	library->getparams = dlsym(handle, "fi_getparams");
	library->freeparams = dlsym(handle, "fi_freeparams");
	library->strerror = dlsym(handle, "fi_strerror");
	if (!library->version || !library->getinfo || !library->dupinfo ||
	    !library->freeinfo || !library->fabric || !library->getparams ||
	    !library->freeparams || !library->strerror ||
	    !dladdr((void *)library->version, &where))
		return "it lacks libfabric's functions";
	library->path = where.dli_fname;
	return NULL;
}

struct fi_info *libfabric_query(const struct libfabric *library,
				const char *provider, enum fi_ep_type type,
				const char *node)
{
	struct fi_info *hints = library->dupinfo(NULL), *found;
	int ret;

	if (!hints)
		return NULL;
	hints->caps = FI_MSG;
	hints->mode = FI_CONTEXT | FI_RX_CQ_DATA;
	hints->ep_attr->type = type;
	hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR |
				      FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	hints->fabric_attr->prov_name =
		provider ? must_format("%s", provider) : NULL;
	ret = library->getinfo(FI_VERSION(1, 17), node, NULL,
			       node ? FI_SOURCE : 0, hints, &found);
	library->freeinfo(hints);
	return ret ? NULL : found;
}

struct objects {
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_cq *cq;
	struct fid_av *av;
	struct fid_ep *ep;
};

static bool failed(struct trial *trial, const char *step, int ret)
{
	trial->step = step;
	trial->error = ret;
	return ret;
}

static bool open_rdm(struct trial *trial, struct objects *open)
{
	struct fi_cq_attr cq = { .format = FI_CQ_FORMAT_TAGGED };
	struct fi_av_attr av = { .count = 1 };

	return !failed(trial, "fi_cq_open",
		       fi_cq_open(open->domain, &cq, &open->cq, NULL)) &&
	       !failed(trial, "fi_av_open",
		       fi_av_open(open->domain, &av, &open->av, NULL)) &&
	       !failed(trial, "fi_ep_bind",
		       fi_ep_bind(open->ep, &open->av->fid, 0)) &&
	       !failed(trial, "fi_ep_bind",
		       fi_ep_bind(open->ep, &open->cq->fid,
				  FI_TRANSMIT | FI_RECV)) &&
	       !failed(trial, "fi_enable", fi_enable(open->ep));
}

static void ask_layer(struct trial *trial, struct fid_ep *ep)
{
	struct fi_settle_status status = { .size = sizeof(status) };
	struct fi_settle_ops *ops;

	trial->layered =
		FI_CHECK_OP(ep->fid.ops, struct fi_ops, ops_open) &&
		!fi_open_ops(&ep->fid, FI_SETTLE_OPS, 0, (void **)&ops, NULL) &&
		!ops->status(ep, &status);
	trial->promises = status.promises;
}

static void close_if_open(void *object)
{
	if (object)
		fi_close(object);
}

/* verbs opens no MSG endpoint without a destination. Nothing connects to it. */
static void address_to_itself(struct fi_info *info)
{
	if (info->ep_attr->type != FI_EP_MSG || info->dest_addr ||
	    !info->src_addr)
		return;
	info->dest_addrlen = info->src_addrlen;
	info->dest_addr = must_resize(NULL, 1, info->src_addrlen);
	memcpy(info->dest_addr, info->src_addr, info->src_addrlen);
}

/* A MSG endpoint cannot be enabled without a peer, and need not be. */
struct trial try_endpoint(const struct libfabric *library, struct fi_info *info)
{
	struct objects open = { 0 };
	struct trial trial = { 0 };

	address_to_itself(info);
	if (!failed(&trial, "fi_fabric",
		    library->fabric(info->fabric_attr, &open.fabric, NULL)) &&
	    !failed(&trial, "fi_domain",
		    fi_domain(open.fabric, info, &open.domain, NULL)) &&
	    !failed(&trial, "fi_endpoint",
		    fi_endpoint(open.domain, info, &open.ep, NULL)) &&
	    (info->ep_attr->type != FI_EP_RDM || open_rdm(&trial, &open)))
		ask_layer(&trial, open.ep);
	/*
	 * rxm can crash in closing what it has half opened; we exit soon
	 * anyway.
	 */
	if (trial.error)
		return trial;
	close_if_open(open.ep);
	close_if_open(open.av);
	close_if_open(open.cq);
	close_if_open(open.domain);
	close_if_open(open.fabric);
	return trial;
}
