/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/teardown.h"

#include "base/log.h"
#include "rdm/cm.h"
#include "rdm/crash.h"
#include "rdm/linger.h"
#include "rdm/op.h"
#include "rdm/target.h"

void settle_teardown_fail_transmits(struct settle_conn *conn, int err)
{
	struct settle_rdm_op *op;

	settle_list_for_each_safe(&conn->ops, struct settle_rdm_op, op, link) {
		conn->failed_something |= !op->tx.err;
		if (op->tx.err)
			settle_op_fail_with(op, op->tx.err, op->tx.prov_errno);
		else
			settle_op_fail(op, err);
	}
}

static void lose_peer(struct settle_conn *conn)
{
	struct settle_peer *peer = conn->peer;

	settle_peer_remember(conn->rdm, peer);
	peer->lost = conn->err;
	peer->was_silent = conn->err == FI_EHOSTUNREACH;
	peer->loss_counted = conn->ending != SETTLE_END_LOST;
	if (!conn->rdm->keeps_receives)
		conn->failed_something |= settle_receives_fail(
			conn->rdm, peer, UINT64_MAX, conn->err);
}

static void end_handshake(struct settle_conn *conn)
{
	struct settle_peer *peer = conn->peer;

	if (conn->ending == SETTLE_END_ALREADY) {
		settle_cm_told_already(conn->rdm, peer);
	} else if (conn->err == FI_EHOSTUNREACH &&
		   settle_liveness_vouches(&conn->liveness, settle_now())) {
		/* The request timed out because the process is slow. */
		peer->refusing_since = 0;
	} else if (conn->ending == SETTLE_END_LOST && !conn->accepted) {
		settle_cm_refused(conn->rdm, peer, conn->wanted, conn->err);
	} else if (conn->ending == SETTLE_END_LOST) {
		/* It was there a moment ago, and may have died since. */
		settle_peer_remember(conn->rdm, peer);
		peer->lost = conn->err;
		settle_peer_suspect(conn->rdm, peer);
	}
}

/*
 * Both ends may live, and meet again in another session. Each says that this
 * one has ended, and a sender that has seen no error gets one.
 */
static void report_gap(struct settle_conn *conn, bool kept)
{
	char text[SETTLE_PEER_TEXT];

	if (conn->err != FI_EHOSTUNREACH)
		settle_complain("the connection was given up by %s; messages "
				"between the two may be lost",
				settle_peer_text(conn->peer, text));
	if ((kept || conn->lost_something) && !conn->failed_something)
		conn->peer->gap = conn->err;
	conn->lost_something = true;
}

static void report_unsent(const struct settle_conn *conn)
{
	char text[SETTLE_PEER_TEXT];

	settle_complain(
		"closing while the connection to %s is broken; its last "
		"messages may be lost",
		settle_peer_text(conn->peer, text));
}

/* Without a session, only silence tells a crash from an orderly exit. */
static bool is_crash(const struct settle_conn *conn)
{
	if (conn->ending != SETTLE_END_LOST || conn->broke_protocol ||
	    conn->peer->said_goodbye)
		return false;
	return conn->err == FI_EHOSTUNREACH ||
	       (conn->session.agreed && !conn->session.given_up);
}

void settle_teardown_report(struct settle_conn *conn, bool kept, bool behind,
			    uint64_t failed_before)
{
	struct settle_rdm *rdm = conn->rdm;
	struct settle_peer *peer = conn->peer;
	bool is_primary = peer->conn == conn;
	bool established =
		conn->session.agreed ? conn->session.met : conn->was_up;

	settle_linger_end_own(conn);
	if (rdm->closing && kept && (conn->session.interrupted || behind) &&
	    conn->ending == SETTLE_END_CLOSE)
		report_unsent(conn);
	if (is_primary)
		peer->conn = NULL;
	/* A close reports the operations itself, in their order. */
	if (rdm->closing)
		return;
	settle_teardown_fail_transmits(conn, conn->err);
	if (is_primary && established)
		lose_peer(conn);
	else if (is_primary)
		end_handshake(conn);
	if (conn->session.given_up && established)
		report_gap(conn, kept);
	if ((conn->failed_something || conn->lost_something) &&
	    conn->ending == SETTLE_END_LOST)
		settle_peer_report_loss(rdm, peer, conn->err);
	settle_peer_status_update(peer);
	if (is_primary && established && is_crash(conn))
		settle_crash_report(
			rdm, peer,
			settle_tracker_counts(&rdm->ep.track).failed -
				failed_before,
			conn->session.given_up);
}
