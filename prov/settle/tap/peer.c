/* SPDX-License-Identifier: BSD-2-Clause */
/* What the tap knows of each peer, by its listening address. */
#include "tap/state.h"

/* A server can see any number of clients come and go. */
#define STRANGERS_REMEMBERED 65536
/* Mercury posts a receive just before it reconnects to a restarted server. */
#define RECONNECT_WINDOW 500

struct settle_peer *settle_peer_find_locked(struct settle_tap *tap,
					    const struct settle_name *name)
{
	struct settle_table_link *link =
		settle_table_find(&tap->peers, settle_name_hash(name));

	for (; link; link = settle_table_next(link)) {
		struct settle_peer *peer =
			settle_container(link, struct settle_peer, by_name);

		if (settle_name_equal(&peer->name, name))
			return peer;
	}
	return NULL;
}

static void forget_locked(struct settle_tap *tap, struct settle_peer *peer)
{
	tap->idle_count--;
	tap->lost_count -= peer->lost;
	settle_list_remove(&peer->idle_link);
	settle_list_remove(&peer->news_link);
	settle_list_remove(&peer->loss_link);
	settle_table_remove(&tap->peers, &peer->by_name);
	free(peer);
}

int settle_peer_attach_locked(struct settle_conn *conn,
			      const struct settle_name *name)
{
	struct settle_tap *tap = conn->tap;
	struct settle_peer *peer = settle_peer_find_locked(tap, name);

	if (!peer) {
		peer = calloc(1, sizeof(*peer));
		if (!peer)
			return -FI_EAGAIN;
		peer->name = *name;
		settle_list_init(&peer->conns);
		settle_list_init(&peer->idle_link);
		settle_list_init(&peer->news_link);
		settle_list_init(&peer->loss_link);
		settle_table_insert(&tap->peers, &peer->by_name,
				    settle_name_hash(name));
	} else if (settle_list_empty(&peer->conns)) {
		settle_list_remove(&peer->idle_link);
		tap->idle_count--;
	}
	conn->peer = peer;
	settle_list_append(&peer->conns, &conn->peer_link);
	settle_list_append(&tap->all_conns, &conn->tap_link);
	return 0;
}

static void announce_locked(struct settle_tap *tap, struct settle_peer *peer,
			    enum settle_news news)
{
	if (!peer->news)
		settle_list_append(&tap->news, &peer->news_link);
	peer->news |= news;
	tap->alert(tap->owner);
}

void settle_peer_detach_locked(struct settle_conn *conn)
{
	struct settle_tap *tap = conn->tap;
	struct settle_peer *peer = conn->peer;

	settle_list_remove(&conn->peer_link);
	settle_list_remove(&conn->tap_link);
	if (conn->was_up)
		announce_locked(tap, peer, SETTLE_NEWS_CLOSED);
	if (!settle_list_empty(&peer->conns))
		return;
	settle_list_append(&tap->idle_peers, &peer->idle_link);
	tap->idle_count++;
}

void settle_tap_forget_peers(struct settle_tap *tap, size_t addresses)
{
	settle_lock(&tap->lock);
	while (tap->idle_count > addresses + STRANGERS_REMEMBERED) {
		struct settle_peer *oldest = settle_list_first(
			&tap->idle_peers, struct settle_peer, idle_link);

		if (oldest->news)
			break;
		forget_locked(tap, oldest);
	}
	settle_unlock(&tap->lock);
}

void settle_peer_connected_locked(struct settle_conn *conn)
{
	struct settle_peer *peer = conn->peer;

	conn->was_up = peer->was_up = true;
	conn->tap->lost_count -= peer->lost;
	peer->lost = peer->harmed = false;
	peer->err = peer->verdict = 0;
	peer->refused_since = peer->already_since = 0;
}

static void tell_if_harmed_locked(struct settle_tap *tap,
				  struct settle_peer *peer)
{
	if (!peer->harmed || !peer->untold)
		return;
	peer->told_err = peer->err ? peer->err : FI_ECONNRESET;
	peer->untold = false;
	atomic_fetch_add(tap->loss_count, 1);
	settle_list_move(&tap->losses, &peer->loss_link);
}

void settle_peer_harm_locked(struct settle_tap *tap, struct settle_peer *peer)
{
	peer->harmed = true;
	tell_if_harmed_locked(tap, peer);
}

