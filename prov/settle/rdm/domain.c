/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/domain.h"

#include <sys/socket.h>

#include "base/compat.h"
#include "base/datatype.h"
#include "base/log.h"

static bool is_rma_target(uint64_t caps)
{
	const uint64_t sides =
		FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE;

	return caps & (FI_RMA | FI_ATOMIC) &&
	       (caps & (FI_REMOTE_READ | FI_REMOTE_WRITE) || !(caps & sides));
}

/* Keys and addresses that the application hands out are the core's own. */
static int core_mr_mode(uint32_t api_version, const struct fi_info *info)
{
	int mode = info->domain_attr ? info->domain_attr->mr_mode : 0;

	if (mode & (SETTLE_MR_BASIC | SETTLE_MR_SCALABLE) ||
	    FI_VERSION_LT(api_version, FI_VERSION(1, 5)))
		return mode;
	if (!info->domain_attr || !is_rma_target(info->caps))
		mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	return mode | FI_MR_LOCAL;
}

int settle_rdm_core_info(const struct settle_rdm_domain *domain,
			 const struct fi_info *info, struct fi_info **core_info)
{
	const struct settle_rdm_config *config = &domain->config;
	struct fi_tx_attr tx = {
		.size = config->core_tx_size,
		.msg_order = info->tx_attr ? info->tx_attr->msg_order : 0,
	};
	struct fi_rx_attr rx = { .size = config->core_rx_size };
	struct fi_ep_attr ep = {
		.type = FI_EP_MSG,
		.rx_ctx_cnt = config->shared_receives ? FI_SHARED_CONTEXT : 0,
	};
	struct fi_domain_attr domain_attr = {
		.name = info->domain_attr ? info->domain_attr->name : NULL,
		.threading = FI_THREAD_SAFE,
		.mr_mode = core_mr_mode(domain->api_version, info),
	};
	struct fi_fabric_attr fabric = {
		.name = info->fabric_attr ? info->fabric_attr->name : NULL,
		.prov_name = (char *)domain->quirks->core,
	};
	struct fi_info hints = {
		.caps = FI_MSG | FI_RMA,
		.mode = FI_RX_CQ_DATA | SETTLE_LOCAL_MR,
		.addr_format = info->addr_format,
		.src_addr = info->src_addr,
		.src_addrlen = info->src_addrlen,
		.dest_addr = info->dest_addr,
		.dest_addrlen = info->dest_addrlen,
		.tx_attr = &tx,
		.rx_attr = &rx,
		.ep_attr = &ep,
		.domain_attr = &domain_attr,
		.fabric_attr = &fabric,
	};
	int ret = fi_getinfo(domain->api_version, NULL, NULL,
			     SETTLE_GETINFO_CORE_ONLY, &hints, core_info);

	if (ret)
		SETTLE_WARN(
			DOMAIN,
			"%s has no connected endpoint for this address, with "
			"queues of %zu sends (FI_OFI_RXM_MSG_TX_SIZE) and %zu "
			"receives (FI_OFI_RXM_MSG_RX_SIZE): %s\n",
			fabric.prov_name, tx.size, rx.size, fi_strerror(-ret));
	return ret;
}

static int open_core(struct settle_rdm_domain *domain,
		     struct fi_info *core_info)
{
	struct fid_domain *core;
	int ret = fi_fabric(core_info->fabric_attr, &domain->core_fabric, NULL);

	if (ret)
		return ret;
	ret = fi_domain(domain->core_fabric, core_info, &core, NULL);
	if (ret) {
		fi_close(&domain->core_fabric->fid);
		return ret;
	}
	domain->base.inner = core;
	settle_keys_init(&domain->keys, core, core_info, domain->quirks->verbs);
	return 0;
}

int settle_rdm_domain_open_core(struct settle_rdm_domain *domain,
				const struct fi_info *info)
{
	bool automatic = info->domain_attr &&
			 info->domain_attr->data_progress == FI_PROGRESS_AUTO;
	struct fi_info *core_info;
	int ret;

	domain->quirks = &domain->base.fabric->quirks;
	domain->api_version = domain->base.fabric->fid.api_version;
	domain->atomics = info->caps & FI_ATOMIC;
	if (info->src_addr)
		domain->address_family =
			((struct sockaddr *)info->src_addr)->sa_family;
	domain->protocol->read_config(&domain->config, domain->quirks);
	domain->config.removal_disconnects =
		settle_config_switch("FI_AV_REMOVE_CLEANUP", false);
	domain->config.progress_thread |=
		domain->config.thread_if_promised && automatic;
	domain->config.holds_bursts =
		!automatic && !domain->config.progress_thread;
	/* That model is for threads that share nothing. */
	if (info->domain_attr &&
	    info->domain_attr->threading == FI_THREAD_COMPLETION)
		domain->config.shared_progress = false;
	ret = settle_rdm_core_info(domain, info, &core_info);
	if (ret)
		return ret;
	ret = open_core(domain, core_info);
	fi_freeinfo(core_info);
	return ret;
}

int settle_rdm_domain_close_core(struct settle_rdm_domain *domain)
{
	int ret;

	settle_keys_drop_idle(&domain->keys);
	ret = fi_close(&domain->keys.core->fid);
	if (ret)
		return ret;
	fi_close(&domain->core_fabric->fid);
	settle_keys_destroy(&domain->keys);
	return 0;
}

int settle_rdm_query_atomic(const struct settle_rdm_domain *domain,
			    enum fi_datatype datatype, enum fi_op op,
			    struct fi_atomic_attr *attr, uint64_t flags)
{
	size_t size = settle_datatype_size(datatype);
	size_t room = domain->config.atomic_room;

	if (!room)
		return -FI_ENOSYS;
	if (flags & FI_TAGGED)
		return -FI_EINVAL;
	if (flags && flags != FI_FETCH_ATOMIC && flags != FI_COMPARE_ATOMIC)
		return -FI_EBADFLAGS;
	if (flags == FI_COMPARE_ATOMIC)
		room /= 2;
	if (!settle_datatype_supports(datatype, op, flags) || room < size)
		return -FI_EOPNOTSUPP;
	if (attr) {
		attr->size = size;
		attr->count = room / size;
	}
	return 0;
}
