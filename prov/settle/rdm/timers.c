/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/timers.h"

#include "base/settings.h"
#include "base/socket.h"
#include "rdm/cancel.h"
#include "rdm/cm.h"
#include "rdm/progress.h"
#include "rdm/teardown.h"

#define RETRY_INTERVAL 10
#define LINGER_INTERVAL 100
/*
 * Looks at a connection that cannot send, after which nothing more will come.
 */
#define DRAINING_LOOKS 20

static uint64_t look_at(struct settle_conn *conn)
{
	uint64_t delay = SETTLE_NEVER;

	conn->quiet_looks = conn->received == conn->received_at_look ?
				    conn->quiet_looks + 1 :
				    0;
	conn->received_at_look = conn->received;
	if (conn->state == SETTLE_CONN_DRAINING) {
		delay = RETRY_INTERVAL;
		if (conn->quiet_looks >= DRAINING_LOOKS)
			settle_conn_break(conn, SETTLE_END_LOST, FI_ECONNRESET);
	} else if (conn->state == SETTLE_CONN_UP && conn->has_aborts) {
		delay = settle_cancel_aborting(conn);
	}
	if (delay == SETTLE_NEVER) {
		conn->quiet_looks = 0;
		settle_list_remove(&conn->watch_link);
	}
	return delay;
}

static uint64_t look_at_watched(struct settle_rdm *rdm, uint64_t now)
{
	uint64_t next = SETTLE_NEVER;
	struct settle_conn *conn;

	settle_list_for_each_safe(&rdm->watched, struct settle_conn, conn,
				  watch_link) {
		if (now >= conn->next_look)
			conn->next_look = settle_after(now, look_at(conn));
		next = settle_earlier(next, conn->next_look);
	}
	return next;
}

/* Only a refusal shows that a lost peer is still gone. */
static uint64_t reconnect_suspects(struct settle_rdm *rdm, uint64_t now)
{
	while (!settle_list_empty(&rdm->suspects)) {
		struct settle_peer *peer = settle_list_first(
			&rdm->suspects, struct settle_peer, suspect_link);

		if (now < peer->reconnect_time)
			return peer->reconnect_time;
		if (settle_list_empty(&peer->receives)) {
			settle_peer_clear_suspicion(rdm, peer);
			continue;
		}
		peer->reconnecting = true;
		peer->reconnect_time = now + SETTLE_RECONNECT_DELAY;
		settle_list_move(&rdm->suspects, &peer->suspect_link);
		settle_peer_hold(peer);
		if (!peer->conn)
			settle_cm_connect(rdm, peer, false);
		settle_peer_put(rdm, peer);
	}
	return SETTLE_NEVER;
}

static bool is_awaited(const struct settle_conn *conn)
{
	return !settle_list_empty(&conn->ops) ||
	       !settle_list_empty(&conn->arrivals) ||
	       !settle_list_empty(&conn->peer->receives);
}

/* The host answers both kinds of probe, so a stopped process passes. */
static void keep_alive(struct settle_conn *conn, uint64_t interval,
		       uint64_t now)
{
	bool awaited = is_awaited(conn);

	if (conn->received != conn->received_at_keepalive)
		conn->quiet_since = now;
	conn->received_at_keepalive = conn->received;
	if (!awaited && conn->keepalive && !conn->challenged) {
		conn->keepalive = false;
		settle_socket_keep_alive(conn->socket, SETTLE_NEVER);
	}
	if (!awaited || now < settle_after(conn->quiet_since, interval))
		return;
	conn->quiet_since = now;
	if (conn->rdm->quirks->verbs) {
		settle_conn_probe(conn);
	} else if (!conn->keepalive) {
		conn->keepalive = true;
		settle_socket_keep_alive(settle_conn_socket(conn), interval);
	}
}

static uint64_t keep_all_alive(struct settle_rdm *rdm, uint64_t now)
{
	uint64_t interval = settle_settings()->keepalive;
	struct settle_conn *conn;

	if (interval == SETTLE_NEVER)
		return SETTLE_NEVER;
	if (now >= rdm->next_keepalive) {
		rdm->next_keepalive = settle_after(now, interval / 4 + 1);
		rdm->keeping_alive = false;
		settle_list_for_each(&rdm->conns, struct settle_conn, conn,
				     link) {
			if (conn->state == SETTLE_CONN_UP)
				keep_alive(conn, interval, now);
			rdm->keeping_alive |= conn->keepalive;
		}
	}
	return settle_tracker_idle(&rdm->ep.track) && !rdm->keeping_alive ?
		       SETTLE_NEVER :
		       rdm->next_keepalive;
}

uint64_t settle_rdm_run_timers(struct settle_ep *ep, uint64_t now)
{
	struct settle_rdm *rdm = settle_to_rdm(ep);
	uint64_t next;

	if (!rdm->ep.enabled)
		return SETTLE_NEVER;
	rdm->retry_scheduled = true;
	if (!settle_list_empty(&rdm->watched))
		settle_rdm_collect(rdm);
	next = look_at_watched(rdm, now);
	next = settle_earlier(next, reconnect_suspects(rdm, now));
	next = settle_earlier(next, keep_all_alive(rdm, now));
	if (settle_teardown_linger(rdm))
		next = settle_earlier(next, now + LINGER_INTERVAL);
	if (rdm->needs_retry || !settle_list_empty(&rdm->broken))
		settle_rdm_progress(rdm);
	rdm->retry_scheduled = rdm->needs_retry;
	return rdm->needs_retry ? settle_earlier(next, now + RETRY_INTERVAL) :
				  next;
}
