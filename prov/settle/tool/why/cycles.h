/* SPDX-License-Identifier: BSD-2-Clause */
/* The cycles among processes that wait for each other. */
#ifndef SETTLE_TOOL_WHY_CYCLES_H
#define SETTLE_TOOL_WHY_CYCLES_H

#include "tool/why/node.h"

struct cycles {
	/* In each, a node waits for the next. No node is in two. */
	struct nodes *all;
	size_t count;
};

/* Among the job's nodes that have the mark *marks. It uses up further marks. */
struct cycles find_cycles(const struct job *job, size_t *marks);

#endif
