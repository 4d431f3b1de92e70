/* SPDX-License-Identifier: BSD-2-Clause */
/* A connection to a peer, and posting on it. rxm/cm.h makes and ends them. */
#ifndef SETTLE_RXM_CONN_H
#define SETTLE_RXM_CONN_H

#include "rdm/conn.h"
#include "rxm/kept.h"
#include "rxm/rxm.h"

/* Of RMA that is to be repeated over tcp: what the peer says of its regions. */
enum settle_check {
	SETTLE_CHECK_NONE,
	SETTLE_CHECK_ASKED,
	SETTLE_CHECK_PASSED,
	SETTLE_CHECK_FAILED,
};

struct settle_rxm_conn {
	struct settle_conn base;
	struct settle_rxm *rxm;
	/* NULL once closed. */
	struct fid_ep *ep;
	/* The peer's number for it. */
	uint32_t remote_id;

	struct settle_list works;
	struct settle_list tasks;
	/* Transmits of several steps, and the message that is in segments. */
	struct settle_list sends;
	struct settle_rxm_arrival *segmented;

	/* Work other than receives, and some kinds of it. */
	size_t transmits;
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

	/* In a session: the last packet to arrive, and to be acknowledged. */
	uint32_t arrived;
	uint32_t told;
	struct settle_kept kept;
	/* The longest payload of a packet. */
	size_t packet_limit;
	/* The one that is being filled. */
	struct settle_work *bundle;
	/* How much of the packet after `arrived` has been delivered. */
	size_t unbundled;
	/* Posts wait for the answer to a question. */
	bool asking;
	/* Packets without a number that are due: a bit for each type. */
	uint8_t owed;
	bool verdict;
	/* That packet is a write, and may not have been applied. */
	bool has_writes;
	uint32_t last_write;
	/* Works that the last connection did not finish, in their order. */
	struct settle_list replays;
	size_t replay_count;
	struct settle_task replay_task;
	enum settle_check check;
	uint64_t checked;
	/* Whoever sends on it has yet to show that they are the session's peer.
	 */
	bool unproven;

	/* An empty write is out, and nothing was ahead of it. */
	bool probing;
	bool probe_leads;
	bool socket_sought;
	/* The core provider has failed one of its receives. */
	bool flushed;

	/* While it is watched: how many looks in a row have found it quiet. */
	uint64_t received_at_look;
	unsigned int quiet_looks;

	struct settle_list blocked_link;
	struct settle_table_link by_id;
	struct settle_table_link by_fid;
};

static inline struct settle_rxm_conn *settle_to_rxm_conn(void *conn)
{
	return conn;
}

/* The core provider has failed a transmit. */
void settle_rxm_fail(struct settle_rxm_conn *conn, int err);

/* NULL without memory. */
static inline struct settle_work *
settle_rxm_take_work(struct settle_rxm_conn *conn, enum settle_work_type type)
{
	struct settle_work *work = settle_work_take(&conn->rxm->works, type);

	if (settle_unlikely(!work)) {
		settle_rdm_retry_later(&conn->rxm->rdm);
		return NULL;
	}
	work->conn = conn;
	settle_list_append(&conn->works, &work->link);
	if (type == SETTLE_WORK_RECEIVE)
		conn->receives++;
	else
		conn->transmits++;
	conn->base.injects += type == SETTLE_WORK_INJECT;
	return work;
}

static inline void settle_rxm_release_work(struct settle_rxm_conn *conn,
					   struct settle_work *work)
{
	if (work->type == SETTLE_WORK_RECEIVE)
		conn->receives--;
	else
		conn->transmits--;
	conn->base.injects -= work->type == SETTLE_WORK_INJECT;
	conn->reads -= work->reads;
	conn->awaiting_acks -= work->awaits_ack;
	settle_work_release(&conn->rxm->works, work);
}

/* The core provider no longer has it, and its completion is stale. */
void settle_rxm_unpost(struct settle_rxm_conn *conn, struct settle_work *work);

static inline void settle_rxm_end_replay(struct settle_rxm_conn *conn,
					 struct settle_work *work)
{
	if (!work->replaying)
		return;
	work->replaying = false;
	conn->replay_count--;
	settle_list_remove(&work->task.link);
}

/* Whether the application's next post would keep its place in the order. */
static inline bool settle_rxm_is_ready(const struct settle_rxm_conn *conn)
{
	return conn->base.state == SETTLE_CONN_UP &&
	       settle_list_empty(&conn->tasks) &&
	       conn->transmits + conn->awaiting_replies <
		       conn->rxm->rdm.tx_size;
}

/* The last credit is kept for granting credits. */
static inline bool settle_rxm_has_credit(const struct settle_rxm_conn *conn)
{
	return !conn->flow_control || conn->credits > 1;
}

/*
 * These return 0, -FI_EAGAIN or the core provider's error. `flags` may ask for
 * a level of completion.
 */
ssize_t settle_rxm_send(struct settle_rxm_conn *conn, struct settle_work *work,
			size_t payload, uint64_t flags);
/* The same, even with the last credit. */
ssize_t settle_rxm_send_at_once(struct settle_rxm_conn *conn,
				struct settle_work *work, size_t payload,
				uint64_t flags);
/* A packet that has its number already. */
ssize_t settle_rxm_resend(struct settle_rxm_conn *conn,
			  struct settle_work *work, size_t payload);
/* Of work->size bytes. The message needs no context. */
ssize_t settle_rxm_rma(struct settle_rxm_conn *conn, struct settle_work *work,
		       bool reads, struct fi_msg_rma msg, uint64_t flags);
/* The same between some of a transfer's buffers and one remote region. */
ssize_t settle_rxm_transfer(struct settle_rxm_conn *conn,
			    struct settle_work *work, bool reads,
			    struct settle_vector *local,
			    const struct fi_rma_iov *remote);
/* An empty write, which the peer's provider takes without a word. */
bool settle_rxm_probe(struct settle_rxm_conn *conn);

/* Any error but -FI_EAGAIN and -FI_ENOMEM ends the connection. */
void settle_rxm_note_refusal(struct settle_rxm_conn *conn, ssize_t ret);
/* True if the post went out. Otherwise does that, and releases the work. */
static inline bool settle_rxm_posted(struct settle_rxm_conn *conn,
				     struct settle_work *work, ssize_t ret)
{
	if (settle_likely(!ret))
		return true;
	settle_rxm_release_work(conn, work);
	settle_rxm_note_refusal(conn, ret);
	return false;
}

/* Runs the task now if it can, and otherwise after those that are waiting. */
void settle_rxm_queue(struct settle_rxm_conn *conn, struct settle_task *task);
/* A control work with that header, or NULL without memory. */
struct settle_work *settle_rxm_take_packet(struct settle_rxm_conn *conn,
					   enum settle_packet_type type,
					   uint64_t msg_id);
/* Queues a work's packet as a task. */
void settle_rxm_queue_packet(struct settle_rxm_conn *conn,
			     struct settle_work *work);
/* A packet without a number is to go, ahead of the tasks. */
void settle_rxm_owe(struct settle_rxm_conn *conn, enum settle_packet_type type);
/* Posts what has been waiting: receives, credits and tasks. */
void settle_rxm_flush(struct settle_rxm_conn *conn);

/* Posts a receive again, once its packet has been dealt with. */
void settle_rxm_repost(struct settle_rxm *rxm, struct settle_work *work);
/* These two are false if some could not be posted. */
bool settle_rxm_fill_receives(struct settle_rxm_conn *conn);
bool settle_fill_shared_receives(struct settle_rxm *rxm);

#endif
