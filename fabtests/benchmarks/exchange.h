/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The timed loop. It bypasses the fixture's ledger, which would be timed too.
 */
#ifndef BENCH_EXCHANGE_H
#define BENCH_EXCHANGE_H

#include "fabtest.h"
#include "turn.h"

struct bench_side {
	struct ft_ep *ep; /* NULL if this side is in another process */
	struct ft_buf *out;
	struct ft_buf *in;
	int pending;
	int others;
	struct fi_context2 other_contexts[BENCH_MAX_OTHERS];
	struct fi_context2 sends[BENCH_MAX_WINDOW];
	struct fi_context2 receives[BENCH_MAX_WINDOW];
};

struct bench_link {
	struct bench_side initiator;
	struct bench_side responder;
	struct ft_peer control; /* to the other process, if there is one */
};

/* Fails unless the layer is there just when FI_HOOK asks for it. */
void bench_side_init(struct bench_side *side, struct ft_ep *ep);
/* Nanoseconds: of CPU time if both sides are in this thread, else elapsed. */
int64_t bench_exchange(struct bench_link *link, const struct bench_turn *turn);

#endif
