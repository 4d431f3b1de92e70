/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/cm.h"

#include <unistd.h>

#include "base/log.h"
#include "base/settings.h"
#include "rdm/resume.h"
#include "rdm/session.h"
#include "rdm/target.h"

#define LONGEST_RETRY_DELAY 50
/* How long a connection may be quiet while its peer asks for a new one. */
#define CHALLENGE_TIMEOUT 500
/* How long a peer may keep a connection that we have given up. */
#define STALE_TIMEOUT 2000

/*
 * Fails the receives that the attempt was for, unless a client is still trying.
 */
static void end_reconnect(struct settle_rdm *rdm, struct settle_peer *peer,
			  bool overdue, uint64_t now)
{
	if (!peer->reconnecting ||
	    (!overdue && now < peer->last_post + SETTLE_RECONNECT_DELAY))
		return;
	if (settle_receives_fail(rdm, peer, peer->reconnect_order,
				 peer->lost) &&
	    !peer->loss_counted)
		settle_peer_report_loss(rdm, peer, peer->lost);
	settle_peer_clear_suspicion(rdm, peer);
}

void settle_cm_refused(struct settle_rdm *rdm, struct settle_peer *peer,
		       bool wanted, int err)
{
	const struct settle_settings *settings = settle_settings();
	uint64_t now = settle_now();
	bool overdue;

	if (!peer->refusing_since)
		peer->refusing_since = now;
	peer->already_since = 0;
	peer->next_attempt = now + settle_min((now - peer->refusing_since) / 16,
					      LONGEST_RETRY_DELAY);
	overdue = now > settle_after(peer->refusing_since,
				     peer->was_connected ?
					     settings->reconnect_timeout :
					     settings->connect_timeout);
	if (overdue && wanted)
		peer->refused = true;
	if (overdue || peer->lost)
		peer->lost = err;
	settle_peer_status_update(peer);
	end_reconnect(rdm, peer, overdue, now);
	if (peer->lost)
		settle_peer_suspect(rdm, peer);
}

/*
 * A stock peer that missed the end of our connection keeps it for ever, unless
 * another process seems to ask. Over tcp it is more likely just slow to read
 * what we sent, and would lose that.
 */
void settle_cm_told_already(struct settle_rdm *rdm, struct settle_peer *peer)
{
	uint64_t now = settle_now();

	peer->refusing_since = 0;
	if (!peer->already_since)
		peer->already_since = now;
	peer->next_attempt = now + 1 +
			     settle_min((now - peer->already_since) / 16,
					LONGEST_RETRY_DELAY);
	if (now >= peer->already_since + STALE_TIMEOUT && peer->lost &&
	    (rdm->quirks->verbs || peer->was_silent)) {
		peer->incarnation++;
		peer->already_since = 0;
	}
}

int settle_cm_connect(struct settle_rdm *rdm, struct settle_peer *peer,
		      bool wanted)
{
	char name[SETTLE_NAME_TEXT];
	struct settle_conn *conn;
	int ret;

	if (settle_now() < peer->next_attempt)
		return 0;
	ret = rdm->protocol->connect(rdm, peer, &conn);
	if (!ret) {
		peer->conn = conn;
		conn->wanted = wanted;
		settle_peer_status_update(peer);
		return 0;
	}
	if (ret == -SETTLE_EFIREWALLADDR && wanted)
		return ret;
	if (ret == -FI_ECONNREFUSED || ret == -SETTLE_EFIREWALLADDR ||
	    settle_is_unreachable(-ret)) {
		settle_cm_refused(rdm, peer, wanted, settle_loss_error(-ret));
		return 0;
	}
	SETTLE_WARN(EP_CTRL, "cannot connect to %s: %s\n",
		    settle_name_text(&peer->name, name), fi_strerror(-ret));
	return ret;
}

void settle_cm_come_up(struct settle_conn *conn)
{
	struct settle_peer *peer = conn->peer;
	struct settle_rdm_op *op;

	conn->state = SETTLE_CONN_UP;
	conn->rdm->handshakes--;
	conn->was_up = true;
	conn->wanted = false;
	conn->received++;
	if (conn->session.interrupted)
		settle_resume_finish(conn);
	if (!conn->session.agreed)
		peer->process = (struct settle_process){ 0 };
	settle_conn_update_hold(conn);
	peer->was_connected = true;
	peer->said_goodbye &= conn->session.over;
	peer->refused = peer->was_silent = peer->loss_counted = false;
	peer->lost = 0;
	peer->crashed = 0;
	peer->refusing_since = peer->already_since = peer->next_attempt = 0;
	settle_peer_status_update(peer);
	settle_peer_clear_suspicion(conn->rdm, peer);
	settle_list_for_each(&peer->receives, struct settle_rdm_op, op, link)
		op->op.state &= ~SETTLE_OP_LOST;
}

