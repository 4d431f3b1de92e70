/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Carrying a session's transfers over to its next connection. Packets are sent
 * again from where the peer says that it has got to, with the application's
 * unfinished RMA in its place among them. A rendezvous starts its data anew.
 */
#ifndef SETTLE_RXM_REPLAY_H
#define SETTLE_RXM_REPLAY_H

#include "rxm/conn.h"

/* The core endpoint is closed, and its completions have been read. */
void settle_replay_suspend(struct settle_rxm_conn *conn);
/* The peer has all up to that number. False if it cannot have. */
bool settle_replay_rewind(struct settle_rxm_conn *conn, uint32_t number);

#endif
