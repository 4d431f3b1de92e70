/* SPDX-License-Identifier: BSD-2-Clause */
/* The endpoint's timers, and what the application asks of it besides posts. */
#include "base/settings.h"
#include "compat/socket.h"
#include "rdm/cancel.h"
#include "rdm/cm.h"
#include "rdm/target.h"
#include "rdm/teardown.h"

#define RETRY_INTERVAL 10
#define LINGER_INTERVAL 100
/* Looks at a connection that cannot send, after which nothing more will come.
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
	} else if (conn->state == SETTLE_CONN_UP && conn->has_doomed) {
		delay = settle_cancel_doomed(conn);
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
static uint64_t try_doubted(struct settle_rdm *rdm, uint64_t now)
{
	while (!settle_list_empty(&rdm->doubted)) {
		struct settle_peer *peer = settle_list_first(
			&rdm->doubted, struct settle_peer, doubt_link);

		if (now < peer->doubt_time)
			return peer->doubt_time;
		if (settle_list_empty(&peer->receives)) {
			settle_peer_end_doubt(rdm, peer);
			continue;
		}
		peer->on_trial = true;
		peer->doubt_time = now + SETTLE_DOUBT_DELAY;
		settle_list_move(&rdm->doubted, &peer->doubt_link);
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

	if (conn->heard)
		conn->quiet_since = now;
	conn->heard = false;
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
	return settle_tracker_idle(rdm->tracker) && !rdm->keeping_alive ?
		       SETTLE_NEVER :
		       rdm->next_keepalive;
}

uint64_t settle_rdm_service(struct settle_rdm *rdm, uint64_t now)
{
	uint64_t next;

	if (!rdm->enabled)
		return SETTLE_NEVER;
	rdm->retry_scheduled = true;
	if (!settle_list_empty(&rdm->watched))
		settle_rdm_collect(rdm);
	next = look_at_watched(rdm, now);
	next = settle_earlier(next, try_doubted(rdm, now));
	next = settle_earlier(next, keep_all_alive(rdm, now));
	if (settle_teardown_linger(rdm))
		next = settle_earlier(next, now + LINGER_INTERVAL);
	if (rdm->starved || !settle_list_empty(&rdm->broken))
		settle_rdm_progress(rdm);
	rdm->retry_scheduled = rdm->starved;
	return rdm->starved ? settle_earlier(next, now + RETRY_INTERVAL) : next;
}

void settle_rdm_withdraw(struct settle_rdm *rdm, struct settle_op *op)
{
	if (settle_rdm_op(op)->rx.posted.pattern)
		settle_receive_fail(rdm, settle_rdm_op(op), FI_ECANCELED);
}

void settle_rdm_doom(struct settle_op *op)
{
	struct settle_conn *conn = settle_rdm_op(op)->tx.conn;

	settle_rdm_op(op)->tx.doomed = true;
	conn->has_doomed = true;
	settle_conn_watch(conn);
}

static void cut(struct settle_rdm *rdm, struct settle_peer *peer)
{
	if (!peer->conn)
		return;
	settle_conn_cut(peer->conn);
	settle_rdm_progress(rdm);
}

int settle_rdm_disconnect(struct settle_rdm *rdm, fi_addr_t addr)
{
	struct settle_peer *peer;
	int ret = rdm->av ? settle_peer_at(rdm, addr, &peer) : -FI_EINVAL;

	if (!ret)
		cut(rdm, peer);
	return ret == -FI_EAGAIN ? -FI_ENOMEM : ret;
}

void settle_rdm_leave(struct settle_rdm *rdm, fi_addr_t addr)
{
	if (rdm->config->removal_disconnects)
		settle_rdm_disconnect(rdm, addr);
}

void settle_rdm_forget(struct settle_rdm *rdm, fi_addr_t addr)
{
	struct settle_peer *peer =
		addr < rdm->addr_capacity ? rdm->by_addr[addr] : NULL;

	if (!peer)
		return;
	/* Whoever is inserted with that address next starts afresh. */
	if (settle_list_empty(&peer->receives))
		peer->lost = 0;
	peer->refused = peer->was_connected = false;
	peer->refusing_since = 0;
	rdm->by_addr[addr] = NULL;
	settle_peer_put(rdm, peer);
}

int settle_rdm_read_loss(struct settle_rdm *rdm, struct settle_name *name)
{
	return settle_peer_take_loss(rdm, name);
}
