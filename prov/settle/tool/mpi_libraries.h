/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether the MPI libraries on PATH can use libfabric, for the doctor. */
#ifndef SETTLE_TOOL_MPI_LIBRARIES_H
#define SETTLE_TOOL_MPI_LIBRARIES_H

#include "base/util.h"

/* Reports each. False if there is none. */
bool check_mpi_libraries(void);

#endif
