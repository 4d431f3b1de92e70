/* SPDX-License-Identifier: BSD-2-Clause */
/* The utility provider ofi_settle. */
#include "entry/entry.h"

#include <stdlib.h>

#include "base/settings.h"
#include "entry/bypass.h"
#include "entry/fabric.h"
#include "entry/getinfo.h"

static int open_inner(struct settle_fabric *fabric, struct fi_fabric_attr attr)
{
	struct fid_fabric *inner;
	int ret;

	attr.fabric = NULL;
	attr.prov_name = (char *)fabric->quirks.name;
	attr.prov_version = 0;
	settle_hook_suspend();
	ret = fi_fabric(&attr, &inner, NULL);
	settle_hook_resume();
	if (!ret)
		settle_fabric_wrap(fabric, inner);
	return ret;
}

static int named_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fid,
			void *context)
{
	struct settle_fabric *fabric = calloc(1, sizeof(*fabric));
	int ret = -FI_ENODEV;

	if (!fabric)
		return -FI_ENOMEM;
	fabric->named = true;
	if (settle_stack_named(attr->prov_name, &fabric->quirks))
		ret = open_inner(fabric, *attr);
	else
		SETTLE_WARN(FABRIC, "%s is not a supported stack\n",
			    attr->prov_name);
	if (ret) {
		free(fabric);
		return ret;
	}
	fabric->fid.fid.context = context;
	*fid = &fabric->fid;
	return 0;
}

/* Runs under libfabric's initialisation lock, once for each plugin. */
struct fi_provider *settle_named_provider(void)
{
	if (!settle_provider.fabric) {
		settle_provider.getinfo = settle_getinfo;
		settle_provider.fabric = named_fabric;
		/* libfabric skips a provider that is older than the request. */
		settle_provider.fi_version = fi_version();
		settle_settings_define();
	}
	return &settle_provider;
}
