/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/compat.h"

#include <dlfcn.h>

size_t settle_compat_err_size(uint32_t api_version)
{
	if (FI_VERSION_LT(api_version, FI_VERSION(1, 5)))
		return offsetof(struct settle_err_entry, err_data_size);
	if (FI_VERSION_LT(api_version, FI_VERSION(1, 20)))
		return offsetof(struct settle_err_entry, src_addr);
	return offsetof(struct settle_err_entry, reserved);
}

int settle_compat_getinfo(uint32_t version, const char *node,
			  const char *service, uint64_t flags,
			  const struct fi_info *hints, struct fi_info **info)
{
	__typeof__(fi_getinfo) *newest = dlsym(RTLD_DEFAULT, "fi_getinfo");

	if (!newest)
		newest = fi_getinfo;
	return newest(version, node, service, flags, hints, info);
}
