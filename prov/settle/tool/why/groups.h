/* SPDX-License-Identifier: BSD-2-Clause */
/* Processes in the same state, which share a line and a box. */
#ifndef SETTLE_TOOL_WHY_GROUPS_H
#define SETTLE_TOOL_WHY_GROUPS_H

#include "tool/why/diagnose.h"

struct group {
	struct nodes members;
	bool culprit;
	/* "ranks 0-2", " on a, b" and "have waited for 12s in a collective". */
	char *name;
	char *hosts;
	char *state;
	/* Those that they wait for, or NULL; and their groups. */
	char *awaited;
	size_t *edges;
	size_t edge_count;
	char *key;
};

struct groups {
	/* Culprits first. */
	struct group *all;
	size_t count;
};

/* Few enough to take in at a glance, however large the job. */
struct groups groups_form(const struct diagnosis *diagnosis);
void groups_free(struct groups *groups);

#endif
