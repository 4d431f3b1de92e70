/* SPDX-License-Identifier: BSD-2-Clause */
/* The threads of the race test. Each repeats one step until it is stopped. */
#ifndef RACES_H
#define RACES_H

#include <stdatomic.h>
#include <stdlib.h>

#include "fabtest.h"

#define POSTERS 2
/* For each poster: the even ones transmit, the odd ones receive. */
#define SLOTS 6
/* Beyond the limit for segments, so it goes by rendezvous. */
#define SLOT_SIZE (160 << 10)

struct actor {
	void (*step)(struct actor *actor);
	/* Set if the step can block. */
	struct fid_cq *sleeps_on;
	uint64_t seed;
	pthread_t thread;
	bool started;
	atomic_bool stopping;
	atomic_bool stopped;
};

void actor_start(struct actor *actor);
void actor_stop(struct actor *actor);

/* readers.c */

struct reader {
	struct actor actor;
	struct ft_node *node;
	struct fid_cq *cq;
};

/* Returns how many entries it put in the ledger. */
size_t read_once(struct ft_node *node, struct fid_cq *cq);

/* Steps. The two that sleep have no timeout, so a lost wake-up is a hang. */
void poll_queue(struct actor *actor);
void sleep_in_sread(struct actor *actor);
void sleep_on_descriptor(struct actor *actor);
void watch_counters(struct actor *actor);

/* side.c */

struct slot {
	/* The latest operation that was accepted, until its end is judged. */
	struct ft_op *_Atomic op;
	/* In the ledger, but refused so far. */
	struct ft_op *spare;
};

struct poster {
	struct actor actor;
	struct side *side;
	struct ft_buf *buf;
	struct slot slots[SLOTS];
};

/* One endpoint, and the threads that use it. */
struct side {
	struct actor meddler;
	struct poster posters[POSTERS];
	struct ft_ep *ep;
	struct fi_settle_ops *ops;
	/* For the peer's RMA and atomics, and the peer's for ours. */
	struct ft_buf *target;
	struct ft_remote remote;
	atomic_uint accepted;
	atomic_uint arrivals;
	/* Until this is set, nothing may fail. */
	atomic_bool rough;
};

/* Once for a node's side, and then for each endpoint that it gets. */
void side_init(struct side *side, struct ft_node *node);
void side_attach(struct side *side, struct ft_ep *ep);

/* Steps. */
void post_something(struct actor *actor);
void meddle(struct actor *actor);
/* Both of those and the reading, for a domain that allows only one thread. */
void work_alone(struct actor *actor);

/* With its posters stopped: the flags of all that is pending. */
uint64_t side_pending(struct side *side);
void side_keep_receiving(struct side *side);
void side_check_counts(struct side *side);

#endif
