/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/wire.h"

#include <endian.h>

#define WIRE_VERSION 3
#define RDM_VERSION 1
/* In an answer's version: it has been looked at, and not merely echoed. */
#define VERSION_AGREED 0x80
#define FEATURE_FIREWALL 1
#define ACK_MARK 2
#define LONGEST_PAYLOAD ((uint64_t)INT64_MAX)

enum {
	HAS_CQ_DATA = 1 << 0,
	WANTS_DELIVERY = 1 << 2,
	WANTS_COMMIT = 1 << 3,
};

struct raw_greeting {
	uint8_t version;
	uint8_t type;
	/* Of what follows `one`. This, the port and the pid are big-endian. */
	uint16_t size;
	uint8_t unused[20];
	uint64_t one;

	uint8_t rdm_version;
	uint8_t features;
	uint16_t port;
	uint32_t pid;
};

#define GREETING_HEAD offsetof(struct raw_greeting, rdm_version)

/* Words follow: CQ data, if any; then a tag and an RTS's size, or regions. */
struct raw_header {
	uint8_t version;
	uint8_t type;
	uint16_t flags;
	uint8_t index;
	uint8_t region_count;
	uint8_t header_size;
	uint8_t number;
	/* With the header. */
	uint64_t size;
};

_Static_assert(sizeof(struct raw_greeting) == SETTLE_GREETING_SIZE &&
		       sizeof(struct raw_header) == SETTLE_SHORTEST_HEADER,
	       "tcp's layouts");

static size_t data_size(const uint8_t *bytes)
{
	return (size_t)bytes[2] << 8 | bytes[3];
}

static bool is_greeting(const uint8_t *bytes)
{
	return bytes[0] == WIRE_VERSION &&
	       data_size(bytes) <= SETTLE_LONGEST_GREETING - GREETING_HEAD;
}

size_t settle_greeting_size(const uint8_t *bytes, size_t size)
{
	if (size < offsetof(struct raw_greeting, unused))
		return offsetof(struct raw_greeting, unused);
	return is_greeting(bytes) ? GREETING_HEAD + data_size(bytes) : size;
}

const char *settle_greeting_decode(const uint8_t *bytes,
				   struct settle_greeting *greeting)
{
	const uint8_t rxm_versions[] = { 4, 3 };
	struct raw_greeting raw;

	if (!is_greeting(bytes))
		return "it does not speak the protocol of libfabric's tcp";
	if (data_size(bytes) < sizeof(raw) - GREETING_HEAD ||
	    (data_size(bytes) > sizeof(raw) - GREETING_HEAD &&
	     data_size(bytes) < sizeof(greeting->session) &&
	     !memcmp(bytes + offsetof(struct raw_greeting, port), rxm_versions,
		     sizeof(rxm_versions))))
		return "it is not an RDM endpoint of plain tcp: choose tcp, or "
		       "tcp;ofi_rxm, at both ends";
	memcpy(&raw, bytes, sizeof(raw));
	*greeting = (struct settle_greeting){
		.type = raw.type,
		.port = be16toh(raw.port),
		.pid = be32toh(raw.pid),
		.rendezvous = raw.type == SETTLE_GREETING_REQUEST ?
				      raw.rdm_version :
				      raw.rdm_version ==
					      (RDM_VERSION | VERSION_AGREED),
		.behind_firewall = raw.features & FEATURE_FIREWALL,
		.foreign_order = raw.one != 1,
	};
	if (GREETING_HEAD + data_size(bytes) >=
	    sizeof(raw) + sizeof(greeting->session))
		memcpy(&greeting->session, bytes + sizeof(raw),
		       sizeof(greeting->session));
	if (raw.type == SETTLE_GREETING_REQUEST)
		return raw.port ? NULL : "it names no listening port";
	return raw.type == SETTLE_GREETING_ACCEPT ||
			       raw.type == SETTLE_GREETING_REJECT ?
		       NULL :
		       "its greeting is of an unknown type";
}

size_t settle_greeting_encode(const struct settle_greeting *greeting,
			      uint8_t bytes[SETTLE_LONGEST_GREETING])
{
	size_t more =
		greeting->session.hello.magic ? sizeof(greeting->session) : 0;
	struct raw_greeting raw = {
		.version = WIRE_VERSION,
		.type = (uint8_t)greeting->type,
		.size = htobe16((uint16_t)(sizeof(raw) - GREETING_HEAD + more)),
		.one = 1,
		.rdm_version = greeting->rendezvous ? RDM_VERSION : 0,
		.features = greeting->behind_firewall ? FEATURE_FIREWALL : 0,
		.port = htobe16(greeting->port),
		.pid = htobe32(greeting->pid),
	};

	if (greeting->rendezvous && greeting->type == SETTLE_GREETING_ACCEPT)
		raw.rdm_version |= VERSION_AGREED;
	memcpy(bytes, &raw, sizeof(raw));
	memcpy(bytes + sizeof(raw), &greeting->session, more);
	return sizeof(raw) + more;
}

static uint8_t *put_word(uint8_t *at, uint64_t word, bool foreign_order)
{
	if (foreign_order)
		word = htobe64(word);
	memcpy(at, &word, sizeof(word));
	return at + sizeof(word);
}

static uint64_t take_word(const uint8_t **at, bool foreign_order)
{
	uint64_t word;

	memcpy(&word, *at, sizeof(word));
	*at += sizeof(word);
	return foreign_order ? be64toh(word) : word;
}

static bool is_tagged(enum settle_frame_type type)
{
	return type == SETTLE_FRAME_TAGGED || type == SETTLE_FRAME_RTS;
}

