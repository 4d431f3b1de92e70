/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/cancel.h"

#include "base/socket.h"
#include "rdm/op.h"
#include "rxm/rma.h"
#include "rxm/send.h"
#include "rxm/bundle.h"

#define FENCE_INTERVAL 5
#define CUT_INTERVAL 50
/* In looks: a peer that has closed is given time to finish sending first. */
#define QUIET_BEFORE_PROBE 2
#define LATEST_PROBE 20
#define MOST_FENCE_LOOKS 50

/* What stands between an operation and its end. */
enum hold {
	FREE,
	/* tcp may be sending from the buffer. */
	FENCE,
	/*
	 * The core provider has the buffer for as long as it has the
	 * connection.
	 */
	CONNECTION,
	/* The peer has a key that cannot be revoked. */
	KEY,
};

static bool take_copy(struct settle_send *send)
{
	struct settle_rxm *rxm = send->conn->rxm;
	struct settle_vector *vector = &send->vector;
	size_t offset = 0;

	send->copy =
		settle_rdm_alloc_copy(&rxm->rdm, vector->len,
				      send->state == SETTLE_SEND_COPYING &&
					      send->conn->base.session.agreed);
	if (!send->copy)
		return false;
	settle_gather(send->copy, vector->iov, vector->count, 0, vector->len);
	for (size_t i = 0; i < vector->count; i++) {
		vector->iov[i].iov_base = send->copy + offset;
		vector->desc[i] = NULL;
		offset += vector->iov[i].iov_len;
	}
	return true;
}

static bool has_transport(const struct settle_rxm_conn *conn)
{
	return conn->base.state >= SETTLE_CONN_UP &&
	       conn->base.state != SETTLE_CONN_SUSPENDED;
}

/* The peer will ask for it to be written or, in a session, where it is now. */
static void swap_source(struct settle_send *send)
{
	struct settle_keys *keys = &send->conn->rxm->rdm.domain->keys;
	uint64_t access = send->conn->rxm->rdm.config->send_access;

	settle_vector_close_keys(&send->vector, keys, send->keys, true);
	send->revoked =
		!take_copy(send) || settle_vector_open_keys(&send->vector, keys,
							    access, send->keys);
}

/* A peer that reads with a dead key loses the connection, so prefer a copy. */
static void withdraw_keys(struct settle_send *send, bool all_private)
{
	struct settle_keys *keys = &send->conn->rxm->rdm.domain->keys;

	if (send->conn->base.session.agreed &&
	    !(all_private && settle_keys_can_move(keys))) {
		swap_source(send);
		return;
	}
	send->revoked = !settle_keys_can_move(keys) || !take_copy(send);
	if (send->revoked) {
		settle_vector_close_keys(&send->vector, keys, send->keys, true);
		return;
	}
	for (size_t i = 0; i < send->vector.count; i++)
		settle_key_move(keys, &send->keys[i],
				send->vector.iov[i].iov_base);
}

/*
 * tcp checks a key once, and then sends from the buffer as the socket has room.
 * That is over if nothing has come in, or once any later work has succeeded.
 */
static enum hold await_fence(struct settle_send *send)
{
	struct settle_rxm_conn *conn = send->conn;

	if (!has_transport(conn))
		return FREE;
	if (!send->fence_looks++ &&
	    settle_socket_received(settle_conn_socket(&conn->base)) ==
		    send->received_before)
		return FREE;
	if (conn->written > send->fence)
		return FREE;
	if (conn->posted == send->fence &&
	    (conn->quiet_looks >= QUIET_BEFORE_PROBE ||
	     send->fence_looks >= LATEST_PROBE))
		settle_rxm_probe(conn);
	return send->fence_looks > MOST_FENCE_LOOKS ? CONNECTION : FENCE;
}

static enum hold free_offered(struct settle_send *send)
{
	struct settle_rxm_conn *conn = send->conn;
	bool all_private = true;

