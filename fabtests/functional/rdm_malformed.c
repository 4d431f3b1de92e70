/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A peer that breaks the protocol loses its connection, standard error says
 * why, and another peer notices nothing. Each case is a process of its own,
 * since only the first few complaints of a process are printed.
 */
#include <stdio.h>
#include <string.h>

#include "raw_peer.h"

#define HEADER sizeof(struct settle_header)
#define REGIONS sizeof(struct settle_remote_iov)
#define TARGETS sizeof(struct settle_atomic_request)
#define OVERSIZED (32 << 10)
#define TAG 0x3f

/* Versions that are left zero are made right. */
struct flaw {
	const char *cause;
	struct settle_header header;
	size_t payload;
	size_t missing;
	union {
		struct settle_remote_iov regions;
		struct settle_atomic_request request;
		struct settle_atomic_reply reply;
	} body;
	/* It comes after the first 8 bytes of a 64-byte message. */
	bool amid_segments;
};

static struct {
	/* b is the endpoint under test, and a its honest peer. */
	struct ft_pair pair;
	struct ft_raw_peer raw;
	const struct ft_op *waiting;
	struct ft_buf *inbox;
} scene;

static void set_up(void)
{
	ft_capture_start();
	scene.pair = ft_rdm_pair();
	scene.raw = ft_raw_peer_open();
	scene.inbox = ft_buf_open(scene.pair.b->node, FT_RENDEZVOUS);
	/* This would fail if the honest peer's connection ended. */
	scene.waiting = ft_tsend_filled(scene.pair.a, FT_RENDEZVOUS, TAG, TAG);
}

static void check_aftermath(const char *cause)
{
	const char *text = ft_capture_stop();

	if (!strstr(text, cause))
		FT_FAIL("standard error lacks \"%s\": %s", cause, text);
	ft_capture_start();
	ft_ping(scene.pair.a, scene.pair.b);
}

static void finish(void)
{
	ft_capture_stop();
	ft_await(ft_post_tagged(scene.pair.b, FT_TRECV, scene.inbox, TAG), 0);
	ft_await(scene.waiting, 0);
	FT_CHECK(ft_is_filled(scene.inbox->data, FT_RENDEZVOUS, TAG));
}

static void send_packet(const struct flaw *flaw)
{
	struct ft_raw_peer *raw = &scene.raw;
	struct ft_buf *buf = ft_buf_open(raw->node, HEADER + OVERSIZED);
	struct settle_header *header = (void *)buf->data;

	*header = flaw->header;
	header->conn_id = raw->conn_id;
	if (!header->ctrl_version)
		header->ctrl_version = SETTLE_CTRL_VERSION;
	if (!header->header_version)
		header->header_version = SETTLE_HEADER_VERSION;
	memcpy(settle_payload(header), &flaw->body, sizeof(flaw->body));
	ft_send(raw->ep, buf, HEADER + flaw->payload - flaw->missing);
}

#define SEGMENT(place, length, total)                            \
	.payload = 8, .header = { .type = SETTLE_PACKET_SEGMENT, \
				  .op = SETTLE_WIRE_TAGGED,      \
				  .ctrl_data = (place),          \
				  .segment_size = (length),      \
				  .size = (total) }

static void send_flaws(const struct flaw *flaws, size_t count)
{
	static const struct flaw opening = { SEGMENT(SETTLE_SEGMENT_FIRST, 8,
						     64) };
	struct settle_connect_data data;

	set_up();
	data = ft_raw_peer_request(&scene.raw);
	for (const struct flaw *flaw = flaws; flaw < flaws + count; flaw++) {
		puts(flaw->cause);
		FT_CHECK(ft_raw_peer_connect(&scene.raw, scene.pair.b, &data,
					     sizeof(data)));
		if (flaw->amid_segments)
			send_packet(&opening);
		send_packet(flaw);
		ft_raw_peer_await_end(&scene.raw);
		check_aftermath(flaw->cause);
	}
	finish();
}

static void headers(void)
{
	static const struct flaw flaws[] = {
		{ "shorter than its header", .missing = 1 },
		{ "unknown version", .header.ctrl_version = 9 },
		{ "unknown version", .header.header_version = 9 },
		{ "unknown type", .header.type = 200 },
		{ "neither plain nor tagged", .header.op = 2 },
		{ "size is not that of its packet", .header.size = UINT64_MAX },
		{ "size is not that of its packet", .payload = 8 },
	};

	send_flaws(flaws, FT_COUNT(flaws));
}

static void segments(void)
{
	static const struct flaw flaws[] = {
		{ "has no place", SEGMENT(0, 8, 64) },
		{ "size is not that of its packet",
		  SEGMENT(SETTLE_SEGMENT_FIRST, 60, 64) },
		{ "longer than its message",
		  SEGMENT(SETTLE_SEGMENT_FIRST, 8, 4) },
		{ "belongs to no message",
		  SEGMENT(SETTLE_SEGMENT_LAST, 8, 64) },
		{ "do not add up", SEGMENT(SETTLE_SEGMENT_LAST, 8, 64),
		  .amid_segments = true },
		{ "began within another", SEGMENT(SETTLE_SEGMENT_FIRST, 8, 64),
		  .amid_segments = true },
	};

	send_flaws(flaws, FT_COUNT(flaws));
}

