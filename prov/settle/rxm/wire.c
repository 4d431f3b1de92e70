/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/wire.h"

#include <arpa/inet.h>

#include "base/datatype.h"

_Static_assert(sizeof(struct settle_connect_data) == 24 &&
		       sizeof(struct settle_accept_data) == 16 &&
		       sizeof(struct settle_header) == 64 &&
		       sizeof(struct settle_remote_iov) == 104 &&
		       sizeof(struct settle_atomic_request) == 96,
	       "rxm's layouts");

void settle_wire_offer(const struct settle_vector *vector,
		       const struct settle_key *keys,
		       struct settle_remote_iov *remote)
{
	memset(remote, 0, sizeof(*remote));
	remote->count = (uint8_t)vector->count;
	for (size_t i = 0; i < vector->count; i++)
		remote->iov[i] = (struct fi_rma_iov){ keys[i].addr,
						      vector->iov[i].iov_len,
						      keys[i].value };
}

struct settle_connect_data settle_wire_connect(void)
{
	return (struct settle_connect_data){
		.version = SETTLE_CM_VERSION,
		.endianness = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 2 : 1,
		.ctrl_version = SETTLE_CTRL_VERSION,
		.op_version = SETTLE_OP_VERSION,
	};
}

const char *settle_wire_check_connect(const struct settle_connect_data *data,
				      size_t size, size_t eager_limit)
{
	struct settle_connect_data ours = settle_wire_connect();

	if (size < sizeof(*data))
		return "its connect data is too short";
	if (data->version != ours.version ||
	    data->ctrl_version != ours.ctrl_version ||
	    data->op_version != ours.op_version)
		return "it speaks another version of rxm's protocol";
	if (data->endianness != ours.endianness)
		return "it has another byte order";
	if (data->eager_limit != eager_limit)
		return "its FI_OFI_RXM_BUFFER_SIZE or FI_OFI_RXM_EAGER_LIMIT "
		       "differs from ours";
	if (data->lane)
		return "it wants more than one connection: unset its "
		       "FI_OFI_RXM_NUM_MSG_EPS";
	if (!data->port)
		return "it names no listening port";
	return data->flow_control > SETTLE_FLOW_OFF ?
		       "it asks for an unknown kind of flow control" :
		       NULL;
}

static const char *check_segment(const struct settle_header *header,
				 size_t payload)
{
	if (!settle_segment_place(header))
		return "a segment has no place in its message";
	if (header->segment_size != payload)
		return "a segment's size is not that of its packet";
	return payload > header->size ? "a segment is longer than its message" :
					NULL;
}

/* rxm leaves the regions beyond the message's end unwritten. */
static const char *check_regions(const struct settle_header *header,
				 size_t payload, uint64_t needed)
{
	const struct settle_remote_iov *remote = settle_payload(header);

	if (payload < sizeof(*remote))
		return "a rendezvous packet is too short";
	if (remote->count > SETTLE_IOV_LIMIT)
		return "a rendezvous packet has too many regions";
	for (int i = 0; i < remote->count; i++)
		needed -= settle_min(needed, remote->iov[i].len);
	return needed ? "a rendezvous message is longer than its regions" :
			NULL;
}

static const char *check_atomic(const struct settle_header *header,
				size_t payload)
{
	const struct settle_atomic_request *request = settle_payload(header);
	uint64_t size = 0;

	if (payload < sizeof(*request))
		return "an atomic request is too short";
	if (header->op < SETTLE_WIRE_ATOMIC || header->op > SETTLE_WIRE_COMPARE)
		return "an atomic request is of an unknown kind";
	if (header->atomic.count > SETTLE_IOV_LIMIT)
		return "an atomic request has too many targets";
	for (int i = 0; i < header->atomic.count; i++) {
		if (request->targets[i].count > INT32_MAX)
			return "an atomic request has too many elements";
		size += request->targets[i].count *
			settle_datatype_size(header->atomic.datatype);
	}
	if (header->op == SETTLE_WIRE_COMPARE)
		size *= 2;
	else if (header->atomic.op == FI_ATOMIC_READ)
		size = 0;
	return size > payload - sizeof(*request) ?
		       "an atomic request lacks some of its operands" :
		       NULL;
}

