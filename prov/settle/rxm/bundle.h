/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Packing a burst of small sends into one packet, in a session. The first few
 * to a peer since the last poll go at once, so that a send overlaps with what
 * the program does next. A send in a bundle completes with it, and so never
 * before the core provider has it.
 */
#ifndef SETTLE_RXM_BUNDLE_H
#define SETTLE_RXM_BUNDLE_H

#include "rxm/conn.h"

/* False, with no effect on the order, if it must go by itself. */
bool settle_bundle_add(struct settle_rxm_conn *conn,
		       const struct settle_request *request);

/* Passes on the one that is being filled, before anything can overtake it. */
void settle_bundle_send(struct settle_rxm_conn *conn);

static inline void settle_bundle_flush(struct settle_rxm_conn *conn)
{
	if (conn->bundle)
		settle_bundle_send(conn);
}

static inline void settle_bundles_flush(struct settle_rxm *rxm)
{
	while (!settle_list_empty(&rxm->bundling))
		settle_bundle_send(settle_list_first(
			&rxm->bundling, struct settle_rxm_conn, bundle_link));
}

/* False without memory. It goes on from there when it is given the packet
 * again. */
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
