/* SPDX-License-Identifier: BSD-2-Clause */
/* Messages that arrive in several steps: in segments, or by rendezvous. */
#ifndef SETTLE_RXM_ARRIVAL_H
#define SETTLE_RXM_ARRIVAL_H

#include "rdm/arrival.h"
#include "rxm/conn.h"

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
	/* A read was cut short. It has to ask where to read, and then waits. */
	SETTLE_ARRIVAL_ASKING_AGAIN,
	SETTLE_ARRIVAL_ASKED_AGAIN,
};

struct settle_rxm_arrival {
	struct settle_arrival base;
	enum settle_arrival_state state;
	uint64_t msg_id;

	/* Only a rendezvous is in the table. */
	struct settle_table_link by_id;
	struct settle_task task;
	struct settle_remote_iov remote;
	size_t remote_done;
	size_t outstanding;
	bool failed;
	/* Breaks that it may have caused. */
	uint8_t suspicions;
	/* The receive's buffers could not be registered. */
	int err;
	/*
	 * What the keys are for: the target, or a byte that stands in for it.
	 */
	struct settle_vector exposed;
	struct settle_key keys[SETTLE_IOV_LIMIT];
	char dummy;
};

static inline struct settle_envelope
settle_header_envelope(const struct settle_header *header)
{
	uint32_t flags = header->flags & FI_REMOTE_CQ_DATA;

	return (struct settle_envelope){
		.size = header->size,
		.data = flags ? header->data : 0,
		.tag = settle_header_tag(header),
		.flags = flags,
		.tagged = header->op == SETTLE_WIRE_TAGGED,
	};
}

/* From the first segment or the rendezvous request. False without memory. */
bool settle_rxm_arrival_begin(struct settle_rxm_conn *conn,
			      const struct settle_header *header);
/* A receive has matched it. This may finish and free it. */
void settle_rxm_arrival_start(struct settle_arrival *base);
/* Its connection has closed. */
void settle_rxm_arrival_abort(struct settle_rxm_arrival *arrival);

/* These two are false without memory. */
bool settle_rxm_arrival_on_segment(struct settle_rxm_conn *conn,
				   const struct settle_header *header);
/* What the sender says of a rendezvous, after its request. */
bool settle_rxm_arrival_on_news(struct settle_rxm_conn *conn,
				const struct settle_header *header);
/* One of its reads was lost with the connection. */
void settle_rxm_arrival_restart(struct settle_rxm_arrival *arrival,
				bool hopeless);
void settle_rxm_arrival_on_work(struct settle_rxm_arrival *arrival,
				bool success);

#endif
