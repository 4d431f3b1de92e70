/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>

#include "fabtest.h"

void ft_setting(const char *name, const char *value)
{
	char variable[64];

	snprintf(variable, sizeof(variable), "FI_OFI_SETTLE_%s", name);
	FT_OK(setenv(variable, value, 1));
}

static const char *stock_provider(void)
{
	bool verbs = ft_provider_has("verbs");

	if (ft_opts.type == FI_EP_RDM && !ft_is_plain_tcp())
		return verbs ? "verbs;ofi_rxm" : "tcp;ofi_rxm";
	return verbs ? "verbs" : "tcp";
}

void ft_use_stock(void)
{
	FT_OK(unsetenv("FI_HOOK"));
	ft_opts.provider = stock_provider();
}

void ft_use_name_under_other_hook(void)
{
	FT_OK(setenv("FI_HOOK", "noop", 1));
	ft_opts.provider = ft_provider_has("verbs") ?
				   "verbs;ofi_rxm;ofi_settle" :
				   "tcp;ofi_rxm;ofi_settle";
}

bool ft_stock_has_plain_tcp(void)
{
	return FI_VERSION_GE(fi_version(), FI_VERSION(1, 18));
}

void ft_need_stock(void)
{
	if (ft_is_plain_tcp() && !ft_stock_has_plain_tcp())
		ft_skip("stock tcp has no RDM endpoint before libfabric 1.18");
}

const char *ft_core_with(const char *suffix)
{
	static char name[64];
	const char *core = ft_provider_has("verbs") ? "verbs" : "tcp";

	snprintf(name, sizeof(name), "%s%s", core, suffix);
	return name;
}

/* A hook has no say in fi_getinfo, so the name alone leaves the layer out. */
bool ft_stock_offers(const struct ft_config *config)
{
	struct ft_config stock = *config;
	struct fi_info *info;
	int ret;

	stock.provider = stock_provider();
	ret = ft_getinfo(&stock, &info);
	if (ret == -FI_ENODATA)
		return false;
	FT_OK(ret);
	fi_freeinfo(info);
	return true;
}

bool ft_is_layered(const struct ft_ep *ep)
{
	void *ops;

	return !fi_open_ops(&ep->ep->fid, FI_SETTLE_OPS, 0, &ops, NULL);
}

struct fi_settle_ops *ft_settle_ops(const struct ft_ep *ep)
{
	void *ops = NULL;

	FT_OK(fi_open_ops(&ep->ep->fid, FI_SETTLE_OPS, 0, &ops, NULL));
	return ops;
}

struct fi_settle_status ft_get_status(const struct ft_ep *ep)
{
	struct fi_settle_status status = { .size = sizeof(status) };

	FT_OK(ft_settle_ops(ep)->status(ep->ep, &status));
	FT_EQ(status.size, sizeof(status));
	return status;
}

struct fi_settle_counts ft_get_counts(const struct ft_ep *ep)
{
	struct fi_settle_counts counts = { .size = sizeof(counts) };

	FT_OK(ft_settle_ops(ep)->counts(ep->ep, &counts));
	return counts;
}

void ft_disconnect(const struct ft_ep *ep)
{
	FT_OK(ft_settle_ops(ep)->disconnect(ep->ep, ep->dest));
}

bool ft_resumes(void)
{
	return ft_opts.type == FI_EP_RDM && !getenv("FI_OFI_SETTLE_RESUME") &&
	       !getenv("LOSS_STOCK_PEER") && !getenv("FT_OVER_RXM");
}
