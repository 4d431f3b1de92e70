/* SPDX-License-Identifier: BSD-2-Clause */
/* The provider's entry points, its fabric and domain, and failing a call. */
#include "internal.h"

#include <rdma/providers/fi_prov.h>

#define CAPS                                                         \
	(FI_MSG | FI_TAGGED | FI_RMA | FI_SEND | FI_RECV | FI_READ | \
	 FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE)
#define CACHE_LINE 64
#define ORDER (FI_ORDER_SAS | FI_ORDER_RAS | FI_ORDER_WAS)

struct fabric {
	struct fid_fabric fid;
	bool verbs;
};

struct sp_script sp_script;
size_t sp_objects;

bool sp_fault_strikes(struct sp_fault *fault)
{
	if (!fault->count)
		return false;
	if (fault->skip) {
		fault->skip--;
		return false;
	}
	fault->count--;
	fault->hits++;
	return true;
}

void *sp_alloc(size_t size)
{
	void *memory = calloc(1, size);

	FT_CHECK(memory);
	return memory;
}

void *sp_alloc_lines(size_t size)
{
	size_t rounded = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
	void *memory = aligned_alloc(CACHE_LINE, rounded);

	FT_CHECK(memory);
	return memset(memory, 0, rounded);
}

ssize_t sp_unsupported(void)
{
	return -FI_ENOSYS;
}

static struct fid *closed_endpoint;

static struct fid *object_memory(size_t size, size_t fclass)
{
	struct fid *fid = closed_endpoint;

	if (!fid || !sp_script.reuses_addresses || fclass != FI_CLASS_EP)
		return sp_alloc_lines(size);
	closed_endpoint = NULL;
	sp_script.addresses_reused++;
	return memset(fid, 0, size);
}

void *sp_object(size_t size, size_t fclass, struct fi_ops *ops, void *context)
{
	struct fid *fid = object_memory(size, fclass);

	*fid = (struct fid){ fclass, context, ops };
	sp_objects++;
	return fid;
}

int sp_release(struct fid *fid)
{
	sp_objects--;
	if (sp_script.reuses_addresses && fid->fclass == FI_CLASS_EP) {
		free(closed_endpoint);
		closed_endpoint = fid;
	} else {
		free(fid);
	}
	return 0;
}

int sp_close(struct fid *fid)
{
	int ret = sp_verdict(SP_CLOSE);

	return ret ? ret : sp_release(fid);
}

static struct fi_ops plain_ops = {
	.size = sizeof(plain_ops),
	.close = sp_close,
	.bind = (void *)sp_unsupported,
	.control = (void *)sp_unsupported,
	.ops_open = (void *)sp_unsupported,
};

static int domain_open(struct fid_fabric *fabric,
		       struct fi_info *info settle_unused,
		       struct fid_domain **fid, void *context)
{
	static struct fi_ops_domain ops = {
		.size = sizeof(ops),
		.av_open = (void *)sp_unsupported,
		.cq_open = sp_cq_open,
		.endpoint = sp_ep_open,
		.cntr_open = sp_cntr_open,
		.srx_ctx = sp_srx_open,
	};
	struct sp_domain *domain;
	int ret = sp_verdict(SP_OPEN);

	if (ret)
		return ret;
	domain = sp_object(sizeof(*domain), FI_CLASS_DOMAIN, &plain_ops,
			   context);
	domain->verbs = ((struct fabric *)fabric)->verbs;
	domain->fid.ops = &ops;
	domain->fid.mr = &sp_mr_ops;
	*fid = &domain->fid;
	return 0;
}

static int listener_open(struct fid_fabric *fabric, struct fi_info *info,
			 struct fid_pep **fid, void *context)
{
	struct sp_ep *listener;
	int ret = sp_verdict(SP_OPEN);

	if (ret)
		return ret;
	listener = sp_ep_create(FI_CLASS_PEP, ((struct fabric *)fabric)->verbs,
				context);
	listener->info = fi_dupinfo(info);
	FT_CHECK(listener->info);
	*fid = &listener->listener;
	return 0;
}

