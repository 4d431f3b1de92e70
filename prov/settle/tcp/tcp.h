/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The protocol of tcp's own RDM endpoint, spoken on sockets of our own. Above
 * tcp's endpoint a connection cannot be told from another, nor an operation be
 * ended without ending the rest.
 */
#ifndef SETTLE_TCP_TCP_H
#define SETTLE_TCP_TCP_H

#include "rdm/arrival.h"
#include "tcp/kept.h"
#include "tcp/wire.h"

#define SETTLE_STAGING_SIZE 32768

/* What an epoll event points to. */
enum settle_watched {
	SETTLE_WATCHED_LISTENER,
	SETTLE_WATCHED_REQUEST,
	SETTLE_WATCHED_CONN,
};

struct settle_tcp {
	struct settle_rdm rdm;
	int epoll_fd;
	int listener;
	enum settle_watched listener_mark;
	/* It ran out of descriptors, so the listener is not watched for now. */
	bool deaf;
	bool no_delay;
	union settle_sockaddr address;

	/* Accepted sockets, before and after their greeting is whole. */
	struct settle_list callers;
	struct settle_list requests;
	/* Connections that are not being read. */
	struct settle_list paused;

	struct settle_list free_frames;
	size_t free_frame_count;

	/*
	 * What was last read from a socket. Only for lack of memory does any of
	 * it stay, and then every connection waits for the `stalled` one.
	 */
	char *staging;
	size_t staged;
	size_t taken;
	struct settle_tcp_conn *stalled;
};

/* Bytes to send and, for some types, an answer to wait for. */
struct settle_frame {
	struct settle_list link;
	/* NULL if it is no operation's, or that has been cancelled. */
	struct settle_rdm_op *op;
	enum settle_frame_type type;
	/* Of an inject, its enum settle_kind; otherwise SETTLE_KINDS. */
	uint8_t inject;
	uint8_t index;
	bool wants_ack;
	/* It is a write that has an ack only so that it can be refused. */
	bool induces_ack;
	/* A rendezvous whose data is gone. */
	bool revoked;
	/* Of `bytes`; of those and the payload behind them; and so far. */
	size_t head;
	uint64_t size;
	uint64_t sent;
	/* The payload, or where a read's goes. `skipped` bytes are not in it.
	 */
	struct settle_vector data;
	uint64_t skipped;
	/* What a rendezvous will send, or a read will get. */
	uint64_t later;
	/* Takes the place of a cancelled operation's buffers. */
	char *copy;
	/* What a reply to a read is to send. */
	struct fi_rma_iov regions[SETTLE_IOV_LIMIT];
	size_t region_count;
	/* The header, and a payload of up to the inject size. */
	uint8_t bytes[];
};

struct settle_tcp_arrival {
	struct settle_arrival base;
	/* Of a rendezvous: its CTS, until a receive matches. */
	struct settle_frame *clearance;
	struct settle_list offer_link;
	uint8_t index;
	bool wants_ack;
};

/* The frame that is being read. */
struct settle_input {
	uint8_t bytes[SETTLE_LONGEST_HEADER];
	size_t size;
	/* Once the header has been acted on, its payload is coming. */
	bool in_payload;
	struct settle_frame_header header;
	struct fi_rma_iov regions[SETTLE_IOV_LIMIT];
	uint64_t done;
	/* It is a write to memory that is not open to it. */
	bool refused;
	struct settle_tcp_arrival *arrival;
};

struct settle_tcp_conn {
	struct settle_conn base;
	enum settle_watched mark;
	/* What epoll is told to report. */
	uint32_t events;
	/* Our request has gone out, and so much of the answer has come. */
	bool greeted;
	size_t answer_size;
	uint8_t answer[SETTLE_LONGEST_GREETING];
	/* The socket is past its greetings. */
	bool carries;
	bool rendezvous;
	bool foreign_order;
	/* Nothing more will be added to what the socket holds. */
	bool hung_up;
	/* The peer has asked for a rendezvous whose data is gone. */
	bool owes_revoked;
	struct settle_list paused_link;

	/* Replies go ahead of the transmits that have not begun. */
	struct settle_frame *begun;
	struct settle_list replies;
	struct settle_list transmits;
	/* Frames that await an ack, the reply to a read, and a CTS. */
	struct settle_list unacked;
	struct settle_list reading;
	struct settle_list offered;
	size_t reply_count;
	size_t transmit_count;
	/* A debug build of stock checks that frames are numbered. */
	uint8_t next_number;
	uint64_t indexes_used[4];

	struct settle_input input;
	/* The peer's rendezvous whose data has not begun. */
	struct settle_list offers;

	/* The rest is for a session. */
	struct settle_kept_stream kept;
	uint64_t arrived;
	/* See struct settle_greeting_extension: ours, and the peer's. */
	uint64_t abandoned;
	uint64_t peer_abandoned;
	size_t induced_acks;
	struct settle_process introduction;
	/* The payload of the peer's goodbye. */
	struct settle_crash crash;
};

static inline struct settle_tcp *settle_to_tcp(void *rdm)
{
	return rdm;
}

static inline struct settle_tcp_conn *settle_to_tcp_conn(void *conn)
{
	return conn;
}

static inline struct settle_tcp *
settle_tcp_of(const struct settle_tcp_conn *conn)
{
	return settle_to_tcp(conn->base.rdm);
}

#endif
