/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/session.h"

#include "rdm/crash.h"
#include "rdm/session.h"
#include "tcp/dispatch.h"
#include "tcp/frame.h"
#include "tcp/output.h"
#include "tcp/socket.h"

void settle_tcp_extend(const struct settle_tcp_conn *conn,
		       struct settle_greeting *greeting)
{
	greeting->session.abandoned = conn->abandoned;
	settle_process_self(&greeting->session.process);
}

/* The payload stays where it is until it has been sent. */
static bool queue(struct settle_tcp_conn *conn, enum settle_frame_type type,
		  const void *payload, size_t size)
{
	struct settle_frame_header header = { .type = type, .payload = size };
	struct settle_frame *frame;

	if (!settle_frames_reserve(settle_tcp_of(conn)))
		return false;
	frame = settle_frame_take(conn, &header);
	settle_vector_init(&frame->data,
			   &(struct iovec){ (void *)payload, size }, NULL, 1,
			   size);
	settle_list_append(&conn->transmits, &frame->link);
	return true;
}

bool settle_tcp_take_up(struct settle_tcp_conn *conn,
			const struct settle_greeting *theirs)
{
	struct settle_conn *base = &conn->base;

	if (!settle_stream_rewind(&conn->kept,
				  theirs->session.hello.received)) {
		base->session.given_up = true;
		settle_conn_protocol_error(
			base, "it resumes from a place that is not kept");
		return false;
	}
	settle_stream_shrink(&conn->kept);
	conn->peer_abandoned = theirs->session.abandoned;
	settle_dispatch_abandon(conn);
	conn->introduction = theirs->session.process;
	if (base->accepted || base->session.met)
		return true;
	if (!queue(conn, SETTLE_FRAME_INTRODUCTION, NULL, 0)) {
		settle_conn_end(base, SETTLE_END_ALREADY, FI_ECONNRESET);
		return false;
	}
	settle_session_meet(base, &conn->introduction);
	return true;
}

/* Only behind all the rest, so that it also says that nothing is missing. */
void settle_tcp_say_goodbye(struct settle_conn *base)
{
	const struct settle_crash *crash = settle_crash_recent(base->rdm);
	struct settle_tcp_conn *conn = settle_to_tcp_conn(base);

	if (!settle_tcp_has_output(conn) &&
	    queue(conn, SETTLE_FRAME_GOODBYE, crash,
		  crash ? sizeof(*crash) : 0))
		settle_tcp_write(conn);
}

void settle_tcp_tidy(struct settle_conn *base)
{
	struct settle_tcp_conn *conn = settle_to_tcp_conn(base);

	if (conn->kept.first != conn->kept.written)
		settle_stream_trim(&conn->kept, base->socket);
	settle_stream_shrink(&conn->kept);
}
