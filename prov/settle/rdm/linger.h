/* SPDX-License-Identifier: BSD-2-Clause */
/* The sockets of connections that we have cut. */
#ifndef SETTLE_RDM_LINGER_H
#define SETTLE_RDM_LINGER_H

#include "rdm/conn.h"

/* Just before its socket is closed: if it was cut, keeps that open. */
bool settle_linger_start(struct settle_conn *conn);
/* Reads from those sockets, or at a close ends them. False once none is left.
 */
bool settle_linger_run(struct settle_rdm *rdm);

#endif
