/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The hook is called for each layer of a fabric, lowest first, and cannot tell
 * whether another will follow. So it wraps a core fabric, and takes that back
 * if the next call is for a provider on top of it.
 */
#include "entry/entry.h"

#include <stdlib.h>
#include <strings.h>

#include "entry/bypass.h"
#include "entry/fabric.h"
#include "rdm/exit.h"

/* NULL if the last core provider is not on the allow-list. */
static _Thread_local struct settle_fabric *last_core;

static int decline(const char *name)
{
	SETTLE_WARN(FABRIC,
		    "not protecting %s: only verbs and tcp, alone or "
		    "beneath ofi_rxm, are supported\n",
		    name);
	return -FI_ENOSYS;
}

static struct settle_fabric *wrap(struct fid_fabric *inner,
				  const struct settle_quirks *quirks)
{
	struct settle_fabric *fabric = calloc(1, sizeof(*fabric));

	if (!fabric) {
		settle_say("no memory: this %s fabric is not protected",
			   quirks->name);
		return NULL;
	}
	fabric->quirks = *quirks;
	settle_fabric_wrap(fabric, inner);
	return fabric;
}

static int hook_core(const char *name, struct fid_fabric *inner,
		     struct fid_fabric **fid)
{
	struct settle_quirks quirks;

	last_core = NULL;
	if (!settle_quirks_init(&quirks, name, false))
		return decline(name);
	last_core = wrap(inner, &quirks);
	if (!last_core)
		return -FI_ENOMEM;
	*fid = &last_core->fid;
	return 0;
}

static int hook_utility(const char *name, struct fid_fabric *inner,
			struct fid_fabric **fid)
{
	struct settle_fabric *core = last_core, *fabric;
	struct settle_quirks quirks;

	last_core = NULL;
	if (core)
		settle_fabric_bypass(core);
	if (!core || strcasecmp(name, "ofi_rxm") != 0 ||
	    !settle_quirks_init(&quirks, core->quirks.core, true))
		return decline(name);
	fabric = wrap(inner, &quirks);
	if (!fabric)
		return -FI_ENOMEM;
	*fid = &fabric->fid;
	return 0;
}

/* lnx opens the fabrics that it links during fi_domain, so watch for that. */
static int hook_linker(const char *name, struct fid_fabric *inner,
		       struct fid_fabric **fid)
{
	struct settle_fabric *fabric =
		wrap(inner, &(struct settle_quirks){ .name = name });

	decline(name);
	if (!fabric)
		return -FI_ENOMEM;
	settle_fabric_bypass(fabric);
	*fid = &fabric->fid;
	return 0;
}

static int hook_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fid,
		       void *context)
{
	const struct fi_provider *layer = context;

	/* Someone named the hook as a provider. */
	if (!attr->fabric || attr->prov_name || !layer)
		return -FI_ENODEV;
	/* FI_HOOK names us twice. */
	if (settle_is_fabric(attr->fabric))
		return -FI_EALREADY;
	/*
	 * rxm opens its collective helpers between its core fabric and its own.
	 */
	if (layer == &settle_provider || !strncasecmp(layer->name, "off_", 4))
		return -FI_ENOSYS;
	if (settle_hook_is_suspended())
		return -FI_ENOSYS;
	if (!strcasecmp(layer->name, "lnx") ||
	    !strcasecmp(layer->name, "ofi_lnx"))
		return hook_linker(layer->name, attr->fabric, fid);
	if (strncasecmp(layer->name, "ofi_", 4) != 0)
		return hook_core(layer->name, attr->fabric, fid);
	/*
	 * mrail opens its rails later, so the last core fabric is not its own.
	 */
	if (!strcasecmp(layer->name, "ofi_mrail"))
		return -FI_ENOSYS;
	return hook_utility(layer->name, attr->fabric, fid);
}

struct fi_provider *settle_hook_provider(void)
{
	static struct fi_provider hook = {
		.name = "ofi_hook_settle",
		.fabric = hook_fabric,
	};

	hook.version = settle_named_provider()->version;
	hook.fi_version = fi_version();
	return &hook;
}

size_t settle_protected_endpoints(void)
{
	return settle_exit_count();
}
