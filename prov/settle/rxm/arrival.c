/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/arrival.h"

#include "rdm/receive.h"

static bool run(struct settle_rxm_conn *conn, struct settle_task *task);

static struct settle_rxm_conn *conn_of(const struct settle_rxm_arrival *arrival)
{
	return settle_to_rxm_conn(arrival->base.conn);
}

bool settle_rxm_arrival_begin(struct settle_rxm_conn *conn,
			      const struct settle_header *header)
{
	struct settle_envelope envelope = settle_header_envelope(header);
	bool in_segments = header->type == SETTLE_PACKET_SEGMENT;
	struct settle_rxm_arrival *arrival;
	struct settle_posted *posted;

	if (in_segments && conn->segmented) {
		settle_conn_protocol_error(
			&conn->base,
			"a segmented message began within another");
		return true;
	}
	arrival = calloc(1, sizeof(*arrival));
	if (!arrival)
		return false;
	settle_arrival_init(&arrival->base, &conn->base, &envelope);
	posted = settle_receive_find(&conn->base, &envelope);
	if (!in_segments) {
		arrival->state = SETTLE_ARRIVAL_OFFERED;
		memcpy(&arrival->remote, settle_payload(header),
		       sizeof(arrival->remote));
		settle_table_insert(&conn->rxm->arrivals, &arrival->by_id,
				    header->msg_id ^ (uintptr_t)conn);
	} else if (posted || settle_arrival_make_room(&arrival->base,
						      header->segment_size)) {
		conn->segmented = arrival;
	} else {
		free(arrival);
		return false;
	}
	arrival->msg_id = header->msg_id;
	arrival->task.run = run;
	settle_list_init(&arrival->task.link);
	settle_receive_begin(&arrival->base, posted,
			     in_segments ? envelope.size : 0);
	return !in_segments || settle_rxm_arrival_on_segment(conn, header);
}

static void end(struct settle_rxm_arrival *arrival, int err)
{
	struct settle_rxm_conn *conn = conn_of(arrival);
	struct settle_rxm *rxm = conn->rxm;

	if (conn->segmented == arrival)
		conn->segmented = NULL;
	if (arrival->state != SETTLE_ARRIVAL_SEGMENTS)
		settle_table_remove(&rxm->arrivals, &arrival->by_id);
	settle_list_remove(&arrival->task.link);
	settle_vector_close_keys(&arrival->exposed, &rxm->rdm.domain->keys,
				 arrival->keys, err || arrival->err);
	settle_arrival_end(&arrival->base, err, arrival->err);
}

void settle_rxm_arrival_abort(struct settle_rxm_arrival *arrival)
{
	struct settle_rxm_conn *conn = conn_of(arrival);
	bool whole = arrival->state == SETTLE_ARRIVAL_TELLING;

	end(arrival, whole ? 0 : conn->base.err);
}

bool settle_rxm_arrival_on_segment(struct settle_rxm_conn *conn,
				   const struct settle_header *header)
{
	struct settle_rxm_arrival *arrival = conn->segmented;
	bool last = settle_segment_place(header) == SETTLE_SEGMENT_LAST;
	size_t len = header->segment_size, left;

	if (!arrival || arrival->msg_id != header->msg_id) {
		settle_conn_protocol_error(&conn->base,
					   "a segment belongs to no message");
		return true;
	}
	left = arrival->base.message.size - arrival->base.offset;
	if (len > left || (last && len != left)) {
		settle_conn_protocol_error(
			&conn->base,
			"segments do not add up to their message's size");
		return true;
	}
	if (arrival->base.matched)
		settle_scatter(arrival->base.target.vector.iov,
			       arrival->base.target.vector.count,
			       arrival->base.offset, settle_payload(header),
			       len);
	else if (settle_arrival_make_room(&arrival->base, len))
		memcpy(arrival->base.message.payload + arrival->base.offset,
		       settle_payload(header), len);
	else
		return false;
	arrival->base.offset += len;
	if (last)
		end(arrival, 0);
	return true;
}

static struct settle_work *take_work(struct settle_rxm_arrival *arrival)
{
	struct settle_work *work =
		settle_rxm_take_work(conn_of(arrival), SETTLE_WORK_ARRIVAL);

	if (work)
		work->arrival = arrival;
	return work;
}

