/* SPDX-License-Identifier: BSD-2-Clause */
/* A burst of small sends in one packet, in a session. They complete with it. */
#ifndef SETTLE_RXM_BUNDLE_H
#define SETTLE_RXM_BUNDLE_H

#include "rdm/burst.h"
#include "rxm/conn.h"

/* Each accepts the send, or is false. The second needs conn->bundle. */
bool settle_bundle_begin(struct settle_rxm_conn *conn,
			 const struct settle_request *request);
bool settle_bundle_join(struct settle_rxm_conn *conn,
			const struct settle_request *request);

/* Passes on the one that is being filled, before anything can overtake it. */
void settle_bundle_send(struct settle_conn *base);

static inline void settle_bundle_flush(struct settle_rxm_conn *conn)
{
	if (conn->bundle)
		settle_bundle_send(&conn->base);
}

/* False without memory. Given the packet again, it goes on from there. */
bool settle_bundle_on_packet(struct settle_rxm_conn *conn,
			     const struct settle_header *header);

/* A work's operations follow each other on their connection's list. */
static inline struct settle_rdm_op *
settle_bundle_next(const struct settle_rdm_op *op)
{
	struct settle_rdm_op *next;

	if (op->link.next == &op->tx.conn->ops)
		return NULL;
	next = settle_list_first(&op->link, struct settle_rdm_op, link);
	return next->tx.work == op->tx.work ? next : NULL;
}

#endif
