/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/completion.h"

#include "base/log.h"
#include "rdm/arrival.h"
#include "rdm/atomic.h"
#include "rdm/op.h"
#include "rdm/receive.h"
#include "rdm/rma.h"
#include "rdm/send.h"
#include "rdm/teardown.h"

/* A socket holds about this many of the smallest packets. */
#define SOCKET_PACKETS 131072

static bool dispatch(struct settle_conn *conn,
		     const struct settle_header *header)
{
	switch (header->type) {
	case SETTLE_PACKET_SEGMENT:
		if (settle_segment_place(header) != SETTLE_SEGMENT_FIRST)
			return settle_arrival_on_segment(conn, header);
		break;
	case SETTLE_PACKET_READ_DONE:
		settle_send_on_read_done(conn, header);
		return true;
	case SETTLE_PACKET_WRITE_REQUEST:
		settle_send_on_write_request(conn, header);
		return true;
	case SETTLE_PACKET_WRITE_DONE:
		settle_arrival_on_write_done(conn, header);
		return true;
	case SETTLE_PACKET_ATOMIC:
		/* A receipt is owed even then. */
		return (conn->rdm->closing && header->atomic.count) ||
		       settle_atomic_on_request(conn, header);
	case SETTLE_PACKET_ATOMIC_REPLY:
		settle_atomic_on_reply(conn, header);
		return true;
	case SETTLE_PACKET_CREDIT:
		conn->credits += settle_min(header->ctrl_data, UINT32_MAX);
		return true;
	default:
		break;
	}
	return settle_receive_on_message(conn, header, settle_payload(header));
}

/*
 * rxm 1.17 leaves the header off a small tagged message, and lets tcp carry it.
 */
static bool take_headerless(struct settle_conn *conn, const void *payload,
			    const struct fi_cq_tagged_entry *entry)
{
	struct settle_header header;

	settle_header_init(&header, SETTLE_PACKET_EAGER, 0);
	header.op = SETTLE_WIRE_TAGGED;
	header.flags = (uint32_t)(entry->flags & FI_REMOTE_CQ_DATA);
	header.size = entry->len;
	header.data = entry->data;
	header.tag = entry->tag;
	return settle_receive_on_message(conn, &header, payload);
}

/* Only the header says whose packet a shared receive has taken. */
static struct settle_conn *sender_of(struct settle_rdm *rdm,
				     const struct settle_header *header,
				     size_t size)
{
	struct settle_table_link *link;

	if (size < offsetof(struct settle_header, msg_id)) {
		settle_complain("dropping a packet that is too short to name "
				"its connection");
		return NULL;
	}
	link = settle_table_find(&rdm->conns_by_id, header->conn_id);
	if (link)
		return settle_container(link, struct settle_conn, by_id);
	SETTLE_INFO(EP_DATA, "dropping a packet of no open connection\n");
	return NULL;
}

static bool take_packet(struct settle_rdm *rdm, const struct settle_work *work,
			const struct fi_cq_tagged_entry *entry)
{
	struct settle_conn *conn = work->conn;
	const char *flaw;

	if (!conn)
		conn = sender_of(rdm, work->packet, entry->len);
	if (!conn || conn->broke_protocol)
		return true;
	conn->received++;
	conn->challenged = 0;
	if (entry->flags & FI_TAGGED)
		return take_headerless(conn, work->packet, entry);
	flaw = settle_wire_check_packet(work->packet, entry->len);
	if (flaw)
		settle_conn_protocol_error(conn, flaw);
	else if (!dispatch(conn, work->packet))
		return false;
	return true;
}

/* verbs reports a write with data on a shared context as a plain receive. */
static bool is_remote_write(const struct fi_cq_tagged_entry *entry)
{
	return entry->flags & FI_REMOTE_CQ_DATA && !(entry->flags & FI_TAGGED);
}

static void end_work(struct settle_work *work, int err)
{
	struct settle_conn *conn = work->conn;
	enum settle_work_type type = work->type;
	struct settle_rdm_op *op = work->op;
	struct settle_send *send = work->send;
	struct settle_arrival *arrival = work->arrival;

	if (!err && work->end > conn->written)
		conn->written = work->end;
	conn->received += !err && work->reads;
	if (type == SETTLE_WORK_INJECT)
		settle_inject_end(conn, work, err);
	settle_conn_release_work(conn, work);

	if (type == SETTLE_WORK_OPERATION && op) {
		op->tx.work = NULL;
		if (!err)
			settle_op_succeed(op);
	} else if (type == SETTLE_WORK_SEND) {
		settle_send_on_work(send, !err);
	} else if (type == SETTLE_WORK_ARRIVAL) {
		settle_arrival_on_work(arrival, !err);
	} else if (type == SETTLE_WORK_PROBE) {
		conn->probing = false;
	}
}

