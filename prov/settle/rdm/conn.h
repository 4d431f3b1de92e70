/* SPDX-License-Identifier: BSD-2-Clause */
/* A connection to a peer, and posting on it. rdm/cm.h makes and ends them. */
#ifndef SETTLE_RDM_CONN_H
#define SETTLE_RDM_CONN_H

#include "rdm/peer.h"
#include "rdm/vector.h"

enum settle_conn_state {
	SETTLE_CONN_CONNECTING,
	SETTLE_CONN_ACCEPTING,
	SETTLE_CONN_UP,
	/*
	 * A send has failed, but what the peer sent before is still being read.
	 */
	SETTLE_CONN_DRAINING,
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

struct settle_conn {
	struct settle_rdm *rdm;
	struct settle_peer *peer;
	/* NULL once closed. */
	struct fid_ep *ep;
	enum settle_conn_state state;
	/* The peer's number for it, and its process id. */
	uint32_t remote_id;
	uint32_t remote_pid;

	/* Unfinished transmits, oldest first. */
	struct settle_list ops;
	struct settle_list works;
	struct settle_list tasks;
	/* Transfers of several steps, and the message that is in segments. */
	struct settle_list sends;
	struct settle_list arrivals;
	struct settle_arrival *segmented;

	/* Work other than receives, and some kinds of it. */
	size_t transmits;
	size_t injects;
	size_t reads;
	size_t awaiting_acks;
	size_t awaiting_replies;
	/*
	 * Places in the outgoing stream, in bytes as tcp frames them: the end
	 * of what has been posted, and of the last work that has succeeded.
	 */
	uint64_t posted;
	uint64_t written;
	/* What tcp has added to it for rendezvous reads. */
	uint64_t answered;

	size_t receives;
	size_t receives_wanted;
	/* How many of them one batch of completions has used. */
	size_t burst;
	uint64_t burst_batch;
	/* rxm's credits: one for each receive that the other end has posted. */
	bool flow_control;
	uint64_t credits;
	int64_t credits_owed;

	/* How many packets and answers to reads have come in. */
	uint64_t received;
	uint64_t received_at_keepalive;
	uint64_t quiet_since;
	bool probing;
	bool keepalive;
	/* When another process first asked to take its place. */
	uint64_t challenged;

	/* Over tcp. Negative until it is needed, or if it cannot be found. */
	int socket;
	bool socket_sought;

	/* While it is watched: how many looks in a row have found it quiet. */
	uint64_t next_look;
	uint64_t received_at_look;
	unsigned int quiet_looks;

	bool accepted;
	/* A post asked for it, and waits to hear of a refusal. */
	bool wanted;
	bool was_up;
	/* The core provider has failed one of its receives. */
	bool flushed;
	bool has_aborts;
	/* It broke the protocol, so the rest of what it sent is dropped. */
	bool broke_protocol;
	bool failed_something;
	enum settle_ending ending;
	int err;

	struct settle_list link;
	struct settle_list blocked_link;
	struct settle_list broken_link;
	struct settle_list watch_link;
	struct settle_table_link by_id;
	struct settle_table_link by_fid;
};

/* The first ending stands. FI_EHOSTUNREACH replaces a vaguer error. */
void settle_conn_break(struct settle_conn *conn, enum settle_ending ending,
		       int err);
/* Ends it of our own accord, but lets the sends that have completed arrive. */
void settle_conn_cut(struct settle_conn *conn);
/* The peer has broken the protocol: says how, and ends the connection. */
void settle_conn_protocol_error(struct settle_conn *conn, const char *reason);
/* The core provider has failed a transmit. */
void settle_conn_fail(struct settle_conn *conn, int err);
/* Puts it before the timer. */
void settle_conn_watch(struct settle_conn *conn);

/* The socket beneath it, or a negative number. */
int settle_conn_socket(struct settle_conn *conn);

/* NULL without memory. */
static inline struct settle_work *
settle_conn_take_work(struct settle_conn *conn, enum settle_work_type type)
{
	struct settle_work *work = settle_work_take(&conn->rdm->works, type);

	if (settle_unlikely(!work)) {
		settle_rdm_retry_later(conn->rdm);
		return NULL;
	}
	work->conn = conn;
	settle_list_append(&conn->works, &work->link);
	if (type == SETTLE_WORK_RECEIVE)
		conn->receives++;
	else
		conn->transmits++;
	conn->injects += type == SETTLE_WORK_INJECT;
	return work;
}

static inline void settle_conn_release_work(struct settle_conn *conn,
					    struct settle_work *work)
{
	if (work->type == SETTLE_WORK_RECEIVE)
		conn->receives--;
	else
		conn->transmits--;
	conn->injects -= work->type == SETTLE_WORK_INJECT;
	conn->reads -= work->reads;
	conn->awaiting_acks -= work->awaits_ack;
	settle_work_release(&conn->rdm->works, work);
}

/* Whether the application's next post would keep its place in the order. */
static inline bool settle_conn_is_ready(const struct settle_conn *conn)
{
	return conn->state == SETTLE_CONN_UP &&
	       settle_list_empty(&conn->tasks) &&
	       conn->transmits + conn->awaiting_replies < conn->rdm->tx_size;
}

/* The last credit is kept for granting credits. */
static inline bool settle_conn_has_credit(const struct settle_conn *conn)
{
	return !conn->flow_control || conn->credits > 1;
}

/*
 * These return 0, -FI_EAGAIN or the core provider's error. `flags` may ask for
 * a level of completion.
 */
ssize_t settle_conn_send(struct settle_conn *conn, struct settle_work *work,
			 size_t payload, uint64_t flags);
/* Of work->size bytes. The message needs no context. */
ssize_t settle_conn_rma(struct settle_conn *conn, struct settle_work *work,
			bool reads, struct fi_msg_rma msg, uint64_t flags);
/* The same between some of a transfer's buffers and one remote region. */
ssize_t settle_conn_transfer(struct settle_conn *conn, struct settle_work *work,
			     bool reads, struct settle_vector *local,
			     const struct fi_rma_iov *remote);
/* An empty write, which the peer's provider takes without a word. */
bool settle_conn_probe(struct settle_conn *conn);

/* Any error but -FI_EAGAIN and -FI_ENOMEM ends the connection. */
void settle_conn_note_refusal(struct settle_conn *conn, ssize_t ret);
/* True if the post went out. Otherwise does that, and releases the work. */
static inline bool settle_conn_posted(struct settle_conn *conn,
				      struct settle_work *work, ssize_t ret)
{
	if (settle_likely(!ret))
		return true;
	settle_conn_release_work(conn, work);
	settle_conn_note_refusal(conn, ret);
	return false;
}

/* Runs the task now if it can, and otherwise after those that are waiting. */
void settle_conn_queue(struct settle_conn *conn, struct settle_task *task);
/* Posts what has been waiting: receives, credits and tasks. */
void settle_conn_flush(struct settle_conn *conn);

/* Posts a receive again, once its packet has been dealt with. */
void settle_conn_repost(struct settle_rdm *rdm, struct settle_work *work);
/* These two are false if some could not be posted. */
bool settle_conn_fill_receives(struct settle_conn *conn);
bool settle_fill_shared_receives(struct settle_rdm *rdm);

#endif
