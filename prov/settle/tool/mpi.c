/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/mpi.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/process.h"
#include "preload/preload.h"
#include "tool/tool.h"

/* Each host takes the first that it has. A whole stack would hide Mercury's. */
#define PROVIDERS "verbs,tcp"
#define OPEN_MPI_PROVIDERS "verbs;ofi_rxm,tcp"
#define INCLUDE "OMPI_MCA_mtl_ofi_provider_include"

#define ANY_SET(...) any_set((const char *const[]){ __VA_ARGS__, NULL })

static bool any_set(const char *const *names)
{
	while (*names && !getenv(*names))
		names++;
	return *names;
}

static void suggest(const char *name, const char *value)
{
	setenv(name, value, 0);
}

static bool is(const char *name, const char *value)
{
	const char *own = getenv(name);

	return own && !strcmp(own, value);
}

static void choose_provider(void)
{
	const char *own = getenv("FI_PROVIDER");
	bool chosen = (getenv(INCLUDE) && !is(INCLUDE, OPEN_MPI_PROVIDERS)) ||
		      ANY_SET("OMPI_MCA_mtl_ofi_provider_exclude",
			      "OMPI_MCA_opal_common_ofi_provider_exclude") ||
		      (getenv("OMPI_MCA_opal_common_ofi_provider_include") &&
		       !is("OMPI_MCA_opal_common_ofi_provider_include",
			   OPEN_MPI_PROVIDERS));

	/* We were in front of mpirun too, and could not see its options. */
	if (chosen && is("FI_PROVIDER", PROVIDERS))
		unsetenv("FI_PROVIDER");
	if (chosen && is(INCLUDE, OPEN_MPI_PROVIDERS))
		unsetenv(INCLUDE);
	if (chosen)
		return;
	/* Open MPI leaves tcp out unless it is named. */
	if (!own || (*own != '^' && strstr(own, "tcp")) ||
	    (*own == '^' && !strstr(own, "tcp")))
		suggest(INCLUDE, OPEN_MPI_PROVIDERS);
	else if (is(INCLUDE, OPEN_MPI_PROVIDERS))
		unsetenv(INCLUDE);
	suggest("FI_PROVIDER", PROVIDERS);
}

static void choose_libfabric(void)
{
	choose_provider();
	suggest("OMPI_MCA_pml", "cm");
	if (is("OMPI_MCA_pml", "cm"))
		suggest("OMPI_MCA_mtl", "ofi");
	suggest("MPIR_CVAR_CH4_NETMOD", "ofi");
	if (!ANY_SET(SETTLE_NOLOCAL_VARIABLES))
		suggest("MPIR_CVAR_NOLOCAL", "1");
	/* A rank listens before its address is known, so a refusal is its end.
	 */
	suggest("FI_OFI_SETTLE_CONNECT_TIMEOUT", "5");
}

/* Open MPI passes only its own variables to other hosts. */
static void run_again_in_each_rank(const struct run_options *options)
{
	char *self = realpath("/proc/self/exe", NULL), *agent;

	if (!self || strpbrk(self, " \t\n\"'$`\\")) {
		complain("Open MPI's ranks on other hosts will not be "
			 "protected: "
			 "put fi_settle run in front of the program, or move "
			 "it to a plain path");
		free(self);
		return;
	}
	agent = must_format("%s run --mpi%s%s --", self,
			    options->exit_on_crash ? " --exit-on-crash" : "",
			    options->quiet ? " --quiet" : "");
	suggest("OMPI_MCA_orte_fork_agent", agent);
	suggest("PRTE_MCA_odls_base_exec_agent", agent);
	free(agent);
	free(self);
}

static void append_to(const char *name, const char *entry)
{
	const char *list = getenv(name);
	char *longer;

	if (list && strstr(list, entry))
		return;
	longer = must_format("%s%s%s", list ? list : "",
			     list && *list ? ":" : "", entry);
	setenv(name, longer, 1);
	free(longer);
}

/* Beside the engine: in an installed tree, or in the build tree. */
static void preload(const char *plugins)
{
	char *installed = must_format(
		"%s/../" PACKAGE_NAME "/" SETTLE_PRELOAD_FILE, plugins);
	char *built = must_format("%s/" SETTLE_PRELOAD_FILE, plugins);
	char *path = realpath(access(built, R_OK) ? installed : built, NULL);

	/* The loader splits its list at these. */
	if (path && !strpbrk(path, " :")) {
		append_to("LD_PRELOAD", path);
		/* Or a program with AddressSanitizer would refuse to start. */
		append_to("ASAN_OPTIONS", "verify_asan_link_order=0");
	}
	free(path);
	free(built);
	free(installed);
}

static bool is_launcher(const char *command)
{
	const char *slash = strrchr(command, '/');

	return !fnmatch("@(mpirun*|mpiexec*|orterun|prterun|srun)",
			slash ? slash + 1 : command, FNM_EXTMATCH);
}

void mpi_set_up(const struct run_options *options, const char *plugins,
		const char *command)
{
	struct settle_process self;

	settle_process_self(&self);
	if (options->exit_on_crash) {
		setenv("FI_OFI_SETTLE_EXIT_ON_CRASH", "1", 1);
		/* Otherwise Open MPI tells libfabric only of the ranks that it
		 * has used. */
		suggest("OMPI_MCA_mpi_add_procs_cutoff", "2147483647");
	}
	if (options->mpi)
		choose_libfabric();
	if (options->mpi && !getenv("OMPI_COMM_WORLD_RANK"))
		run_again_in_each_rank(options);
	if (!options->mpi && self.rank < 0 && !is_launcher(command))
		return;
	preload(plugins);
	if (options->quiet)
		unsetenv(SETTLE_WARN_VARIABLE);
	else
		setenv(SETTLE_WARN_VARIABLE, options->mpi ? "mpi" : "yes",
		       options->mpi);
}
