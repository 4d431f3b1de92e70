/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * ofi_rxm's wire protocol, which has not changed from libfabric 1.17 to 2.6.
 * Fields are in host byte order unless marked, and both ends must share it.
 */
#ifndef SETTLE_RXM_WIRE_H
#define SETTLE_RXM_WIRE_H

#include "rdm/hello.h"
#include "rdm/vector.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>

enum {
	SETTLE_CM_VERSION = 1,
	SETTLE_HEADER_VERSION = 2,
	SETTLE_OP_VERSION = 3,
	SETTLE_CTRL_VERSION = 4,
};

/*
 * Over tcp each packet is a system call, and a buffer takes memory only where
 * it is used. So in a session, a message of up to this size goes in one.
 */
#define SETTLE_WIDE_PACKET 65536

enum settle_flow_control {
	/* From releases that did not negotiate: it does as we do. */
	SETTLE_FLOW_UNSAID,
	SETTLE_FLOW_ON,
	SETTLE_FLOW_OFF,
};

/* An id is the sender's process id above its number for the connection. */
struct settle_connect_data {
	uint8_t version;
	uint8_t endianness;
	uint8_t ctrl_version;
	uint8_t op_version;
	/* Where the sender listens. */
	uint16_t port;
	uint8_t flow_control;
	/* Nonzero for the further connections of FI_OFI_RXM_NUM_MSG_EPS. */
	uint8_t lane;
	uint32_t eager_limit;
	uint32_t rx_size;
	uint64_t id;
};

/* Ours go on where stock's end, but only a request does so unasked. */
struct settle_connect_request {
	struct settle_connect_data rxm;
	struct settle_hello hello;
};

struct settle_accept_data {
	uint64_t id;
	uint32_t rx_size;
	uint8_t flow_control;
	uint8_t padding[3];
};

struct settle_connect_accept {
	struct settle_accept_data rxm;
	struct settle_hello hello;
	/* verbs has no room for it, so there it follows in a packet. */
	struct settle_process process;
};

enum settle_reject_reason {
	SETTLE_REJECT_REFUSED = 1,
	/* There is, or is about to be, another connection between the two. */
	SETTLE_REJECT_ALREADY,
};

struct settle_reject_data {
	uint8_t version;
	uint8_t reason;
};

struct settle_connect_reject {
	struct settle_reject_data rxm;
	uint8_t padding[6];
	struct settle_hello hello;
};

enum settle_packet_type {
	SETTLE_PACKET_EAGER,
	SETTLE_PACKET_SEGMENT,
	SETTLE_PACKET_RENDEZVOUS,
	SETTLE_PACKET_READ_DONE,
	SETTLE_PACKET_ATOMIC,
	SETTLE_PACKET_ATOMIC_REPLY,
	SETTLE_PACKET_CREDIT,
	SETTLE_PACKET_WRITE_REQUEST,
	SETTLE_PACKET_WRITE_DONE,

	/* The rest are for sessions. This has a struct settle_process. */
	SETTLE_PACKET_INTRODUCTION = 64,
	/* The size and CQ data of the write before it, unless that is void. */
	SETTLE_PACKET_NOTICE,
	SETTLE_PACKET_VOID,
	/* An injected write: `msg_id` is the address, and `tag` the key. */
	SETTLE_PACKET_WRITE,
	/* Of a rendezvous: drop it unless it has matched, and the answer. */
	SETTLE_PACKET_WITHDRAW,
	SETTLE_PACKET_DROPPED,
	/* A read of it was cut short: where is it now, and the two answers. */
	SETTLE_PACKET_ASK_AGAIN,
	SETTLE_PACKET_OFFER_AGAIN,
	SETTLE_PACKET_REVOKED,

	/* Several small messages, each behind a struct settle_part. */
	SETTLE_PACKET_BUNDLE,
	/* These, like credits, have no number and are never sent again. */
	SETTLE_PACKET_ACK,
	SETTLE_PACKET_QUESTION,
	SETTLE_PACKET_ANSWER,
	/* Are these regions open to a read, or a write? `data` says which. */
	SETTLE_PACKET_CHECK,
	/* `data` is nonzero if they are. */
	SETTLE_PACKET_VERDICT,
	/* With a `size`, it has a struct settle_crash. */
	SETTLE_PACKET_GOODBYE,
};

