/* SPDX-License-Identifier: BSD-2-Clause */
/* One of rxm's connections, from its open to its close. */
#include "tap/state.h"

#include "base/patch.h"
#include "compat/half_read.h"

struct settle_conn *settle_conn_numbered_locked(struct settle_tap *tap,
						uint64_t number)
{
	struct settle_table_link *link =
		settle_table_find(&tap->conns, (uint32_t)number);

	return link ? settle_container(link, struct settle_conn, by_number) :
		      NULL;
}

/*
 * Both ends of a connection to ourselves have one number: the first keeps it.
 */
static void number_locked(struct settle_conn *conn, uint64_t id)
{
	if (settle_conn_numbered_locked(conn->tap, id))
		return;
	settle_table_insert(&conn->tap->conns, &conn->by_number, (uint32_t)id);
	conn->numbered = true;
}

void settle_conn_attend_locked(struct settle_conn *conn)
{
	if (settle_list_empty(&conn->work_link))
		settle_list_append(&conn->tap->working, &conn->work_link);
	settle_core_cq_choose_locked(conn->tap);
}

void settle_conn_wish_locked(struct settle_conn *conn, bool *wish)
{
	*wish = true;
	settle_conn_attend_locked(conn);
}

void settle_conn_stir_locked(struct settle_conn *conn)
{
	conn->stirred = true;
	if (settle_list_empty(&conn->sends) && !conn->in_segments)
		settle_list_remove(&conn->quiet_link);
	else if (settle_list_empty(&conn->quiet_link))
		settle_list_append(&conn->tap->expecting, &conn->quiet_link);
}

static int begin_connect_locked(struct settle_conn *conn, const void *addr,
				const void *param, size_t len)
{
	struct settle_tap *tap = conn->tap;
	struct settle_rxm_connect data = { 0 };
	struct settle_name name;
	int ret;

	if (len == sizeof(data))
		memcpy(&data, param, len);
	if (!settle_rxm_connect_known(&data) ||
	    !settle_name_from(&name, addr)) {
		settle_tap_step_back(
			tap, "this rxm's connect data is not recognised");
		return 0;
	}
	ret = settle_peer_attach_locked(conn, &name);
	if (!ret)
		ret = settle_refusal_check_locked(conn);
	if (ret)
		return ret;
	atomic_store(&tap->eager_limit, data.eager_limit);
	conn->state = SETTLE_CONN_CONNECTING;
	number_locked(conn, data.id);
	return 0;
}

static int conn_connect(struct fid_ep *ep, const void *addr, const void *param,
			size_t len)
{
	struct settle_conn *conn = settle_conn_of(&ep->fid);
	struct settle_tap *tap = conn->tap;
	struct settle_rxm_connect restarted;
	int ret = 0;

	settle_lock(&tap->lock);
	if (settle_tap_active(tap))
		ret = begin_connect_locked(conn, addr, param, len);
	if (conn->state == SETTLE_CONN_CONNECTING && conn->peer &&
	    len == sizeof(restarted) &&
	    settle_refusal_needs_restart_locked(conn->peer)) {
		/* The upper half is the process id, which rxm only compares. */
		memcpy(&restarted, param, len);
		restarted.id ^= (uint64_t)1 << 62;
		param = &restarted;
	}
	settle_unlock(&tap->lock);
	return ret ? ret : tap->real_cm_ops->connect(ep, addr, param, len);
}

static int begin_accept_locked(struct settle_conn *conn, const void *param,
			       size_t len)
{
	struct settle_tap *tap = conn->tap;
	struct settle_rxm_accept data;
	int ret;

	if (!tap->request.known || len != sizeof(data)) {
		settle_tap_step_back(
			tap, "this rxm's accept data is not recognised");
		return 0;
	}
	ret = settle_peer_attach_locked(conn, &tap->request.name);
	if (ret)
		return ret;
	memcpy(&data, param, len);
	/* rxm accepts only a peer whose limit is the same as its own. */
	atomic_store(&tap->eager_limit, tap->request.eager_limit);
	conn->state = SETTLE_CONN_ACCEPTING;
	conn->remote_pid = tap->request.pid;
	number_locked(conn, data.id);
	return 0;
}

static int conn_accept(struct fid_ep *ep, const void *param, size_t len)
{
	struct settle_conn *conn = settle_conn_of(&ep->fid);
	struct settle_tap *tap = conn->tap;
	int ret = 0;

	settle_lock(&tap->lock);
	if (settle_tap_active(tap))
		ret = begin_accept_locked(conn, param, len);
	settle_unlock(&tap->lock);
	return ret ? ret : tap->real_cm_ops->accept(ep, param, len);
}

