/* SPDX-License-Identifier: BSD-2-Clause */
/* What each frame that comes in means. Its header is in the conn's input. */
#ifndef SETTLE_TCP_DISPATCH_H
#define SETTLE_TCP_DISPATCH_H

#include "tcp/tcp.h"

/*
 * These are false, with no effect, without memory. `payload` is NULL unless all
 * of it is at hand, and *whole says that it has been used up.
 */
bool settle_dispatch_begin(struct settle_tcp_conn *conn, const void *payload,
			   bool *whole);
bool settle_dispatch_end(struct settle_tcp_conn *conn);
/*
 * Where the next of the payload goes; nowhere if it is to be dropped. For a
 * write, the caller has locked the domain's keys.
 */
bool settle_dispatch_aim(struct settle_tcp_conn *conn,
			 struct settle_vector *to);

/* Gives up the frame, if the stream has reached where its sender did. */
void settle_dispatch_abandon(struct settle_tcp_conn *conn);

/* Asks for the data of a rendezvous. */
void settle_tcp_matched(struct settle_arrival *base);
/* Its connection has closed. */
void settle_tcp_end_arrivals(struct settle_tcp_conn *conn);

#endif
