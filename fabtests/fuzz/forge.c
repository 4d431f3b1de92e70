/* SPDX-License-Identifier: BSD-2-Clause */
#include "forge.h"

#include <arpa/inet.h>

#include <rdma/fi_tagged.h>

/* The bits of a packet's second byte. */
enum {
	SHAPE_TAG = 3,
	SHAPE_ANY_SIZE = 4,
	SHAPE_HEADERLESS = 8,
	SHAPE_ACKNOWLEDGES = 16,
};

void forge_flaws(struct fuzz_input *input, void *data, size_t size)
{
	for (int count = fuzz_byte(input) % 4; count--;) {
		size_t at = fuzz_byte(input) % size;

		((uint8_t *)data)[at] ^= fuzz_byte(input);
	}
}

static uint64_t last_id(enum settle_packet_type type)
{
	return stranger.heard[type].header.msg_id;
}

static size_t fill_regions(struct packet *packet, size_t each, uint8_t count)
{
	packet->remote.count = count % (SETTLE_IOV_LIMIT + 1);
	for (int i = 0; i < SETTLE_IOV_LIMIT; i++) {
		packet->remote.iov[i] = stranger_region();
		packet->remote.iov[i].len = each;
	}
	packet->header.size = each * packet->remote.count;
	return sizeof(packet->remote);
}

static size_t fill_atomic(struct packet *packet, struct fuzz_input *input,
			  uint8_t count, uint8_t how)
{
	struct fi_rma_iov region = victim_region(how & 0x80);
	size_t offset = 2 * (size_t)fuzz_byte(input);

	packet->header.op = SETTLE_WIRE_ATOMIC + how % 3;
	packet->header.atomic.datatype = fuzz_byte(input) % 20;
	packet->header.atomic.op = fuzz_byte(input) % 20;
	packet->header.atomic.count = (how >> 4 & 7) % (SETTLE_IOV_LIMIT + 1);
	for (int i = 0; i < SETTLE_IOV_LIMIT; i++)
		packet->request.targets[i] =
			(struct fi_rma_ioc){ region.addr + offset, count,
					     region.key };
	return EAGER_LIMIT;
}

static size_t fill_bundle(struct packet *packet, uint8_t size, uint8_t how)
{
	struct settle_part part = { size % 48, .tagged = how & 1,
				    .has_data = how & 2,
				    .tag = packet->header.tag };
	size_t each = settle_part_size(part.size), at = 0;

	for (int left = how >> 6; left-- && at + each <= EAGER_LIMIT;
	     at += each)
		memcpy((char *)settle_payload(&packet->header) + at, &part,
		       sizeof(part));
	return packet->header.size = at;
}

/* Returns the size of the payload. */
static size_t fill(struct packet *packet, struct fuzz_input *input)
{
	struct settle_header *header = &packet->header;
	uint8_t a = fuzz_byte(input), b = fuzz_byte(input);

	switch (header->type) {
	case SETTLE_PACKET_EAGER:
		return header->size = a;
	case SETTLE_PACKET_BUNDLE:
		return fill_bundle(packet, a, b);
	case SETTLE_PACKET_SEGMENT:
		header->ctrl_data = b & 3;
		header->size = (uint64_t)a * (b >> 2);
		return header->segment_size = a;
	case SETTLE_PACKET_RENDEZVOUS:
		return fill_regions(packet, 12 * (size_t)a, b);
	case SETTLE_PACKET_WRITE_REQUEST:
		header->msg_id = last_id(SETTLE_PACKET_RENDEZVOUS) - (b >> 6);
		return fill_regions(packet, 12 * (size_t)a, b & 7);
	case SETTLE_PACKET_READ_DONE:
		header->msg_id = last_id(SETTLE_PACKET_RENDEZVOUS) - (b >> 6);
		return 0;
	case SETTLE_PACKET_ATOMIC:
		return fill_atomic(packet, input, a, b);
	case SETTLE_PACKET_ATOMIC_REPLY:
		header->msg_id = last_id(SETTLE_PACKET_ATOMIC) - (b >> 6);
		packet->reply.status = htonl(-(uint32_t)(b & 15));
		packet->reply.result_size = htonl(a);
		return sizeof(packet->reply) + a;
	case SETTLE_PACKET_OFFER_AGAIN:
	case SETTLE_PACKET_CHECK:
		header->data = b & 8;
		return fill_regions(packet, 12 * (size_t)a, b & 7);
	case SETTLE_PACKET_WRITE:
		header->msg_id = victim_region(b & 1).addr + (b & ~1U) * 2;
		header->tag = victim_region(b & 1).key;
		return header->size = a;
	case SETTLE_PACKET_DROPPED:
	case SETTLE_PACKET_ASK_AGAIN:
		header->msg_id = last_id(SETTLE_PACKET_RENDEZVOUS) - (b >> 6);
		return 0;
	default:
		header->ctrl_data = a;
		header->data = b & 1;
		return header->type == SETTLE_PACKET_INTRODUCTION ?
			       sizeof(struct settle_process) :
			       0;
	}
}

