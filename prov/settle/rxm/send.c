/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/send.h"

#include "base/socket.h"
#include "rdm/op.h"

static bool run(struct settle_rxm_conn *conn, struct settle_task *task);

struct settle_work *settle_send_take_work(struct settle_rxm_conn *conn,
					  const struct settle_request *request)
{
	return settle_rxm_take_work(conn, request->inject ?
						  SETTLE_WORK_INJECT :
						  SETTLE_WORK_OPERATION);
}

void settle_send_accept_work(struct settle_work *work,
			     const struct settle_request *request)
{
	work->kind = (uint8_t)request->kind;
	if (request->inject)
		return;
	work->op = settle_op_accept_transmit(&work->conn->base, request);
	work->op->tx.work = work;
}

struct settle_send *settle_send_create(struct settle_rxm_conn *conn,
				       enum settle_packet_type type)
{
	struct settle_rxm *rxm = conn->rxm;
	struct settle_send *send = calloc(1, sizeof(*send));

	if (!send)
		return NULL;
	send->conn = conn;
	send->task.run = run;
	settle_list_init(&send->task.link);
	settle_header_init(&send->header, type, ++rxm->next_msg_id);
	settle_list_append(&conn->sends, &send->link);
	settle_table_insert(&rxm->sends, &send->by_id, send->header.msg_id);
	return send;
}

void settle_send_accept(struct settle_send *send,
			const struct settle_request *request)
{
	send->inject = request->inject;
	if (request->inject)
		return;
	send->op = settle_op_accept_transmit(&send->conn->base, request);
	send->op->tx.send = send;
	send->op->op.state |= SETTLE_OP_AWAITS_PEER;
}

void settle_send_destroy(struct settle_send *send, bool revoke)
{
	struct settle_rxm *rxm = send->conn->rxm;

	if (send->op)
		send->op->tx.send = NULL;
	send->conn->awaiting_replies -= send->state == SETTLE_SEND_ASKED;
	settle_vector_close_keys(&send->vector, &rxm->rdm.domain->keys,
				 send->keys, revoke);
	settle_table_remove(&rxm->sends, &send->by_id);
	settle_list_remove(&send->task.link);
	settle_list_remove(&send->link);
	settle_rdm_free_copy(&rxm->rdm, send->copy, send->vector.len);
	free(send);
}

void settle_send_await_reply(struct settle_send *send)
{
	send->state = SETTLE_SEND_ASKED;
	send->conn->awaiting_replies++;
}

/* A peer can answer before our own work has completed, or without reading. */
static void disown_works(struct settle_send *send)
{
	struct settle_work *work;

	settle_list_for_each(&send->conn->works, struct settle_work, work,
			     link) {
		if (work->type == SETTLE_WORK_SEND && work->send == send)
			work->type = SETTLE_WORK_CONTROL;
	}
}

void settle_send_finish(struct settle_send *send, int err)
{
	struct settle_rdm_op *op = send->op;

	if (send->inject)
		settle_tracker_count(&send->conn->rxm->rdm.ep.track,
				     SETTLE_ATOMIC, err);
	if (send->outstanding)
		disown_works(send);
	settle_send_destroy(send, false);
	if (op && err)
		settle_op_fail(op, err);
	else if (op)
		settle_op_succeed(op);
}

static void describe(struct settle_header *header,
		     const struct settle_request *request)
{
	header->op = request->kind == SETTLE_TSEND ? SETTLE_WIRE_TAGGED :
						     SETTLE_WIRE_MSG;
	header->flags = (uint32_t)(request->flags & FI_REMOTE_CQ_DATA);
	header->size = request->len;
	header->data = header->flags ? request->data : 0;
	header->tag = request->tag;
}

/*
 * A success on tcp means only that the socket has the data, unless tcp is asked
 * for an acknowledgement. That would make the kernel of a sender that has
 * closed discard what follows, so sends behind such a one wait for theirs too.
 */
static uint64_t core_level(const struct settle_rxm_conn *conn,
			   const struct settle_request *request)
{
	const uint64_t levels = FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE;

	if (conn->rxm->rdm.quirks->verbs || request->inject ||
	    !(request->flags & levels || conn->awaiting_acks))
		return 0;
	return FI_DELIVERY_COMPLETE;
}