static bool handle(struct settle_rdm *rdm,
		   const struct fi_cq_tagged_entry *entry)
{
	struct settle_work *work =
		settle_work_find(&rdm->works, entry->op_context);

	if (work && work->type != SETTLE_WORK_RECEIVE) {
		end_work(work, 0);
		return true;
	}
	if (is_remote_write(entry)) {
		if (!settle_rma_report_write(rdm, work ? work->conn : NULL,
					     entry))
			return false;
	} else if (work && !take_packet(rdm, work, entry)) {
		return false;
	}
	if (work)
		settle_conn_repost(rdm, work);
	return true;
}

static void handle_failed_receive(struct settle_rdm *rdm,
				  struct settle_work *work, bool too_long,
				  int err)
{
	const char *flaw = "a packet is longer than FI_OFI_RXM_BUFFER_SIZE";
	struct settle_conn *conn = work->conn;

	if (!conn) {
		/* verbs leaves no header, and ends the connection itself. */
		if (too_long && !rdm->quirks->verbs)
			conn = sender_of(rdm, work->packet,
					 sizeof(*work->packet));
		if (conn)
			settle_conn_protocol_error(conn, flaw);
		else if (too_long)
			settle_complain("%s", flaw);
		settle_conn_repost(rdm, work);
		return;
	}
	settle_conn_release_work(conn, work);
	conn->receives_wanted = 0;
	/* The event that ends a handshake says more than the flush does. */
	conn->flushed = true;
	if (too_long)
		settle_conn_protocol_error(conn, flaw);
	else if (conn->was_up)
		settle_conn_break(conn, SETTLE_END_LOST, err);
}

/* A bad key or descriptor, as opposed to the end of the connection. */
static bool is_own_fault(const struct settle_rdm *rdm,
			 const struct settle_work *work,
			 const struct settle_err_entry *error)
{
	if (work->type != SETTLE_WORK_OPERATION || !work->op ||
	    (work->kind != SETTLE_READ && work->kind != SETTLE_WRITE))
		return false;
	return rdm->quirks->verbs && error->err != FI_ECANCELED &&
	       error->prov_errno != SETTLE_VERBS_FAILED_AT_PEER &&
	       error->prov_errno != SETTLE_VERBS_RETRY_EXCEEDED;
}

static void handle_error(struct settle_rdm *rdm,
			 const struct settle_err_entry *error)
{
	struct settle_work *work =
		settle_work_find(&rdm->works, error->entry.op_context);
	int verbs_status = rdm->quirks->verbs ? error->prov_errno : 0;
	int err = verbs_status == SETTLE_VERBS_RETRY_EXCEEDED ?
			  FI_EHOSTUNREACH :
			  FI_ECONNRESET;

	rdm->next_events = 0;
	if (!work)
		return;
	if (work->type == SETTLE_WORK_RECEIVE) {
		handle_failed_receive(
			rdm, work,
			error->err == FI_ETRUNC ||
				verbs_status == SETTLE_VERBS_TOO_LONG ||
				verbs_status == SETTLE_VERBS_BAD_WORK_REQUEST,
			err);
		return;
	}
	if (is_own_fault(rdm, work, error)) {
		work->op->tx.err = error->err ? abs(error->err) : FI_EOTHER;
		work->op->tx.prov_errno = error->prov_errno;
	}
	settle_conn_fail(work->conn, err);
	end_work(work, err);
}

/* With no read between them: in tcp 1.17 each read visits every endpoint. */
static bool read_errors(struct settle_rdm *rdm)
{
	uint64_t before = rdm->completions;

	for (;;) {
		char data[64];
		struct settle_err_entry error = { .err_data = data,
						  .err_data_size =
							  sizeof(data) };

		if (settle_compat_readerr(rdm->cq, &error) <= 0)
			return rdm->completions != before;
		rdm->completions++;
		handle_error(rdm, &error);
	}
}

bool settle_completions_read(struct settle_rdm *rdm)
{
	if (settle_likely(!settle_completions_stalled(rdm))) {
		ssize_t count = fi_cq_read(rdm->cq, rdm->batch,
					   SETTLE_COMPLETION_BATCH);

		if (count <= 0)
			return count == -FI_EAVAIL && read_errors(rdm);
		rdm->batch_size = (size_t)count;
		rdm->batch_done = 0;
		rdm->batch_number++;
	}
	for (; rdm->batch_done < rdm->batch_size; rdm->batch_done++) {
		/*
		 * Without FI_TAGGED the tag is not looked at, and may be
		 * absent.
		 */
		if (!handle(rdm, (void *)((char *)rdm->batch +
					  rdm->batch_done * rdm->entry_size))) {
			settle_rdm_retry_later(rdm);
			return false;
		}
		rdm->completions++;
	}
	return true;
}

void settle_completions_drain(struct settle_rdm *rdm)
{
	uint64_t limit = rdm->completions + settle_works_size(&rdm->works) +
			 (rdm->quirks->verbs ? 0 : SOCKET_PACKETS);

	while (settle_completions_read(rdm) && rdm->completions < limit)
		continue;
}
