/* SPDX-License-Identifier: BSD-2-Clause */
/* What the application asks of an RDM endpoint besides posts. */
#ifndef SETTLE_RDM_CONTROL_H
#define SETTLE_RDM_CONTROL_H

#include "rdm/rdm.h"

/* A receive that has matched goes on. */
int settle_rdm_cancel_receive(struct settle_ep *ep, struct settle_op *op);
void settle_rdm_withdraw(struct settle_ep *ep, struct settle_op *op);
/* Has the timers end a transmit, and do what frees its buffer. */
void settle_rdm_abort(struct settle_ep *ep, struct settle_op *op);
int settle_rdm_disconnect(struct settle_ep *ep, fi_addr_t addr);

/* The address vector has grown. */
void settle_rdm_meet_neighbors(struct settle_rdm *rdm, fi_addr_t addr);
/* That index is about to leave the address vector, and then has left. */
void settle_rdm_leave(struct settle_rdm *rdm, fi_addr_t addr);
void settle_rdm_forget(struct settle_rdm *rdm, fi_addr_t addr);

#endif
