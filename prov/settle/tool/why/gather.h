/* SPDX-License-Identifier: BSD-2-Clause */
/* Asking other hosts for their snapshots, through ssh or a launcher. */
#ifndef SETTLE_TOOL_WHY_GATHER_H
#define SETTLE_TOOL_WHY_GATHER_H

#include "tool/process.h"
#include "tool/why/hosts.h"

struct gathering {
	/* A shell command, or NULL. With hosts, it takes the place of ssh. */
	const char *via;
	struct hosts hosts;
	uint64_t timeout;
	/* A sentence for each that did not answer in full. */
	char **failures;
	size_t failure_count;
};

/* Adds this host's processes too. */
void gather(struct gathering *gathering, struct processes *processes);

#endif
