/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A remote endpoint, known by its listening address. It exists while something
 * refers to it, whether or not it is in the address vector.
 */
#ifndef SETTLE_RDM_PEER_H
#define SETTLE_RDM_PEER_H

#include <rdma/fi_ext_settle.h>

#include "rdm/hello.h"
#include "rdm/rdm.h"

struct settle_peer {
	/* The connection that posts use, in any state. */
	struct settle_conn *conn;
	struct settle_peer_status *status;
	size_t references;
	/* Its directed receives that are posted, oldest first. */
	struct settle_list receives;
	/* Its messages that wait for a receive. */
	size_t held;
	size_t held_bytes;
	/* Why its last connection ended, until there is a new one. */
	int lost;
	bool was_connected;
	/* Of that loss: its host was silent; it needs no further report. */
	bool was_silent;
	bool loss_counted;
	/* It can connect to us, but not we to it. */
	bool behind_firewall;
	/* One post is owed -FI_ECONNREFUSED. */
	bool refused;
	bool said_goodbye;
	/* Unless zero: when it was known to have gone without one. */
	uint64_t crashed;

	/* One post is owed this error: sends that succeeded may be lost. */
	int gap;
	/*
	 * Added to our process id, to displace a connection that it has kept.
	 */
	uint32_t incarnation;

	/* Zero unless every attempt since then has been answered so. */
	uint64_t refusing_since;
	uint64_t already_since;
	uint64_t next_attempt;
	uint64_t last_post;

	/*
	 * When to connect to learn the fate of the receives up to that order.
	 */
	struct settle_list suspect_link;
	uint64_t reconnect_time;
	uint64_t reconnect_order;
	bool reconnecting;

	/* Since when directed receives have waited for a first connection. */
	struct settle_list unmet_link;
	uint64_t awaited_since;

	struct settle_list loss_link;
	int unread_loss;
	bool unread_goodbye;

	struct settle_table_link by_name;
	struct settle_list link;
	struct settle_name name;
	union settle_sockaddr address;
	struct settle_process process;
};

/* Returns it with a reference, or NULL without memory. */
struct settle_peer *settle_peer_get(struct settle_rdm *rdm,
				    const union settle_sockaddr *address);
void settle_peer_put(struct settle_rdm *rdm, struct settle_peer *peer);
void settle_peers_destroy(struct settle_rdm *rdm);

static inline struct settle_peer *settle_peer_hold(struct settle_peer *peer)
{
	peer->references++;
	return peer;
}

int settle_peer_resolve(struct settle_rdm *rdm, fi_addr_t addr,
			struct settle_peer **peer);

/* The peer at that index. It lives until the index is removed. */
static inline int settle_peer_at(struct settle_rdm *rdm, fi_addr_t addr,
				 struct settle_peer **peer)
{
	*peer = addr < rdm->addr_capacity ? rdm->by_addr[addr] : NULL;
	return settle_likely(*peer) ? 0 : settle_peer_resolve(rdm, addr, peer);
}

/* Keeps it, even if no post has named it, while the address vector does. */
void settle_peer_remember(struct settle_rdm *rdm, struct settle_peer *peer);

/* Counts a loss that has failed something, and keeps it to be read. */
void settle_peer_report_loss(struct settle_rdm *rdm, struct settle_peer *peer,
			     int err);
bool settle_peer_take_loss(struct settle_rdm *rdm,
			   struct fi_settle_lost_peer *lost);

#define SETTLE_PEER_TEXT (SETTLE_NAME_TEXT + 112)

/* Its address, and what it has said of itself. Returns `text`. */
const char *settle_peer_text(const struct settle_peer *peer,
			     char text[SETTLE_PEER_TEXT]);

/* It has a directed receive and no connection, so it may have to be sought. */
void settle_peer_await(struct settle_rdm *rdm, struct settle_peer *peer);

/* It is lost. If it has directed receives, find out soon whether it is back. */
void settle_peer_suspect(struct settle_rdm *rdm, struct settle_peer *peer);
void settle_peer_clear_suspicion(struct settle_rdm *rdm,
				 struct settle_peer *peer);

/* How long a client has, from posting a receive, to reach a restarted peer. */
#define SETTLE_RECONNECT_DELAY 500

#endif
