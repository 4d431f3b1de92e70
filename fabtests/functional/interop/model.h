/* SPDX-License-Identifier: BSD-2-Clause */
/* What libfabric's manual says that each step of a program leads to. */
#ifndef INTEROP_MODEL_H
#define INTEROP_MODEL_H

#include "call.h"

#define NODES 3
#define ANY_NODE (-1)
#define MOST_STEPS 192
#define MOST_EVENTS (2 * MOST_STEPS)
/* The default, since rxm 2.x ignores a change on an enabled endpoint. */
#define MIN_MULTI_RECV 16384

enum state {
	OVER,
	POSTED,
	WAITING,
	CLAIMED
};
enum counter {
	SENT,
	RECEIVED,
	RECEIVES_FAILED,
	COUNTERS
};

struct step {
	int node;
	int peer;
	struct call call; /* without its descriptor, address and context */
	bool silent;	  /* selective completion hides its success */
	bool cancels;
	/*
	 * The step whose context it uses: its own, unless it claims or cancels.
	 */
	int context;
	struct span target; /* of RMA */

	enum state state;
	size_t used; /* of a multi-receive buffer */
	int claimant;
};

struct event {
	unsigned int situation;
	int node;
	int context; /* -1: none */
	bool hidden; /* it has an effect, but no completion */
	struct fi_cq_err_entry entry;
	int source;
	/* Must hold entry.len bytes of the pattern of step `origin`. */
	struct span bytes;
	int origin;
};

struct model {
	struct step steps[MOST_STEPS];
	int count;
};

struct forecast {
	struct event events[MOST_EVENTS];
	int count;
	unsigned int situation; /* of all the events together */
	bool fatal;		/* to stock */
	uint64_t counts[NODES][COUNTERS];
};

/* Appends the step to the program. */
void model_take(struct model *model, const struct step *step,
		struct forecast *forecast);

#endif
