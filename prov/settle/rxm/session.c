/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/session.h"

#include "rdm/crash.h"
#include "rdm/session.h"

/* For one peer, and for all before each is held to the fewest. */
#define MOST_KEPT_BYTES ((size_t)4 << 20)
#define MOST_KEPT_IN_ALL ((size_t)64 << 20)

bool settle_session_introduce(struct settle_rxm_conn *conn)
{
	struct settle_work *work =
		settle_rxm_take_packet(conn, SETTLE_PACKET_INTRODUCTION, 0);

	if (!work)
		return false;
	settle_process_self(settle_payload(work->packet));
	settle_rxm_queue_packet(conn, work);
	return true;
}

void settle_session_ask(struct settle_rxm_conn *conn)
{
	if (conn->asking)
		return;
	conn->asking = true;
	settle_rxm_owe(conn, SETTLE_PACKET_QUESTION);
}

bool settle_session_is_full(struct settle_rxm_conn *conn)
{
	const struct settle_works *works = &conn->rxm->works;

	if (conn->kept.count * works->packet_size >= MOST_KEPT_BYTES ||
	    works->kept * works->packet_size >= MOST_KEPT_IN_ALL)
		settle_session_ask(conn);
	return conn->asking;
}

/* A shared receive can hold a packet of an earlier connection. */
bool settle_session_admit(struct settle_rxm_conn *conn,
			  const struct settle_header *header)
{
	uint32_t ack = (uint32_t)(header->ctrl_data >> 32);
	struct settle_kept *kept = &conn->kept;
	const char *flaw = NULL;

	if (settle_is_after(ack, kept->sent))
		flaw = "it acknowledges a packet that was not sent";
	else if (ack - kept->acknowledged - 1 <
		 kept->resent - kept->acknowledged)
		settle_kept_acknowledge(kept, &conn->rxm->works, ack);

	if (settle_packet_is_numbered(header) &&
	    header->number != conn->arrived + 1) {
		if (!settle_is_after(header->number, conn->arrived) ||
		    conn->base.state == SETTLE_CONN_BROKEN)
			return false;
		flaw = "it has skipped a packet";
	}
	if (flaw)
		settle_conn_protocol_error(&conn->base, flaw);
	return !flaw;
}

void settle_session_on_packet(struct settle_rxm_conn *conn,
			      const struct settle_header *header)
{
	switch (header->type) {
	case SETTLE_PACKET_INTRODUCTION:
		/* Without memory, the peer merely does not learn who we are. */
		if (!conn->base.session.met && conn->rxm->rdm.quirks->verbs)
			settle_session_introduce(conn);
		settle_session_meet(&conn->base, settle_payload(header));
		break;
	case SETTLE_PACKET_QUESTION:
		settle_rxm_owe(conn, SETTLE_PACKET_ANSWER);
		break;
	case SETTLE_PACKET_ANSWER:
		conn->asking = false;
		break;
	case SETTLE_PACKET_GOODBYE:
		settle_session_on_goodbye(&conn->base);
		conn->base.session.given_up = header->number != conn->arrived;
		if (header->size)
			settle_crash_hear(&conn->base, settle_payload(header));
		break;
	default:
		break;
	}
}

/* As an inject, since a close lets those leave. It may have the last credit. */
void settle_rxm_say_goodbye(struct settle_conn *base)
{
	struct settle_rxm_conn *conn = settle_to_rxm_conn(base);
	const struct settle_crash *crash = settle_crash_recent(base->rdm);
	struct settle_work *work;

	if (conn->flow_control && !conn->credits)
		return;
	work = settle_rxm_take_work(conn, SETTLE_WORK_INJECT);
	if (!work)
		return;
	work->kind = SETTLE_KINDS;
	settle_header_init(work->packet, SETTLE_PACKET_GOODBYE, 0);
	if (crash) {
		work->packet->size = sizeof(*crash);
		memcpy(settle_payload(work->packet), crash, sizeof(*crash));
	}
	settle_rxm_posted(
		conn, work,
		settle_rxm_send_at_once(conn, work, work->packet->size, 0));
}

void settle_rxm_tidy(struct settle_conn *base)
{
	struct settle_rxm_conn *conn = settle_to_rxm_conn(base);

	if (conn->told != conn->arrived)
		settle_rxm_owe(conn, SETTLE_PACKET_ACK);
}