static ssize_t send_eager(struct settle_rxm_conn *conn,
			  const struct settle_request *request)
{
	struct settle_work *work = settle_send_take_work(conn, request);

	if (!work)
		return -FI_EAGAIN;
	settle_header_init(work->packet, SETTLE_PACKET_EAGER, 0);
	describe(work->packet, request);
	if (request->count == 1 && request->len)
		memcpy(settle_payload(work->packet), request->iov->iov_base,
		       request->len);
	else
		settle_gather(settle_payload(work->packet), request->iov,
			      request->count, 0, request->len);
	if (!settle_rxm_posted(conn, work,
			       settle_rxm_send(conn, work, request->len,
					       core_level(conn, request))))
		return -FI_EAGAIN;
	settle_send_accept_work(work, request);
	return 0;
}

static struct settle_work *take_work(struct settle_send *send)
{
	struct settle_work *work =
		settle_rxm_take_work(send->conn, SETTLE_WORK_SEND);

	if (work) {
		work->send = send;
		*work->packet = send->header;
	}
	return work;
}

static bool posted(struct settle_send *send, struct settle_work *work,
		   ssize_t ret)
{
	if (!settle_rxm_posted(send->conn, work, ret))
		return false;
	send->outstanding++;
	return true;
}

static bool post_data(struct settle_send *send)
{
	size_t most = send->conn->rxm->rdm.config->eager_limit;
	size_t len = settle_min(send->vector.len - send->offset, most);
	bool last = send->offset + len == send->vector.len;
	struct settle_work *work = take_work(send);
	struct settle_header *header;

	if (!work)
		return false;
	header = work->packet;
	if (header->type == SETTLE_PACKET_SEGMENT) {
		header->segment_size = (uint16_t)len;
		header->number = (uint32_t)(send->offset / most);
		header->ctrl_data =
			last ? SETTLE_SEGMENT_LAST : SETTLE_SEGMENT_MIDDLE;
		if (!send->offset)
			header->ctrl_data = SETTLE_SEGMENT_FIRST;
	}
	settle_gather(settle_payload(header), send->vector.iov,
		      send->vector.count, send->offset, len);
	if (!posted(send, work,
		    settle_rxm_send(send->conn, work, len,
				    last ? send->level : 0)))
		return false;
	send->offset += len;
	if (last)
		send->state = send->wants_receipt ? SETTLE_SEND_ASKING :
						    SETTLE_SEND_FINISHING;
	return true;
}

/*
 * An adapter's acknowledgement says nothing of the peer's process. But rxm
 * answers an atomic read of nothing, once it has handled all that came before.
 */
static bool ask_for_receipt(struct settle_send *send)
{
	const size_t size = sizeof(struct settle_atomic_request);
	struct settle_work *work = take_work(send);
	struct settle_header *header;

	if (!work)
		return false;
	header = work->packet;
	settle_header_init(header, SETTLE_PACKET_ATOMIC, send->header.msg_id);
	header->op = SETTLE_WIRE_FETCH;
	header->size = size;
	header->atomic.datatype = FI_UINT8;
	header->atomic.op = FI_ATOMIC_READ;
	memset(settle_payload(header), 0, size);
	if (!posted(send, work, settle_rxm_send(send->conn, work, size, 0)))
		return false;
	settle_send_await_reply(send);
	return true;
}

static bool has_more_to_write(const struct settle_send *send)
{
	return send->remote_done < send->remote.count &&
	       send->offset < send->vector.len;
}

static bool write_region(struct settle_send *send)
{
	const struct fi_rma_iov *region = &send->remote.iov[send->remote_done];
	struct settle_vector slice;
	struct settle_work *work;

	settle_vector_slice(&send->vector, send->keys, send->offset,
			    region->len, &slice);
	if (slice.len) {
		work = take_work(send);
		if (!work ||
		    !posted(send, work,
			    settle_rxm_transfer(send->conn, work, false, &slice,
						region)))
			return false;
	}
	send->offset += slice.len;
	send->remote_done++;
	return true;
}

