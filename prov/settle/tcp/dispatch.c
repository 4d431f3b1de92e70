/* SPDX-License-Identifier: BSD-2-Clause */
#include "tcp/dispatch.h"

#include "rdm/crash.h"
#include "rdm/op.h"
#include "rdm/receive.h"
#include "rdm/session.h"
#include "tcp/frame.h"
#include "tcp/output.h"
#include "tcp/regions.h"

/* An unexpected message's buffer grows by no less. */
#define LEAST_ROOM ((uint64_t)64 << 10)

static struct settle_frame *first_of(const struct settle_list *frames)
{
	return settle_list_empty(frames) ?
		       NULL :
		       settle_list_first(frames, struct settle_frame, link);
}

static void reply(struct settle_tcp_conn *conn, struct settle_frame *frame)
{
	settle_list_append(&conn->replies, &frame->link);
}

/* False if the frame needs a reply, and there is no memory for one. */
static bool can_reply(struct settle_tcp_conn *conn)
{
	const struct settle_frame_header *header = &conn->input.header;

	return !(header->wants_ack || header->type == SETTLE_FRAME_RTS ||
		 header->type == SETTLE_FRAME_READ) ||
	       settle_frames_reserve(settle_tcp_of(conn));
}

static void reply_bare(struct settle_tcp_conn *conn,
		       enum settle_frame_type type)
{
	struct settle_frame_header header = { .type = type };

	reply(conn, settle_frame_take(conn, &header));
}

static void acknowledge(struct settle_tcp_conn *conn)
{
	if (conn->input.header.wants_ack)
		reply_bare(conn, SETTLE_FRAME_ACK);
}

/* We have given up our frames, so what answers them is no fault. */
static void on_stray(struct settle_tcp_conn *conn)
{
	if (conn->base.ending != SETTLE_END_CUT || !conn->base.session.over)
		settle_conn_protocol_error(
			&conn->base, "a reply answers nothing that was sent");
}

static struct settle_tcp_arrival *create_arrival(struct settle_tcp_conn *conn)
{
	const struct settle_frame_header *header = &conn->input.header;
	struct settle_tcp_arrival *arrival = calloc(1, sizeof(*arrival));

	if (!arrival)
		return NULL;
	settle_arrival_init(&arrival->base, &conn->base, &header->envelope);
	settle_list_init(&arrival->offer_link);
	arrival->index = header->index;
	arrival->wants_ack = header->wants_ack;
	return arrival;
}

static void announce(struct settle_tcp_conn *conn,
		     struct settle_tcp_arrival *arrival)
{
	const struct settle_frame_header *header = &conn->input.header;

	settle_receive_begin(
		&arrival->base,
		settle_receive_find(&conn->base, &header->envelope),
		header->payload);
}

static bool on_message(struct settle_tcp_conn *conn, const void *payload,
		       bool *whole)
{
	struct settle_input *input = &conn->input;

	if (payload) {
		*whole = settle_receive_whole(&conn->base,
					      &input->header.envelope, payload);
		if (*whole)
			acknowledge(conn);
		return *whole;
	}
	input->arrival = create_arrival(conn);
	if (input->arrival)
		announce(conn, input->arrival);
	return input->arrival;
}

static struct settle_tcp_arrival *find_offer(struct settle_tcp_conn *conn)
{
	struct settle_tcp_arrival *arrival;

	settle_list_for_each(&conn->offers, struct settle_tcp_arrival, arrival,
			     offer_link) {
		if (arrival->index == conn->input.header.index)
			return arrival;
	}
	return NULL;
}

static bool on_rts(struct settle_tcp_conn *conn)
{
	struct settle_frame_header clearance = {
		.type = SETTLE_FRAME_CTS, .index = conn->input.header.index
	};
	struct settle_tcp_arrival *arrival;

	if (find_offer(conn)) {
		settle_conn_protocol_error(&conn->base,
					   "two rendezvous have one number");
		return true;
	}
	arrival = create_arrival(conn);
	if (!arrival)
		return false;
	arrival->clearance = settle_frame_take(conn, &clearance);
	settle_list_append(&conn->offers, &arrival->offer_link);
	conn->input.header.wants_ack = false;
	announce(conn, arrival);
	return true;
}

