/* SPDX-License-Identifier: BSD-2-Clause */
/* The sockets of connections that we have cut. */
#ifndef SETTLE_RDM_LINGER_H
#define SETTLE_RDM_LINGER_H

#include "rdm/conn.h"

/*
 * Just before the protocol closes its socket: sees that the sends that have
 * completed still arrive. Afterwards the connection has no socket, unless it is
 * a session that we cut, which keeps a copy until the peer has read it all.
 */
void settle_linger_start(struct settle_conn *conn);
/* Closes any such copy. */
void settle_linger_end_own(struct settle_conn *conn);
/* Reads from those sockets, or at a close ends them. False once none is left.
 */
bool settle_linger_run(struct settle_rdm *rdm);

#endif
