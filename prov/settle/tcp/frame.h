/* SPDX-License-Identifier: BSD-2-Clause */
/* The memory of outgoing frames, and their ends. */
#ifndef SETTLE_TCP_FRAME_H
#define SETTLE_TCP_FRAME_H

#include "tcp/tcp.h"

bool settle_frames_grow(struct settle_tcp *tcp);
void settle_frames_destroy(struct settle_tcp *tcp);

/* Sees that the next settle_frame_take succeeds. False without memory. */
static inline bool settle_frames_reserve(struct settle_tcp *tcp)
{
	return tcp->free_frame_count || settle_frames_grow(tcp);
}

/* One with that header. The caller says where its payload is. */
struct settle_frame *
settle_frame_take(struct settle_tcp_conn *conn,
		  const struct settle_frame_header *header);
/* Makes it a frame with another header, none of which has been sent. */
void settle_frame_set_header(struct settle_tcp_conn *conn,
			     struct settle_frame *frame,
			     const struct settle_frame_header *header);
/* Makes it one with only a header, which says why its payload will not come. */
void settle_frame_replace(struct settle_tcp_conn *conn,
			  struct settle_frame *frame,
			  enum settle_frame_type type);
/* An inject ends with `err`. An operation is left as it is. */
void settle_frame_release(struct settle_tcp_conn *conn,
			  struct settle_frame *frame, int err);
/* Releases it, and its operation succeeds. */
void settle_frame_finish(struct settle_tcp_conn *conn,
			 struct settle_frame *frame);
/* Releases all that are waiting to be sent or answered. */
void settle_frames_drop(struct settle_tcp_conn *conn, int err);

static inline bool settle_frame_is_reply(const struct settle_frame *frame)
{
	return frame->type == SETTLE_FRAME_ACK ||
	       frame->type == SETTLE_FRAME_CTS ||
	       frame->type == SETTLE_FRAME_READ_REPLY ||
	       frame->type == SETTLE_FRAME_DROPPED ||
	       frame->type >= SETTLE_FRAME_WRITE_REFUSED;
}

/* A rendezvous holds a number until its CTS. Zero if all are in use. */
uint8_t settle_frame_take_index(struct settle_tcp_conn *conn);
void settle_frame_free_index(struct settle_tcp_conn *conn, uint8_t index);

#endif