static bool posted(struct settle_rxm_arrival *arrival, struct settle_work *work,
		   ssize_t ret)
{
	if (!settle_rxm_posted(conn_of(arrival), work, ret))
		return false;
	arrival->outstanding++;
	return true;
}

static bool read_region(struct settle_rxm_arrival *arrival)
{
	const struct fi_rma_iov *region =
		&arrival->remote.iov[arrival->remote_done];
	struct settle_vector slice;
	struct settle_work *work;

	settle_vector_slice(&arrival->exposed, arrival->keys,
			    arrival->base.offset, region->len, &slice);
	if (slice.len) {
		work = take_work(arrival);
		if (!work || !posted(arrival, work,
				     settle_rxm_transfer(conn_of(arrival), work,
							 true, &slice, region)))
			return false;
	}
	arrival->base.offset += slice.len;
	arrival->remote_done++;
	return true;
}

/* The receive waits for this: its program may close once it has completed. */
static bool tell_of_reads(struct settle_rxm_arrival *arrival)
{
	struct settle_work *work = take_work(arrival);

	if (!work)
		return false;
	settle_header_init(work->packet, SETTLE_PACKET_READ_DONE,
			   arrival->msg_id);
	return posted(arrival, work,
		      settle_rxm_send(conn_of(arrival), work, 0, 0));
}

static bool ask_for_writes(struct settle_rxm_arrival *arrival)
{
	struct settle_rxm_conn *conn = conn_of(arrival);
	struct settle_work *work = settle_rxm_take_packet(
		conn, SETTLE_PACKET_WRITE_REQUEST, arrival->msg_id);

	if (!work)
		return false;
	settle_wire_offer(&arrival->exposed, arrival->keys,
			  settle_payload(work->packet));
	if (!settle_rxm_posted(
		    conn, work,
		    settle_rxm_send(conn, work, sizeof(arrival->remote), 0)))
		return false;
	arrival->state = SETTLE_ARRIVAL_ASKED;
	/* Nothing goes into the receive, so it need not wait for the peer. */
	if (arrival->exposed.iov[0].iov_base == &arrival->dummy) {
		settle_target_finish(&conn->rxm->rdm, &arrival->base.target,
				     &arrival->base.message, arrival->err);
		arrival->base.target.op = NULL;
	}
	return true;
}

/* The break may have come of a key that the sender has since replaced. */
static bool ask_again(struct settle_rxm_arrival *arrival)
{
	struct settle_rxm_conn *conn = conn_of(arrival);
	struct settle_work *work = settle_rxm_take_packet(
		conn, SETTLE_PACKET_ASK_AGAIN, arrival->msg_id);

	if (!work ||
	    !settle_rxm_posted(conn, work, settle_rxm_send(conn, work, 0, 0)))
		return false;
	arrival->state = SETTLE_ARRIVAL_ASKED_AGAIN;
	return true;
}

static bool run(struct settle_rxm_conn *conn settle_unused,
		struct settle_task *task)
{
	struct settle_rxm_arrival *arrival =
		settle_container(task, struct settle_rxm_arrival, task);

	if (arrival->state == SETTLE_ARRIVAL_ASKING)
		return ask_for_writes(arrival);
	if (arrival->state == SETTLE_ARRIVAL_ASKING_AGAIN)
		return ask_again(arrival);
	while (arrival->base.offset < arrival->exposed.len) {
		if (!read_region(arrival))
			return false;
	}
	if (arrival->outstanding)
		return true;
	arrival->state = SETTLE_ARRIVAL_TELLING;
	return tell_of_reads(arrival);
}

static int expose(struct settle_rxm_arrival *arrival, uint64_t access)
{
	int ret = settle_vector_open_keys(
		&arrival->exposed, &conn_of(arrival)->rxm->rdm.domain->keys,
		access, arrival->keys);

	if (ret)
		arrival->exposed = (struct settle_vector){ 0 };
	return ret;
}

