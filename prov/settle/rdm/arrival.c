/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/arrival.h"

static bool run(struct settle_conn *conn, struct settle_task *task);

void settle_message_init(struct settle_message *message,
			 struct settle_peer *peer,
			 const struct settle_header *header)
{
	message->match.peer = peer;
	message->match.tag = settle_header_tag(header);
	message->size = header->size;
	message->flags = header->flags & FI_REMOTE_CQ_DATA;
	message->data = message->flags ? header->data : 0;
	message->err = 0;
	message->arriving = false;
}

void settle_message_free(struct settle_rdm *rdm, struct settle_message *message)
{
	settle_peer_put(rdm, message->match.peer);
	if (message->payload != (char *)(message + 1))
		free(message->payload);
	free(message);
}

/* By what has come, since the size is only the peer's word. */
static bool make_room(struct settle_arrival *arrival, size_t len)
{
	size_t needed = arrival->offset + len;
	size_t wanted = settle_min(4 * needed, arrival->message.size);
	char *grown;

	if (arrival->message.payload && needed <= arrival->capacity)
		return true;
	grown = realloc(arrival->message.payload, wanted + 1);
	if (!grown)
		return false;
	arrival->message.payload = grown;
	arrival->capacity = wanted;
	return true;
}

struct settle_arrival *settle_arrival_create(struct settle_conn *conn,
					     const struct settle_header *header,
					     bool expected)
{
	struct settle_arrival *arrival = calloc(1, sizeof(*arrival));

	if (!arrival)
		return NULL;
	settle_message_init(&arrival->message, conn->peer, header);
	if (header->type == SETTLE_PACKET_RENDEZVOUS) {
		arrival->state = SETTLE_ARRIVAL_OFFERED;
		memcpy(&arrival->remote, settle_payload(header),
		       sizeof(arrival->remote));
	} else if (expected || make_room(arrival, header->segment_size)) {
		conn->segmented = arrival;
	} else {
		free(arrival);
		return NULL;
	}
	settle_peer_hold(conn->peer);
	arrival->message.arriving = true;
	arrival->conn = conn;
	arrival->msg_id = header->msg_id;
	arrival->task.run = run;
	settle_list_init(&arrival->task.link);
	settle_list_append(&conn->arrivals, &arrival->link);
	return arrival;
}

/* Without a receive, it lives on as a plain unexpected message. */
static void end(struct settle_arrival *arrival, int err)
{
	struct settle_conn *conn = arrival->conn;
	struct settle_rdm *rdm = conn->rdm;
	struct settle_message *message = &arrival->message;

	if (conn->segmented == arrival)
		conn->segmented = NULL;
	if (arrival->state == SETTLE_ARRIVAL_ASKED)
		settle_table_remove(&rdm->arrivals, &arrival->by_id);
	settle_list_remove(&arrival->link);
	settle_list_remove(&arrival->task.link);
	settle_vector_close_keys(&arrival->exposed, &rdm->domain->keys,
				 arrival->keys, err);
	message->arriving = false;
	message->err = err;
	if (err) {
		free(message->payload);
		message->payload = NULL;
	}
	if (!arrival->matched)
		return;
	/* A close reports the receives itself, in their order. */
	if (!err || !rdm->closing)
		settle_target_finish(rdm, &arrival->target, message,
				     err ? err : arrival->err);
	settle_message_free(rdm, message);
}

void settle_arrival_abort(struct settle_arrival *arrival)
{
	struct settle_conn *conn = arrival->conn;
	bool whole = arrival->state == SETTLE_ARRIVAL_TELLING;

	conn->failed_something |= arrival->target.op && !whole;
	end(arrival, whole ? 0 : conn->err);
}

bool settle_arrival_on_segment(struct settle_conn *conn,
			       const struct settle_header *header)
{
	struct settle_arrival *arrival = conn->segmented;
	bool last = settle_segment_place(header) == SETTLE_SEGMENT_LAST;
	size_t len = header->segment_size, left;

	if (!arrival || arrival->msg_id != header->msg_id) {
		settle_conn_protocol_error(conn,
					   "a segment belongs to no message");
		return true;
	}
	left = arrival->message.size - arrival->offset;
	if (len > left || (last && len != left)) {
		settle_conn_protocol_error(
			conn, "segments do not add up to their message's size");
		return true;
	}
	if (arrival->matched)
		settle_scatter(arrival->target.vector.iov,
			       arrival->target.vector.count, arrival->offset,
			       settle_payload(header), len);
	else if (make_room(arrival, len))
		memcpy(arrival->message.payload + arrival->offset,
		       settle_payload(header), len);
	else
		return false;
	arrival->offset += len;
	if (last)
		end(arrival, 0);
	return true;
}

static struct settle_work *take_work(struct settle_arrival *arrival)
{
	struct settle_work *work =
		settle_conn_take_work(arrival->conn, SETTLE_WORK_ARRIVAL);

	if (work)
		work->arrival = arrival;
	return work;
}

static bool posted(struct settle_arrival *arrival, struct settle_work *work,
		   ssize_t ret)
{
	if (!settle_conn_posted(arrival->conn, work, ret))
		return false;
	arrival->outstanding++;
	return true;
}

