/* SPDX-License-Identifier: BSD-2-Clause */
#include "snapshot/snapshot.h"

#include <stdio.h>

/* So many untagged receives from any peer are a pool of buffers. */
#define SMALLEST_POOL 4

const char *const state_names[STATES] = {
	"awaiting_message", "in_flight", "awaiting_peer",
	"canceling",	    "expired",	 "peer_lost",
	"probing",	    "retrying",	 "unexpected",
};
const char *const peer_state_names[SETTLE_PEER_STATES] = {
	"unconnected",	"connecting", "connected", "resuming",	  "refusing",
	"disconnected", "closed",     "crashed",   "unreachable",
};
const char *const run_state_names[RUN_STATES] = { "running", "sleeping",
						  "stopped" };
const char *const library_names[LIBRARIES] = { NULL, "openmpi", "mpich" };
const char *const occasion_names[OCCASIONS] = { NULL, "stall", "loss" };

void *snapshot_append(void *array, size_t *count, size_t size)
{
	char *all;

	memcpy(&all, array, sizeof(all));
	if (!(*count & (*count - 1))) {
		all = reallocarray(all, *count ? 2 * *count : 1, size);
		if (!all)
			return NULL;
		memcpy(array, &all, sizeof(all));
	}
	return memset(all + (*count)++ * size, 0, size);
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->count; i++) {
		free(snapshot->endpoints[i].pending.all);
		free(snapshot->endpoints[i].attempts.all);
		free(snapshot->endpoints[i].unexpected.all);
		free(snapshot->endpoints[i].peers);
	}
	free(snapshot->endpoints);
	*snapshot = (struct snapshot){ 0 };
}

static int oldest_first(const void *a, const void *b)
{
	const struct operation *left = a, *right = b;

	if (left->standing != right->standing)
		return left->standing - right->standing;
	if (left->age_ms != right->age_ms)
		return left->age_ms > right->age_ms ? -1 : 1;
	return left->position < right->position ? -1 : 1;
}

static void sort(struct operations *list)
{
	if (list->count)
		qsort(list->all, list->count, sizeof(*list->all), oldest_first);
}

static bool takes_anything(const struct operation *operation)
{
	return operation->kind == SETTLE_RECV &&
	       (operation->addr == UINT32_MAX || operation->undirected);
}

void endpoint_arrange(struct endpoint *endpoint)
{
	struct operation *all = endpoint->pending.all;
	size_t pool = 0;

	for (size_t i = 0; i < endpoint->pending.count; i++)
		pool += takes_anything(&all[i]);
	for (size_t i = 0; i < endpoint->pending.count; i++)
		all[i].standing =
			all[i].kind == SETTLE_MULTI_RECV ||
			(pool >= SMALLEST_POOL && takes_anything(&all[i]));
	sort(&endpoint->pending);
	sort(&endpoint->unexpected);
}

bool endpoint_is_waiting(const struct endpoint *endpoint)
{
	return endpoint->attempts.count ||
	       (endpoint->pending.count && !endpoint->pending.all->standing);
}

bool operation_is_tagged(const struct operation *operation)
{
	return settle_kind_flags(operation->kind) & FI_TAGGED;
}

const char *operation_peer(const struct operation *operation,
			   char text[SETTLE_NAME_TEXT])
{
	if (operation->peer.family && !operation->undirected)
		return settle_name_text(&operation->peer, text);
	if (operation->addr == UINT32_MAX || operation->undirected)
		snprintf(text, SETTLE_NAME_TEXT, "any");
	else
		snprintf(text, SETTLE_NAME_TEXT, "fi_addr %u", operation->addr);
	return text;
}
