/* SPDX-License-Identifier: BSD-2-Clause */
/* Comparing receives with messages. */
#ifndef SETTLE_TOOL_WHY_MATCH_H
#define SETTLE_TOOL_WHY_MATCH_H

#include "tool/why/node.h"

/* A receive, and a message that differs from it in one way. */
struct near_miss {
	/* NULL if there is none. */
	struct node *receiver;
	struct edge receive;
	struct edge message;
	enum difference difference;
};

typedef bool miss_filter(const struct near_miss *miss);

/* Among that node's receives and messages, and the misses that count. */
struct near_miss find_near_miss(struct node *node, miss_filter *counts);
/* Of a wait that names its peer: whether something is still on its way. */
bool is_in_transit(const struct node *node, const struct edge *wait);

#endif
