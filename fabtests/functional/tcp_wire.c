/* SPDX-License-Identifier: BSD-2-Clause */
/* The protocol of tcp's own RDM endpoint, against a peer that we spell out. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "raw_socket.h"

#define SIZE 300
/* Longer than FI_TCP_MAX_SAVED_SIZE, which main sets. */
#define OFFERED 20000

struct scene {
	struct ft_ep *ep;
	struct ft_raw_socket peer;
	struct ft_buf *buf;
};

static struct scene apart(void)
{
	const struct ft_config config = ft_rdm_config();
	struct scene s = { .ep = ft_lone_ep(&config) };

	s.peer = ft_raw_socket_open(s.ep);
	s.buf = ft_buf_open(s.ep->node, OFFERED);
	return s;
}

static struct scene connected(void)
{
	struct scene s = apart();

	FT_EQ(ft_raw_socket_connect(&s.peer, s.ep), FT_WIRE_ACCEPT);
	return s;
}

static void expect_said(const char *text)
{
	const char *said = ft_capture_stop();

	if (!strstr(said, text))
		FT_FAIL("expected \"%s\" in \"%s\"", text, said);
}

static void refuses(struct ft_greeting request, const char *reason)
{
	struct scene s = apart();

	s.peer.request = request;
	ft_capture_start();
	FT_EQ(ft_raw_socket_connect(&s.peer, s.ep), -1);
	expect_said(reason);
	ft_raw_socket_close(&s.peer);
}

static void bad_greetings(void)
{
	const struct ft_greeting sound = apart().peer.request;
	struct ft_greeting bad = sound;

	memcpy(&bad, "GET / HTTP/1.1\r\n", 16);
	refuses(bad, "does not speak the protocol");
	bad = sound;
	bad.size = htobe16(257);
	refuses(bad, "does not speak the protocol");
	bad.size = htobe16(2);
	refuses(bad, "choose tcp, or tcp;ofi_rxm, at both ends");
	bad = sound;
	bad.port = 0;
	refuses(bad, "no listening port");
	bad = sound;
	bad.type = FT_WIRE_ACCEPT;
	refuses(bad, "begins with an answer");
}

/* Stock would take rxm's request for its own, and then misread the stream. */
static void rxm_calls(void)
{
	const struct ft_config rxm = { .provider = "tcp;ofi_rxm" };
	struct ft_ep *caller = ft_lone_ep(&rxm);
	struct ft_name name = ft_name_of(&apart().ep->ep->fid);

	ft_aim(caller, &name);
	ft_capture_start();
	FT_EQ(fi_inject(caller->ep, "", 1, caller->dest), -FI_EAGAIN);
	ft_progress_for(100);
	expect_said("choose tcp, or tcp;ofi_rxm, at both ends");
}

static void ends_with(struct ft_frame frame)
{
	struct scene s = connected();
	const struct ft_op *directed =
		ft_post_unmatched(s.ep, FT_DIRECTED_RECV, SIZE);
	const struct ft_op *wildcard = ft_post_tagged(s.ep, FT_TRECV, s.buf, 0);

	ft_raw_socket_put(&s.peer, &frame);
	ft_await(directed, FI_ECONNRESET);
	ft_raw_socket_await_end(&s.peer);
	FT_CHECK(!wildcard->done);
	ft_raw_socket_close(&s.peer);
	ft_close_nodes();
}

