/* SPDX-License-Identifier: BSD-2-Clause */
/* A message that is still arriving, into a receive or a buffer of its own. */
#ifndef SETTLE_RDM_ARRIVAL_H
#define SETTLE_RDM_ARRIVAL_H

#include "rdm/conn.h"
#include "rdm/target.h"

/* The start of a protocol's own, which is freed with the message. */
struct settle_arrival {
	struct settle_message message;
	struct settle_conn *conn;
	struct settle_list link;
	bool matched;
	struct settle_target target;
	/* How much has come. */
	size_t offset;
	/* Of the payload, while it has no receive. */
	size_t capacity;
};

static inline struct settle_arrival *
settle_arrival_of(struct settle_message *message)
{
	return settle_container(message, struct settle_arrival, message);
}

void settle_message_init(struct settle_message *message,
			 struct settle_peer *peer,
			 const struct settle_envelope *envelope);
/* Of one that is not arriving. */
void settle_message_free(struct settle_rdm *rdm,
			 struct settle_message *message);

/* For zeroed memory. Until settle_receive_begin, it can simply be freed. */
void settle_arrival_init(struct settle_arrival *arrival,
			 struct settle_conn *conn,
			 const struct settle_envelope *envelope);
/* For `len` more bytes, while it has no receive. False without memory. */
bool settle_arrival_make_room(struct settle_arrival *arrival, size_t len);
/* Moves what has come to the target, where the rest is to go. */
void settle_arrival_aim(struct settle_arrival *arrival,
			const struct settle_target *target);
/*
 * `err` says that the message is lost, and `own_err` that only its receive
 * failed. Without a receive, it lives on as a plain unexpected message.
 */
void settle_arrival_end(struct settle_arrival *arrival, int err, int own_err);

/* Whether an operation depends on it. An unmatched arrival is nobody's. */
bool settle_conn_is_awaited(const struct settle_conn *conn);

#endif
