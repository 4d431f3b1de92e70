/* SPDX-License-Identifier: BSD-2-Clause */
/* A process of a job, and what it waits for. */
#ifndef SETTLE_TOOL_WHY_NODE_H
#define SETTLE_TOOL_WHY_NODE_H

#include "tool/why/tags.h"

enum condition {
	/* Of one with a snapshot. It is quiet, but not for long enough yet. */
	RECENT,
	MOVING,
	/* It polls, or sleeps in libfabric: with something to wait for, or not.
	 */
	BLOCKED,
	IDLE,
	/* It does not call libfabric. */
	AWAY,
	HALTED,
	/* Of one that only its peers tell of. */
	UNSEEN,
	/* The same, among snapshots that each stalled process has left. */
	UNSTALLED,
	EXITED,
	UNREACHABLE,
	DEAD,
	CONDITIONS
};

/* An operation and its peer, which is NULL for any. */
struct edge {
	const struct operation *operation;
	struct node *peer;
};

struct link {
	const struct peer *status;
	struct node *peer;
};

struct node {
	/* NULL if there is no snapshot of it. */
	const struct process *process;
	struct settle_name address;
	struct settle_process identity;
	enum tag_format format;
	enum condition condition;
	/* For how long, or UNKNOWN. */
	uint64_t age_ms;
	struct edge *waits;
	size_t wait_count;
	/* What has been sent to it and has no receive. */
	struct edge *messages;
	size_t message_count;
	struct link *links;
	size_t link_count;
	/* Those that wait for it by name. */
	struct node **waiters;
	size_t waiter_count;
	/* The first finding that it has a part in, from 1. */
	size_t finding;
	bool culprit;
	size_t group;
	/* For whichever search is under way. */
	size_t mark;
	/* For joining jobs. A peer in another job has a stand-in in each. */
	struct node *parent;
	const char *job_name;
	struct node *stand_in;
};

struct nodes {
	struct node **all;
	size_t count;
};

struct job {
	/* By rank. */
	struct node **nodes;
	size_t count;
	bool is_mpi;
};

/* Of one without a snapshot: takes in what a peer says of it. */
void node_hear(struct node *node, const struct peer *status);
/* Sets its condition, once it has its waits and all peers are heard. */
void node_judge(struct node *node, uint64_t patience, bool from_stalls);
/* What the first says of its connection to the second, or NULL. */
const struct peer *node_link(const struct node *node, const struct node *peer);

void nodes_add(struct nodes *nodes, struct node *node);
/* Unless it has that mark, which it then gets. */
void nodes_add_once(struct nodes *nodes, struct node *node, size_t mark);

#endif
