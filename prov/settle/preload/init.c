/* SPDX-License-Identifier: BSD-2-Clause */
/* Telling a job, once, that MPI has started without the layer. */
#include <dlfcn.h>
#include <stdio.h>

#include "base/parse.h"
#include "base/process.h"
#include "preload/preload.h"

static size_t protected_endpoints(void)
{
	void *engine = dlopen(SETTLE_ENGINE_FILE, RTLD_LAZY | RTLD_NOLOAD);
	size_t (*count)(void) =
		engine ? dlsym(engine, "settle_protected_endpoints") : NULL;
	size_t result = count ? count() : 0;

	if (engine)
		dlclose(engine);
	return result;
}

/* MPICH opens an endpoint even if it has nobody to reach by it. */
static bool uses_only_shared_memory(void)
{
	static const char *const names[] = { SETTLE_NOLOCAL_VARIABLES };
	const char *local = getenv("MPI_LOCALNRANKS"),
		   *all = getenv("PMI_SIZE");
	bool no_local = false;

	for (size_t i = 0; i < settle_count_of(names); i++) {
		if (getenv(names[i]))
			settle_parse_switch(getenv(names[i]), &no_local);
	}
	return !no_local && local && all && !strcmp(local, all) &&
	       strcmp(all, "1") != 0;
}

static int check(int result, size_t before)
{
	const char *mode = getenv(SETTLE_WARN_VARIABLE), *cause;
	struct settle_process self;
	static bool checked;

	if (result || checked || !mode)
		return result;
	checked = true;
	if (protected_endpoints() <= before)
		cause = "MPI does not use libfabric's verbs or tcp provider";
	else if (uses_only_shared_memory())
		cause = "its ranks talk through shared memory";
	else
		return result;
	settle_process_self(&self);
	if (self.rank <= 0)
		fprintf(stderr,
			"fi_settle: this job is not protected: %s; %s\n", cause,
			strcmp(mode, "mpi") ?
				"use fi_settle run --mpi" :
				"drop your own choice of transport, or see "
				"fi_settle doctor");
	return result;
}

static int init(int (*next)(int *, char ***), int *argc, char ***argv)
{
	size_t before = protected_endpoints();

	return check(next(argc, argv), before);
}

static int init_thread(int (*next)(int *, char ***, int, int *), int *argc,
		       char ***argv, int wanted, int *provided)
{
	size_t before = protected_endpoints();

	return check(next(argc, argv, wanted, provided), before);
}

SETTLE_INTERPOSE(Init, init, (int *argc, char ***argv), argc, argv)
SETTLE_INTERPOSE(Init_thread, init_thread,
		 (int *argc, char ***argv, int wanted, int *provided), argc,
		 argv, wanted, provided)