static void bad_headers(void)
{
	const struct ft_frame sound = ft_frame(FT_WIRE_TAGGED, 1, 0);
	struct ft_frame bad[10];

	for (size_t i = 0; i < FT_COUNT(bad); i++)
		bad[i] = sound;
	bad[0].version = 4;
	bad[1].type = FT_WIRE_DATA + 1;
	bad[2].header_size = 15;
	bad[3].header_size = 121;
	bad[4].size = 23;
	bad[5].size = UINT64_MAX;
	bad[6].flags = FT_WIRE_CQ_DATA;
	bad[7] = ft_frame(FT_WIRE_WRITE, 13, 0);
	bad[7].regions = 5;
	bad[8] = ft_frame(FT_WIRE_WRITE, 3, 1);
	bad[8].regions = 1;
	bad[9] = ft_frame(FT_WIRE_READ, 6, 0);
	bad[9].regions = 2;
	bad[9].words[1] = bad[9].words[4] = 1ULL << 63;
	for (size_t i = 0; i < FT_COUNT(bad); i++)
		ends_with(bad[i]);
}

static void stray_answers(void)
{
	struct ft_frame ack = ft_frame(FT_WIRE_MSG, 0, 0);

	ack.index = FT_WIRE_ACK;
	ends_with(ack);
	ends_with(ft_frame(FT_WIRE_READ_REPLY, 0, 8));
	ends_with(ft_frame(FT_WIRE_CTS, 0, 0));
	ends_with(ft_frame(FT_WIRE_DATA, 0, 8));
}

static void wrong_lengths(void)
{
	struct ft_frame offer = ft_frame(FT_WIRE_RTS, 2, 0);
	struct ft_frame longer = ft_frame(FT_WIRE_DATA, 0, OFFERED + 1);
	struct scene s = connected();
	const struct ft_op *op = ft_post_tagged(s.ep, FT_TRECV, s.buf, 0);

	offer.words[1] = OFFERED;
	ft_raw_socket_put(&s.peer, &offer);
	FT_EQ(ft_raw_socket_get(&s.peer).type, FT_WIRE_CTS);
	ft_raw_socket_put(&s.peer, &longer);
	ft_await(op, FI_ECONNRESET);

	s = connected();
	op = ft_post_tagged(s.ep, FT_READ, s.buf, 0);
	FT_EQ(ft_raw_socket_get(&s.peer).words[1], OFFERED);
	longer.type = FT_WIRE_READ_REPLY;
	ft_raw_socket_put(&s.peer, &longer);
	ft_await(op, FI_ECONNRESET);
}

static void trickle(struct ft_raw_socket *peer, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		FT_CHECK(ft_raw_socket_write(peer, (const char *)data + i, 1));
		ft_progress();
	}
}

/* The receive comes while the message is half there. */
static void byte_by_byte(void)
{
	struct ft_frame frame = ft_frame(FT_WIRE_TAGGED, 2, SIZE);
	struct scene s = apart();
	const struct ft_op *recv;
	char data[SIZE];

	ft_raw_socket_dial(&s.peer, s.ep);
	trickle(&s.peer, &s.peer.request, sizeof(s.peer.request));
	FT_CHECK(ft_raw_socket_read(&s.peer, &s.peer.answer,
				    sizeof(s.peer.answer)));
	FT_EQ(s.peer.answer.rdm_version, 0x81);
	frame.flags = FT_WIRE_CQ_DATA | FT_WIRE_WANTS_ACK;
	frame.words[0] = FT_CQ_DATA;
	frame.words[1] = FT_TAG;
	ft_fill(data, SIZE, 1);
	trickle(&s.peer, &frame, frame.header_size);
	trickle(&s.peer, data, SIZE / 2);
	recv = ft_post_tagged(s.ep, FT_DIRECTED_RECV, s.buf, FT_TAG);
	trickle(&s.peer, data + SIZE / 2, SIZE / 2);
	ft_await(recv, 0);
	FT_EQ(recv->result.data, FT_CQ_DATA);
	FT_CHECK(ft_is_filled(s.buf->data, SIZE, 1));
	FT_EQ(ft_raw_socket_get(&s.peer).index, FT_WIRE_ACK);
}

