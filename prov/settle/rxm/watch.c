/* SPDX-License-Identifier: BSD-2-Clause */
#include "rxm/watch.h"

#include "base/socket.h"
#include "rxm/cancel.h"

/* Looks at a connection that cannot send, after which nothing more will come.
 */
#define DRAINING_LOOKS 20
#define DRAINING_INTERVAL 10

uint64_t settle_rxm_look(struct settle_conn *base)
{
	struct settle_rxm_conn *conn = settle_to_rxm_conn(base);
	uint64_t delay = SETTLE_NEVER;

	conn->quiet_looks = base->received == conn->received_at_look ?
				    conn->quiet_looks + 1 :
				    0;
	conn->received_at_look = base->received;
	if (base->state == SETTLE_CONN_DRAINING) {
		delay = DRAINING_INTERVAL;
		if (conn->quiet_looks >= DRAINING_LOOKS)
			settle_conn_break(base, SETTLE_END_LOST, FI_ECONNRESET);
	} else if (base->state != SETTLE_CONN_BROKEN && base->has_aborts) {
		delay = settle_cancel_aborting(conn);
	}
	if (delay == SETTLE_NEVER)
		conn->quiet_looks = 0;
	return delay;
}

void settle_rxm_find_socket(struct settle_conn *base)
{
	struct settle_rxm_conn *conn = settle_to_rxm_conn(base);
	bool connecting = base->state == SETTLE_CONN_CONNECTING;

	if (conn->socket_sought || base->rdm->quirks->verbs ||
	    (!connecting && base->state != SETTLE_CONN_UP))
		return;
	base->socket = settle_socket_find(conn->ep,
					  connecting ? &base->peer->name : NULL,
					  &conn->rxm->socket_hint);
	conn->socket_sought = !connecting;
}

void settle_rxm_hurry(struct settle_conn *base)
{
	settle_rxm_probe(settle_to_rxm_conn(base));
}

/* A write that waits behind other work proves nothing by its silence. */
enum settle_answer settle_rxm_ask_host(struct settle_conn *base)
{
	struct settle_rxm_conn *conn = settle_to_rxm_conn(base);
	struct settle_route route = {
		.fabric = base->rdm->domain->core_fabric,
		.domain = base->rdm->domain->keys.core,
		.info = conn->rxm->core_info,
		.from = base->rdm->name,
		.to = base->peer->address,
	};

	if (!conn->probing && settle_rxm_probe(conn))
		return SETTLE_UNASKED;
	if (conn->probing && (conn->probe_leads || conn->transmits == 1))
		return SETTLE_UNANSWERED;
	return settle_probe_adapter(&base->liveness.probe, &route);
}