static int fabric_open(struct fi_fabric_attr *attr, struct fid_fabric **fid,
		       void *context)
{
	static struct fi_ops_fabric ops = {
		.size = sizeof(ops),
		.domain = domain_open,
		.passive_ep = listener_open,
		.eq_open = sp_eq_open,
		.wait_open = (void *)sp_unsupported,
		.trywait = sp_trywait,
	};
	struct fabric *fabric;
	int ret = sp_verdict(SP_OPEN);

	if (ret)
		return ret;
	fabric = sp_object(sizeof(*fabric), FI_CLASS_FABRIC, &plain_ops,
			   context);
	fabric->verbs = !strncmp(attr->prov_name, "verbs", strlen("verbs"));
	fabric->fid.ops = &ops;
	*fid = &fabric->fid;
	return 0;
}

static void describe_transfers(struct fi_info *info,
			       const struct fi_info *hints)
{
	info->caps = CAPS | FI_LOCAL_COMM | FI_REMOTE_COMM;
	info->tx_attr->caps = info->rx_attr->caps = CAPS;
	info->tx_attr->msg_order = info->rx_attr->msg_order = ORDER;
	info->tx_attr->size = hints->tx_attr->size;
	info->rx_attr->size = hints->rx_attr->size;
	info->tx_attr->iov_limit = info->rx_attr->iov_limit = SP_IOV_LIMIT;
	info->tx_attr->rma_iov_limit = 1;
	info->tx_attr->inject_size = 128;
	info->domain_attr->threading = hints->domain_attr->threading;
	info->ep_attr->type = FI_EP_MSG;
	info->ep_attr->max_msg_size = 1 << 30;
	info->ep_attr->rx_ctx_cnt = hints->ep_attr->rx_ctx_cnt;
}

static int getinfo(const struct fi_info *hints, struct fi_info **out,
		   int mr_mode)
{
	struct sockaddr_in *name;
	struct fi_info *info;

	if (!hints || (hints->ep_attr && hints->ep_attr->type != FI_EP_MSG))
		return -FI_ENODATA;
	*out = info = fi_allocinfo();
	FT_CHECK(info);
	/* rxm asks for a fabric by its name alone. */
	if (hints->ep_attr)
		describe_transfers(info, hints);
	info->addr_format = FI_SOCKADDR_IN;
	info->src_addrlen = sizeof(*name);
	info->src_addr = name = sp_alloc(sizeof(*name));
	name->sin_family = AF_INET;
	name->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	info->fabric_attr->name = strdup("scripted");
	info->domain_attr->name = strdup("scripted");
	info->domain_attr->mr_mode = mr_mode;
	info->domain_attr->mr_key_size = sizeof(uint64_t);
	info->domain_attr->mr_iov_limit = 1;
	return 0;
}

static int tcp_getinfo(uint32_t version settle_unused,
		       const char *node settle_unused,
		       const char *service settle_unused,
		       uint64_t flags settle_unused,
		       const struct fi_info *hints, struct fi_info **info)
{
	return getinfo(hints, info, 0);
}

static int verbs_getinfo(uint32_t version settle_unused,
			 const char *node settle_unused,
			 const char *service settle_unused,
			 uint64_t flags settle_unused,
			 const struct fi_info *hints, struct fi_info **info)
{
	return getinfo(hints, info,
		       FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED |
			       FI_MR_PROV_KEY);
}

struct fi_provider *sp_provider(bool verbs)
{
	static struct fi_provider providers[] = {
		{ .name = "tcp", .getinfo = tcp_getinfo },
		{ .name = "verbs", .getinfo = verbs_getinfo },
	};
	struct fi_provider *provider = &providers[verbs];

	/* Of two providers with one name, libfabric keeps the newer. */
	provider->version = FI_VERSION(30000, 0);
	provider->fi_version = fi_version();
	provider->fabric = fabric_open;
	return provider;
}
