/* SPDX-License-Identifier: BSD-2-Clause */
/* Both processes run the same script, and take turns to act. */
#ifndef INTEROP_EXCHANGE_H
#define INTEROP_EXCHANGE_H

#include "call.h"
#include "side.h"

#define LARGEST ((1 << 20) + 3)

struct party {
	struct ft_peer *other;
	struct ft_node *node;
	struct ft_ep *ep;
	struct ft_buf *buf;
	struct ft_remote remote; /* the other's buf */
	int turn;		 /* 0 for the layer, 1 for its peer */
	unsigned int seed;	 /* both sides advance it in step */
};

struct style {
	enum form form;
	uint64_t flags;
};

/* Moves on to new endpoints, which have no connection yet. */
void party_meet(struct party *party);
/* Fills in the descriptor, address and context. NULL for fi_inject*(). */
struct ft_op *party_post(struct party *party, struct call *call);
/* Returns on both sides once all that `sender` has posted has arrived. */
void party_flush(struct party *party, int sender);

/* The sizes at the edges of each protocol. Returns the count. */
size_t party_sizes(const struct party *party, const size_t **sizes);
/* False if the style does not allow the size. Advances the seed. */
bool party_describe(struct party *party, struct call *call,
		    const struct style *style, size_t size);

void script_messages(struct party *party);
void script_connections(struct party *party);
void script_bursts(struct party *party);
void script_rma(struct party *party);
void script_atomics(struct party *party);

#endif
