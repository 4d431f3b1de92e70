/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/session.h"

static struct settle_hello hello_of(struct settle_rdm *rdm, uint8_t flags)
{
	return (struct settle_hello){ .magic = SETTLE_HELLO_MAGIC,
				      .version = SETTLE_SESSION_VERSION,
				      .flags = flags,
				      .serial = ++rdm->hellos,
				      .identity = rdm->identity };
}

static struct settle_hello describe(struct settle_conn *conn, uint8_t flags,
				    uint32_t received)
{
	struct settle_hello hello = hello_of(conn->rdm, flags);

	if (conn->session.interrupted)
		hello.flags |= SETTLE_HELLO_RESUMES;
	if (conn->accepted)
		hello.flags |= SETTLE_HELLO_ACCEPTOR;
	hello.session = conn->session.id;
	hello.received = received;
	return hello;
}

struct settle_hello settle_session_request(struct settle_conn *conn,
					   uint32_t received)
{
	struct settle_rdm *rdm = conn->rdm;

	if (!rdm->identity)
		return (struct settle_hello){ 0 };
	if (!conn->session.agreed)
		conn->session.id = (uint32_t)rdm->identity + rdm->hellos;
	return describe(conn, 0, received);
}

static void agree(struct settle_conn *conn, const struct settle_hello *theirs)
{
	conn->session.agreed = true;
	conn->session.id = theirs->session;
	conn->session.identity = theirs->identity;
	conn->session.serial = theirs->serial;
}

struct settle_hello settle_session_accept(struct settle_conn *conn,
					  const struct settle_hello *request,
					  uint32_t received)
{
	if (!settle_session_is_wanted(conn->rdm, request))
		return (struct settle_hello){ 0 };
	agree(conn, request);
	return describe(conn, SETTLE_HELLO_ANSWER, received);
}

struct settle_hello settle_session_reject(struct settle_rdm *rdm,
					  const struct settle_hello *request,
					  bool unknown)
{
	if (!settle_session_is_wanted(rdm, request))
		return (struct settle_hello){ 0 };
	if (rdm->closing)
		return hello_of(rdm,
				SETTLE_HELLO_ANSWER | SETTLE_HELLO_GOODBYE);
	return hello_of(rdm, SETTLE_HELLO_ANSWER |
				     (unknown ? SETTLE_HELLO_UNKNOWN : 0));
}

static bool is_answer(const struct settle_hello *hello)
{
	return settle_hello_is_valid(hello) &&
	       hello->flags & SETTLE_HELLO_ANSWER;
}

bool settle_session_on_accept(struct settle_conn *conn,
			      const struct settle_hello *answer)
{
	bool fits = conn->rdm->identity && is_answer(answer) &&
		    answer->session == conn->session.id;

	if (conn->session.interrupted &&
	    !(fits && settle_session_knows(conn, answer))) {
		settle_conn_end(conn, SETTLE_END_LOST, FI_ECONNRESET);
		return false;
	}
	if (fits)
		agree(conn, answer);
	return true;
}

void settle_session_on_reject(struct settle_conn *conn,
			      const struct settle_hello *answer)
{
	bool lives = is_answer(answer) && settle_session_knows(conn, answer);

	if (lives && answer->flags & SETTLE_HELLO_GOODBYE) {
		conn->peer->said_goodbye = true;
		lives = false;
	}

	if (lives && !(answer->flags & SETTLE_HELLO_UNKNOWN)) {
		settle_conn_break(conn, SETTLE_END_ALREADY, FI_ECONNRESET);
		return;
	}
	conn->session.given_up = lives;
	settle_conn_end(conn, SETTLE_END_LOST, FI_ECONNRESET);
}

void settle_session_on_first_reject(struct settle_conn *conn,
				    const struct settle_hello *answer)
{
	conn->peer->said_goodbye |=
		is_answer(answer) && answer->flags & SETTLE_HELLO_GOODBYE;
}

void settle_session_meet(struct settle_conn *conn, const void *process)
{
	struct settle_peer *peer = conn->peer;

	memcpy(&peer->process, process, sizeof(peer->process));
	peer->process.host[sizeof(peer->process.host) - 1] = '\0';
	conn->session.met = true;
	settle_conn_update_hold(conn);
	settle_peer_status_update(peer);
}

void settle_session_on_goodbye(struct settle_conn *conn)
{
	conn->session.over = conn->session.met = true;
	conn->peer->said_goodbye = true;
}

static bool is_named(const struct settle_conn *conn,
		     const struct settle_hello *request)
{
	return settle_session_knows(conn, request) &&
	       request->session == conn->session.id &&
	       !(request->flags & SETTLE_HELLO_ACCEPTOR) == conn->accepted;
}

struct settle_conn *settle_session_find(struct settle_rdm *rdm,
					struct settle_peer *peer,
					const struct settle_hello *request)
{
	struct settle_conn *conn;

	if (peer->conn && is_named(peer->conn, request))
		return peer->conn;
	/* With ourselves, and on AF_IB, there is a second. */
	settle_list_for_each(&rdm->conns, struct settle_conn, conn, link) {
		if (conn->peer == peer && is_named(conn, request))
			return conn;
	}
	return NULL;
}
