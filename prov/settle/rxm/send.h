/* SPDX-License-Identifier: BSD-2-Clause */
/* Sending messages: in one packet, in segments, or by rendezvous. */
#ifndef SETTLE_RXM_SEND_H
#define SETTLE_RXM_SEND_H

#include "rxm/conn.h"

enum settle_send_state {
	/* It has packets of data left to post. */
	SETTLE_SEND_COPYING,
	/* It has to ask for a receipt, or awaits that or an atomic's reply. */
	SETTLE_SEND_ASKING,
	SETTLE_SEND_ASKED,
	/* The peer has its rendezvous request. */
	SETTLE_SEND_OFFERED,
	/* The peer asked for the data to be written; then it must be told. */
	SETTLE_SEND_WRITING,
	SETTLE_SEND_TELLING,
	/* The peer has asked for data that is gone, and must be told that. */
	SETTLE_SEND_REVOKING,
	/* Only its own work is outstanding. */
	SETTLE_SEND_FINISHING,
};

/*
 * A transmit of several steps. It outlives a cancelled operation, since the
 * peer cannot be told to forget the steps that it has seen.
 */
struct settle_send {
	struct settle_list link;
	struct settle_table_link by_id;
	struct settle_task task;
	struct settle_rxm_conn *conn;
	/* NULL for an injected atomic, and once it has been cancelled. */
	struct settle_rdm_op *op;
	bool inject;
	enum settle_send_state state;
	struct settle_header header;
	uint64_t level;
	bool wants_receipt;
	size_t outstanding;
	bool failed;
	/* Breaks that it may have caused, and its error after too many. */
	uint8_t suspicions;
	int err;

	/* The data, or where an atomic's results go. */
	struct settle_vector vector;
	size_t offset;
	struct settle_key keys[SETTLE_IOV_LIMIT];
	struct settle_remote_iov remote;
	size_t remote_done;

	/* Takes the place of a cancelled operation's buffers. */
	char *copy;
	bool revoked;
	/* The bytes that the socket had received when the request went out. */
	uint64_t received_before;
	/*
	 * Once the stream is written beyond this, tcp has let go of the buffer.
	 */
	uint64_t fence;
	unsigned int fence_looks;
};

ssize_t settle_send_post(struct settle_rxm_conn *conn,
			 const struct settle_request *request);

/* These make the operation's entry, and the accounts of an inject. */
struct settle_work *settle_send_take_work(struct settle_rxm_conn *conn,
					  const struct settle_request *request);
void settle_send_accept_work(struct settle_work *work,
			     const struct settle_request *request);

/* For atomics. After its first packet is out, accept it; else destroy it. */
struct settle_send *settle_send_create(struct settle_rxm_conn *conn,
				       enum settle_packet_type type);
void settle_send_accept(struct settle_send *send,
			const struct settle_request *request);
void settle_send_destroy(struct settle_send *send, bool revoke);
void settle_send_await_reply(struct settle_send *send);
/* Ends it and its operation. */
void settle_send_finish(struct settle_send *send, int err);

/* The send that a packet answers; otherwise the connection is condemned. */
struct settle_send *settle_send_answered(struct settle_rxm_conn *conn,
					 const struct settle_header *header,
					 enum settle_send_state state);
void settle_send_on_read_done(struct settle_rxm_conn *conn,
			      const struct settle_header *header);
void settle_send_on_write_request(struct settle_rxm_conn *conn,
				  const struct settle_header *header);
/* False without memory. */
bool settle_send_on_ask_again(struct settle_rxm_conn *conn,
			      const struct settle_header *header);
void settle_send_on_dropped(struct settle_rxm_conn *conn,
			    const struct settle_header *header);
/* One of its writes was lost with the connection. */
void settle_send_restart(struct settle_send *send, bool hopeless);
void settle_send_on_work(struct settle_send *send, bool success);

#endif
