/* SPDX-License-Identifier: BSD-2-Clause */
/* Messages that arrive in several steps: in segments, or by rendezvous. */
#ifndef SETTLE_RDM_ARRIVAL_H
#define SETTLE_RDM_ARRIVAL_H

#include "rdm/conn.h"
#include "rdm/target.h"

enum settle_arrival_state {
	SETTLE_ARRIVAL_SEGMENTS,
	/* A rendezvous that no receive has matched yet. */
	SETTLE_ARRIVAL_OFFERED,
	SETTLE_ARRIVAL_READING,
	/* The data is here, and the sender is being told so. */
	SETTLE_ARRIVAL_TELLING,
	/* It has to ask the sender to write, and then waits for that. */
	SETTLE_ARRIVAL_ASKING,
	SETTLE_ARRIVAL_ASKED,
};

struct settle_arrival {
	struct settle_message message;
	struct settle_conn *conn;
	struct settle_list link;
	enum settle_arrival_state state;
	uint64_t msg_id;
	bool matched;
	struct settle_target target;
	size_t offset;
	/* Of the payload, while it has no receive. */
	size_t capacity;

	struct settle_table_link by_id;
	struct settle_task task;
	struct settle_remote_iov remote;
	size_t remote_done;
	size_t outstanding;
	bool failed;
	/* The receive's buffers could not be registered. */
	int err;
	/*
	 * What the keys are for: the target, or a byte that stands in for it.
	 */
	struct settle_vector exposed;
	struct settle_key keys[SETTLE_IOV_LIMIT];
	char dummy;
};

static inline struct settle_arrival *
settle_arrival_of(struct settle_message *message)
{
	return settle_container(message, struct settle_arrival, message);
}

/*
 * From the first segment or the rendezvous request. NULL without memory. A
 * message that is `expected` needs no room of its own.
 */
struct settle_arrival *settle_arrival_create(struct settle_conn *conn,
					     const struct settle_header *header,
					     bool expected);
/* Its target has been set. This may finish and free it. */
void settle_arrival_start(struct settle_arrival *arrival);
/* Its connection has closed. */
void settle_arrival_abort(struct settle_arrival *arrival);

void settle_message_init(struct settle_message *message,
			 struct settle_peer *peer,
			 const struct settle_header *header);
/* Of one that is not arriving. */
void settle_message_free(struct settle_rdm *rdm,
			 struct settle_message *message);

/* False without memory. */
bool settle_arrival_on_segment(struct settle_conn *conn,
			       const struct settle_header *header);
void settle_arrival_on_write_done(struct settle_conn *conn,
				  const struct settle_header *header);
void settle_arrival_on_work(struct settle_arrival *arrival, bool success);

#endif
