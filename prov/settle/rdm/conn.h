/* SPDX-License-Identifier: BSD-2-Clause */
/* A connection to a peer: what it has in every protocol. */
#ifndef SETTLE_RDM_CONN_H
#define SETTLE_RDM_CONN_H

#include "base/liveness.h"
#include "rdm/peer.h"

enum settle_conn_state {
	SETTLE_CONN_CONNECTING,
	SETTLE_CONN_ACCEPTING,
	SETTLE_CONN_UP,
	/* It cannot send, but what the peer has sent is still being read. */
	SETTLE_CONN_DRAINING,
	/* A session that has no transport. */
	SETTLE_CONN_SUSPENDED,
	/* It is closed at the end of this round of progress. */
	SETTLE_CONN_BROKEN,
};

/* Why a connection ends. */
enum settle_ending {
	SETTLE_END_LOST,
	/* We ended it, and the peer is not to blame. */
	SETTLE_END_CUT,
	/* Our request gave way to another connection between the two. */
	SETTLE_END_SUPERSEDED,
	SETTLE_END_ALREADY,
	/* The endpoint is closing. */
	SETTLE_END_CLOSE,
};

/* See rdm/session.h and rdm/resume.h. All zeros with any other peer. */
struct settle_session {
	bool agreed;
	/* The peer is known to have it, and has said who it is. */
	bool met;
	/* It is not to be resumed. */
	bool over;
	/* One end has stopped waiting for the other, though both may live. */
	bool given_up;
	/* From a break until it is up again. */
	bool interrupted;
	/* The socket is that of the last connection, which we cut. */
	bool lingers;
	uint32_t id;
	/* The peer's, and the serial of its latest hello. */
	uint32_t serial;
	uint64_t identity;
	/* The connection's signs of life, at the last look. */
	uint64_t signs;

	/* While it is interrupted. */
	struct settle_list link;
	uint64_t since;
	uint64_t attempted;
	uint64_t next_attempt;
};

/* The start of a protocol's own. In a session, it outlives its transport. */
struct settle_conn {
	struct settle_rdm *rdm;
	struct settle_peer *peer;
	enum settle_conn_state state;
	/* Posts must wait, or hear of a gap, although it is up. */
	bool held;
	uint32_t remote_pid;
	struct settle_session session;
	/* Over tcp. Negative until it is needed, or if it cannot be found. */
	int socket;

	/* Unfinished transmits, oldest first, and messages on their way in. */
	struct settle_list ops;
	struct settle_list arrivals;
	size_t injects;
	/* See rdm/burst.h. */
	struct {
		struct settle_list link;
		uint32_t poll;
		uint32_t sends;
		uint32_t held;
	} burst;

	/* It rises with each sign that the peer's host is there. */
	uint64_t received;
	struct settle_liveness liveness;
	/* When another process first asked to take its place. */
	uint64_t challenged;
	/* While it is watched. */
	uint64_t next_look;

	bool accepted;
	/* A post has been turned away: it waits for room, or for a refusal. */
	bool wanted;
	bool was_up;
	bool has_aborts;
	/* The rest of what the peer sent is dropped. */
	bool broke_protocol;
	/* With an error entry, and without: an inject, or a multi-receive's
	 * part. */
	bool failed_something;
	bool lost_something;
	enum settle_ending ending;
	int err;

	struct settle_list link;
	struct settle_list broken_link;
	struct settle_list watch_link;
};

static inline bool settle_conn_holds_burst(const struct settle_conn *conn)
{
	return !settle_list_empty(&conn->burst.link);
}

/* For zeroed memory. */
void settle_conn_init(struct settle_conn *conn, struct settle_rdm *rdm,
		      struct settle_peer *peer, bool accepted);
/* Leaves only its memory to be freed. */
void settle_conn_destroy(struct settle_conn *conn);

/* The first ending stands. FI_EHOSTUNREACH replaces a vaguer error. */
void settle_conn_break(struct settle_conn *conn, enum settle_ending ending,
		       int err);
/* The same for good: a session is not resumed. */
void settle_conn_end(struct settle_conn *conn, enum settle_ending ending,
		     int err);
/* Ends it of our own accord, but lets the sends that have completed arrive. */
void settle_conn_cut(struct settle_conn *conn);
/* The same, to free a buffer. A session goes on over a new connection. */
void settle_conn_interrupt(struct settle_conn *conn);
void settle_conn_say_goodbye(struct settle_conn *conn);
/* The peer has broken the protocol: says how, and ends the connection. */
void settle_conn_protocol_error(struct settle_conn *conn, const char *reason);
/* Puts it before the timer. */
void settle_conn_watch(struct settle_conn *conn);
/* Something that has no entry depends on it, so its host is to be watched. */
void settle_conn_want(struct settle_conn *conn);

/* For fi_settle, after a change to its connection or to what is known of it. */
void settle_peer_status_update(struct settle_peer *peer);

/* The socket beneath it, or a negative number. */
int settle_conn_socket(struct settle_conn *conn);

static inline bool settle_conn_may_resume(const struct settle_conn *conn)
{
	return conn->session.agreed && !conn->session.over &&
	       !conn->broke_protocol && !conn->rdm->closing;
}

/* An acceptor sends nothing that would be lost with its accept. */
static inline void settle_conn_update_hold(struct settle_conn *conn)
{
	conn->held =
		conn->peer->gap || (conn->session.agreed && !conn->session.met);
}

/* Counts an inject that has ended. */
static inline void settle_conn_end_inject(struct settle_conn *conn,
					  enum settle_kind kind, int err)
{
	if (kind != SETTLE_KINDS)
		settle_tracker_count(&conn->rdm->ep.track, kind, err);
	conn->lost_something |= err;
}

#endif
