/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/mr_cache.h"

#include <link.h>
#include <strings.h>

#include "base/log.h"
#include "base/parse.h"

static atomic_bool blind;
/* How many libraries had been loaded at the last complete search. */
static _Atomic unsigned long long loads_searched;

static bool relies_on_patches(void)
{
	const char *monitor = getenv("FI_MR_CACHE_MONITOR");
	const char *ucx_events = getenv("UCX_MEM_EVENTS");
	bool ucx_patches = true;

	if (ucx_events)
		settle_parse_switch(ucx_events, &ucx_patches);
	return ucx_patches &&
	       (!monitor || (strcmp(monitor, "userfaultfd") != 0 &&
			     strcmp(monitor, "kdreg2") != 0));
}

static int look_for_ucx(struct dl_phdr_info *library, size_t size settle_unused,
			void *loads)
{
	*(unsigned long long *)loads = library->dlpi_adds;
	if (library->dlpi_adds == atomic_load(&loads_searched))
		return 1;
	if (!strstr(library->dlpi_name, "libucm.so"))
		return 0;
	if (relies_on_patches() && !atomic_exchange(&blind, true))
		SETTLE_WARN(
			MR,
			"UCX is loaded, which hides freed memory from the "
			"registration cache, so the cache is bypassed. To use "
			"it, set FI_MR_CACHE_MONITOR=userfaultfd or "
			"UCX_MEM_EVENTS=no\n");
	return 1;
}

bool settle_mr_cache_is_blind(void)
{
	unsigned long long loads = 0;

	if (!atomic_load(&blind)) {
		dl_iterate_phdr(look_for_ucx, &loads);
		atomic_store(&loads_searched, loads);
	}
	return atomic_load(&blind);
}
