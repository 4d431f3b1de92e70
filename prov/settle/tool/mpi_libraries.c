/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/mpi_libraries.h"

#include <fnmatch.h>
#include <stdio.h>

#include "tool/report.h"

static const struct library {
	const char *name;
	const char *command;
	/* The start of one line that it prints, and a pattern for another. */
	const char *version;
	const char *has_libfabric;
	const char *fix;
} libraries[] = {
	{ "Open MPI", "ompi_info --parsable 2>/dev/null", "ompi:version:full:",
	  "mca:mtl:ofi:*", "use an Open MPI that was configured --with-ofi" },
	{ "MPICH", "mpichversion 2>/dev/null",
	  "MPICH Version:", "MPICH Device:*ch4*ofi*",
	  "use an MPICH that was configured --with-device=ch4:ofi" },
};

static bool check(const struct library *library)
{
	/* NOLINTNEXTLINE(cert-env33-c): the commands are constants. */
	FILE *output = popen(library->command, "r");
	char *line = NULL, version[32] = "";
	bool has_libfabric = false;
	size_t room = 0;

	while (output && getline(&line, &room, output) > 0) {
		if (!strncmp(line, library->version, strlen(library->version)))
			sscanf(line + strlen(library->version), "%31s",
			       version);
		has_libfabric |= !fnmatch(library->has_libfabric, line, 0);
	}
	free(line);
	if (output)
		pclose(output);
	if (*version && has_libfabric)
		report(FINE, NULL,
		       "%s %s can use libfabric, and does with run --mpi",
		       library->name, version);
	else if (*version)
		report(WARNING, library->fix,
		       "%s %s cannot use libfabric, so its jobs cannot be "
		       "protected",
		       library->name, version);
	return *version;
}

bool check_mpi_libraries(void)
{
	bool found = false;

	for (size_t i = 0; i < settle_count_of(libraries); i++)
		found |= check(&libraries[i]);
	return found;
}