/* If the receive fails here, the sender is told all the same. */
void settle_rxm_arrival_start(struct settle_arrival *base)
{
	struct settle_rxm_arrival *arrival =
		settle_container(base, struct settle_rxm_arrival, base);
	struct settle_rxm_conn *conn = conn_of(arrival);
	bool by_write = conn->rxm->rdm.config->rendezvous_by_write;

	if (arrival->state != SETTLE_ARRIVAL_OFFERED)
		return;
	arrival->state =
		by_write ? SETTLE_ARRIVAL_ASKING : SETTLE_ARRIVAL_READING;
	arrival->exposed = arrival->base.target.vector;
	arrival->err = -expose(arrival, by_write ? FI_REMOTE_WRITE : FI_READ);
	/* rxm never finishes a send for which it has nothing to write. */
	if (by_write && !arrival->exposed.len) {
		settle_vector_init(&arrival->exposed,
				   &(struct iovec){ &arrival->dummy, 1 }, NULL,
				   1, 1);
		if (expose(arrival, FI_REMOTE_WRITE))
			settle_conn_cut(&conn->base);
	}
	if (!conn->rxm->rdm.closing)
		settle_rxm_queue(conn, &arrival->task);
}

static struct settle_rxm_arrival *find(struct settle_rxm_conn *conn,
				       uint64_t msg_id)
{
	struct settle_table_link *link = settle_table_find(
		&conn->rxm->arrivals, msg_id ^ (uintptr_t)conn);

	for (; link; link = settle_table_next(link)) {
		struct settle_rxm_arrival *arrival = settle_container(
			link, struct settle_rxm_arrival, by_id);

		if (conn_of(arrival) == conn)
			return arrival;
	}
	return NULL;
}

static bool drop(struct settle_rxm_arrival *arrival)
{
	struct settle_rxm_conn *conn = conn_of(arrival);
	struct settle_work *work = settle_rxm_take_packet(
		conn, SETTLE_PACKET_DROPPED, arrival->msg_id);

	if (!work)
		return false;
	settle_receive_withdraw(&arrival->base);
	end(arrival, 0);
	settle_rxm_queue_packet(conn, work);
	return true;
}

bool settle_rxm_arrival_on_news(struct settle_rxm_conn *conn,
				const struct settle_header *header)
{
	struct settle_rxm_arrival *arrival = find(conn, header->msg_id);
	bool asked = arrival && arrival->state == SETTLE_ARRIVAL_ASKED;
	bool again = arrival && arrival->state == SETTLE_ARRIVAL_ASKED_AGAIN;

	if (header->type == SETTLE_PACKET_WITHDRAW)
		return !arrival || settle_receive_is_taken(&arrival->base) ||
		       drop(arrival);
	if (header->type == SETTLE_PACKET_WRITE_DONE && asked) {
		end(arrival, 0);
	} else if (header->type == SETTLE_PACKET_REVOKED && (asked || again)) {
		arrival->err = FI_ECONNRESET;
		end(arrival, 0);
	} else if (header->type == SETTLE_PACKET_OFFER_AGAIN && again &&
		   header->size == arrival->base.message.size) {
		memcpy(&arrival->remote, settle_payload(header),
		       sizeof(arrival->remote));
		arrival->state = SETTLE_ARRIVAL_READING;
		settle_rxm_queue(conn, &arrival->task);
	} else {
		settle_conn_protocol_error(
			&conn->base,
			header->type == SETTLE_PACKET_WRITE_DONE ?
				"it reports a write that was not asked for" :
				"it answers a question that was not asked");
	}
	return true;
}

void settle_rxm_arrival_restart(struct settle_rxm_arrival *arrival,
				bool hopeless)
{
	struct settle_rxm_conn *conn = conn_of(arrival);

	arrival->state = SETTLE_ARRIVAL_ASKING_AGAIN;
	arrival->base.offset = arrival->remote_done = 0;
	arrival->outstanding--;
	if (hopeless) {
		settle_vector_close_keys(&arrival->exposed,
					 &conn->rxm->rdm.domain->keys,
					 arrival->keys, true);
		arrival->exposed = (struct settle_vector){ 0 };
		arrival->err = FI_EIO;
	}
	if (settle_list_empty(&arrival->task.link))
		settle_rxm_queue(conn, &arrival->task);
}

void settle_rxm_arrival_on_work(struct settle_rxm_arrival *arrival,
				bool success)
{
	arrival->failed |= !success;
	if (--arrival->outstanding || arrival->failed)
		return;
	if (arrival->state == SETTLE_ARRIVAL_TELLING) {
		end(arrival, 0);
	} else if (arrival->base.offset == arrival->exposed.len) {
		arrival->state = SETTLE_ARRIVAL_TELLING;
		settle_rxm_queue(conn_of(arrival), &arrival->task);
	}
}