enum settle_wire_op {
	SETTLE_WIRE_MSG,
	SETTLE_WIRE_TAGGED,
	SETTLE_WIRE_ATOMIC = 6,
	SETTLE_WIRE_FETCH,
	SETTLE_WIRE_COMPARE,
};

/* The low bits of a segment's ctrl_data. The others are not initialised. */
enum settle_segment_place {
	SETTLE_SEGMENT_FIRST = 1,
	SETTLE_SEGMENT_MIDDLE,
	SETTLE_SEGMENT_LAST,
};

struct settle_header {
	uint8_t ctrl_version;
	uint8_t type;
	uint16_t segment_size;
	/*
	 * A segment's number in its message. In a session, the packet's own
	 * number, or that of the last one before it.
	 */
	uint32_t number;
	/* The receiver's number for the connection. */
	uint64_t conn_id;
	uint64_t msg_id;
	/*
	 * A segment's place, or a number of credits. In a session, the high
	 * half is the number of the last packet that the sender has received.
	 */
	uint64_t ctrl_data;

	uint8_t header_version;
	uint8_t rx_index;
	uint8_t op;
	uint8_t op_data;
	/* FI_REMOTE_CQ_DATA or nothing. */
	uint32_t flags;
	uint64_t size;
	uint64_t data;
	union {
		uint64_t tag;
		struct {
			uint8_t datatype;
			uint8_t op;
			uint8_t count;
		} atomic;
	};
};

/* Its payload follows, padded to eight bytes. */
struct settle_part {
	uint32_t size;
	uint8_t tagged;
	uint8_t has_data;
	uint16_t unused;
	uint64_t tag;
	uint64_t data;
};

static inline size_t settle_part_size(size_t payload)
{
	return sizeof(struct settle_part) + ((payload + 7) & ~(size_t)7);
}

/* Where to read a rendezvous message from, or where to write it to. */
struct settle_remote_iov {
	struct fi_rma_iov iov[SETTLE_IOV_LIMIT];
	uint8_t count;
};

/* The operands follow, and then the values to compare with. */
struct settle_atomic_request {
	struct fi_rma_ioc targets[SETTLE_IOV_LIMIT];
};

/* In network byte order. The results follow. */
struct settle_atomic_reply {
	uint32_t status;
	uint32_t result_size;
};

static inline void *settle_payload(const struct settle_header *header)
{
	return (void *)(header + 1);
}

static inline uint64_t settle_header_tag(const struct settle_header *header)
{
	return header->op == SETTLE_WIRE_TAGGED ? header->tag : 0;
}

static inline enum settle_segment_place
settle_segment_place(const struct settle_header *header)
{
	return header->ctrl_data & 3;
}

static inline bool settle_packet_is_numbered(const struct settle_header *header)
{
	return header->type != SETTLE_PACKET_CREDIT &&
	       header->type < SETTLE_PACKET_ACK;
}

/* Of one that we made. */
size_t settle_packet_payload(const struct settle_header *header);

static inline void settle_header_init(struct settle_header *header,
				      enum settle_packet_type type,
				      uint64_t msg_id)
{
	*header = (struct settle_header){
		.ctrl_version = SETTLE_CTRL_VERSION,
		.type = (uint8_t)type,
		.msg_id = msg_id,
		.header_version = SETTLE_HEADER_VERSION,
	};
}

/* The buffers as a peer must name them. */
void settle_wire_offer(const struct settle_vector *vector,
		       const struct settle_key *keys,
		       struct settle_remote_iov *remote);

/* Fills in the versions and the byte order. */
struct settle_connect_data settle_wire_connect(void);

/*
 * These return what is wrong, or NULL. After that, each length and count that
 * the packet's type uses is known to lie within its `size` bytes.
 */
const char *settle_wire_check_packet(const struct settle_header *header,
				     size_t size, bool in_session);
const char *settle_wire_check_connect(const struct settle_connect_data *data,
				      size_t size, size_t eager_limit);

#endif