/* Once they have completed, so that nothing can overtake them. */
static bool tell_of_writes(struct settle_send *send)
{
	bool revokes = send->state == SETTLE_SEND_REVOKING;
	struct settle_work *work = take_work(send);

	if (!work)
		return false;
	settle_header_init(work->packet,
			   revokes ? SETTLE_PACKET_REVOKED :
				     SETTLE_PACKET_WRITE_DONE,
			   send->header.msg_id);
	if (!posted(send, work,
		    settle_rxm_send(send->conn, work, 0, send->level)))
		return false;
	send->state = SETTLE_SEND_FINISHING;
	return true;
}

static bool run(struct settle_rxm_conn *conn settle_unused,
		struct settle_task *task)
{
	struct settle_send *send =
		settle_container(task, struct settle_send, task);

	while (send->state == SETTLE_SEND_COPYING) {
		if (!post_data(send))
			return false;
	}
	if (send->state == SETTLE_SEND_ASKING)
		return ask_for_receipt(send);
	if (send->state == SETTLE_SEND_TELLING ||
	    send->state == SETTLE_SEND_REVOKING)
		return tell_of_writes(send);
	while (send->state == SETTLE_SEND_WRITING && has_more_to_write(send)) {
		if (!write_region(send))
			return false;
	}
	if (send->state != SETTLE_SEND_WRITING || send->outstanding)
		return true;
	send->state = SETTLE_SEND_TELLING;
	return tell_of_writes(send);
}

static ssize_t offer(struct settle_send *send)
{
	struct settle_rxm_conn *conn = send->conn;
	struct settle_rdm_domain *domain = conn->rxm->rdm.domain;
	uint64_t access =
		domain->config.rendezvous_by_write ? FI_WRITE : FI_REMOTE_READ;
	struct settle_work *work;
	int ret = settle_vector_open_keys(&send->vector, &domain->keys, access,
					  send->keys);

	if (ret)
		return ret;
	work = settle_rxm_take_work(conn, SETTLE_WORK_CONTROL);
	if (!work)
		return -FI_EAGAIN;
	if (!domain->quirks->verbs)
		send->received_before =
			settle_socket_received(settle_conn_socket(&conn->base));
	*work->packet = send->header;
	settle_wire_offer(&send->vector, send->keys,
			  settle_payload(work->packet));
	send->state = SETTLE_SEND_OFFERED;
	return settle_rxm_posted(
		       conn, work,
		       settle_rxm_send(conn, work, sizeof(send->remote), 0)) ?
		       0 :
		       -FI_EAGAIN;
}

/*
 * Under rxm's name the adapter's acknowledgement is enough, as on stock: the
 * message is then in a receive buffer, and MPICH asks this of every send.
 */
static bool needs_receipt(const struct settle_rxm *rxm,
			  const struct settle_request *request)
{
	return request->flags & FI_DELIVERY_COMPLETE &&
	       rxm->rdm.quirks->verbs && !rxm->rdm.quirks->rxm &&
	       !request->inject;
}

ssize_t settle_send_post(struct settle_rxm_conn *conn,
			 const struct settle_request *request)
{
	const struct settle_rxm *rxm = conn->rxm;
	bool wants_receipt = needs_receipt(rxm, request);
	enum settle_packet_type type = SETTLE_PACKET_EAGER;
	struct settle_send *send;
	ssize_t ret;

	if (!settle_rxm_has_credit(conn))
		return -FI_EAGAIN;
	if (request->len > conn->packet_limit)
		type = request->len > rxm->rdm.config->segment_limit ?
			       SETTLE_PACKET_RENDEZVOUS :
			       SETTLE_PACKET_SEGMENT;
	else if (!wants_receipt)
		return send_eager(conn, request);

	send = settle_send_create(conn, type);
	if (!send)
		return -FI_EAGAIN;
	describe(&send->header, request);
	send->level = core_level(conn, request);
	send->wants_receipt = wants_receipt;
	settle_vector_init(&send->vector, request->iov, request->desc,
			   request->count, request->len);
	if (type == SETTLE_PACKET_RENDEZVOUS)
		ret = offer(send);
	else
		ret = post_data(send) ? 0 : -FI_EAGAIN;
	if (ret) {
		settle_send_destroy(send, false);
		return ret;
	}
	settle_send_accept(send, request);
	if (type != SETTLE_PACKET_RENDEZVOUS)
		settle_rxm_queue(conn, &send->task);
	return 0;
}