void settle_tcp_matched(struct settle_arrival *base)
{
	struct settle_tcp_arrival *arrival =
		settle_container(base, struct settle_tcp_arrival, base);
	struct settle_tcp_conn *conn = settle_to_tcp_conn(base->conn);

	if (!arrival->clearance)
		return;
	reply(conn, arrival->clearance);
	arrival->clearance = NULL;
	settle_tcp_write(conn);
}

/* The rendezvous that the frame answers, or NULL. */
static struct settle_frame *find_offered(struct settle_tcp_conn *conn)
{
	struct settle_frame *frame;

	settle_list_for_each(&conn->offered, struct settle_frame, frame, link) {
		if (frame->index == conn->input.header.index)
			return frame;
	}
	on_stray(conn);
	return NULL;
}

static void on_cts(struct settle_tcp_conn *conn)
{
	struct settle_frame_header data = { .type = SETTLE_FRAME_DATA,
					    .index = conn->input.header.index };
	struct settle_frame *frame = find_offered(conn);

	if (!frame)
		return;
	/* Only the end of the connection tells a stock peer that it is gone. */
	if (frame->revoked && !conn->base.session.agreed) {
		conn->owes_revoked = true;
		settle_conn_watch(&conn->base);
		return;
	}
	data.wants_ack = frame->wants_ack;
	data.payload = frame->later;
	settle_frame_free_index(conn, frame->index);
	if (frame->revoked)
		settle_frame_replace(conn, frame, SETTLE_FRAME_REVOKED);
	else
		settle_frame_set_header(conn, frame, &data);
	settle_list_move(&conn->transmits, &frame->link);
}

static void fail_frame(struct settle_tcp_conn *conn, struct settle_frame *frame,
		       int err, int prov_errno)
{
	struct settle_rdm_op *op = frame->op;

	settle_frame_release(conn, frame, err);
	if (op)
		settle_op_fail_with(op, err, prov_errno);
}

static void on_dropped(struct settle_tcp_conn *conn)
{
	struct settle_frame *frame = find_offered(conn);

	if (frame && frame->op && !frame->op->tx.withdrawn)
		settle_conn_protocol_error(&conn->base,
					   "it dropped a message unasked");
	else if (frame)
		fail_frame(conn, frame, FI_ECANCELED, FI_SETTLE_NOT_DELIVERED);
}

/* It fails only a receive or a claim that has a right to it. */
static void lose(struct settle_tcp_arrival *arrival)
{
	struct settle_conn *conn = arrival->base.conn;
	bool failed = conn->failed_something, lost = conn->lost_something;

	settle_list_remove(&arrival->offer_link);
	settle_receive_withdraw(&arrival->base);
	settle_arrival_end(&arrival->base, FI_ECONNRESET, 0);
	conn->failed_something = failed;
	conn->lost_something = lost;
}

static void on_withdraw(struct settle_tcp_conn *conn)
{
	struct settle_tcp_arrival *arrival = find_offer(conn);

	if (!arrival || settle_receive_is_taken(&arrival->base))
		return;
	settle_frame_replace(conn, arrival->clearance, SETTLE_FRAME_DROPPED);
	reply(conn, arrival->clearance);
	lose(arrival);
}

/* If its data had begun, that has been abandoned and it has ended already. */
static void on_revoked(struct settle_tcp_conn *conn)
{
	struct settle_tcp_arrival *arrival = find_offer(conn);

	if (arrival && !arrival->clearance)
		lose(arrival);
}

void settle_dispatch_abandon(struct settle_tcp_conn *conn)
{
	struct settle_input *input = &conn->input;

	if (!conn->peer_abandoned || conn->arrived != conn->peer_abandoned)
		return;
	if (input->arrival)
		lose(input->arrival);
	input->arrival = NULL;
	input->size = 0;
	input->in_payload = false;
}

