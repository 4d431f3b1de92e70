/* SPDX-License-Identifier: BSD-2-Clause */
/* Operations of every type and size, on a peer that lives or is to die. */
#ifndef FT_WORKLOAD_H
#define FT_WORKLOAD_H

#include "agent.h"

/* No message ever carries this tag. */
#define FT_UNSENT_TAG 0xdead
/* Several times the half second for which a late directed receive waits. */
#define FT_LONG_ENOUGH_MS 1200

struct ft_op_class {
	const char *name;
	enum ft_kind kind;
	size_t size;
	unsigned int types; /* of endpoints */
	bool needs_peer;    /* it cannot finish while the peer is stalled */
};

#define FT_OP_CLASSES 14
extern const struct ft_op_class ft_op_classes[FT_OP_CLASSES];

/* Whether a loss ends it, on this type of endpoint. */
bool ft_op_class_applies(const struct ft_op_class *class);

/* Operations that must fail when their peer is lost. */
struct ft_workload {
	struct ft_agent *agent;
	const struct ft_op_class *only; /* NULL: every class */
	bool late;			/* the peer is gone */
	size_t count;
	struct ft_op *ops[64];
	const char *names[64];
};

/*
 * Call the first with the peer stalled, and the second when it is dead but
 * before making progress: a NIC serves RMA and small sends by itself, so on
 * verbs they stay unfinished only if they are posted then.
 */
void ft_workload_post(struct ft_workload *workload);
void ft_workload_post_late(struct ft_workload *workload);
/* Stalls the peer and kills it, with those two around the kill. */
void ft_workload_post_and_kill(struct ft_workload *workload);
void ft_workload_await(const struct ft_workload *workload, int error);
/* FI_ECONNRESET, or FI_ECANCELED on a MSG endpoint. */
int ft_loss_error(void);

/* Kills the peer, and returns when the loss has been noticed. */
void ft_agent_kill_and_notice(struct ft_agent *agent);

void ft_send_checked(struct ft_agent *agent, size_t size, uint64_t tag);
void ft_receive_checked(struct ft_agent *agent, enum ft_kind kind, size_t size,
			uint64_t tag);
void ft_read_checked(struct ft_agent *agent);
/* RDM: every type of operation succeeds, and carries the right data. */
void ft_exercise(struct ft_agent *agent);

#endif