static const char *check_atomic_reply(const struct settle_header *header,
				      size_t payload)
{
	const struct settle_atomic_reply *reply = settle_payload(header);

	if (payload < sizeof(*reply) ||
	    ntohl(reply->result_size) > payload - sizeof(*reply))
		return "an atomic reply is too short";
	return NULL;
}

size_t settle_packet_payload(const struct settle_header *header)
{
	switch (header->type) {
	case SETTLE_PACKET_EAGER:
	case SETTLE_PACKET_ATOMIC:
	case SETTLE_PACKET_ATOMIC_REPLY:
	case SETTLE_PACKET_WRITE:
	case SETTLE_PACKET_BUNDLE:
		return header->size;
	case SETTLE_PACKET_SEGMENT:
		return header->segment_size;
	case SETTLE_PACKET_RENDEZVOUS:
	case SETTLE_PACKET_WRITE_REQUEST:
	case SETTLE_PACKET_OFFER_AGAIN:
	case SETTLE_PACKET_CHECK:
		return sizeof(struct settle_remote_iov);
	case SETTLE_PACKET_INTRODUCTION:
		return sizeof(struct settle_process);
	case SETTLE_PACKET_GOODBYE:
		return header->size ? sizeof(struct settle_crash) : 0;
	default:
		return 0;
	}
}

static const char *check_parts(const struct settle_header *header)
{
	const char *at = settle_payload(header);

	for (size_t left = header->size, size; left; at += size, left -= size) {
		if (left < sizeof(struct settle_part))
			return "a bundle ends within a message's header";
		size = settle_part_size(((const struct settle_part *)at)->size);
		if (size > left)
			return "a message is longer than its bundle";
	}
	return NULL;
}

static const char *check_extension(const struct settle_header *header,
				   size_t payload)
{
	if (payload != settle_packet_payload(header))
		return "a packet has the wrong size for its type";
	if (header->type == SETTLE_PACKET_BUNDLE)
		return check_parts(header);
	if (header->type == SETTLE_PACKET_OFFER_AGAIN)
		return check_regions(header, payload, header->size);
	return header->type == SETTLE_PACKET_CHECK ?
		       check_regions(header, payload, 0) :
		       NULL;
}

const char *settle_wire_check_packet(const struct settle_header *header,
				     size_t size, bool in_session)
{
	size_t payload = size - sizeof(*header);

	if (size < sizeof(*header))
		return "a packet is shorter than its header";
	if (header->ctrl_version != SETTLE_CTRL_VERSION ||
	    header->header_version != SETTLE_HEADER_VERSION)
		return "a packet has an unknown version";
	if (header->type <= SETTLE_PACKET_RENDEZVOUS &&
	    header->op > SETTLE_WIRE_TAGGED)
		return "a message is neither plain nor tagged";

	switch (header->type) {
	case SETTLE_PACKET_EAGER:
		return header->size != payload ?
			       "a message's size is not that of its packet" :
			       NULL;
	case SETTLE_PACKET_SEGMENT:
		return check_segment(header, payload);
	case SETTLE_PACKET_RENDEZVOUS:
		return check_regions(header, payload, header->size);
	case SETTLE_PACKET_WRITE_REQUEST:
		/*
		 * rxm 1.17 can offer no room, and then reports the message
		 * whole.
		 */
		return check_regions(header, payload, 1);
	case SETTLE_PACKET_ATOMIC:
		return check_atomic(header, payload);
	case SETTLE_PACKET_ATOMIC_REPLY:
		return check_atomic_reply(header, payload);
	case SETTLE_PACKET_READ_DONE:
	case SETTLE_PACKET_WRITE_DONE:
	case SETTLE_PACKET_CREDIT:
		return NULL;
	default:
		return in_session &&
				       header->type >=
					       SETTLE_PACKET_INTRODUCTION &&
				       header->type <= SETTLE_PACKET_GOODBYE ?
			       check_extension(header, payload) :
			       "a packet is of an unknown type";
	}
}