size_t settle_header_encode(const struct settle_frame_header *header,
			    bool foreign_order,
			    uint8_t bytes[SETTLE_LONGEST_HEADER])
{
	const struct settle_envelope *envelope = &header->envelope;
	bool is_ack = header->type == SETTLE_FRAME_ACK;
	struct raw_header raw = {
		.version = WIRE_VERSION,
		.type = is_ack ? SETTLE_FRAME_MSG : (uint8_t)header->type,
		.flags = (envelope->flags ? HAS_CQ_DATA : 0) |
			 (header->wants_ack ? WANTS_DELIVERY : 0) |
			 (header->commits ? WANTS_COMMIT : 0),
		.index = is_ack ? ACK_MARK : header->index,
		.region_count = (uint8_t)header->region_count,
	};
	uint8_t *at = bytes + sizeof(raw);

	if (envelope->flags)
		at = put_word(at, envelope->data, foreign_order);
	if (is_tagged(header->type))
		at = put_word(at, envelope->tag, foreign_order);
	if (header->type == SETTLE_FRAME_RTS)
		at = put_word(at, envelope->size, foreign_order);
	for (size_t i = 0; i < header->region_count; i++) {
		at = put_word(at, header->regions[i].addr, foreign_order);
		at = put_word(at, header->regions[i].len, foreign_order);
		at = put_word(at, header->regions[i].key, foreign_order);
	}
	raw.header_size = (uint8_t)(at - bytes);
	raw.size = raw.header_size + header->payload;
	if (foreign_order) {
		raw.flags = htobe16(raw.flags);
		raw.size = htobe64(raw.size);
	}
	memcpy(bytes, &raw, sizeof(raw));
	return raw.header_size;
}

uint64_t settle_regions_len(const struct fi_rma_iov *regions, size_t count)
{
	uint64_t total = 0;

	for (size_t i = 0; i < count; i++) {
		if (regions[i].len > LONGEST_PAYLOAD - total)
			return UINT64_MAX;
		total += regions[i].len;
	}
	return total;
}

static const char *check_sizes(const struct settle_frame_header *header)
{
	uint64_t room =
		settle_regions_len(header->regions, header->region_count);

	if (header->envelope.size > LONGEST_PAYLOAD || room == UINT64_MAX)
		return "a frame has an impossible size";
	switch (header->type) {
	case SETTLE_FRAME_WRITE:
		return header->payload > room ?
			       "a write is longer than its regions" :
			       NULL;
	case SETTLE_FRAME_GOODBYE:
		return header->payload && header->payload !=
						  sizeof(struct settle_crash) ?
			       "a goodbye has the wrong size" :
			       NULL;
	case SETTLE_FRAME_MSG:
	case SETTLE_FRAME_TAGGED:
	case SETTLE_FRAME_READ_REPLY:
	case SETTLE_FRAME_DATA:
		return NULL;
	default:
		return header->payload ? "a control frame has a payload" : NULL;
	}
}

/* Stock leaves stale flags and counts in the frames that do not use them. */
const char *settle_header_decode(const uint8_t *bytes, bool foreign_order,
				 struct settle_frame_header *header,
				 struct fi_rma_iov regions[SETTLE_IOV_LIMIT])
{
	struct settle_envelope *envelope = &header->envelope;
	const uint8_t *at = bytes + sizeof(struct raw_header);
	enum settle_frame_type type;
	struct raw_header raw;
	bool is_transfer, has_data;
	size_t words;

	memcpy(&raw, bytes, sizeof(raw));
	if (foreign_order) {
		raw.flags = be16toh(raw.flags);
		raw.size = be64toh(raw.size);
	}
	if (raw.version != WIRE_VERSION || raw.type == SETTLE_FRAME_ACK ||
	    raw.type > SETTLE_FRAME_READ_REFUSED)
		return "a frame is of an unknown version or type";
	if (raw.size < raw.header_size)
		return "a frame is shorter than its header";
	type = raw.type == SETTLE_FRAME_MSG && raw.index == ACK_MARK ?
		       SETTLE_FRAME_ACK :
		       raw.type;
	is_transfer = type == SETTLE_FRAME_MSG || is_tagged(type) ||
		      type == SETTLE_FRAME_WRITE;
	has_data = is_transfer && raw.flags & HAS_CQ_DATA;
	header->type = type;
	header->index = raw.index;
	header->wants_ack =
		is_transfer && raw.flags & (WANTS_DELIVERY | WANTS_COMMIT);
	header->commits = raw.flags & WANTS_COMMIT;
	header->payload = raw.size - raw.header_size;
	header->regions = regions;
	header->region_count =
		type == SETTLE_FRAME_READ || type == SETTLE_FRAME_WRITE ?
			raw.region_count :
			0;
	words = (size_t)has_data + is_tagged(type) +
		(type == SETTLE_FRAME_RTS) + 3 * header->region_count;
	if (header->region_count > SETTLE_IOV_LIMIT ||
	    raw.header_size < sizeof(raw) + words * sizeof(uint64_t))
		return "a header is too short for its fields";

	envelope->tagged = is_tagged(type);
	envelope->flags = has_data ? FI_REMOTE_CQ_DATA : 0;
	envelope->data = has_data ? take_word(&at, foreign_order) : 0;
	envelope->tag = envelope->tagged ? take_word(&at, foreign_order) : 0;
	envelope->size = type == SETTLE_FRAME_RTS ?
				 take_word(&at, foreign_order) :
				 header->payload;
	for (size_t i = 0; i < header->region_count; i++) {
		regions[i].addr = take_word(&at, foreign_order);
		regions[i].len = take_word(&at, foreign_order);
		regions[i].key = take_word(&at, foreign_order);
	}
	return check_sizes(header);
}
