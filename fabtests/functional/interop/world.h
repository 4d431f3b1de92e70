/* SPDX-License-Identifier: BSD-2-Clause */
/* The endpoints that a program runs on, one step at a time. */
#ifndef INTEROP_WORLD_H
#define INTEROP_WORLD_H

#include "model.h"

/* No program's tag or ignore mask has it. */
#define FLUSH_TAG (1ULL << 63)
#define ARENA_BYTES (6 << 20)

struct world {
	/* A node's index is its address in every AV. */
	struct ft_ep *eps[NODES];
	struct ft_buf *arenas[NODES];
	size_t used[NODES];
	bool selective;
	bool counters;
};

extern struct world world;

/* The variant chooses counters, selective completion and FI_MR_LOCAL. */
void world_open(unsigned int variant);
/* Fresh memory, until world.used is set back. */
struct span world_span(int node, size_t size, size_t pieces);
struct ft_remote world_remote(int node, const void *address);

/* Posts the model's latest step, and compares all that follows from it. */
void world_run(const struct model *model, const struct forecast *forecast);

/* Its halves, for a post that the model does not know. */
void world_progress(void);
void *world_context(int index);
void world_settle(int from, int to, const struct forecast *forecast);

#endif
