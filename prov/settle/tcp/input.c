/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/input.h"

#include "base/log.h"
#include "tcp/dispatch.h"
#include "tcp/output.h"
#include "tcp/socket.h"

#define READS_IN_A_ROW 16
/* A longer payload goes straight to its place, and only so much behind it. */
#define LONGEST_STAGED 4096
#define READ_AHEAD 512
/* Of one peer's unexpected messages, and the same while it is awaited. */
#define MOST_HELD_BYTES ((size_t)16 << 20)
#define MOST_HELD_IF_AWAITED ((size_t)256 << 20)
/* More than a peer with the layer has in flight. */
#define MOST_REPLIES 262144

static void lock_if_writing(struct settle_tcp_conn *conn, bool lock)
{
	struct settle_lock *keys = &conn->base.rdm->domain->keys.lock;

	if (conn->input.header.type != SETTLE_FRAME_WRITE)
		return;
	if (lock)
		settle_lock(keys);
	else
		settle_unlock(keys);
}

static void advance(struct settle_input *input, size_t len)
{
	input->done += len;
	if (input->arrival)
		input->arrival->base.offset += len;
}

/* True once the header has that many bytes. */
static bool fill_header(struct settle_tcp *tcp, struct settle_input *input,
			size_t size)
{
	size_t len = input->size < size ? size - input->size : 0;

	len = settle_min(len, tcp->staged - tcp->taken);
	memcpy(input->bytes + input->size, tcp->staging + tcp->taken, len);
	input->size += len;
	tcp->taken += len;
	return input->size >= size;
}

enum step {
	STEPPED,
	NEEDS_BYTES,
	NEEDS_MEMORY,
};

static enum step take_header(struct settle_tcp_conn *conn)
{
	struct settle_tcp *tcp = settle_tcp_of(conn);
	struct settle_input *input = &conn->input;
	const char *flaw = "a header has an impossible size";
	bool at_hand, whole = false;
	size_t size;

	if (!fill_header(tcp, input, SETTLE_SHORTEST_HEADER))
		return NEEDS_BYTES;
	size = input->bytes[SETTLE_HEADER_SIZE_AT];
	if (size >= SETTLE_SHORTEST_HEADER && size <= SETTLE_LONGEST_HEADER) {
		if (!fill_header(tcp, input, size))
			return NEEDS_BYTES;
		flaw = settle_header_decode(input->bytes, conn->foreign_order,
					    &input->header, input->regions);
	}
	if (flaw) {
		settle_conn_protocol_error(&conn->base, flaw);
		return STEPPED;
	}
	at_hand = input->header.payload <= tcp->staged - tcp->taken;
	if (!settle_dispatch_begin(
		    conn, at_hand ? tcp->staging + tcp->taken : NULL, &whole))
		return NEEDS_MEMORY;
	conn->base.challenged = 0;
	input->size = input->done = 0;
	input->in_payload = !whole;
	if (whole)
		tcp->taken += input->header.payload;
	return STEPPED;
}

static enum step take_payload(struct settle_tcp_conn *conn)
{
	struct settle_tcp *tcp = settle_tcp_of(conn);
	struct settle_input *input = &conn->input;
	uint64_t left = input->header.payload - input->done;
	size_t len = settle_min(left, tcp->staged - tcp->taken);
	struct settle_vector to;
	bool aimed;

	if (!left) {
		input->in_payload = !settle_dispatch_end(conn);
		return input->in_payload ? NEEDS_MEMORY : STEPPED;
	}
	if (!len)
		return NEEDS_BYTES;
	lock_if_writing(conn, true);
	aimed = settle_dispatch_aim(conn, &to);
	if (aimed && to.len) {
		len = settle_min(len, to.len);
		settle_scatter(to.iov, to.count, 0, tcp->staging + tcp->taken,
			       len);
	}
	lock_if_writing(conn, false);
	if (!aimed)
		return NEEDS_MEMORY;
	tcp->taken += len;
	advance(input, len);
	return STEPPED;
}

static void stall(struct settle_tcp_conn *conn)
{
	settle_tcp_of(conn)->stalled = conn;
	settle_rdm_retry_later(conn->base.rdm);
}

static bool take_staged(struct settle_tcp_conn *conn)
{
	enum step step = STEPPED;

	while (step == STEPPED && !conn->base.broke_protocol)
		step = conn->input.in_payload ? take_payload(conn) :
						take_header(conn);
	settle_tcp_of(conn)->stalled = NULL;
	if (step == NEEDS_MEMORY)
		stall(conn);
	else
		settle_dispatch_abandon(conn);
	return step == NEEDS_BYTES;
}

/*
 * Stock stops reading at a plain message that has no receive, or at so many
 * tagged ones. We stop no sooner, and much later if that would hide the peer's
 * answers or its death from an operation.
 */
