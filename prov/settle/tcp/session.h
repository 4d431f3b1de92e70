/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A session's stream goes on from the very byte that the peer lacks, so frames
 * in both directions know nothing of a break.
 */
#ifndef SETTLE_TCP_SESSION_H
#define SETTLE_TCP_SESSION_H

#include "tcp/tcp.h"

/* Fills in what a session adds to a request or an accept. */
void settle_tcp_extend(const struct settle_tcp_conn *conn,
		       struct settle_greeting *greeting);
/* Takes in the peer's. False if the connection has been ended for it. */
bool settle_tcp_take_up(struct settle_tcp_conn *conn,
			const struct settle_greeting *theirs);

void settle_tcp_say_goodbye(struct settle_conn *base);
void settle_tcp_tidy(struct settle_conn *base);

#endif
