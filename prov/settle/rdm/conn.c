/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/conn.h"

#include "base/log.h"

void settle_conn_init(struct settle_conn *conn, struct settle_rdm *rdm,
		      struct settle_peer *peer, bool accepted)
{
	conn->rdm = rdm;
	conn->peer = settle_peer_hold(peer);
	conn->accepted = accepted;
	conn->state = accepted ? SETTLE_CONN_ACCEPTING : SETTLE_CONN_CONNECTING;
	conn->socket = -1;
	settle_list_init(&conn->ops);
	settle_list_init(&conn->arrivals);
	settle_list_init(&conn->broken_link);
	settle_list_init(&conn->watch_link);
	settle_list_init(&conn->burst.link);
	settle_list_init(&conn->session.link);
	settle_list_append(&rdm->conns, &conn->link);
	rdm->handshakes++;
}

void settle_conn_destroy(struct settle_conn *conn)
{
	conn->rdm->handshakes -= conn->state < SETTLE_CONN_UP;
	settle_liveness_destroy(&conn->liveness);
	settle_list_remove(&conn->link);
	settle_list_remove(&conn->broken_link);
	settle_list_remove(&conn->watch_link);
	settle_list_remove(&conn->burst.link);
	settle_list_remove(&conn->session.link);
	settle_peer_put(conn->rdm, conn->peer);
}

void settle_conn_break(struct settle_conn *conn, enum settle_ending ending,
		       int err)
{
	if (!conn->err)
		conn->ending = ending;
	if (!conn->err || err == FI_EHOSTUNREACH)
		conn->err = err;
	if (conn->state == SETTLE_CONN_BROKEN)
		return;
	conn->rdm->handshakes -= conn->state < SETTLE_CONN_UP;
	conn->state = SETTLE_CONN_BROKEN;
	settle_list_append(&conn->rdm->broken, &conn->broken_link);
}

void settle_conn_end(struct settle_conn *conn, enum settle_ending ending,
		     int err)
{
	/* How an attempt to resume has fared no longer matters. */
	if (conn->session.interrupted && !conn->session.over)
		conn->err = 0;
	conn->session.over = true;
	settle_conn_break(conn, ending, err);
}

void settle_conn_cut(struct settle_conn *conn)
{
	settle_conn_socket(conn);
	settle_conn_end(conn, SETTLE_END_CUT, FI_ECONNRESET);
}

void settle_conn_interrupt(struct settle_conn *conn)
{
	settle_conn_socket(conn);
	settle_conn_break(conn, SETTLE_END_CUT, FI_ECONNRESET);
}

void settle_conn_say_goodbye(struct settle_conn *conn)
{
	if (settle_conn_holds_burst(conn))
		conn->rdm->protocol->send_burst(conn);
	if (conn->session.agreed && conn->state == SETTLE_CONN_UP)
		conn->rdm->protocol->say_goodbye(conn);
}

void settle_conn_protocol_error(struct settle_conn *conn, const char *reason)
{
	char name[SETTLE_NAME_TEXT];

	settle_complain("closing the connection to %s: %s",
			settle_name_text(&conn->peer->name, name), reason);
	conn->broke_protocol = true;
	settle_conn_end(conn, SETTLE_END_LOST, FI_ECONNRESET);
}

void settle_conn_watch(struct settle_conn *conn)
{
	if (!settle_list_empty(&conn->watch_link))
		return;
	conn->next_look = 0;
	settle_list_append(&conn->rdm->watched, &conn->watch_link);
	settle_ep_alert(&conn->rdm->ep);
}

void settle_conn_want(struct settle_conn *conn)
{
	struct settle_rdm *rdm = conn->rdm;

	conn->wanted = true;
	/* A program may retry a post without ever reading a queue. */
	if (!rdm->keeping_alive || settle_now() >= rdm->ep.due)
		settle_ep_alert(&rdm->ep);
	rdm->keeping_alive = true;
}

int settle_conn_socket(struct settle_conn *conn)
{
	if (conn->socket < 0 && conn->rdm->protocol->find_socket)
		conn->rdm->protocol->find_socket(conn);
	return conn->socket;
}

static enum settle_peer_state state_of(const struct settle_peer *peer)
{
	const struct settle_conn *conn = peer->conn;

	if (conn && conn->was_up)
		return conn->session.interrupted ? SETTLE_PEER_RESUMING :
						   SETTLE_PEER_CONNECTED;
	if (peer->lost == FI_EHOSTUNREACH)
		return SETTLE_PEER_UNREACHABLE;
	if (peer->crashed)
		return SETTLE_PEER_CRASHED;
	if (peer->said_goodbye)
		return SETTLE_PEER_CLOSED;
	if (peer->lost && peer->was_connected)
		return SETTLE_PEER_DISCONNECTED;
	if (peer->lost || peer->refusing_since)
		return SETTLE_PEER_REFUSING;
	return conn ? SETTLE_PEER_CONNECTING : SETTLE_PEER_UNCONNECTED;
}

void settle_peer_status_update(struct settle_peer *peer)
{
	struct settle_peer_status *status = peer->status;
	enum settle_peer_state state = state_of(peer);

	if (state != status->state)
		status->since = settle_now();
	status->state = state;
	status->process = peer->process;
}
