/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The wire protocol of tcp's own RDM endpoint, as of libfabric 1.18 to 2.6. A
 * greeting goes each way, and then frames: a header and its payload. Numbers
 * in a header are big-endian if the hosts' byte orders differ.
 */
#ifndef SETTLE_TCP_WIRE_H
#define SETTLE_TCP_WIRE_H

#include "rdm/hello.h"
#include "rdm/target.h"

enum {
	SETTLE_GREETING_SIZE = 40,
	SETTLE_LONGEST_GREETING = 288,
	SETTLE_SHORTEST_HEADER = 16,
	SETTLE_LONGEST_HEADER = 120,
	/* Where a header says its length, and its number in the stream. */
	SETTLE_HEADER_SIZE_AT = 6,
	SETTLE_HEADER_NUMBER_AT = 7,
	/* Rendezvous in flight are numbered from 1 up to this. */
	SETTLE_LAST_RENDEZVOUS = 254,
};

enum settle_greeting_type {
	SETTLE_GREETING_REQUEST,
	SETTLE_GREETING_ACCEPT,
	/* There is, or is about to be, another connection between the two. */
	SETTLE_GREETING_REJECT = 6,
};

/* Ours go on where stock's end, but only a request does so unasked. */
struct settle_greeting_extension {
	struct settle_hello hello;
	/* Unless zero: the frame at that place in its stream is never finished.
	 */
	uint64_t abandoned;
	struct settle_process process;
};

struct settle_greeting {
	enum settle_greeting_type type;
	/* Where the requester listens, and the sender's process. */
	uint16_t port;
	uint32_t pid;
	/* Since 1.20. In an answer: both ends have it. */
	bool rendezvous;
	/* The requester cannot be connected to. */
	bool behind_firewall;
	bool foreign_order;
	/* All zeros if it has none. */
	struct settle_greeting_extension session;
};

/* How long the greeting is, as far as its first `size` bytes tell. */
size_t settle_greeting_size(const uint8_t *bytes, size_t size);
/* Of a whole one. Returns what is wrong, or NULL. */
const char *settle_greeting_decode(const uint8_t *bytes,
				   struct settle_greeting *greeting);
/* Returns its length. */
size_t settle_greeting_encode(const struct settle_greeting *greeting,
			      uint8_t bytes[SETTLE_LONGEST_GREETING]);

enum settle_frame_type {
	SETTLE_FRAME_MSG,
	SETTLE_FRAME_TAGGED,
	SETTLE_FRAME_READ,
	SETTLE_FRAME_READ_REPLY,
	SETTLE_FRAME_WRITE,
	/* A tagged message by rendezvous: request to send, clear to, data. */
	SETTLE_FRAME_RTS,
	SETTLE_FRAME_CTS,
	SETTLE_FRAME_DATA,
	/* On the wire, a plain message with a mark. Acks keep their order. */
	SETTLE_FRAME_ACK,

	/* The rest are for sessions. This says that the accept has arrived. */
	SETTLE_FRAME_INTRODUCTION,
	/* It may have a struct settle_crash. */
	SETTLE_FRAME_GOODBYE,
	/* Of a rendezvous: drop it unless it has matched, and the answer. */
	SETTLE_FRAME_WITHDRAW,
	SETTLE_FRAME_DROPPED,
	/* In place of its data, the ack of a write, and the reply to a read. */
	SETTLE_FRAME_REVOKED,
	SETTLE_FRAME_WRITE_REFUSED,
	SETTLE_FRAME_READ_REFUSED,
};

struct settle_frame_header {
	enum settle_frame_type type;
	/* Of a rendezvous. */
	uint8_t index;
	bool wants_ack;
	/* A write must reach persistent memory first. */
	bool commits;
	uint64_t payload;
	/* Of a message or a write. Only an RTS has a size but the payload's. */
	struct settle_envelope envelope;
	size_t region_count;
	const struct fi_rma_iov *regions;
};

/* Returns its length. */
size_t settle_header_encode(const struct settle_frame_header *header,
			    bool foreign_order,
			    uint8_t bytes[SETTLE_LONGEST_HEADER]);
/*
 * `bytes` are as many as the header says, within the bounds above. Returns what
 * is wrong, or NULL. The regions of a read or write are put in `regions`.
 */
const char *settle_header_decode(const uint8_t *bytes, bool foreign_order,
				 struct settle_frame_header *header,
				 struct fi_rma_iov regions[SETTLE_IOV_LIMIT]);
/* Their total length, or UINT64_MAX if that is more than can be sent. */
uint64_t settle_regions_len(const struct fi_rma_iov *regions, size_t count);

#endif
