/* SPDX-License-Identifier: BSD-2-Clause */
/* The provider itself is in the test program. */
#include "provider.h"

struct fi_provider *fi_prov_ini(void)
{
	return sp_provider(false);
}
