/* SPDX-License-Identifier: BSD-2-Clause */
#include "preload/preload.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

struct search {
	size_t index;
	const char *path;
};

static int take_nth(struct dl_phdr_info *object, size_t size settle_unused,
		    void *argument)
{
	struct search *search = argument;

	search->path = object->dlpi_name;
	return !search->index--;
}

static void *find_in(const char *path, const char *name)
{
	void *handle = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	void *function = handle ? dlsym(handle, name) : NULL;

	if (handle)
		dlclose(handle);
	return strstr(path, SETTLE_PRELOAD_FILE) ? NULL : function;
}

/* Python loads its MPI library where the rest of the process cannot see it. */
void *settle_next(const char *name)
{
	void *function = dlsym(RTLD_NEXT, name);

	for (size_t i = 0; !function; i++) {
		struct search search = { .index = i };

		if (!dl_iterate_phdr(take_nth, &search)) {
			fprintf(stderr, "fi_settle: no MPI library has %s\n",
				name);
			abort();
		}
		function = find_in(search.path, name);
	}
	return function;
}
