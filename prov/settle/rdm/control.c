/* SPDX-License-Identifier: BSD-2-Clause */
#include "rdm/control.h"

#include "rdm/conn.h"
#include "rdm/crash.h"
#include "rdm/target.h"

int settle_rdm_cancel_receive(struct settle_ep *ep, struct settle_op *op)
{
	settle_stamped_cancel(&op->queue->stamped, op);
	if (settle_rdm_op(op)->rx.posted.pattern)
		settle_receive_fail(settle_to_rdm(ep), settle_rdm_op(op),
				    FI_ECANCELED);
	return 0;
}

void settle_rdm_withdraw(struct settle_ep *ep, struct settle_op *op)
{
	struct settle_rdm_op *own = settle_rdm_op(op);

	if (own->tx.conn->session.agreed && !own->tx.withdrawn &&
	    settle_to_rdm(ep)->protocol->withdraw(own))
		own->tx.withdrawn = settle_now();
}

void settle_rdm_abort(struct settle_ep *ep, struct settle_op *op)
{
	struct settle_conn *conn = settle_rdm_op(op)->tx.conn;

	settle_rdm_withdraw(ep, op);
	settle_rdm_op(op)->tx.aborting = true;
	conn->has_aborts = true;
	settle_conn_watch(conn);
}

static void cut(struct settle_rdm *rdm, struct settle_peer *peer)
{
	if (!peer->conn)
		return;
	settle_conn_say_goodbye(peer->conn);
	if (peer->conn->session.agreed && rdm->protocol->flush)
		rdm->protocol->flush(rdm);
	if (peer->conn)
		settle_conn_cut(peer->conn);
	rdm->protocol->progress(rdm);
}

int settle_rdm_disconnect(struct settle_ep *ep, fi_addr_t addr)
{
	struct settle_rdm *rdm = settle_to_rdm(ep);
	struct settle_peer *peer;
	int ret = ep->enabled ? settle_peer_at(rdm, addr, &peer) : -FI_EINVAL;

	if (!ret)
		cut(rdm, peer);
	return ret == -FI_EAGAIN ? -FI_ENOMEM : ret;
}

void settle_rdm_meet_neighbors(struct settle_rdm *rdm,
			       fi_addr_t addr settle_unused)
{
	if (!settle_crash_watch_neighbors(rdm))
		return;
	rdm->keeping_alive = true;
	settle_ep_alert(&rdm->ep);
}

void settle_rdm_leave(struct settle_rdm *rdm, fi_addr_t addr)
{
	if (rdm->config->removal_disconnects)
		settle_rdm_disconnect(&rdm->ep, addr);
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
	peer->refused = peer->was_connected = peer->behind_firewall = false;
	peer->refusing_since = 0;
	peer->gap = 0;
	if (peer->conn)
		settle_conn_update_hold(peer->conn);
	rdm->by_addr[addr] = NULL;
	settle_peer_put(rdm, peer);
}
