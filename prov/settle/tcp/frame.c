/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/frame.h"

#include "rdm/op.h"

#define FRAMES_KEPT 256

bool settle_frames_grow(struct settle_tcp *tcp)
{
	struct settle_frame *frame =
		malloc(sizeof(*frame) + SETTLE_LONGEST_HEADER +
		       tcp->rdm.config->eager_limit);

	if (!frame) {
		settle_rdm_retry_later(&tcp->rdm);
		return false;
	}
	settle_list_append(&tcp->free_frames, &frame->link);
	tcp->free_frame_count++;
	return true;
}

void settle_frames_destroy(struct settle_tcp *tcp)
{
	struct settle_frame *frame;

	settle_list_for_each_safe(&tcp->free_frames, struct settle_frame, frame,
				  link)
		free(frame);
}

void settle_frame_set_header(struct settle_tcp_conn *conn,
			     struct settle_frame *frame,
			     const struct settle_frame_header *header)
{
	frame->type = header->type;
	frame->index = header->index;
	frame->wants_ack = header->wants_ack;
	frame->head =
		settle_header_encode(header, conn->foreign_order, frame->bytes);
	frame->size = frame->head + header->payload;
	frame->sent = 0;
}

void settle_frame_replace(struct settle_tcp_conn *conn,
			  struct settle_frame *frame,
			  enum settle_frame_type type)
{
	struct settle_frame_header header = { .type = type,
					      .index = frame->index };

	settle_frame_set_header(conn, frame, &header);
}

struct settle_frame *settle_frame_take(struct settle_tcp_conn *conn,
				       const struct settle_frame_header *header)
{
	struct settle_tcp *tcp = settle_tcp_of(conn);
	struct settle_frame *frame = settle_container(
		tcp->free_frames.prev, struct settle_frame, link);

	settle_list_remove(&frame->link);
	tcp->free_frame_count--;
	frame->op = NULL;
	frame->inject = SETTLE_KINDS;
	frame->revoked = frame->induces_ack = false;
	frame->data.count = frame->data.len = 0;
	frame->skipped = 0;
	frame->copy = NULL;
	settle_frame_set_header(conn, frame, header);
	if (settle_frame_is_reply(frame))
		conn->reply_count++;
	else
		conn->transmit_count++;
	return frame;
}

void settle_frame_release(struct settle_tcp_conn *conn,
			  struct settle_frame *frame, int err)
{
	struct settle_tcp *tcp = settle_tcp_of(conn);

	if (settle_frame_is_reply(frame))
		conn->reply_count--;
	else
		conn->transmit_count--;
	if (frame->type == SETTLE_FRAME_RTS)
		settle_frame_free_index(conn, frame->index);
	if (frame->inject != SETTLE_KINDS) {
		conn->base.injects--;
		settle_conn_end_inject(&conn->base, frame->inject, err);
	}
	if (settle_unlikely(frame->copy))
		settle_rdm_free_copy(&tcp->rdm, frame->copy, frame->data.len);
	conn->induced_acks -= frame->induces_ack;
	if (conn->begun == frame)
		conn->begun = NULL;
	settle_list_remove(&frame->link);
	if (tcp->free_frame_count >= FRAMES_KEPT) {
		free(frame);
		return;
	}
	settle_list_append(&tcp->free_frames, &frame->link);
	tcp->free_frame_count++;
}

void settle_frame_finish(struct settle_tcp_conn *conn,
			 struct settle_frame *frame)
{
	struct settle_rdm_op *op = frame->op;

	settle_frame_release(conn, frame, 0);
	if (op)
		settle_op_succeed(op);
}

void settle_frames_drop(struct settle_tcp_conn *conn, int err)
{
	struct settle_list *lists[] = { &conn->replies, &conn->transmits,
					&conn->unacked, &conn->reading,
					&conn->offered };
	struct settle_frame *frame;

	if (conn->begun)
		settle_frame_release(conn, conn->begun, err);
	for (size_t i = 0; i < settle_count_of(lists); i++) {
		settle_list_for_each_safe(lists[i], struct settle_frame, frame,
					  link)
			settle_frame_release(conn, frame, err);
	}
}

uint8_t settle_frame_take_index(struct settle_tcp_conn *conn)
{
	for (unsigned int index = 1; index <= SETTLE_LAST_RENDEZVOUS; index++) {
		uint64_t *word = &conn->indexes_used[index / 64];
		uint64_t bit = 1ULL << index % 64;

		if (!(*word & bit)) {
			*word |= bit;
			return (uint8_t)index;
		}
	}
	return 0;
}

void settle_frame_free_index(struct settle_tcp_conn *conn, uint8_t index)
{
	conn->indexes_used[index / 64] &= ~(1ULL << index % 64);
}