static void on_data(struct settle_tcp_conn *conn)
{
	struct settle_tcp_arrival *arrival = find_offer(conn);
	struct settle_input *input = &conn->input;

	if (!arrival || arrival->clearance ||
	    arrival->base.message.size != input->header.payload) {
		settle_conn_protocol_error(
			&conn->base, "it sends data that was not asked for");
		return;
	}
	settle_list_remove(&arrival->offer_link);
	input->arrival = arrival;
	input->header.wants_ack = arrival->wants_ack;
}

static void refuse(struct settle_tcp_conn *conn)
{
	conn->input.refused = true;
	if (!conn->base.session.agreed)
		settle_regions_refuse(conn);
}

static bool may_access(struct settle_tcp_conn *conn, uint64_t access)
{
	const struct settle_frame_header *header = &conn->input.header;
	struct settle_keys *keys = &conn->base.rdm->domain->keys;
	struct settle_vector memory;
	bool allowed;

	settle_lock(&keys->lock);
	allowed = settle_regions_resolve_locked(
		keys, header->regions, header->region_count, access, &memory);
	if (allowed && access == FI_REMOTE_WRITE && header->commits)
		settle_regions_commit(&memory);
	settle_unlock(&keys->lock);
	if (!allowed)
		refuse(conn);
	return allowed;
}

static void on_read(struct settle_tcp_conn *conn)
{
	const struct settle_frame_header *header = &conn->input.header;
	struct settle_frame_header answer = {
		.type = SETTLE_FRAME_READ_REPLY,
		.payload = settle_regions_len(header->regions,
					      header->region_count),
	};
	struct settle_frame *frame;

	if (!may_access(conn, FI_REMOTE_READ)) {
		reply_bare(conn, SETTLE_FRAME_READ_REFUSED);
		return;
	}
	frame = settle_frame_take(conn, &answer);
	frame->region_count = header->region_count;
	memcpy(frame->regions, header->regions,
	       header->region_count * sizeof(*header->regions));
	reply(conn, frame);
}

static void on_read_reply(struct settle_tcp_conn *conn)
{
	const struct settle_frame *frame = first_of(&conn->reading);

	if (!frame)
		on_stray(conn);
	else if (frame->later != conn->input.header.payload)
		settle_conn_protocol_error(
			&conn->base, "the reply to a read has another length");
}

static void on_read_refused(struct settle_tcp_conn *conn)
{
	struct settle_frame *frame = first_of(&conn->reading);

	if (frame)
		fail_frame(conn, frame, FI_EACCES, -FI_EACCES);
	else
		on_stray(conn);
}

/* Frames that want none may have been waiting behind it. */
static void on_ack(struct settle_tcp_conn *conn)
{
	struct settle_frame *frame = first_of(&conn->unacked);

	if (!frame)
		on_stray(conn);
	else if (conn->input.header.type == SETTLE_FRAME_ACK)
		settle_frame_finish(conn, frame);
	else
		fail_frame(conn, frame, FI_EACCES, -FI_EACCES);
	while ((frame = first_of(&conn->unacked)) && !frame->wants_ack)
		settle_frame_finish(conn, frame);
}

bool settle_dispatch_begin(struct settle_tcp_conn *conn, const void *payload,
			   bool *whole)
{
	if (!can_reply(conn))
		return false;
	if (conn->input.header.type > SETTLE_FRAME_ACK &&
	    !conn->base.session.agreed) {
		settle_conn_protocol_error(
			&conn->base,
			"a frame is of an unknown version or type");
		return true;
	}
	switch (conn->input.header.type) {
	case SETTLE_FRAME_MSG:
	case SETTLE_FRAME_TAGGED:
		return on_message(conn, payload, whole);
	case SETTLE_FRAME_RTS:
		return on_rts(conn);
	case SETTLE_FRAME_CTS:
		on_cts(conn);
		break;
	case SETTLE_FRAME_DATA:
		on_data(conn);
		break;
	case SETTLE_FRAME_READ:
		on_read(conn);
		break;
	case SETTLE_FRAME_READ_REPLY:
		on_read_reply(conn);
		break;
	case SETTLE_FRAME_ACK:
	case SETTLE_FRAME_WRITE_REFUSED:
		on_ack(conn);
		break;
	case SETTLE_FRAME_WRITE:
		conn->input.refused = false;
		break;
	case SETTLE_FRAME_INTRODUCTION:
		settle_session_meet(&conn->base, &conn->introduction);
		break;
	case SETTLE_FRAME_GOODBYE:
		settle_session_on_goodbye(&conn->base);
		break;
	case SETTLE_FRAME_WITHDRAW:
		on_withdraw(conn);
		break;
	case SETTLE_FRAME_DROPPED:
		on_dropped(conn);
		break;
	case SETTLE_FRAME_REVOKED:
		on_revoked(conn);
		break;
	case SETTLE_FRAME_READ_REFUSED:
		on_read_refused(conn);
		break;
	}
	return true;
}