/* verbs gives each endpoint a message table of its own, but all are alike. */
static void make_tables_locked(struct settle_tap *tap, struct fid_ep *ep)
{
	tap->real_cm_ops = ep->cm;
	settle_copy_ops(&tap->cm_ops, sizeof(tap->cm_ops), ep->cm);
	tap->cm_ops.connect = conn_connect;
	tap->cm_ops.accept = conn_accept;

	tap->real_rma_ops = ep->rma;
	settle_copy_ops(&tap->rma_ops, sizeof(tap->rma_ops), ep->rma);
	tap->rma_ops.readv = settle_incoming_readv;

	settle_copy_ops(&tap->real_msg_ops, sizeof(tap->real_msg_ops), ep->msg);
	tap->msg_ops = tap->opening_msg_ops = tap->real_msg_ops;
	tap->opening_msg_ops.recv = settle_carrier_recv;
	settle_send_choose_locked(tap);
}

static void take_over_locked(struct settle_conn *conn)
{
	struct settle_tap *tap = conn->tap;
	struct fid_ep *ep = conn->ep;

	if (!tap->real_cm_ops)
		make_tables_locked(tap, ep);
	conn->own_msg_ops = ep->msg;
	ep->cm = &tap->cm_ops;
	ep->rma = &tap->rma_ops;
	ep->msg = tap->real_srx_ops ? &tap->msg_ops : &tap->opening_msg_ops;
}

/* The tables are final only once the endpoint is enabled. */
static int conn_control(struct fid *fid, int command, void *arg)
{
	struct settle_conn *conn = settle_conn_of(fid);
	int ret = conn->real_fid_ops->control(fid, command, arg);

	if (!ret && command == FI_ENABLE && conn->tap && !conn->own_msg_ops &&
	    settle_tap_active(conn->tap)) {
		settle_lock(&conn->tap->lock);
		take_over_locked(conn);
		settle_unlock(&conn->tap->lock);
	}
	return ret;
}

static int conn_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct settle_conn *conn = settle_conn_of(fid);
	bool fenced = true;

	if (!conn->tap && (conn->tap = settle_core_eq_tap(other))) {
		settle_lock(&conn->tap->lock);
		fenced = settle_stale_conn_bound_locked(conn);
		settle_unlock(&conn->tap->lock);
	}
	return fenced ? conn->real_fid_ops->bind(fid, other, flags) :
			-FI_ENOMEM;
}

static void release_locked(struct settle_conn *conn)
{
	struct settle_tap *tap = conn->tap;

	settle_stale_conn_closed_locked(conn);
	settle_list_remove(&conn->work_link);
	settle_dying_release_locked(conn);
	settle_incoming_release_locked(conn);
	settle_send_release_locked(conn);
	settle_list_remove(&conn->quiet_link);
	if (conn->numbered)
		settle_table_remove(&tap->conns, &conn->by_number);
	if (conn->peer)
		settle_peer_detach_locked(conn);
	settle_probe_release_locked(conn);
}

/*
 * rxm also closes connections unprompted: those that never came up, and all of
 * them when its endpoint closes or an address is removed.
 */
static int close_tapped(struct settle_conn *conn)
{
	struct settle_tap *tap = conn->tap;
	int ret;

	settle_carrier_give_back(conn);
	settle_lock(&tap->lock);
	if (!settle_conn_dying(conn) && conn->was_up) {
		conn->cut = true;
		settle_teardown_note_locked(conn, FI_ECONNRESET);
		/* A close has already cut the connections that have reads. */
		if (tap->quirks->frees_half_read_twice && !tap->stopping)
			settle_end_half_read(conn->ep, tap->cq);
	}
	conn->state = SETTLE_CONN_CLOSING;
	conn->ep->msg = conn->own_msg_ops;
	ret = conn->real_fid_ops->close(&conn->ep->fid);
	/* Its last completions name state of ours that is about to go. */
	tap->closing_conn = true;
	settle_core_cq_empty_locked(tap);
	release_locked(conn);
	settle_unlock(&tap->lock);
	return ret;
}

static int conn_close(struct fid *fid)
{
	struct settle_conn *conn = settle_conn_of(fid);
	int ret;

	if (conn->own_msg_ops)
		return close_tapped(conn);
	ret = conn->real_fid_ops->close(fid);
	if (conn->tap) {
		settle_lock(&conn->tap->lock);
		settle_stale_conn_closed_locked(conn);
		settle_unlock(&conn->tap->lock);
	}
	free(conn);
	return ret;
}

struct settle_conn *settle_conn_from(struct fid *fid)
{
	if (!fid || fid->fclass != FI_CLASS_EP || fid->ops->close != conn_close)
		return NULL;
	return settle_conn_of(fid);
}

void settle_conn_patch(struct settle_conn *conn, struct fid_ep *ep)
{
	conn->ep = ep;
	settle_list_init(&conn->work_link);
	settle_list_init(&conn->quiet_link);
	settle_list_init(&conn->sends);
	settle_list_init(&conn->played_sends);
	settle_list_init(&conn->incoming);
	settle_patch(ep->fid.ops, conn->real_fid_ops, conn->fid_ops);
	conn->fid_ops.close = conn_close;
	conn->fid_ops.bind = conn_bind;
	conn->fid_ops.control = conn_control;
}
