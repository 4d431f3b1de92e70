/* SPDX-License-Identifier: BSD-2-Clause */
/* Taking a connection down so that rxm loses nothing with it. */
#include "tap/state.h"

#include "compat/half_read.h"

/* Some devices never flush. rxm then leaks what it would have on its own. */
#define LONGEST_FLUSH 250
#define FEWEST_LOOKS 16
/* rxm has retried everything deferred, and we have heard nothing of it. */
#define QUIET_ROUNDS 2

int settle_core_error(const struct settle_tap *tap,
		      const struct settle_core_entry *result)
{
	return tap->quirks->verbs && result->err == FI_EIO &&
			       result->prov_errno ==
				       SETTLE_VERBS_RETRY_EXCEEDED ?
		       FI_EHOSTUNREACH :
		       FI_ECONNRESET;
}

void settle_teardown_note_locked(struct settle_conn *conn, int err)
{
	struct settle_peer *peer = conn->peer;

	conn->err =
		peer->err == FI_EHOSTUNREACH && conn->was_up ? peer->err : err;
	atomic_store(&conn->tap->troubled, true);
	if (conn->was_up)
		settle_peer_dying_locked(conn);
}

static void shut_down_locked(struct settle_conn *conn, int err)
{
	settle_teardown_note_locked(conn, err);
	conn->state = SETTLE_CONN_FLUSHING;

	settle_dying_patch(conn->ep);
	if (conn->tap->quirks->frees_half_read_twice && !conn->heard_shutdown)
		settle_end_half_read(conn->ep, conn->tap->cq);
	/*
	 * Even when it fails, verbs has put the queue pair in the error state.
	 */
	conn->tap->real_cm_ops->shutdown(conn->ep, 0);
	settle_conn_attend_locked(conn);
}

void settle_teardown_begin_locked(struct settle_conn *conn, int err)
{
	struct settle_conn *other;

	if (conn->state == SETTLE_CONN_FLUSHING && err == FI_EHOSTUNREACH &&
	    !conn->cut) {
		/* The event overtook the error that explains it. */
		conn->err = conn->peer->err = err;
		conn->peer_closed = false;
	}
	if (settle_conn_dying(conn) || conn->state == SETTLE_CONN_NEW)
		return;
	shut_down_locked(conn, err);
	/* A connection to ourselves has its other end here too. */
	settle_list_for_each(&conn->peer->conns, struct settle_conn, other,
			     peer_link) {
		if (other->state == SETTLE_CONN_UP ||
		    other->state == SETTLE_CONN_ACCEPTING) {
			other->cut = conn->cut;
			shut_down_locked(other, err);
		}
	}
}

/* The two ends of a loopback share their transfers, and go down together. */
static bool has_transfers(const struct settle_conn *conn)
{
	struct settle_conn *end;

	settle_list_for_each(&conn->peer->conns, struct settle_conn, end,
			     peer_link) {
		if (!settle_list_empty(&end->sends) || end->reading ||
		    end->in_segments)
			return true;
	}
	return false;
}

bool settle_teardown_flushing(const struct settle_conn *conn)
{
	struct settle_conn *end;

	settle_list_for_each(&conn->peer->conns, struct settle_conn, end,
			     peer_link) {
		if (end->state == SETTLE_CONN_FLUSHING)
			return true;
	}
	return false;
}

/*
 * A probe posted after the shutdown is flushed after all that went before it.
 */
static void flush_locked(struct settle_conn *conn, bool emptied, bool hurry)
{
	uint64_t now = settle_now();

	if (conn->tap->quirks->verbs && has_transfers(conn) &&
	    !conn->flush_probe_sent)
		conn->flush_probe_sent = settle_probe_send_locked(conn);
	else if (emptied)
		conn->flushed = !conn->flush_probe_sent || !conn->probes_out;
	/*
	 * Both time and looks: the application may poll rarely, or very often.
	 */
	if (!conn->flush_looks++)
		conn->flush_limit = now + LONGEST_FLUSH;
	if (!conn->flushed && !hurry &&
	    (now < conn->flush_limit || conn->flush_looks < FEWEST_LOOKS))
		return;
	settle_incoming_spoil_locked(conn);
	conn->state = SETTLE_CONN_PLAYING;
	/* We do not see all that rxm has deferred, such as atomic replies. */
	conn->quiet_rounds = 0;
}