static bool aim_at_arrival(struct settle_arrival *arrival, uint64_t left,
			   struct settle_vector *to)
{
	struct iovec room;

	if (arrival->matched) {
		settle_vector_slice(&arrival->target.vector, NULL,
				    arrival->offset, left, to);
		return true;
	}
	if (!settle_arrival_make_room(arrival, settle_min(left, LEAST_ROOM)))
		return false;
	room.iov_base = arrival->message.payload + arrival->offset;
	room.iov_len = arrival->capacity - arrival->offset;
	settle_vector_init(to, &room, NULL, 1, left);
	return true;
}

bool settle_dispatch_aim(struct settle_tcp_conn *conn, struct settle_vector *to)
{
	const struct settle_input *input = &conn->input;
	const struct settle_frame_header *header = &input->header;
	const struct settle_frame *read = first_of(&conn->reading);
	uint64_t left = header->payload - input->done;
	struct settle_vector memory;

	to->count = to->len = 0;
	if (input->arrival)
		return aim_at_arrival(&input->arrival->base, left, to);
	if (header->type == SETTLE_FRAME_GOODBYE) {
		struct iovec rest = { (char *)&conn->crash + input->done,
				      left };

		settle_vector_init(to, &rest, NULL, 1, left);
	} else if (header->type == SETTLE_FRAME_READ_REPLY) {
		if (read)
			settle_vector_slice(&read->data, NULL, input->done,
					    left, to);
	} else if (!input->refused &&
		   settle_regions_resolve_locked(
			   &conn->base.rdm->domain->keys, header->regions,
			   header->region_count, FI_REMOTE_WRITE, &memory)) {
		settle_vector_slice(&memory, NULL, input->done, left, to);
	} else {
		refuse(conn);
	}
	return true;
}

static void end_refused_write(struct settle_tcp_conn *conn)
{
	if (conn->input.header.wants_ack)
		reply_bare(conn, SETTLE_FRAME_WRITE_REFUSED);
	else
		settle_target_refuse_write(conn->base.peer);
}

bool settle_dispatch_end(struct settle_tcp_conn *conn)
{
	struct settle_input *input = &conn->input;
	const struct settle_frame_header *header = &input->header;
	struct settle_frame *read = first_of(&conn->reading);

	if (!can_reply(conn))
		return false;
	if (input->arrival) {
		settle_arrival_end(&input->arrival->base, 0, 0);
		input->arrival = NULL;
	} else if (header->type == SETTLE_FRAME_READ_REPLY && read) {
		settle_frame_finish(conn, read);
	} else if (header->type == SETTLE_FRAME_GOODBYE && header->payload) {
		settle_crash_hear(&conn->base, &conn->crash);
	} else if (header->type == SETTLE_FRAME_WRITE) {
		if (input->refused ||
		    (header->commits && !may_access(conn, FI_REMOTE_WRITE))) {
			end_refused_write(conn);
			return true;
		}
		if (!settle_target_report_write(conn->base.rdm, conn->base.peer,
						&header->envelope))
			return false;
	}
	acknowledge(conn);
	return true;
}

void settle_tcp_end_arrivals(struct settle_tcp_conn *conn)
{
	struct settle_tcp_arrival *arrival;

	settle_list_for_each_safe(&conn->base.arrivals,
				  struct settle_tcp_arrival, arrival,
				  base.link) {
		if (arrival->clearance)
			settle_frame_release(conn, arrival->clearance, 0);
		settle_arrival_end(&arrival->base, conn->base.err, 0);
	}
}
