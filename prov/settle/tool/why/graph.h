/* SPDX-License-Identifier: BSD-2-Clause */
/* Who waits for whom: the processes of each job, joined by their addresses. */
#ifndef SETTLE_TOOL_WHY_GRAPH_H
#define SETTLE_TOOL_WHY_GRAPH_H

#include "base/table.h"
#include "tool/process.h"
#include "tool/why/node.h"

struct graph {
	struct job *jobs;
	size_t job_count;
	struct node **nodes;
	size_t count;
	struct settle_table addresses;
	struct address **entries;
	size_t entry_count;
};

/* It points into the processes. `patience` is how long a wait must have lasted.
 */
void graph_build(struct graph *graph, const struct processes *processes,
		 uint64_t patience);
void graph_free(struct graph *graph);

#endif
