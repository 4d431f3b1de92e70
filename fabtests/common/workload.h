/* SPDX-License-Identifier: BSD-2-Clause */
/* Operations of every type and size, on a peer that lives or is to die. */
#ifndef FT_WORKLOAD_H
#define FT_WORKLOAD_H

#include "puppet.h"

/* No message ever carries this tag. */
#define UNSENT_TAG 0xdead
/* Several times the half second for which a late directed receive waits. */
#define LONG_ENOUGH_MS 1200

struct shape {
	const char *name;
	enum ft_kind kind;
	size_t size;
	unsigned int types; /* of endpoints */
	bool needs_peer;    /* it cannot finish while the peer is stalled */
};

#define SHAPE_COUNT 14
extern const struct shape shapes[SHAPE_COUNT];

/* Whether a loss ends it, on this type of endpoint. */
bool shape_applies(const struct shape *shape);

/* Operations that must fail when their peer is lost. */
struct doomed {
	struct puppet *puppet;
	const struct shape *only; /* NULL: every shape */
	size_t count;
	struct ft_op *ops[64];
	const char *names[64];
};

/*
 * Call the first with the peer stalled, and the second when it is dead but
 * before making progress: a NIC serves RMA and small sends by itself, so on
 * verbs they stay unfinished only if they are posted then.
 */
void doom_before_death(struct doomed *doomed);
void doom_after_death(struct doomed *doomed);
/* Stalls the peer and kills it, with those two around the kill. */
void doom_and_kill(struct doomed *doomed);
void await_doomed(const struct doomed *doomed, int error);
/* FI_ECONNRESET, or FI_ECANCELED on a MSG endpoint. */
int loss_error(void);

/* Kills the peer, and returns when the loss has been noticed. */
void kill_and_notice(struct puppet *puppet);

void send_checked(struct puppet *puppet, size_t size, uint64_t tag);
void receive_checked(struct puppet *puppet, enum ft_kind kind, size_t size,
		     uint64_t tag);
/* Returns when all that the puppet has sent so far is here. */
void await_arrival(struct puppet *puppet);
void read_checked(struct puppet *puppet);
/* RDM: every type of operation succeeds, and carries the right data. */
void exercise(struct puppet *puppet);

#endif
