/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/completion.h"

#include "base/log.h"
#include "rdm/receive.h"
#include "rxm/atomic.h"
#include "rxm/cm.h"
#include "rxm/finish.h"
#include "rxm/rma.h"
#include "rxm/session.h"
#include "rxm/bundle.h"

/* A socket holds about this many of the smallest packets. */
#define SOCKET_PACKETS 131072

static bool dispatch(struct settle_rxm_conn *conn,
		     const struct settle_header *header)
{
	struct settle_envelope envelope;

	switch (header->type) {
	case SETTLE_PACKET_EAGER:
		envelope = settle_header_envelope(header);
		return settle_receive_whole(&conn->base, &envelope,
					    settle_payload(header));
	case SETTLE_PACKET_BUNDLE:
		return settle_bundle_on_packet(conn, header);
	case SETTLE_PACKET_SEGMENT:
		if (settle_segment_place(header) != SETTLE_SEGMENT_FIRST)
			return settle_rxm_arrival_on_segment(conn, header);
		return settle_rxm_arrival_begin(conn, header);
	case SETTLE_PACKET_RENDEZVOUS:
		return settle_rxm_arrival_begin(conn, header);
	case SETTLE_PACKET_READ_DONE:
		settle_send_on_read_done(conn, header);
		return true;
	case SETTLE_PACKET_WRITE_REQUEST:
		settle_send_on_write_request(conn, header);
		return true;
	case SETTLE_PACKET_WRITE_DONE:
	case SETTLE_PACKET_WITHDRAW:
	case SETTLE_PACKET_OFFER_AGAIN:
	case SETTLE_PACKET_REVOKED:
		return settle_rxm_arrival_on_news(conn, header);
	case SETTLE_PACKET_ASK_AGAIN:
		return settle_send_on_ask_again(conn, header);
	case SETTLE_PACKET_DROPPED:
		settle_send_on_dropped(conn, header);
		return true;
	case SETTLE_PACKET_NOTICE:
	case SETTLE_PACKET_WRITE:
	case SETTLE_PACKET_CHECK:
	case SETTLE_PACKET_VERDICT:
		return settle_rma_on_packet(conn, header);
	case SETTLE_PACKET_ATOMIC:
		/* A receipt is owed even then. */
		return (conn->rxm->rdm.closing && header->atomic.count) ||
		       settle_atomic_on_request(conn, header);
	case SETTLE_PACKET_ATOMIC_REPLY:
		settle_atomic_on_reply(conn, header);
		return true;
	case SETTLE_PACKET_CREDIT:
		conn->credits += (uint32_t)header->ctrl_data;
		return true;
	default:
		settle_session_on_packet(conn, header);
		return true;
	}
}

/* A reply that goes out meanwhile acknowledges only those before it. */
static bool dispatch_in_session(struct settle_rxm_conn *conn,
				const struct settle_header *header)
{
	if (!settle_session_admit(conn, header))
		return true;
	if (!dispatch(conn, header))
		return false;
	conn->arrived += settle_packet_is_numbered(header);
	return true;
}

/* Only the event says who has accepted, and a packet can overtake it. */
static bool hear_accept(struct settle_rxm_conn *conn)
{
	if (conn->base.state == SETTLE_CONN_CONNECTING)
		settle_rxm_read_events(conn->rxm);
	if (conn->unproven)
		settle_conn_break(&conn->base, SETTLE_END_SUPERSEDED,
				  FI_ECONNRESET);
	return !conn->unproven;
}

/*
 * rxm 1.17 leaves the header off a small tagged message, and lets tcp carry it.
 */
static bool take_headerless(struct settle_rxm_conn *conn, const void *payload,
			    const struct fi_cq_tagged_entry *entry)
{
	uint32_t flags = (uint32_t)(entry->flags & FI_REMOTE_CQ_DATA);
	struct settle_envelope envelope = { .size = entry->len,
					    .data = flags ? entry->data : 0,
					    .tag = entry->tag,
					    .flags = flags,
					    .tagged = true };

	return settle_receive_whole(&conn->base, &envelope, payload);
}

