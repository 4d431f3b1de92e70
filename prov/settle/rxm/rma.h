/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Reads and writes, which the core provider does. In a session a write's CQ
 * data follows in a packet, so that it has a number and takes effect once.
 */
#ifndef SETTLE_RXM_RMA_H
#define SETTLE_RXM_RMA_H

#include "rxm/conn.h"

ssize_t settle_rma_post(struct settle_rxm_conn *conn,
			const struct settle_request *request);

/* Takes one that waits to be replayed a step further. False if it must wait. */
bool settle_rma_repeat(struct settle_rxm_conn *conn, struct settle_work *work);
/* Releases one that the core provider does not have, and voids its notice. */
void settle_rma_drop(struct settle_rxm_conn *conn, struct settle_work *work);
/* The same, and ends its operation with the work's own error. */
void settle_rma_fail(struct settle_rxm_conn *conn, struct settle_work *work);

/* For a notice, an injected write, a check or a verdict. False without memory.
 */
bool settle_rma_on_packet(struct settle_rxm_conn *conn,
			  const struct settle_header *header);

#endif