static bool read_region(struct settle_arrival *arrival)
{
	const struct fi_rma_iov *region =
		&arrival->remote.iov[arrival->remote_done];
	struct settle_vector slice;
	struct settle_work *work;

	settle_vector_slice(&arrival->exposed, arrival->keys, arrival->offset,
			    region->len, &slice);
	if (slice.len) {
		work = take_work(arrival);
		if (!work ||
		    !posted(arrival, work,
			    settle_conn_transfer(arrival->conn, work, true,
						 &slice, region)))
			return false;
	}
	arrival->offset += slice.len;
	arrival->remote_done++;
	return true;
}

/* The receive waits for this: its program may close once it has completed. */
static bool tell_of_reads(struct settle_arrival *arrival)
{
	struct settle_work *work = take_work(arrival);

	if (!work)
		return false;
	settle_header_init(work->packet, SETTLE_PACKET_READ_DONE,
			   arrival->msg_id);
	return posted(arrival, work,
		      settle_conn_send(arrival->conn, work, 0, 0));
}

static bool ask_for_writes(struct settle_arrival *arrival)
{
	struct settle_conn *conn = arrival->conn;
	struct settle_work *work =
		settle_conn_take_work(conn, SETTLE_WORK_CONTROL);

	if (!work)
		return false;
	settle_header_init(work->packet, SETTLE_PACKET_WRITE_REQUEST,
			   arrival->msg_id);
	settle_vector_offer(&arrival->exposed, arrival->keys,
			    settle_payload(work->packet));
	if (!settle_conn_posted(
		    conn, work,
		    settle_conn_send(conn, work, sizeof(arrival->remote), 0)))
		return false;
	arrival->state = SETTLE_ARRIVAL_ASKED;
	settle_table_insert(&conn->rdm->arrivals, &arrival->by_id,
			    arrival->msg_id ^ (uintptr_t)conn);
	/* Nothing goes into the receive, so it need not wait for the peer. */
	if (arrival->exposed.iov[0].iov_base == &arrival->dummy) {
		settle_target_finish(conn->rdm, &arrival->target,
				     &arrival->message, arrival->err);
		arrival->target.op = NULL;
	}
	return true;
}

static bool run(struct settle_conn *conn settle_unused,
		struct settle_task *task)
{
	struct settle_arrival *arrival =
		settle_container(task, struct settle_arrival, task);

	if (arrival->state == SETTLE_ARRIVAL_ASKING)
		return ask_for_writes(arrival);
	while (arrival->offset < arrival->exposed.len) {
		if (!read_region(arrival))
			return false;
	}
	if (arrival->outstanding)
		return true;
	arrival->state = SETTLE_ARRIVAL_TELLING;
	return tell_of_reads(arrival);
}

static int expose(struct settle_arrival *arrival, uint64_t access)
{
	int ret = settle_vector_open_keys(&arrival->exposed,
					  &arrival->conn->rdm->domain->keys,
					  access, arrival->keys);

	if (ret)
		arrival->exposed = (struct settle_vector){ 0 };
	return ret;
}

/* If the receive fails here, the sender is told all the same. */
static void start_rendezvous(struct settle_arrival *arrival)
{
	struct settle_conn *conn = arrival->conn;
	bool by_write = conn->rdm->config->rendezvous_by_write;

	arrival->state =
		by_write ? SETTLE_ARRIVAL_ASKING : SETTLE_ARRIVAL_READING;
	arrival->exposed = arrival->target.vector;
	arrival->err = -expose(arrival, by_write ? FI_REMOTE_WRITE : FI_READ);
	/* rxm never finishes a send for which it has nothing to write. */
	if (by_write && !arrival->exposed.len) {
		settle_vector_init(&arrival->exposed,
				   &(struct iovec){ &arrival->dummy, 1 }, NULL,
				   1, 1);
		if (expose(arrival, FI_REMOTE_WRITE))
			settle_conn_cut(conn);
	}
	if (!conn->rdm->closing)
		settle_conn_queue(conn, &arrival->task);
}

void settle_arrival_start(struct settle_arrival *arrival)
{
	struct settle_message *message = &arrival->message;

	arrival->matched = true;
	if (arrival->state == SETTLE_ARRIVAL_OFFERED) {
		start_rendezvous(arrival);
		return;
	}
	settle_scatter(arrival->target.vector.iov, arrival->target.vector.count,
		       0, message->payload, arrival->offset);
	free(message->payload);
	message->payload = NULL;
}

void settle_arrival_on_write_done(struct settle_conn *conn,
				  const struct settle_header *header)
{
	struct settle_table_link *link = settle_table_find(
		&conn->rdm->arrivals, header->msg_id ^ (uintptr_t)conn);

	for (; link; link = settle_table_next(link)) {
		struct settle_arrival *arrival =
			settle_container(link, struct settle_arrival, by_id);

		if (arrival->conn == conn) {
			end(arrival, 0);
			return;
		}
	}
	settle_conn_protocol_error(conn,
				   "it reports a write that was not asked for");
}

void settle_arrival_on_work(struct settle_arrival *arrival, bool success)
{
	arrival->failed |= !success;
	if (--arrival->outstanding || arrival->failed)
		return;
	if (arrival->state == SETTLE_ARRIVAL_TELLING) {
		end(arrival, 0);
	} else if (arrival->offset == arrival->exposed.len) {
		arrival->state = SETTLE_ARRIVAL_TELLING;
		settle_conn_queue(arrival->conn, &arrival->task);
	}
}
