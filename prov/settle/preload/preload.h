/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What fi_settle run puts in front of an MPI library. It must suit any, so it
 * includes no mpi.h: a handle is an int or a pointer, and is only passed on.
 */
#ifndef SETTLE_PRELOAD_PRELOAD_H
#define SETTLE_PRELOAD_PRELOAD_H

#include "base/process.h"

#define SETTLE_PRELOAD_FILE "libsettle_mpi.so"
/* Set if the job is to be told that it is not protected: "mpi" after --mpi. */
#define SETTLE_WARN_VARIABLE "SETTLE_RUN_WARNS"

/* Defines both MPI_name and PMPI_name, which pass the next in line to `body`.
 */
#define SETTLE_INTERPOSE_AS(symbol, body, parameters, ...)            \
	__attribute__((visibility("default"))) int symbol parameters; \
	int symbol parameters                                         \
	{                                                             \
		return body(settle_next(#symbol), __VA_ARGS__);       \
	}
#define SETTLE_INTERPOSE(name, ...)                  \
	SETTLE_INTERPOSE_AS(MPI_##name, __VA_ARGS__) \
	SETTLE_INTERPOSE_AS(PMPI_##name, __VA_ARGS__)

/* The function that the program would have reached without us. */
void *settle_next(const char *name);

#endif
