/* SPDX-License-Identifier: BSD-2-Clause */
/* Who a process is, as peers tell each other. This is also its wire format. */
#ifndef SETTLE_BASE_PROCESS_H
#define SETTLE_BASE_PROCESS_H

#include "base/util.h"

struct settle_process {
	/* Zero if it has not said. */
	uint32_t pid;
	/* Negative if its environment gives none. */
	int32_t rank;
	char host[64];
};

/* The launcher's own comes first: a batch step has a rank of its own. */
#define SETTLE_RANK_VARIABLES                            \
	"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", \
		"MV2_COMM_WORLD_RANK", "PALS_RANKID", "SLURM_PROCID"
/* MPICH's names for turning its shared memory off. */
#define SETTLE_NOLOCAL_VARIABLES                                    \
	"MPIR_CVAR_NOLOCAL", "MPIR_CVAR_NO_LOCAL", "MPICH_NOLOCAL", \
		"MPICH_NO_LOCAL"

void settle_process_self(struct settle_process *process);

#endif
