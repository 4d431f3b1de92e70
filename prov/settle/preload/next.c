/* SPDX-License-Identifier: BSD-2-Clause */
#include "preload/preload.h"

#include <dlfcn.h>
#include <stdio.h>

/* Python loads its MPI library where only the caller can see it. */
void *settle_next(const char *name, const void *caller)
{
	void *function = dlsym(RTLD_NEXT, name), *handle = NULL;
	Dl_info object;

	if (!function && dladdr(caller, &object))
		handle = dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (handle) {
		function = dlsym(handle, name);
		dlclose(handle);
	}
	if (!function) {
		fprintf(stderr, "fi_settle: no MPI library has %s\n", name);
		abort();
	}
	return function;
}