static void play_locked(struct settle_conn *conn)
{
	bool unfinished = settle_incoming_play_locked(conn);

	if (conn->flushed)
		unfinished |= settle_send_play_locked(conn);
	if ((unfinished && !conn->tap->short_of_receives) ||
	    settle_teardown_flushing(conn))
		conn->quiet_rounds = 0;
	if (conn->quiet_rounds < QUIET_ROUNDS)
		return;
	conn->state = SETTLE_CONN_PLAYED;
	conn->entries_needed = conn->tap->relay.last_success;
}

static void grant_wishes_locked(struct settle_conn *conn)
{
	if (conn->wants_cut && !settle_conn_dying(conn)) {
		conn->cut = true;
		settle_teardown_begin_locked(conn, FI_ECONNRESET);
	}
	/*
	 * A full queue is as good as a probe: it too fails if the host is gone.
	 */
	if (conn->wants_probe && conn->state == SETTLE_CONN_UP &&
	    !conn->probes_out)
		settle_probe_send_locked(conn);
	conn->wants_cut = conn->wants_probe = false;
}

static bool any_flushing_locked(struct settle_tap *tap)
{
	struct settle_conn *conn;
	bool flushing = false;

	settle_list_for_each(&tap->working, struct settle_conn, conn,
			     work_link) {
		grant_wishes_locked(conn);
		flushing |= conn->state == SETTLE_CONN_FLUSHING;
	}
	return flushing;
}

void settle_teardown_work_locked(struct settle_tap *tap)
{
	struct settle_conn *conn;
	uint64_t seen;

	if (settle_list_empty(&tap->working))
		return;
	/* Emptying the queue can show more connections to be dying. */
	seen = ++tap->work_round;
	if (any_flushing_locked(tap)) {
		settle_list_for_each(&tap->working, struct settle_conn, conn,
				     work_link) {
			if (conn->state == SETTLE_CONN_FLUSHING)
				conn->work_round = seen;
		}
		if (!settle_core_cq_empty_locked(tap))
			seen++;
	}
	settle_list_for_each_safe(&tap->working, struct settle_conn, conn,
				  work_link) {
		if (conn->state == SETTLE_CONN_FLUSHING)
			flush_locked(conn, conn->work_round == seen,
				     tap->hurry);
		if (conn->state == SETTLE_CONN_PLAYING)
			play_locked(conn);
		if (!settle_conn_dying(conn) && !conn->wants_probe &&
		    !conn->wants_cut)
			settle_list_remove(&conn->work_link);
	}
	settle_core_cq_choose_locked(tap);
}

void settle_teardown_end_round_locked(struct settle_tap *tap)
{
	struct settle_conn *conn;

	settle_list_for_each(&tap->working, struct settle_conn, conn, work_link)
		conn->quiet_rounds++;
}

static bool is_ready(const struct settle_conn *conn)
{
	return conn->state == SETTLE_CONN_PLAYED &&
	       conn->tap->relay.read >= conn->entries_needed;
}

struct settle_conn *settle_teardown_ready_locked(struct settle_tap *tap)
{
	struct settle_conn *conn;

	settle_list_for_each(&tap->working, struct settle_conn, conn,
			     work_link) {
		if (is_ready(conn))
			return conn;
	}
	return NULL;
}

bool settle_tap_busy(struct settle_tap *tap)
{
	struct settle_conn *conn;
	bool busy;

	settle_lock(&tap->lock);
	busy = tap->relay.read < tap->relay.last_success;
	if (!tap->stopping)
		busy |= tap->relay.read != tap->relay.written ||
			tap->request.held;
	/* An endpoint that is closing need not hear of the shutdowns first. */
	settle_list_for_each(&tap->working, struct settle_conn, conn, work_link)
		busy |= !tap->stopping || !is_ready(conn);
	settle_unlock(&tap->lock);
	return busy;
}

static void cut_if_unfinished_locked(struct settle_conn *conn)
{
	if (has_transfers(conn))
		settle_conn_wish_locked(conn, &conn->wants_cut);
}

void settle_tap_stop(struct settle_tap *tap, bool hurry)
{
	struct settle_conn *conn;

	settle_lock(&tap->lock);
	tap->hurry = hurry;
	if (!tap->stopping && tap->real_cq_ops) {
		tap->stopping = true;
		settle_core_eq_reject_held_locked(tap);
		settle_list_for_each(&tap->all_conns, struct settle_conn, conn,
				     tap_link)
			cut_if_unfinished_locked(conn);
		settle_core_cq_choose_locked(tap);
	}
	settle_unlock(&tap->lock);
}
