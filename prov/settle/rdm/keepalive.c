/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/keepalive.h"

#include "base/settings.h"
#include "rdm/arrival.h"
#include "rdm/cm.h"
#include "rdm/crash.h"
#include "rdm/mpi.h"

#define REFUSAL_TIME 200

static bool is_silent(struct settle_conn *conn, uint64_t now)
{
	struct settle_liveness *liveness = &conn->liveness;
	struct settle_rdm *rdm = conn->rdm;

	if (!settle_liveness_is_quiet(liveness, conn->received, now))
		return false;
	if (!rdm->quirks->verbs)
		return settle_liveness_judge_socket(
			liveness, settle_conn_socket(conn), now);
	return settle_liveness_wants_probe(liveness, now) &&
	       settle_liveness_judge(liveness, rdm->protocol->ask_host(conn),
				     now);
}

/* True if that has to wait for the next look. */
static bool tidy_if_quiet(struct settle_conn *conn)
{
	bool quiet = conn->session.signs == conn->received;

	conn->session.signs = conn->received;
	if (!conn->session.agreed || conn->state != SETTLE_CONN_UP)
		return false;
	if (quiet)
		conn->rdm->protocol->tidy(conn);
	return !quiet;
}

/* False if it needs no further look. */
static bool look_at(struct settle_conn *conn, uint64_t now)
{
	struct settle_peer *peer = conn->peer;
	bool untidy = tidy_if_quiet(conn);

	/* Only a probe tells whether our request waits for a slow process. */
	if ((conn->was_up || conn->accepted) && !conn->wanted &&
	    !conn->injects && !conn->session.interrupted &&
	    !settle_conn_is_awaited(conn)) {
		if (!conn->challenged)
			settle_liveness_rest(&conn->liveness, conn->socket);
		return untidy;
	}
	/* A post that still waits will say so again. */
	conn->wanted &= !conn->was_up;
	/* Finding a socket is slow, and a dead peer's host is about to refuse.
	 */
	if ((conn->session.interrupted &&
	     now < conn->session.since + REFUSAL_TIME) ||
	    !is_silent(conn, now))
		return true;
	if (!conn->was_up && !conn->accepted && !peer->refusing_since)
		peer->refusing_since = conn->liveness.heard;
	settle_conn_break(conn, SETTLE_END_LOST, FI_EHOSTUNREACH);
	return true;
}

/* Once it has refused for too long it is lost, and a suspect like any other. */
static void seek_unmet(struct settle_rdm *rdm, uint64_t now)
{
	const struct settle_settings *settings = settle_settings();
	uint64_t patience =
		settle_earlier(settings->keepalive, settings->connect_timeout);
	struct settle_peer *peer;

	settle_list_for_each_safe(&rdm->unmet, struct settle_peer, peer,
				  unmet_link) {
		if (settle_list_empty(&peer->receives) || peer->lost ||
		    peer->behind_firewall || rdm->keeps_receives ||
		    (peer->conn && peer->conn->was_up)) {
			settle_list_remove(&peer->unmet_link);
			if (!peer->lost && !peer->last_post)
				peer->refusing_since = 0;
		} else if (!peer->conn &&
			   now >= settle_after(peer->awaited_since, patience)) {
			settle_cm_connect(rdm, peer, false);
		}
	}
}

uint64_t settle_keepalive_run(struct settle_rdm *rdm, uint64_t now)
{
	uint64_t interval = settle_liveness_interval();
	struct settle_conn *conn;

	if (interval == SETTLE_NEVER)
		return SETTLE_NEVER;
	if (now >= rdm->next_keepalive) {
		/* The answer to a probe may be waiting. */
		if (rdm->keeping_alive)
			rdm->protocol->collect(rdm);
		seek_unmet(rdm, now);
		rdm->next_keepalive = settle_after(now, interval);
		settle_mpi_watch_sources(rdm);
		rdm->keeping_alive = settle_crash_watch_neighbors(rdm);
		settle_list_for_each(&rdm->conns, struct settle_conn, conn,
				     link) {
			if (conn->state != SETTLE_CONN_BROKEN)
				rdm->keeping_alive |= look_at(conn, now);
		}
	}
	return settle_tracker_idle(&rdm->ep.track) && !rdm->keeping_alive ?
		       SETTLE_NEVER :
		       rdm->next_keepalive;
}