uint32_t settle_cm_own_pid(const struct settle_peer *peer)
{
	return (uint32_t)getpid() + (peer->incarnation << 23);
}

/*
 * The peer asks although we think we are connected. The old connection may
 * still hold a restarted peer's last messages, so it gets a moment to end by
 * itself. If the same process asks, a probe shows whether it is really gone.
 */
static enum settle_verdict challenge(struct settle_conn *old, uint32_t pid,
				     const struct settle_hello *hello)
{
	uint64_t now = settle_now();

	if (!old->challenged)
		old->challenged = now;
	if (now < old->challenged + CHALLENGE_TIMEOUT)
		return SETTLE_KEEP_OURS;
	if (pid != old->remote_pid ||
	    (old->session.agreed && settle_hello_is_valid(hello))) {
		settle_conn_break(old, SETTLE_END_LOST, FI_ECONNRESET);
		return SETTLE_WAIT;
	}
	old->challenged = now;
	if (old->rdm->quirks->verbs)
		old->rdm->protocol->probe(old);
	else
		settle_liveness_hurry(&old->liveness, settle_conn_socket(old));
	return SETTLE_KEEP_OURS;
}

/*
 * A request that is not stale proves that the peer has left the old connection.
 * Of two that cross, that of the end that began the session stands.
 */
static enum settle_verdict weigh_resumption(struct settle_conn *conn,
					    const struct settle_hello *hello)
{
	if (!conn)
		return SETTLE_UNKNOWN;
	if (conn->state == SETTLE_CONN_BROKEN)
		return SETTLE_WAIT;
	if (!settle_is_after(hello->serial, conn->session.serial))
		return SETTLE_KEEP_OURS;
	conn->received++;
	if (conn->state == SETTLE_CONN_SUSPENDED)
		return SETTLE_ACCEPT;
	if (conn->state == SETTLE_CONN_CONNECTING && !conn->accepted)
		return SETTLE_KEEP_OURS;
	settle_conn_break(conn,
			  conn->session.interrupted ? SETTLE_END_SUPERSEDED :
						      SETTLE_END_LOST,
			  FI_ECONNRESET);
	return SETTLE_WAIT;
}

/* Of two requests that cross, the one from the higher address stands. */
enum settle_verdict settle_cm_weigh(struct settle_rdm *rdm,
				    struct settle_peer *peer, uint32_t pid,
				    const struct settle_hello *hello,
				    struct settle_conn **resumed)
{
	struct settle_conn *old = peer->conn;
	int order = settle_name_compare(&peer->name, &rdm->name);

	*resumed = NULL;
	if (settle_hello_is_valid(hello) &&
	    hello->flags & SETTLE_HELLO_RESUMES) {
		if (settle_session_is_wanted(rdm, hello))
			*resumed = settle_session_find(rdm, peer, hello);
		/* It has overtaken the accept that begins that session. */
		if (!*resumed && old && old->state == SETTLE_CONN_CONNECTING &&
		    !old->session.agreed && old->session.id == hello->session)
			return SETTLE_KEEP_OURS;
		return weigh_resumption(*resumed, hello);
	}
	if (!old)
		return SETTLE_ACCEPT;
	if (old->state == SETTLE_CONN_BROKEN)
		return SETTLE_WAIT;
	if (settle_session_knows(old, hello) &&
	    !settle_is_after(hello->serial, old->session.serial))
		return SETTLE_KEEP_OURS;
	if (old->session.interrupted) {
		old->session.given_up = settle_session_knows(old, hello);
		settle_conn_end(old, SETTLE_END_LOST, FI_ECONNRESET);
		return SETTLE_WAIT;
	}
	if (old->state != SETTLE_CONN_CONNECTING)
		return challenge(old, pid, hello);
	/* Our own request needs both ends. rxm takes any on AF_IB for its own.
	 */
	if (!order || peer->name.family == AF_IB)
		return SETTLE_ACCEPT;
	if (order < 0)
		return SETTLE_KEEP_OURS;
	settle_conn_break(old, SETTLE_END_SUPERSEDED, FI_ECONNRESET);
	return SETTLE_WAIT;
}

void settle_cm_explain_refusal(const union settle_sockaddr *address,
			       const char *reason)
{
	char text[SETTLE_NAME_TEXT];
	struct settle_name name;

	settle_name_from(&name, address);
	settle_complain("refusing a connection from %s: %s",
			settle_name_text(&name, text), reason);
}