void settle_peer_set_lost_locked(struct settle_tap *tap,
				 struct settle_peer *peer, int err)
{
	if (peer->lost)
		return;
	peer->err = err;
	peer->lost = peer->untold = true;
	tap->lost_count++;
	tell_if_harmed_locked(tap, peer);
	announce_locked(tap, peer, SETTLE_NEWS_LOST);
}

void settle_peer_dying_locked(struct settle_conn *conn)
{
	conn->peer->err = conn->err;
	conn->peer->untold = false;
	if (!conn->cut)
		settle_peer_set_lost_locked(conn->tap, conn->peer, conn->err);
	announce_locked(conn->tap, conn->peer, SETTLE_NEWS_DYING);
}

unsigned int settle_tap_news(struct settle_tap *tap, struct settle_name *name)
{
	unsigned int news = 0;

	settle_lock(&tap->lock);
	if (!settle_list_empty(&tap->news)) {
		struct settle_peer *peer = settle_list_first(
			&tap->news, struct settle_peer, news_link);

		*name = peer->name;
		news = peer->news;
		peer->news = 0;
		settle_list_remove(&peer->news_link);
	}
	settle_unlock(&tap->lock);
	return news;
}

static struct settle_conn *live_conn(struct settle_peer *peer)
{
	struct settle_conn *conn;

	if (!peer)
		return NULL;
	settle_list_for_each(&peer->conns, struct settle_conn, conn,
			     peer_link) {
		if (conn->state == SETTLE_CONN_UP)
			return conn;
	}
	return NULL;
}

void settle_tap_cut(struct settle_tap *tap, const struct settle_name *name)
{
	struct settle_conn *conn;

	settle_lock(&tap->lock);
	conn = live_conn(settle_peer_find_locked(tap, name));
	if (conn)
		settle_conn_wish_locked(conn, &conn->wants_cut);
	settle_unlock(&tap->lock);
}

/*
 * The error may be an old connection's, so only a probe can condemn this one.
 */
int settle_tap_blame(struct settle_tap *tap, const struct settle_name *name,
		     int err)
{
	struct settle_peer *peer;
	struct settle_conn *conn;

	settle_lock(&tap->lock);
	peer = settle_peer_find_locked(tap, name);
	conn = live_conn(peer);
	if (conn && tap->quirks->verbs && !conn->probes_out)
		settle_conn_wish_locked(conn, &conn->wants_probe);
	if (peer) {
		if (err == FI_EHOSTUNREACH)
			peer->err = err;
		if (peer->err)
			err = peer->err;
		settle_peer_harm_locked(tap, peer);
	}
	settle_unlock(&tap->lock);
	return err;
}

static uint64_t give_up_time(const struct settle_peer *peer, uint64_t since,
			     uint64_t now)
{
	/* An attempt is under way, or the old connection is still closing. */
	if (!settle_list_empty(&peer->conns))
		since = now;
	return (since > peer->last_attempt ? since : peer->last_attempt) +
	       RECONNECT_WINDOW;
}

bool settle_tap_await(struct settle_tap *tap, const struct settle_name *name,
		      uint64_t since, uint64_t now, uint64_t *next)
{
	uint64_t due = SETTLE_NEVER;
	struct settle_peer *peer;
	struct settle_conn *conn;

	settle_lock(&tap->lock);
	peer = settle_peer_find_locked(tap, name);
	conn = live_conn(peer);
	if (conn)
		due = settle_probe_if_quiet_locked(conn, since, now);
	else if (peer && peer->lost)
		due = give_up_time(peer, since, now);
	settle_unlock(&tap->lock);
	if (due <= now)
		return true;
	*next = settle_earlier(*next, due);
	return false;
}

bool settle_tap_has_lost_peers(struct settle_tap *tap)
{
	bool any;

	settle_lock(&tap->lock);
	any = tap->lost_count;
	settle_unlock(&tap->lock);
	return any;
}

int settle_tap_read_loss(struct settle_tap *tap, struct settle_name *name)
{
	int err = 0;

	settle_lock(&tap->lock);
	if (!settle_list_empty(&tap->losses)) {
		struct settle_peer *peer = settle_list_first(
			&tap->losses, struct settle_peer, loss_link);

		*name = peer->name;
		err = peer->told_err;
		settle_list_remove(&peer->loss_link);
	}
	settle_unlock(&tap->lock);
	return err;
}

void settle_peer_destroy_all(struct settle_tap *tap)
{
	struct settle_peer *peer;

	settle_list_for_each_safe(&tap->idle_peers, struct settle_peer, peer,
				  idle_link)
		free(peer);
	settle_table_destroy(&tap->peers);
}
