/* SPDX-License-Identifier: BSD-2-Clause */
#include "tool/why/node.h"

#include "tool/tool.h"
#include "tool/why/look.h"

/* A peer may start late, and a link may be back soon. */
#define LONG_ENOUGH 10000

static enum condition hearsay(const struct peer *status)
{
	switch (status->state) {
	case SETTLE_PEER_CLOSED:
		return EXITED;
	case SETTLE_PEER_CRASHED:
		return DEAD;
	case SETTLE_PEER_UNREACHABLE:
		return UNREACHABLE;
	case SETTLE_PEER_DISCONNECTED:
	case SETTLE_PEER_REFUSING:
		return status->age_ms >= LONG_ENOUGH ? EXITED : UNSEEN;
	default:
		return UNSEEN;
	}
}

void node_hear(struct node *node, const struct peer *status)
{
	if (status->process.pid)
		node->identity = status->process;
	if (hearsay(status) > node->condition) {
		node->condition = hearsay(status);
		node->age_ms = status->age_ms;
	}
}

/* Where the layer does not say, it has been quiet since its newest post. */
static uint64_t quiet_time(const struct node *node)
{
	uint64_t time = node->process->snapshot.activity.quiet_ms;

	if (time != UNKNOWN)
		return time;
	for (size_t i = 0; i < node->wait_count; i++)
		time = settle_earlier(time, node->waits[i].operation->age_ms);
	return time;
}

static enum condition own_condition(struct node *node, uint64_t patience)
{
	const struct process *process = node->process;
	uint64_t unpolled = process->snapshot.activity.unpolled_ms;
	bool polls = unpolled < LOOK_INTERVAL || unpolled == UNKNOWN;

	node->age_ms = polls ? quiet_time(node) : unpolled;
	if (process->state == STOPPED)
		return HALTED;
	/* Another of its endpoints may be busy. */
	if (process->occasion == ON_STALL && node->age_ms >= LOOK_INTERVAL / 2)
		return node->wait_count ? BLOCKED : IDLE;
	if (process->occasion == ON_LOSS || node->age_ms == UNKNOWN)
		return RECENT;
	if (node->age_ms < LOOK_INTERVAL &&
	    process->snapshot.activity.quiet_ms != UNKNOWN)
		return MOVING;
	if (node->age_ms < patience || process->snapshot.torn)
		return RECENT;
	if (!polls)
		return AWAY;
	return node->wait_count ? BLOCKED : IDLE;
}

void node_judge(struct node *node, uint64_t patience, bool from_stalls)
{
	if (node->process)
		node->condition = own_condition(node, patience);
	else if (node->condition == UNSEEN && from_stalls)
		node->condition = UNSTALLED;
}

const struct peer *node_link(const struct node *node, const struct node *peer)
{
	for (size_t i = 0; i < node->link_count; i++) {
		if (node->links[i].peer == peer)
			return node->links[i].status;
	}
	return NULL;
}

void nodes_add(struct nodes *nodes, struct node *node)
{
	*APPEND(nodes->all, nodes->count) = node;
}

void nodes_add_once(struct nodes *nodes, struct node *node, size_t mark)
{
	if (node->mark != mark)
		nodes_add(nodes, node);
	node->mark = mark;
}
