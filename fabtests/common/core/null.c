/* SPDX-License-Identifier: BSD-2-Clause */
/* The script of a null provider, for tests of cost and of scale. */
#include "internal.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include <rdma/providers/fi_prov.h>

static void complete(struct sp_queue *cq, void *context, uint64_t flags,
		     int err)
{
	*sp_cq_add(cq) = (struct sp_entry){
		.entry = { .op_context = context, .flags = flags }, .err = err
	};
}

void sp_null_post(struct sp_ep *ep, uint64_t flags, uint64_t tag, void *context)
{
	if (!(flags & FI_RECV))
		complete(ep->tx_cq, context, flags, 0);
	else if (!sp_script.held)
		complete(ep->rx_cq, context, flags, 0);
	else
		sp_script.held[tag] = context;
}

void sp_end_held(struct sp_queue *cq, void *context, int err)
{
	complete(cq, context, FI_TAGGED | FI_RECV, err);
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

/* Not through libfabric, so that the real tcp stays within reach. */
struct fid_fabric *sp_null_fabric(bool with_layer)
{
	struct fi_provider *core = sp_provider(false);
	struct fi_fabric_attr attr = { .prov_name = (char *)core->name };
	struct fid_fabric *fabric;

	sp_script = (struct sp_script){ .null = true };
	FT_OK(core->fabric(&attr, &fabric, NULL));
	fabric->api_version = FI_VERSION(1, 17);
	attr = (struct fi_fabric_attr){ .fabric = fabric };
	if (with_layer)
		FT_OK(load_hook()->fabric(&attr, &fabric, core));
	return fabric;
}
