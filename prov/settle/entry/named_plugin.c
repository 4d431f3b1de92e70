/* SPDX-License-Identifier: BSD-2-Clause */
/* The plugin behind the provider names that end in ;ofi_settle. */
#include "entry/entry.h"

struct fi_provider *fi_prov_ini(void)
{
	return settle_named_provider();
}