static void other_byte_order(void)
{
	struct ft_frame frame = ft_frame(FT_WIRE_TAGGED, 2, 0);
	struct scene s = apart();
	const struct ft_op *recv =
		ft_post_tagged(s.ep, FT_TRECV, s.buf, FT_TAG);

	s.peer.request.one = 1ULL << 56;
	FT_EQ(ft_raw_socket_connect(&s.peer, s.ep), FT_WIRE_ACCEPT);
	frame.flags = htobe16(FT_WIRE_CQ_DATA);
	frame.size = htobe64(frame.size);
	frame.words[0] = htobe64(FT_CQ_DATA);
	frame.words[1] = htobe64(FT_TAG);
	ft_raw_socket_put(&s.peer, &frame);
	ft_await(recv, 0);
	FT_EQ(recv->result.data, FT_CQ_DATA);

	FT_OK(fi_tinjectdata(s.ep->ep, NULL, 0, FT_CQ_DATA, s.ep->dest,
			     FT_TAG));
	FT_OK(memcmp(&frame, (struct ft_frame[]){ ft_raw_socket_get(&s.peer) },
		     sizeof(frame)));
}

/* 1.18 has no rendezvous, and a debug build checks the frames' numbers. */
static void oldest_release(void)
{
	struct scene s = apart();

	s.peer.request.rdm_version = 0;
	FT_EQ(ft_raw_socket_connect(&s.peer, s.ep), FT_WIRE_ACCEPT);
	FT_EQ(s.peer.answer.rdm_version, 0);
	for (int i = 0; i < 300; i++) {
		struct ft_frame frame;

		ft_post_tagged(s.ep, FT_TSEND, s.buf, FT_TAG);
		frame = ft_raw_socket_get(&s.peer);
		FT_EQ(frame.type, FT_WIRE_TAGGED);
		FT_EQ(frame.number, i % 256);
		FT_CHECK(ft_raw_socket_read(&s.peer, s.buf->data, OFFERED));
	}
}

/* The old connection first gets a moment to deliver what it still holds. */
static void restart_while_connected(void)
{
	struct scene s = connected();
	const struct ft_op *send = ft_post_tagged(s.ep, FT_TSEND, s.buf, 0);

	s.peer.request.pid = htobe32(2);
	FT_EQ(ft_raw_socket_connect(&s.peer, s.ep), FT_WIRE_REJECT);
	FT_CHECK(!send->done);
	FT_REPEAT((close(s.peer.fd), ft_progress_for(50)),
		  ft_raw_socket_connect(&s.peer, s.ep) == FT_WIRE_ACCEPT);
	ft_await(send, FI_ECONNRESET);
}

/* Newer headers call the error FI_EFIREWALLADDR. */
static void peer_behind_firewall(void)
{
	struct scene s = apart();
	const struct ft_op *recv;

	s.peer.request.features = 1;
	FT_EQ(ft_raw_socket_connect(&s.peer, s.ep), FT_WIRE_ACCEPT);
	FT_OK(fi_inject(s.ep->ep, "", 1, s.ep->dest));
	recv = ft_post_unmatched(s.ep, FT_DIRECTED_RECV, SIZE);
	ft_raw_socket_close(&s.peer);
	ft_await(recv, FI_ECONNRESET);
	FT_EQ(fi_inject(s.ep->ep, "", 1, s.ep->dest), -271);
	ft_await(ft_post_unmatched(s.ep, FT_DIRECTED_RECV, SIZE),
		 FI_ECONNRESET);
}

static struct ft_frame rma(uint8_t type, const struct ft_buf *buf)
{
	struct ft_frame frame =
		ft_frame(type, 3, type == FT_WIRE_WRITE ? buf->size : 0);

	frame.regions = 1;
	frame.words[0] = buf->remote.addr;
	frame.words[1] = buf->size;
	frame.words[2] = buf->remote.key;
	return frame;
}