/* Only the header says whose packet a shared receive has taken. */
static struct settle_rxm_conn *sender_of(struct settle_rxm *rxm,
					 const struct settle_header *header,
					 size_t size)
{
	struct settle_table_link *link;

	if (size < offsetof(struct settle_header, msg_id)) {
		settle_complain("dropping a packet that is too short to name "
				"its connection");
		return NULL;
	}
	link = settle_table_find(&rxm->conns_by_id, header->conn_id);
	if (link)
		return settle_container(link, struct settle_rxm_conn, by_id);
	SETTLE_INFO(EP_DATA, "dropping a packet of no open connection\n");
	return NULL;
}

static const char too_long_flaw[] =
	"a packet is longer than FI_OFI_RXM_BUFFER_SIZE";

static bool take_packet(struct settle_rxm *rxm, const struct settle_work *work,
			const struct fi_cq_tagged_entry *entry)
{
	struct settle_rxm_conn *conn = work->conn;
	const char *flaw;

	if (!conn)
		conn = sender_of(rxm, work->packet, entry->len);
	if (!conn || conn->base.broke_protocol)
		return true;
	if (settle_unlikely(conn->base.state != SETTLE_CONN_UP) &&
	    !hear_accept(conn))
		return true;
	conn->base.received++;
	conn->base.challenged = 0;
	if (entry->len > sizeof(*work->packet) + conn->packet_limit)
		flaw = too_long_flaw;
	else if (entry->flags & FI_TAGGED && !conn->base.session.agreed)
		return take_headerless(conn, work->packet, entry);
	else
		flaw = settle_wire_check_packet(work->packet, entry->len,
						conn->base.session.agreed);
	if (flaw) {
		/* We may have left without reading what was agreed. */
		if (conn->base.was_up || conn->base.state != SETTLE_CONN_BROKEN)
			settle_conn_protocol_error(&conn->base, flaw);
		return true;
	}
	return conn->base.session.agreed ?
		       dispatch_in_session(conn, work->packet) :
		       dispatch(conn, work->packet);
}

/* verbs reports a write with data on a shared context as a plain receive. */
static bool is_remote_write(const struct fi_cq_tagged_entry *entry)
{
	return entry->flags & FI_REMOTE_CQ_DATA && !(entry->flags & FI_TAGGED);
}

static bool report_write(struct settle_rxm *rxm,
			 const struct settle_rxm_conn *conn,
			 const struct fi_cq_tagged_entry *entry)
{
	struct settle_envelope envelope = { .size = entry->len,
					    .data = entry->data,
					    .flags = FI_REMOTE_CQ_DATA };

	return settle_target_report_write(
		&rxm->rdm, conn ? conn->base.peer : NULL, &envelope);
}

static bool handle(struct settle_rxm *rxm,
		   const struct fi_cq_tagged_entry *entry)
{
	struct settle_work *work =
		settle_work_find(&rxm->works, entry->op_context);

	if (work && work->type != SETTLE_WORK_RECEIVE) {
		settle_rxm_finish_work(work, 0);
		return true;
	}
	if (is_remote_write(entry)) {
		if (!report_write(rxm, work ? work->conn : NULL, entry))
			return false;
	} else if (work && !take_packet(rxm, work, entry)) {
		return false;
	}
	if (work)
		settle_rxm_repost(rxm, work);
	return true;
}

static void handle_failed_receive(struct settle_rxm *rxm,
				  struct settle_work *work, bool too_long,
				  int err)
{
	struct settle_rxm_conn *conn = work->conn;

	if (!conn) {
		/* verbs leaves no header, and ends the connection itself. */
		if (too_long && !rxm->rdm.quirks->verbs)
			conn = sender_of(rxm, work->packet,
					 sizeof(*work->packet));
		if (conn)
			settle_conn_protocol_error(&conn->base, too_long_flaw);
		else if (too_long)
			settle_complain("%s", too_long_flaw);
		settle_rxm_repost(rxm, work);
		return;
	}
	settle_rxm_release_work(conn, work);
	conn->receives_wanted = 0;
	/* The event that ends a handshake says more than the flush does. */
	conn->flushed = true;
	if (too_long)
		settle_conn_protocol_error(&conn->base, too_long_flaw);
	else if (conn->base.state >= SETTLE_CONN_UP)
		settle_conn_break(&conn->base, SETTLE_END_LOST, err);
}

