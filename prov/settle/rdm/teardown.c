/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/teardown.h"

#include "base/settings.h"
#include "rdm/cm.h"
#include "rdm/op.h"
#include "rdm/target.h"

void settle_teardown_fail_transmits(struct settle_conn *conn, int err)
{
	struct settle_rdm_op *op;

	settle_list_for_each_safe(&conn->ops, struct settle_rdm_op, op, link) {
		struct settle_err_entry own = {
			.entry = { .flags = settle_kind_flags(op->op.kind) },
			.err = op->tx.err,
			.prov_errno = op->tx.prov_errno,
			.src_addr = FI_ADDR_NOTAVAIL,
		};

		conn->failed_something |= !own.err;
		if (own.err)
			settle_op_finish(op, &own);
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
	if (!settle_settings()->keep_receives)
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

void settle_teardown_report(struct settle_conn *conn)
{
	struct settle_rdm *rdm = conn->rdm;
	struct settle_peer *peer = conn->peer;
	bool is_primary = peer->conn == conn;

	if (is_primary)
		peer->conn = NULL;
	/* A close reports the operations itself, in their order. */
	if (rdm->closing)
		return;
	settle_teardown_fail_transmits(conn, conn->err);
	if (is_primary && conn->was_up)
		lose_peer(conn);
	else if (is_primary)
		end_handshake(conn);
	if (conn->failed_something && conn->ending == SETTLE_END_LOST)
		settle_peer_report_loss(rdm, peer, conn->err);
}
