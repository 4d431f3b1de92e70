/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/teardown.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/settings.h"
#include "base/socket.h"
#include "rdm/arrival.h"
#include "rdm/cm.h"
#include "rdm/op.h"
#include "rdm/send.h"

#define DISCARD_SIZE ((size_t)16 << 20)

/*
 * A closed socket answers the peer's next byte with a reset, and discards the
 * completed sends that it still holds. So a cut keeps it open to the end.
 */
struct lingering {
	struct settle_list link;
	int fd;
};

static void start_lingering(struct settle_conn *conn)
{
	struct lingering *socket;

	if (conn->ending != SETTLE_END_CUT || conn->socket < 0)
		return;
	socket = malloc(sizeof(*socket));
	if (!socket)
		return;
	socket->fd = fcntl(conn->socket, F_DUPFD_CLOEXEC, 0);
	shutdown(socket->fd, SHUT_WR);
	settle_socket_keep_alive(socket->fd, settle_settings()->keepalive);
	settle_list_append(&conn->rdm->lingering, &socket->link);
	settle_ep_alert(&conn->rdm->ep);
}

static bool is_open(int fd)
{
	ssize_t ret = recv(fd, NULL, DISCARD_SIZE, MSG_TRUNC | MSG_DONTWAIT);

	return ret > 0 || (ret < 0 && errno == EAGAIN);
}

bool settle_teardown_linger(struct settle_rdm *rdm)
{
	struct lingering *socket;

	settle_list_for_each_safe(&rdm->lingering, struct lingering, socket,
				  link) {
		if (is_open(socket->fd) && !rdm->closing)
			continue;
		close(socket->fd);
		settle_list_remove(&socket->link);
		free(socket);
	}
	return !settle_list_empty(&rdm->lingering);
}

void settle_teardown_stop(struct settle_conn *conn)
{
	struct settle_rdm *rdm = conn->rdm;
	int ret;

	if (conn->ending == SETTLE_END_LOST &&
	    settle_socket_timed_out(conn->socket))
		conn->err = FI_EHOSTUNREACH;
	if (conn->reads && rdm->quirks->frees_half_read_twice)
		settle_socket_end_half_read(conn->ep, rdm->cq);
	start_lingering(conn);
	ret = fi_close(&conn->ep->fid);
	/* It may still be using the buffers, so nothing can be reported yet. */
	if (ret) {
		SETTLE_WARN(EP_CTRL, "cannot close a connection: %s\n",
			    fi_strerror(-ret));
		settle_rdm_retry_later(rdm);
	} else {
		settle_table_remove(&rdm->conns_by_fid, &conn->by_fid);
		conn->ep = NULL;
	}
	conn->socket = -1;
}

void settle_inject_end(struct settle_conn *conn, const struct settle_work *work,
		       int err)
{
	if (work->kind != SETTLE_KINDS)
		settle_tracker_count(&conn->rdm->ep.track, work->kind, err);
	conn->failed_something |= err;
}

static void end_transfers(struct settle_conn *conn)
{
	struct settle_arrival *arrival;
	struct settle_work *work;
	struct settle_send *send;

	settle_list_for_each_safe(&conn->works, struct settle_work, work,
				  link) {
		if (work->type == SETTLE_WORK_INJECT)
			settle_inject_end(conn, work, conn->err);
		/* So that a reported buffer is no longer registered. */
		if (work->key_count)
			settle_conn_release_work(conn, work);
	}
	settle_list_for_each_safe(&conn->sends, struct settle_send, send,
				  link) {
		if (send->inject) {
			settle_tracker_count(&conn->rdm->ep.track,
					     SETTLE_ATOMIC, conn->err);
			conn->failed_something = true;
		}
		settle_send_destroy(send, true);
	}
	settle_list_for_each_safe(&conn->arrivals, struct settle_arrival,
				  arrival, link)
		settle_arrival_abort(arrival);
}

static void fail_transmits(struct settle_conn *conn)
{
	struct settle_rdm_op *op;

	settle_list_for_each_safe(&conn->ops, struct settle_rdm_op, op, link) {
		struct settle_err_entry own = {
			.entry = { .flags = settle_kind_flags(op->op.kind) },
			.err = op->tx.err,
			.prov_errno = op->tx.prov_errno,
			.src_addr = FI_ADDR_NOTAVAIL,
		};

		conn->failed_something |= !own.err;
		if (own.err)
			settle_op_finish(op, &own);
		else
			settle_op_fail(op, conn->err);
	}
}

static void lose_peer(struct settle_conn *conn)
{
	struct settle_peer *peer = conn->peer;

	settle_peer_remember(conn->rdm, peer);
	peer->lost = conn->err;
	peer->was_silent = conn->err == FI_EHOSTUNREACH;
	peer->loss_counted = conn->ending != SETTLE_END_LOST;
	if (!settle_settings()->keep_receives)
		conn->failed_something |= settle_receives_fail(
			conn->rdm, peer, UINT64_MAX, conn->err);
}

static void end_handshake(struct settle_conn *conn)
{
	struct settle_peer *peer = conn->peer;

	if (conn->ending == SETTLE_END_ALREADY) {
		settle_cm_told_already(conn->rdm, peer);
	} else if (conn->ending == SETTLE_END_LOST && !conn->accepted) {
		settle_cm_refused(conn->rdm, peer, conn->wanted, conn->err);
	} else if (conn->ending == SETTLE_END_LOST) {
		/* It was there a moment ago, and may have died since. */
		settle_peer_remember(conn->rdm, peer);
		peer->lost = conn->err;
		settle_peer_suspect(conn->rdm, peer);
	}
}

void settle_teardown_finish(struct settle_conn *conn)
{
	struct settle_rdm *rdm = conn->rdm;
	struct settle_peer *peer = conn->peer;
	bool is_primary = peer->conn == conn;

	end_transfers(conn);
	if (is_primary)
		peer->conn = NULL;
	/* A close reports the operations itself, in their order. */
	if (!rdm->closing) {
		fail_transmits(conn);
		if (is_primary && conn->was_up)
			lose_peer(conn);
		else if (is_primary)
			end_handshake(conn);
		if (conn->failed_something && conn->ending == SETTLE_END_LOST)
			settle_peer_report_loss(rdm, peer, conn->err);
	}
	settle_cm_free_conn(conn);
}