static void rendezvous(void)
{
	static const struct flaw flaws[] = {
		{ "too short", .header.type = SETTLE_PACKET_RENDEZVOUS,
		  .payload = REGIONS - 1 },
		{ "too many regions", .header.type = SETTLE_PACKET_RENDEZVOUS,
		  .payload = REGIONS, .body.regions.count = 5 },
		{ "longer than its regions",
		  .header = { .type = SETTLE_PACKET_RENDEZVOUS, .size = 1 },
		  .payload = REGIONS },
		{ "answers nothing", .header.type = SETTLE_PACKET_READ_DONE },
		{ "longer than its regions",
		  .header.type = SETTLE_PACKET_WRITE_REQUEST,
		  .payload = REGIONS },
		{ "answers nothing", .header.type = SETTLE_PACKET_WRITE_REQUEST,
		  .payload = REGIONS, .body.regions = { { { .len = 1 } }, 1 } },
		{ "not asked for", .header.type = SETTLE_PACKET_WRITE_DONE },
	};

	send_flaws(flaws, FT_COUNT(flaws));
}

#define ATOMIC(targets)                           \
	.payload = TARGETS,                       \
	.header = { .type = SETTLE_PACKET_ATOMIC, \
		    .op = SETTLE_WIRE_ATOMIC,     \
		    .atomic = { FI_UINT64, FI_SUM, (targets) } }

static void atomics(void)
{
	static const struct flaw flaws[] = {
		{ "request is too short", ATOMIC(1), .missing = 1 },
		{ "unknown kind", .header.type = SETTLE_PACKET_ATOMIC,
		  .payload = TARGETS },
		{ "too many targets", ATOMIC(5) },
		{ "too many elements", ATOMIC(1),
		  .body.request.targets[0].count = SIZE_MAX },
		{ "lacks some of its operands", ATOMIC(1),
		  .body.request.targets[0].count = 1 },
		{ "reply is too short",
		  .header.type = SETTLE_PACKET_ATOMIC_REPLY, .payload = 8,
		  .body.reply.result_size = UINT32_MAX },
		{ "answers nothing", .header.type = SETTLE_PACKET_ATOMIC_REPLY,
		  .payload = 8 },
	};

	send_flaws(flaws, FT_COUNT(flaws));
}

static void oversized(void)
{
	static const struct flaw flaw = { "FI_OFI_RXM_BUFFER_SIZE",
					  .header.size = OVERSIZED,
					  .payload = OVERSIZED };

	send_flaws(&flaw, 1);
}

static void check_refused(const struct settle_connect_data *data, size_t size,
			  const char *cause)
{
	puts(cause);
	FT_CHECK(!ft_raw_peer_connect(&scene.raw, scene.pair.b, data, size));
	check_aftermath(cause);
}

#define CHECK_REFUSED(field, value, cause)               \
	do {                                             \
		struct settle_connect_data bad = good;   \
		bad.field = (value);                     \
		check_refused(&bad, sizeof(bad), cause); \
	} while (0)

static void connect_data(void)
{
	struct settle_connect_data good;

	set_up();
	good = ft_raw_peer_request(&scene.raw);
	CHECK_REFUSED(version, 9, "another version");
	CHECK_REFUSED(ctrl_version, 9, "another version");
	CHECK_REFUSED(op_version, 9, "another version");
	CHECK_REFUSED(endianness, 3 - good.endianness, "byte order");
	CHECK_REFUSED(eager_limit, 1, "FI_OFI_RXM_BUFFER_SIZE");
	CHECK_REFUSED(lane, 1, "FI_OFI_RXM_NUM_MSG_EPS");
	CHECK_REFUSED(port, 0, "no listening port");
	CHECK_REFUSED(flow_control, 9, "flow control");
	FT_CHECK(ft_raw_peer_connect(&scene.raw, scene.pair.b, &good,
				     sizeof(good)));
	finish();
}

/* Not for verbs, which pads connection data with zeros. */
static void short_handshake(void)
{
	struct settle_connect_data good;

	set_up();
	good = ft_raw_peer_request(&scene.raw);
	check_refused(&good, 0, "connect data is too short");
	check_refused(&good, sizeof(good) - 1, "connect data is too short");
	ft_raw_peer_accept(&scene.raw, scene.pair.b, 4);
	ft_raw_peer_await_end(&scene.raw);
	check_aftermath("accept data is too short");
	finish();
}

static const struct ft_case cases[] = {
	{ .name = "headers", .run = headers, .fresh = true },
	{ .name = "segments", .run = segments, .fresh = true },
	{ .name = "rendezvous", .run = rendezvous, .fresh = true },
	{ .name = "atomics", .run = atomics, .fresh = true },
	{ .name = "oversized", .run = oversized, .fresh = true },
	{ .name = "connect_data", .run = connect_data, .fresh = true },
	{ .name = "short_handshake", .run = short_handshake, .fresh = true },
};

int main(int argc, char **argv)
{
	ft_setting("CANCEL_GRACE", FT_GRACE);
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