/* Only rxm 1.17 sends these, and verbs has no tagged messages. */
static void send_headerless(struct link *link, const struct packet *packet,
			    size_t size)
{
	if (!has_option(OPTION_VERBS))
		fi_tinject(link->ep, packet, size, 0, packet->header.tag);
}

static uint8_t choose_type(uint8_t byte)
{
	const int extensions =
		SETTLE_PACKET_GOODBYE - SETTLE_PACKET_INTRODUCTION + 1;

	return byte & 0x80 ?
		       SETTLE_PACKET_INTRODUCTION + (byte & 0x7f) % extensions :
		       byte % (SETTLE_PACKET_WRITE_DONE + 1);
}

/* Any CQ data may be reported, with no context. */
static void number(struct settle_header *header, struct link *link,
		   bool acknowledges)
{
	link->sent += settle_packet_is_numbered(header);
	header->number = link->sent;
	if (acknowledges)
		header->ctrl_data |= (uint64_t)stranger.last_number << 32;
	model.strays++;
}

void forge_packet(struct fuzz_input *input, struct link *link)
{
	uint8_t type = choose_type(fuzz_byte(input));
	uint8_t shape = fuzz_byte(input);
	struct packet packet;
	size_t size;

	memset(&packet, shape, sizeof(packet));
	settle_header_init(&packet.header, type, shape >> 6);
	packet.header.conn_id = link->conn_id;
	packet.header.tag = shape & SHAPE_TAG;
	packet.header.op =
		packet.header.tag ? SETTLE_WIRE_TAGGED : SETTLE_WIRE_MSG;
	size = sizeof(packet.header) + fill(&packet, input);
	if (stranger.hello.magic)
		number(&packet.header, link, shape & SHAPE_ACKNOWLEDGES);
	forge_flaws(input, &packet, sizeof(packet));
	if (shape & SHAPE_ANY_SIZE)
		size = 2 * (size_t)fuzz_byte(input) % sizeof(packet);
	/* With shared receives, rxm's protocol takes a sender at its word. */
	if (has_option(OPTION_SRX) &&
	    victim_is_healthy_id(packet.header.conn_id))
		packet.header.conn_id = 0;
	if (link->ep && shape & SHAPE_HEADERLESS)
		send_headerless(link, &packet, size);
	else if (link->ep)
		fi_inject(link->ep, &packet, size, 0);
}

static void write_with_data(struct sp_ep *target)
{
	struct sp_entry entry = {
		.entry.flags = FI_RMA | FI_REMOTE_WRITE | FI_REMOTE_CQ_DATA,
		.ep = target,
	};

	if (!target)
		return;
	model.strays++;
	sp_cq_write(target->rx_cq, &entry);
}

/* A region of the application's keeps its keys until the application closes it.
 */
void forge_access(struct fuzz_input *input, struct link *link)
{
	uint8_t how = fuzz_byte(input);
	bool writes = how & 1;
	const struct fi_rma_iov *region =
		&stranger.heard[writes ? SETTLE_PACKET_WRITE_REQUEST :
					 SETTLE_PACKET_RENDEZVOUS]
			 .remote.iov[how >> 1 & 3];
	size_t len = settle_min(region->len + (how >> 7), STRANGER_MEMORY);

	if (link->ep && how & 8)
		write_with_data(((struct sp_ep *)link->ep)->peer);
	if (!link->ep || !region->len || has_option(OPTION_REGISTERS))
		return;
	if (writes)
		fi_write(link->ep, stranger.memory, len, NULL, 0, region->addr,
			 region->key, NULL);
	else
		fi_read(link->ep, stranger.memory, len, NULL, 0, region->addr,
			region->key, NULL);
}
