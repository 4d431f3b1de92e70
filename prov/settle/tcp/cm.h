/* SPDX-License-Identifier: BSD-2-Clause */
/* Making connections, in both directions, and ending them. */
#ifndef SETTLE_TCP_CM_H
#define SETTLE_TCP_CM_H

#include "tcp/tcp.h"

int settle_tcp_connect(struct settle_rdm *rdm, struct settle_peer *peer,
		       struct settle_conn **result);
int settle_tcp_reconnect(struct settle_conn *base);
/* The socket of a connection that we are making has an event. */
void settle_tcp_on_handshake(struct settle_tcp_conn *conn);

/*
 * An attempt to resume is being given up. If the peer has accepted it, what it
 * has sent since must be read all the same, and the socket now `carries`.
 */
void settle_tcp_hear_late_accept(struct settle_tcp_conn *conn);

/* The listener has an event, and then a socket that it gave. */
void settle_tcp_on_listener(struct settle_tcp *tcp);
void settle_tcp_on_caller(struct settle_tcp *tcp, enum settle_watched *mark);
/* A request stays if an older connection has to be closed first. */
void settle_tcp_answer_requests(struct settle_tcp *tcp);
void settle_tcp_drop_callers(struct settle_tcp *tcp);

/* Closes a broken one. Suspends it, or ends all it had and frees it. */
void settle_tcp_finish(struct settle_tcp_conn *conn);

#endif
