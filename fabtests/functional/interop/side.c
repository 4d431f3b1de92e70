/* SPDX-License-Identifier: BSD-2-Clause */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "side.h"

#include "fabtest.h"

static bool is_stock;

void side_become_peer(void)
{
	const char *plugins = getenv("INTEROP_PEER_PLUGINS");

	if (plugins) {
		FT_OK(setenv("FI_PROVIDER_PATH", plugins, 1));
		return;
	}
	ft_use_stock();
	is_stock = true;
}

struct ft_ep *side_ep_open(struct ft_node *node)
{
	const char *plugins = getenv("FI_PROVIDER_PATH");
	struct ft_ep *ep = ft_ep_open(node);
	Dl_info library;

	FT_EQ(node->info->ep_attr->protocol,
	      ft_is_plain_tcp() ? FI_PROTO_XNET : FI_PROTO_RXM);
	FT_CHECK(dladdr(ep->ep->fid.ops, &library));
	if (is_stock)
		FT_CHECK(strstr(library.dli_fname, "/libfabric.so"));
	else if (getenv("FI_HOOK") || ft_provider_has("ofi_settle"))
		FT_CHECK(!plugins || strstr(library.dli_fname, plugins));
	return ep;
}

static size_t setting(const char *name, size_t fallback)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 0) : fallback;
}

/* This has no segments, and a setting for longer eager messages. */
static bool is_tcp_1_17(void)
{
	return !ft_provider_has("verbs") && fi_version() == FI_VERSION(1, 17);
}

size_t eager_limit(void)
{
	size_t size = setting("FI_OFI_RXM_BUFFER_SIZE", 16384);

	return is_tcp_1_17() ? setting("FI_OFI_RXM_EAGER_LIMIT", size) : size;
}

size_t segment_limit(void)
{
	if (is_tcp_1_17() || eager_limit() > UINT16_MAX)
		return eager_limit();
	return setting("FI_OFI_RXM_SAR_LIMIT", 8 * eager_limit());
}