struct settle_send *settle_send_answered(struct settle_rxm_conn *conn,
					 const struct settle_header *header,
					 enum settle_send_state state)
{
	struct settle_table_link *link =
		settle_table_find(&conn->rxm->sends, header->msg_id);
	struct settle_send *send =
		link ? settle_container(link, struct settle_send, by_id) : NULL;

	if (send && send->conn == conn && send->state == state)
		return send;
	settle_conn_protocol_error(&conn->base,
				   "a reply answers nothing that was sent");
	return NULL;
}

void settle_send_on_read_done(struct settle_rxm_conn *conn,
			      const struct settle_header *header)
{
	struct settle_send *send =
		settle_send_answered(conn, header, SETTLE_SEND_OFFERED);

	if (!send)
		return;
	/* tcp's answers to the reads went out ahead of all that is pending. */
	conn->answered +=
		send->vector.len + send->vector.count * SETTLE_TCP_HEADER;
	settle_send_finish(send, 0);
}

void settle_send_on_write_request(struct settle_rxm_conn *conn,
				  const struct settle_header *header)
{
	struct settle_send *send =
		settle_send_answered(conn, header, SETTLE_SEND_OFFERED);

	if (!send)
		return;
	/* Only the end of the connection tells a stock peer that it is gone. */
	if (send->revoked && !conn->base.session.agreed) {
		settle_conn_cut(&conn->base);
		return;
	}
	memcpy(&send->remote, settle_payload(header), sizeof(send->remote));
	send->state =
		send->revoked ? SETTLE_SEND_REVOKING : SETTLE_SEND_WRITING;
	settle_rxm_queue(conn, &send->task);
}

bool settle_send_on_ask_again(struct settle_rxm_conn *conn,
			      const struct settle_header *header)
{
	struct settle_send *send =
		settle_send_answered(conn, header, SETTLE_SEND_OFFERED);
	struct settle_work *work;

	if (!send)
		return true;
	if (send->revoked) {
		send->state = SETTLE_SEND_REVOKING;
		settle_rxm_queue(conn, &send->task);
		return true;
	}
	work = settle_rxm_take_packet(conn, SETTLE_PACKET_OFFER_AGAIN,
				      header->msg_id);
	if (!work)
		return false;
	work->packet->size = send->header.size;
	settle_wire_offer(&send->vector, send->keys,
			  settle_payload(work->packet));
	settle_rxm_queue_packet(conn, work);
	return true;
}

void settle_send_on_dropped(struct settle_rxm_conn *conn,
			    const struct settle_header *header)
{
	struct settle_send *send =
		settle_send_answered(conn, header, SETTLE_SEND_OFFERED);
	struct settle_rdm_op *op = send ? send->op : NULL;

	if (op && !op->tx.withdrawn) {
		settle_conn_protocol_error(&conn->base,
					   "it dropped a message unasked");
		return;
	}
	if (send)
		settle_send_destroy(send, true);
	if (op)
		settle_op_fail_with(op, FI_ECANCELED, FI_SETTLE_NOT_DELIVERED);
}

void settle_send_restart(struct settle_send *send, bool hopeless)
{
	send->offset = send->remote_done = 0;
	send->outstanding--;
	if (hopeless) {
		send->state = SETTLE_SEND_REVOKING;
		send->err = FI_EIO;
	}
	if (settle_list_empty(&send->task.link))
		settle_rxm_queue(send->conn, &send->task);
}

void settle_send_on_work(struct settle_send *send, bool success)
{
	send->failed |= !success;
	if (--send->outstanding || send->failed)
		return;
	if (send->state == SETTLE_SEND_FINISHING && send->wants_receipt &&
	    !send->err && send->header.type == SETTLE_PACKET_RENDEZVOUS) {
		send->state = SETTLE_SEND_ASKING;
		settle_rxm_queue(send->conn, &send->task);
	} else if (send->state == SETTLE_SEND_FINISHING) {
		settle_send_finish(send, send->err);
	} else if (send->state == SETTLE_SEND_WRITING &&
		   settle_list_empty(&send->task.link)) {
		settle_rxm_queue(send->conn, &send->task);
	}
}
