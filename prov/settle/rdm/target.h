/* SPDX-License-Identifier: BSD-2-Clause */
/* A receive, from when it is posted until a message has landed in it. */
#ifndef SETTLE_RDM_TARGET_H
#define SETTLE_RDM_TARGET_H

#include "rdm/peer.h"
#include "rdm/vector.h"

/* What a message says of itself. Without FI_REMOTE_CQ_DATA, `data` is zero. */
struct settle_envelope {
	uint64_t size;
	uint64_t data;
	uint64_t tag;
	/* FI_REMOTE_CQ_DATA or nothing. */
	uint32_t flags;
	bool tagged;
};

/* A message, whole or not. Only one that has to wait is allocated. */
struct settle_message {
	/* This has its peer, which it holds, and its tag. */
	struct settle_unexpected match;
	struct settle_table_link claim;
	uint64_t size;
	uint64_t data;
	/* FI_REMOTE_CQ_DATA or nothing. */
	uint32_t flags;
	/* It will never be whole. */
	int err;
	/* It is the start of a struct settle_arrival that has more to come. */
	bool arriving;
	bool tagged;
	bool claimed;
	char *payload;
	/* What it counts for in its peer's held_bytes, while it waits. */
	size_t held;
	/* While it waits for a receive, unless there was no room. */
	struct settle_note *note;
};

/* Where one message goes. All zeros discards it. */
struct settle_target {
	struct settle_rdm_op *op;
	void *buf;
	struct settle_vector vector;
};

static inline struct settle_matcher *settle_matcher_of(struct settle_rdm *rdm,
						       enum settle_kind kind)
{
	return &rdm->matchers[kind != SETTLE_RECV && kind != SETTLE_MULTI_RECV];
}

static inline struct settle_rdm_op *
settle_posted_op(struct settle_posted *posted)
{
	return settle_container(posted, struct settle_rdm_op, rx.posted);
}

/* Ends a receive with an eager message, if that is all that there is to do. */
bool settle_target_fill(struct settle_rdm *rdm, struct settle_rdm_op *op,
			const struct settle_peer *peer,
			const struct settle_envelope *envelope,
			const void *payload);
/* Gives a message room in a receive. True if that stays posted, for more. */
bool settle_target_aim(struct settle_rdm *rdm, struct settle_rdm_op *op,
		       size_t size, struct settle_target *target);
/* Reports the message, once nothing can write to the target any more. */
void settle_target_finish(struct settle_rdm *rdm,
			  const struct settle_target *target,
			  const struct settle_message *message, int err);
/* What a completion says of a message. */
struct settle_err_entry
settle_message_entry(struct settle_rdm *rdm,
		     const struct settle_message *message,
		     enum settle_kind kind);

/* A peer's write has landed; `peer` may be NULL. False without memory. */
bool settle_target_report_write(struct settle_rdm *rdm,
				const struct settle_peer *peer,
				const struct settle_envelope *envelope);

/* Its injected write is dropped, and it has no way to hear of that. */
void settle_target_refuse_write(const struct settle_peer *peer);

/* Ends a posted receive, after the messages that are landing in it. */
void settle_receive_fail(struct settle_rdm *rdm, struct settle_rdm_op *op,
			 int err);
/* The same for a peer's receives, up to that order. False if there are none. */
bool settle_receives_fail(struct settle_rdm *rdm, struct settle_peer *peer,
			  uint64_t last_order, int err);
/* At a close: frees what the entry holds, and leaves it in the tracker. */
void settle_receive_release(struct settle_rdm *rdm, struct settle_rdm_op *op);

#endif