static bool is_flooding(const struct settle_tcp_conn *conn, bool unexpected)
{
	const struct settle_peer *peer = conn->base.peer;

	if (conn->reply_count > MOST_REPLIES)
		return true;
	if (peer->held_bytes <= MOST_HELD_BYTES ||
	    (conn->input.in_payload && !unexpected) ||
	    (peer->held_bytes <= MOST_HELD_IF_AWAITED &&
	     settle_conn_is_awaited(&conn->base)))
		return false;
	return peer->held > conn->base.rdm->config->most_saved ||
	       (unexpected && !conn->input.header.envelope.tagged);
}

/* Room comes before the read, so that one long message cannot stall the rest.
 */
static bool must_pause(struct settle_tcp_conn *conn)
{
	const struct settle_input *input = &conn->input;
	bool unexpected = input->arrival && !input->arrival->base.matched;
	struct settle_vector room;

	if (!conn->hung_up && conn->base.state == SETTLE_CONN_UP &&
	    is_flooding(conn, unexpected))
		return true;
	return unexpected && !settle_dispatch_aim(conn, &room);
}

static void fail(struct settle_tcp_conn *conn, int err)
{
	if (err == EFAULT) {
		SETTLE_WARN(EP_DATA, "a receive's buffer cannot be written\n");
		conn->base.broke_protocol = true;
		settle_conn_cut(&conn->base);
	} else if (err != EAGAIN && err != EINTR && err != ENOMEM) {
		settle_conn_break(&conn->base, SETTLE_END_LOST,
				  settle_loss_error(err));
	}
}

/* True if it got all that it asked for. */
static bool receive(struct settle_tcp_conn *conn)
{
	struct settle_tcp *tcp = settle_tcp_of(conn);
	struct settle_input *input = &conn->input;
	uint64_t left =
		input->in_payload ? input->header.payload - input->done : 0;
	struct iovec iov[SETTLE_IOV_LIMIT + 1];
	struct msghdr msg = { .msg_iov = iov };
	size_t room = SETTLE_STAGING_SIZE;
	struct settle_vector to;
	ssize_t ret;
	int err;

	to.count = to.len = 0;
	if (conn->peer_abandoned > conn->arrived) {
		room = settle_min(room, conn->peer_abandoned - conn->arrived);
		left = 0;
	}
	if (left > LONGEST_STAGED) {
		lock_if_writing(conn, true);
		settle_dispatch_aim(conn, &to);
	}
	if (to.len) {
		room = to.len == left ? READ_AHEAD : 0;
		memcpy(iov, to.iov, to.count * sizeof(*iov));
		iov[to.count] = (struct iovec){ tcp->staging, room };
		msg.msg_iovlen = to.count + 1;
		ret = recvmsg(conn->base.socket, &msg, MSG_DONTWAIT);
	} else {
		ret = recv(conn->base.socket, tcp->staging, room, MSG_DONTWAIT);
	}
	err = ret ? errno : ECONNRESET;
	if (left > LONGEST_STAGED)
		lock_if_writing(conn, false);
	tcp->staged = tcp->taken = 0;
	if (ret <= 0) {
		fail(conn, err);
		return false;
	}
	conn->base.received++;
	conn->arrived += (size_t)ret;
	if (to.len)
		advance(input, settle_min((size_t)ret, to.len));
	tcp->staged = (size_t)ret - settle_min((size_t)ret, to.len);
	return (size_t)ret == to.len + room || conn->hung_up;
}

/* A sleeper must look again, since any thread's receive may end the pause. */
static void set_paused(struct settle_tcp_conn *conn, bool paused)
{
	struct settle_tcp *tcp = settle_tcp_of(conn);

	if (!paused)
		settle_list_remove(&conn->paused_link);
	else if (settle_list_empty(&conn->paused_link))
		settle_list_append(&tcp->paused, &conn->paused_link);
	if (paused)
		settle_rdm_retry_later(&tcp->rdm);
}

bool settle_tcp_read(struct settle_tcp_conn *conn)
{
	bool more = !settle_tcp_of(conn)->stalled && !conn->base.broke_protocol;

	for (int i = 0; more && i < READS_IN_A_ROW; i++) {
		bool paused = must_pause(conn);

		set_paused(conn, paused);
		if (paused) {
			more = false;
			break;
		}
		more = receive(conn);
		more &= take_staged(conn);
	}
	/* The application may close once it sees what these acknowledge. */
	settle_tcp_write(conn);
	return more;
}

void settle_tcp_resume(struct settle_tcp *tcp)
{
	struct settle_tcp_conn *conn = tcp->stalled;

	if (conn) {
		take_staged(conn);
		settle_tcp_write(conn);
	}
	settle_list_for_each_safe(&tcp->paused, struct settle_tcp_conn, conn,
				  paused_link) {
		set_paused(conn, must_pause(conn));
		settle_tcp_rewatch(conn);
	}
}
