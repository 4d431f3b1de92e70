/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/resume.h"

#include "base/log.h"
#include "base/settings.h"
#include "base/socket.h"
#include "rdm/linger.h"

#define LONGEST_DELAY 500
/* The peer's own request is on its way. */
#define DELAY_IF_CROSSED 10
#define LINGER_INTERVAL 10
/* The kernel repeats a request ever more rarely, so we start anew. */
#define SHORTEST_ATTEMPT 2000

static void interrupt(struct settle_conn *conn, uint64_t now)
{
	struct settle_session *session = &conn->session;
	struct settle_rdm *rdm = conn->rdm;
	char text[SETTLE_PEER_TEXT];

	session->interrupted = true;
	session->since = session->next_attempt = now;
	settle_list_append(&rdm->interrupted, &session->link);
	rdm->keeping_alive = true;
	settle_peer_status_update(conn->peer);
	atomic_fetch_add(&rdm->ep.status.breaks, 1);
	SETTLE_WARN(EP_CTRL, "the connection to %s broke (%s); resuming\n",
		    settle_peer_text(conn->peer, text),
		    conn->ending == SETTLE_END_CUT ?
			    "to end a cancelled transfer" :
			    fi_strerror(conn->err));
	/* A reset is a sign of life, as is all that came since the last look.
	 */
	conn->received += conn->err != FI_EHOSTUNREACH;
	settle_liveness_is_quiet(&conn->liveness, conn->received, now);
}

/* False if it was the last. */
static bool end_attempt(struct settle_conn *conn, uint64_t now)
{
	struct settle_session *session = &conn->session;
	struct settle_liveness *liveness = &conn->liveness;

	settle_linger_end_own(conn);
	session->next_attempt =
		now + settle_min((now - session->since) / 8, LONGEST_DELAY);
	if (conn->ending == SETTLE_END_ALREADY) {
		session->next_attempt += DELAY_IF_CROSSED;
		settle_liveness_judge(liveness, SETTLE_ANSWERED, now);
	}
	if (conn->ending != SETTLE_END_LOST)
		return true;
	if (!settle_liveness_outlasts(liveness, settle_settings()->outage, now))
		return true;
	session->given_up = true;
	conn->err = FI_EHOSTUNREACH;
	return false;
}

bool settle_resume_suspend(struct settle_conn *conn)
{
	struct settle_session *session = &conn->session;
	uint64_t now = settle_now();

	if (!settle_conn_may_resume(conn))
		return false;
	if (!session->interrupted)
		interrupt(conn, now);
	else if (!end_attempt(conn, now))
		return false;
	settle_liveness_change_socket(&conn->liveness);
	settle_list_remove(&conn->broken_link);
	conn->state = SETTLE_CONN_SUSPENDED;
	conn->ending = SETTLE_END_LOST;
	conn->err = 0;
	conn->challenged = 0;
	settle_ep_alert(&conn->rdm->ep);
	return true;
}

void settle_resume_attempt(struct settle_conn *conn,
			   enum settle_conn_state state)
{
	settle_linger_end_own(conn);
	conn->state = state;
	conn->session.attempted = settle_now();
	conn->rdm->handshakes++;
}

void settle_resume_finish(struct settle_conn *conn)
{
	struct settle_session *session = &conn->session;
	char text[SETTLE_PEER_TEXT];

	session->interrupted = false;
	settle_list_remove(&session->link);
	atomic_fetch_add(&conn->rdm->ep.status.resumes, 1);
	SETTLE_WARN(EP_CTRL, "the connection to %s resumed after %.3f s\n",
		    settle_peer_text(conn->peer, text),
		    (double)(settle_now() - session->since) / 1000);
}

/* The peer must read all that we sent before it hears of a new connection. */
static uint64_t look_at_suspended(struct settle_conn *conn, uint64_t now)
{
	int ret;

	if (conn->session.lingers && settle_socket_discard(conn->socket))
		return now + LINGER_INTERVAL;
	if (now < conn->session.next_attempt)
		return conn->session.next_attempt;
	settle_resume_attempt(conn, SETTLE_CONN_CONNECTING);
	ret = conn->rdm->protocol->reconnect(conn);
	if (ret == -FI_ECONNREFUSED)
		settle_conn_end(conn, SETTLE_END_LOST, FI_ECONNRESET);
	else if (ret)
		settle_conn_break(conn, SETTLE_END_LOST, FI_EHOSTUNREACH);
	return now + SHORTEST_ATTEMPT;
}

/*
 * A request that the host has taken waits for a slow process. It is repeated,
 * ever more rarely, since tcp can leak the socket when its endpoint closes.
 */
static uint64_t look_at_request(struct settle_conn *conn, uint64_t now)
{
	const struct settle_session *session = &conn->session;
	uint64_t limit = session->attempted + SHORTEST_ATTEMPT;
	struct settle_socket_state state;

	if (now < limit)
		return limit;
	if (!settle_socket_read_state(settle_conn_socket(conn), &state))
		return SETTLE_NEVER;
	if (state.connecting) {
		settle_conn_break(conn, SETTLE_END_LOST, FI_EHOSTUNREACH);
		return now;
	}
	limit += session->attempted - session->since;
	if (now >= limit)
		settle_conn_break(conn, SETTLE_END_SUPERSEDED, FI_ECONNRESET);
	return limit;
}

uint64_t settle_resume_run(struct settle_rdm *rdm, uint64_t now)
{
	uint64_t next = SETTLE_NEVER;
	struct settle_conn *conn;

	/* An attempt closes nothing and reads no event, so the list stays. */
	settle_list_for_each(&rdm->interrupted, struct settle_conn, conn,
			     session.link) {
		if (conn->state == SETTLE_CONN_SUSPENDED)
			next = settle_earlier(next,
					      look_at_suspended(conn, now));
		else if (conn->state == SETTLE_CONN_CONNECTING)
			next = settle_earlier(next, look_at_request(conn, now));
	}
	return next;
}
