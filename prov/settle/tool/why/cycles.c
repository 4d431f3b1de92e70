/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/cycles.h"

#include "tool/tool.h"

static bool has_waiter(const struct node *node, size_t knot)
{
	for (size_t i = 0; i < node->waiter_count; i++) {
		if (node->waiters[i]->mark == knot)
			return true;
	}
	return false;
}

/* Takes the mark from those that only wait for the others. */
static void peel(const struct job *job, size_t knot)
{
	struct nodes left = { 0 };

	for (size_t i = 0; i < job->count; i++)
		nodes_add(&left, job->nodes[i]);
	for (size_t next = 0; next < left.count; next++) {
		struct node *node = left.all[next];

		if (node->mark != knot || has_waiter(node, knot))
			continue;
		node->mark = 0;
		for (size_t i = 0; i < node->wait_count; i++) {
			if (node->waits[i].peer &&
			    node->waits[i].peer->mark == knot)
				nodes_add(&left, node->waits[i].peer);
		}
	}
	free(left.all);
}

/* One that this walk has passed, if there is one, since that ends it soonest.
 */
static struct node *next_of(const struct node *node, size_t knot, size_t walked)
{
	struct node *next = NULL;

	for (size_t i = 0; i < node->wait_count; i++) {
		struct node *peer = node->waits[i].peer;

		if (peer && peer->mark == walked)
			return peer;
		if (peer && peer->mark == knot && !next)
			next = peer;
	}
	return next;
}

static struct nodes walk(struct node *node, size_t knot, size_t walked)
{
	struct nodes path = { 0 }, cycle = { 0 };

	for (; node && node->mark == knot; node = next_of(node, knot, walked))
		nodes_add_once(&path, node, walked);
	for (size_t i = 0; i < path.count; i++) {
		if (cycle.count || path.all[i] == node)
			nodes_add(&cycle, path.all[i]);
	}
	free(path.all);
	return cycle;
}

struct cycles find_cycles(const struct job *job, size_t *marks)
{
	struct cycles cycles = { 0 };
	size_t knot = *marks;

	peel(job, knot);
	for (size_t i = 0; i < job->count; i++) {
		struct nodes cycle = walk(job->nodes[i], knot, ++*marks);

		if (cycle.count)
			*APPEND(cycles.all, cycles.count) = cycle;
	}
	return cycles;
}