/* Nor does the message that would announce the write arrive. */
static void region_closes_in_write(void)
{
	struct scene s = connected();
	struct ft_buf *region = ft_buf_open(s.ep->node, 2UL * SIZE);
	const struct ft_frame write = rma(FT_WIRE_WRITE, region);
	const struct ft_frame notice = ft_frame(FT_WIRE_TAGGED, 1, 0);
	const struct ft_op *recv =
		ft_post_tagged(s.ep, FT_DIRECTED_RECV, s.buf, 0);
	char data[SIZE];

	ft_fill(data, SIZE, 1);
	ft_raw_socket_put(&s.peer, &write);
	FT_CHECK(ft_raw_socket_write(&s.peer, data, SIZE));
	FT_UNTIL(ft_is_filled(region->data, SIZE, 1));
	FT_CLOSE(region->mr);
	FT_CHECK(ft_raw_socket_write(&s.peer, data, SIZE));
	ft_raw_socket_put(&s.peer, &notice);
	ft_await(recv, FI_ECONNRESET);
	FT_CHECK(ft_is_zero(region->data + SIZE, SIZE));
}

static void region_closes_in_read(void)
{
	struct scene s = connected();
	struct ft_buf *region = ft_buf_open(s.ep->node, ft_stalling_size());
	const struct ft_frame read = rma(FT_WIRE_READ, region);

	ft_raw_socket_put(&s.peer, &read);
	FT_EQ(ft_raw_socket_get(&s.peer).size, 16 + region->size);
	FT_CLOSE(region->mr);
	FT_CHECK(ft_raw_socket_await_end(&s.peer) < region->size);
}

/* That is where FI_SEND would open it, in rxm's protocol. */
static void access_is_checked(void)
{
	struct scene s = connected();
	struct ft_frame read = rma(FT_WIRE_READ, s.buf);
	struct fid_mr *mr;

	FT_OK(fi_mr_reg(s.ep->node->domain, s.buf->data, s.buf->size,
			FI_SEND | FI_RECV | FI_REMOTE_WRITE, 0, 0x7e57, 0, &mr,
			NULL));
	read.words[2] = fi_mr_key(mr);
	ft_raw_socket_put(&s.peer, &read);
	FT_EQ(ft_raw_socket_await_end(&s.peer), 0);
	FT_CLOSE(mr);
}

static void write_that_commits(void)
{
	struct scene s = connected();
	struct ft_buf *region = ft_buf_open(s.ep->node, SIZE);
	struct ft_frame write = rma(FT_WIRE_WRITE, region);

	write.flags = FT_WIRE_COMMIT;
	ft_fill(s.buf->data, SIZE, 1);
	ft_raw_socket_put(&s.peer, &write);
	FT_CHECK(ft_raw_socket_write(&s.peer, s.buf->data, SIZE));
	FT_EQ(ft_raw_socket_get(&s.peer).index, FT_WIRE_ACK);
	FT_CHECK(ft_is_filled(region->data, SIZE, 1));
}

static const struct ft_case cases[] = {
	{ "bad_greetings", bad_greetings, .fresh = true },
	{ "rxm_calls", rxm_calls, .fresh = true },
	{ "bad_headers", bad_headers, .fresh = true },
	{ .name = "stray_answers", .run = stray_answers },
	{ .name = "wrong_lengths", .run = wrong_lengths },
	{ .name = "byte_by_byte", .run = byte_by_byte },
	{ .name = "other_byte_order", .run = other_byte_order },
	{ .name = "oldest_release", .run = oldest_release },
	{ .name = "restart_while_connected", .run = restart_while_connected },
	{ .name = "peer_behind_firewall", .run = peer_behind_firewall },
	{ .name = "region_closes_in_write", .run = region_closes_in_write },
	{ .name = "region_closes_in_read", .run = region_closes_in_read },
	{ .name = "access_is_checked", .run = access_is_checked },
	{ .name = "write_that_commits", .run = write_that_commits },
};

int main(int argc, char **argv)
{
	FT_OK(setenv("FI_TCP_MAX_SAVED_SIZE", "16384", 1));
	return ft_main(argc, argv, cases, FT_COUNT(cases));
}
