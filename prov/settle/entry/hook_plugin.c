/* SPDX-License-Identifier: BSD-2-Clause */
/* The plugin behind FI_HOOK=settle. */
#include "entry/entry.h"

struct fi_provider *fi_prov_ini(void)
{
	return settle_hook_provider();
}
