/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings that make an MPI library use the layer. */
#ifndef SETTLE_TOOL_MPI_H
#define SETTLE_TOOL_MPI_H

#include "base/util.h"

struct run_options {
	bool mpi;
	bool exit_on_crash;
	bool quiet;
};

/* Sets them in this process's environment, where the user has not. */
void mpi_set_up(const struct run_options *options, const char *plugins,
		const char *command);

#endif
