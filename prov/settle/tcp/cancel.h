/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Ending transmits that were cancelled or are overdue. One that has begun goes
 * on from a copy, unless the peer drops it.
 */
#ifndef SETTLE_TCP_CANCEL_H
#define SETTLE_TCP_CANCEL_H

#include "tcp/tcp.h"

bool settle_tcp_withdraw(struct settle_rdm_op *op);
/* Returns the time until another look is of use. */
uint64_t settle_tcp_end_aborting(struct settle_conn *base);

#endif