/* A bad key or descriptor, as opposed to the end of the connection. */
static bool is_own_fault(const struct settle_rxm *rxm,
			 const struct settle_work *work,
			 const struct settle_err_entry *error)
{
	if ((work->type != SETTLE_WORK_OPERATION &&
	     work->type != SETTLE_WORK_INJECT) ||
	    !settle_kind_is_rma(work->kind) ||
	    work->replay == SETTLE_REPLAY_PACKET)
		return false;
	if (!rxm->rdm.quirks->verbs)
		return error->err == EFAULT;
	return error->err != FI_ECANCELED &&
	       error->prov_errno != SETTLE_VERBS_FAILED_AT_PEER &&
	       error->prov_errno != SETTLE_VERBS_RETRY_EXCEEDED;
}

static void handle_error(struct settle_rxm *rxm,
			 const struct settle_err_entry *error)
{
	struct settle_work *work =
		settle_work_find(&rxm->works, error->entry.op_context);
	int verbs_status = rxm->rdm.quirks->verbs ? error->prov_errno : 0;
	int err = verbs_status == SETTLE_VERBS_RETRY_EXCEEDED ?
			  FI_EHOSTUNREACH :
			  FI_ECONNRESET;

	rxm->next_events = 0;
	if (!work)
		return;
	if (work->type == SETTLE_WORK_RECEIVE) {
		handle_failed_receive(
			rxm, work,
			error->err == FI_ETRUNC ||
				verbs_status == SETTLE_VERBS_TOO_LONG ||
				verbs_status == SETTLE_VERBS_BAD_WORK_REQUEST,
			err);
		return;
	}
	if (is_own_fault(rxm, work, error)) {
		work->err = error->err ? abs(error->err) : FI_EOTHER;
		work->prov_errno = error->prov_errno;
		if (work->op) {
			work->op->tx.err = work->err;
			work->op->tx.prov_errno = work->prov_errno;
		}
	}
	settle_rxm_fail(work->conn, err);
	/* Otherwise it is replayed, or ends with the session. */
	if (!work->replay)
		settle_rxm_finish_work(work, err);
}

/* With no read between them: in tcp 1.17 each read visits every endpoint. */
static bool read_errors(struct settle_rxm *rxm)
{
	uint64_t before = rxm->completions;

	for (;;) {
		char data[64];
		struct settle_err_entry error = { .err_data = data,
						  .err_data_size =
							  sizeof(data) };

		if (settle_compat_readerr(rxm->cq, &error) <= 0)
			return rxm->completions != before;
		rxm->completions++;
		handle_error(rxm, &error);
	}
}

bool settle_completions_read(struct settle_rxm *rxm)
{
	if (settle_likely(!settle_completions_stalled(rxm))) {
		ssize_t count = fi_cq_read(rxm->cq, rxm->batch,
					   SETTLE_COMPLETION_BATCH);

		if (count <= 0)
			return count == -FI_EAVAIL && read_errors(rxm);
		rxm->batch_size = (size_t)count;
		rxm->batch_done = 0;
		rxm->batch_number++;
	}
	for (; rxm->batch_done < rxm->batch_size; rxm->batch_done++) {
		/*
		 * Without FI_TAGGED the tag is not looked at, and may be
		 * absent.
		 */
		if (!handle(rxm, (void *)((char *)rxm->batch +
					  rxm->batch_done * rxm->entry_size))) {
			settle_rdm_retry_later(&rxm->rdm);
			return false;
		}
		rxm->completions++;
	}
	return true;
}

void settle_completions_drain(struct settle_rxm *rxm)
{
	uint64_t limit = rxm->completions + settle_works_size(&rxm->works) +
			 (rxm->rdm.quirks->verbs ? 0 : SOCKET_PACKETS);

	while (settle_completions_read(rxm) && rxm->completions < limit)
		continue;
}