	if (conn->rxm->rdm.config->rendezvous_by_write) {
		swap_source(send);
		return FREE;
	}
	if (send->fence)
		return await_fence(send);
	for (size_t i = 0; i < send->vector.count; i++) {
		if (send->keys[i].own)
			continue;
		/* Without a cache, the end of the send closes such a key. */
		if (!send->keys[i].shared || conn->rxm->rdm.domain->keys.cached)
			return KEY;
		all_private = false;
	}
	if (!all_private && !conn->base.session.agreed)
		return CONNECTION;
	withdraw_keys(send, all_private);
	send->fence = conn->posted;
	return conn->rxm->rdm.quirks->verbs ? FREE : await_fence(send);
}

static enum hold free_send(struct settle_send *send)
{
	switch (send->state) {
	case SETTLE_SEND_COPYING:
		return take_copy(send) ? FREE : CONNECTION;
	case SETTLE_SEND_OFFERED:
		return free_offered(send);
	case SETTLE_SEND_WRITING:
		if (send->outstanding || !send->conn->base.session.agreed)
			return CONNECTION;
		swap_source(send);
		if (send->revoked)
			send->state = SETTLE_SEND_REVOKING;
		return FREE;
	default:
		/* Only a rendezvous has keys, and it is finished with them. */
		settle_vector_close_keys(&send->vector,
					 &send->conn->rxm->rdm.domain->keys,
					 send->keys, true);
		return FREE;
	}
}

static enum hold end_if_free(struct settle_rdm_op *op)
{
	struct settle_send *send = op->tx.send;
	struct settle_work *work = op->tx.work;
	enum hold hold = FREE;

	if (settle_op_awaits_answer(op) && op->tx.conn->state == SETTLE_CONN_UP)
		return FENCE;
	if (work && work->direct && !work->replaying)
		return CONNECTION;
	if (send)
		hold = free_send(send);
	if (hold != FREE)
		return hold;
	if (send)
		send->op = NULL;
	if (work && work->direct)
		settle_rma_drop(work->conn, work);
	else if (work && work->op == op)
		work->op = settle_bundle_next(op);
	settle_op_fail(op, FI_ECANCELED);
	return FREE;
}

/*
 * What the application was told is complete outranks a cancel. That is every
 * inject, and on a full socket what tcp has put in a buffer of its own. A
 * session sends both again.
 */
static bool cut_would_lose_data(struct settle_rxm_conn *conn)
{
	int fd = settle_conn_socket(&conn->base);

	if (conn->base.injects && !conn->base.session.agreed)
		return true;
	if (fd < 0)
		return false;
	/* There the socket cannot be kept open afterwards. */
	if (conn->reads && conn->rxm->rdm.quirks->frees_half_read_twice &&
	    settle_socket_written(fd) - settle_socket_unacknowledged(fd) <
		    conn->written + conn->answered - SETTLE_TCP_HANDSHAKE)
		return true;
	return !conn->base.session.agreed && settle_socket_is_full(fd) &&
	       settle_socket_written(fd) < conn->written + conn->answered;
}

bool settle_cancel_withdraw(struct settle_rdm_op *op)
{
	struct settle_send *send = op->tx.send;
	struct settle_work *work;

	if (!send || send->state != SETTLE_SEND_OFFERED)
		return false;
	work = settle_rxm_take_packet(send->conn, SETTLE_PACKET_WITHDRAW,
				      send->header.msg_id);
	if (work)
		settle_rxm_queue_packet(send->conn, work);
	return work;
}

uint64_t settle_cancel_aborting(struct settle_rxm_conn *conn)
{
	bool fences = false, needs_cut = false;
	struct settle_rdm_op *op;

	settle_list_for_each_safe(&conn->base.ops, struct settle_rdm_op, op,
				  link) {
		enum hold hold = op->tx.aborting ? end_if_free(op) : FREE;

		fences |= hold == FENCE;
		needs_cut |= hold == CONNECTION;
	}
	if (needs_cut && conn->base.state == SETTLE_CONN_UP &&
	    !cut_would_lose_data(conn))
		settle_conn_interrupt(&conn->base);
	conn->base.has_aborts = fences || needs_cut;
	if (fences)
		return FENCE_INTERVAL;
	return needs_cut ? CUT_INTERVAL : SETTLE_NEVER;
}
