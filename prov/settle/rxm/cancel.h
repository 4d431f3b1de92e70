/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Ending transmits that were cancelled or are overdue. Unless the peer drops
 * the message, the aim is to free the buffer and let the transfer go on without
 * it. The connection is cut only when nothing else will do.
 */
#ifndef SETTLE_RXM_CANCEL_H
#define SETTLE_RXM_CANCEL_H

#include "rxm/conn.h"

bool settle_cancel_withdraw(struct settle_rdm_op *op);
/* Ends those that it can. Returns the time until the next look is of use. */
uint64_t settle_cancel_aborting(struct settle_rxm_conn *conn);

#endif
